// What each tool is called, takes and gives. The schemas and the check of a call both come from this.
#pragma once

#include <span>
#include <string_view>

namespace vshvm {

struct ToolEntry {
  enum class Kind : unsigned char { Bash, Read, Write, List, Editor, Shell, Patch };
  enum class Type : unsigned char { String, Integer, Boolean, Strings, Integers };
  struct Field {
    std::string_view name;
    Type type;
    // A parameter with a description is in the schema, and required there. Models know the others from their training.
    std::string_view description = {};
  };

  Kind kind;
  std::string_view name, otherName;
  std::string_view description; // Empty for a tool that a provider defines.
  std::span<const Field> parameters, results = {};
};

std::span<const ToolEntry> toolTable();
// Null if there is none.
const ToolEntry *findTool(std::string_view name);

} // namespace vshvm
