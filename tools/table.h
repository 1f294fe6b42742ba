// What each tool is called and what it takes. Both the schemas and the check of a call come from this.
#pragma once

#include <span>
#include <string_view>

namespace vshvm {

struct ToolEntry {
  enum class Kind : unsigned char { Bash, Read, Write, List };
  // Each is a string, and is required.
  struct Parameter {
    std::string_view name, description;
  };

  Kind kind;
  std::string_view name, otherName, description;
  std::span<const Parameter> parameters;
};

std::span<const ToolEntry> toolTable();
// Null if there is none.
const ToolEntry *findTool(std::string_view name);

} // namespace vshvm
