// The ed scripts that `diff -e` writes.
#pragma once

#include "coreutils/compare/text_lines.h"

namespace vshvm::patch {

// How many of the lines, from the first, make a script. 0 if they do not start one.
size_t edScriptLength(std::span<const std::string_view> lines);
// Empty if the script names a line that is not there.
std::optional<String> runEdScript(std::span<const std::string_view> script, std::string_view original);

} // namespace vshvm::patch
