#pragma once

#include "terminal/line_editor.h"
#include "vm/shell/shell.h"

namespace vshvm {

// What the last word of `line` could become: a command, one of its flags, a variable or a path. It sees only what the
// session's policy shows.
Completions completeLine(Shell &shell, std::string_view line);

} // namespace vshvm
