#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <string_view>

namespace vshvm {

// Runs metered code outside any sandbox: under the default limits, and on a stack whose size is known. At a limit it
// throws SandboxError, "cannot PURPOSE: ...".
void runGuarded(std::string_view purpose, llvm::function_ref<void()> action);

} // namespace vshvm
