#pragma once

#include "coreutils/files/ls/options.h"

namespace vshvm {

// Runs ls, once its format, order, quoting and width are settled.
int listFiles(Process &proc, const LsOptions &options, Args operands);

} // namespace vshvm
