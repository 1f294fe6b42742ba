// The interactive shell, on the host's own terminal.
#pragma once

#include <vshvm/sandbox.h>

namespace vshvm::cli {

// Returns the shell's status.
int interact(Sandbox &sandbox);

} // namespace vshvm::cli
