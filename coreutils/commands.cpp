#include "coreutils/commands.h"

namespace vshvm {

#define COMMAND(name) extern const Command name##Command;
#include "coreutils/commands.def"
#undef COMMAND

std::span<const Command *const> coreCommands() {
  static constexpr const Command *kCommands[] = {
#define COMMAND(name) &name##Command,
#include "coreutils/commands.def"
#undef COMMAND
  };
  return kCommands;
}

} // namespace vshvm
