#pragma once

#include "coreutils/math/bc/lexer.h"
#include "coreutils/math/bc/program.h"

namespace vshvm::bc {

// Compiles the input, and passes each line's statements to `run`, which returns false to halt. A line with an error is
// reported and left out. False after `quit` or a halt.
bool compile(Lexer &lexer, Program &program, llvm::function_ref<bool(const Function &)> run);

} // namespace vshvm::bc
