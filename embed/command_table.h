// The programs of a sandbox to which the host has added its own. It never changes, so forks share it.
#pragma once

#include "vm/kernel/command.h"

#include <vshvm/command.h>

namespace vshvm {

struct AdaptedCommand;

class CommandTable {
public:
  // `earlier` may be null. Throws SandboxError for a command that is not well formed.
  CommandTable(const CommandTable *earlier, std::span<const HostCommand> added);

  std::span<const Command *const> commands() const { return commands_; }
  // The place of a command that is there.
  size_t indexOf(std::string_view name) const;
  std::vector<HostCommand> hostCommands() const;

private:
  std::vector<const Command *> commands_;
  std::vector<std::shared_ptr<const AdaptedCommand>> adapted_; // Replaced ones too, since they may be running.
};

} // namespace vshvm
