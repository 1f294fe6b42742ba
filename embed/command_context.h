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

struct ProcessAccess {
  // From the command's thread: runs the action in its process, and waits.
  static void perform(const CommandContext &context, llvm::function_ref<void(Process &)> action);
};

} // namespace vshvm
