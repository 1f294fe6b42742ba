// The tools that run scripts: which ones, and how their results read.
#pragma once

#include "tools/arguments.h"

#include <vshvm/tools.h>

namespace vshvm {

struct ToolScripts {
  std::vector<std::string> scripts;
  std::optional<std::string> input;
  std::optional<Limits> limits;
  bool restartsShell = false; // Before the first.
  std::function<ToolResult(std::span<const ExecResult>)> report;
};

// For bash, shell and apply_patch. Throws InvalidInput.
ToolScripts planScripts(ToolEntry::Kind tool, const ToolArguments &arguments, const Session &session,
                        const ToolOptions &options);

} // namespace vshvm
