#pragma once

#include "vm/kernel/command.h"

namespace vshvm {

// It is here and not in coreutils/ because it uses the session's embedder and volumes.
extern const Command sgrepCommand;

} // namespace vshvm
