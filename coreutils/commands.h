#pragma once

#include <span>

namespace vshvm {

struct Command;

// Every command under coreutils/. Each folder lists its own in commands.def: COMMAND(tee) names teeCommand.
std::span<const Command *const> coreCommands();

} // namespace vshvm
