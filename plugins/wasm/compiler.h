// Compiles a module that a script supplied. Nothing can interrupt Wasmtime's compiler or bound its memory, so it runs
// in a process of its own, which is watched.
#pragma once

#include "plugins/common/context.h"

namespace vshvm::wasm {

// Gives the machine code. Throws std::runtime_error for a bad module, and Exit once the command has been ended.
std::string compileApart(const plugin::Context &context, const std::string &wasmtime, std::string_view module);

} // namespace vshvm::wasm
