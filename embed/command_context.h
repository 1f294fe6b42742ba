#pragma once

#include "vm/kernel/process.h"

#include <vshvm/command.h>

namespace vshvm {

struct HostInvocation {
  std::vector<std::string> arguments, operands;
  std::vector<GivenOption> options;
};

// Starts the command on a thread, and does what it asks for in this process until it returns.
int runHostCommand(Process &proc, std::shared_ptr<const HostCommand> command, HostInvocation invocation);

} // namespace vshvm
