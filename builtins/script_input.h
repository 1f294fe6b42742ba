#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

// Runs standard input one command at a time, so that what a command reads is what follows it.
void runStandardInput(Shell &shell);

} // namespace vshvm
