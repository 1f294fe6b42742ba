// Taking an environment in.
#pragma once

#include "vm/shell/state.h"

namespace vshvm {

// For a fresh shell.
void importEnvironment(Shell &shell, const Environment &imported);
// It may also stand for a function or for options.
void importVariable(Shell &shell, std::string_view name, std::string_view value);

} // namespace vshvm
