#pragma once

#include "compiler/program.h"

namespace vshvm {

// Gives each instruction at which a run of fusions.def starts the handler of that run.
void fuse(std::span<Instruction> code);

} // namespace vshvm
