#pragma once

#include "vm/kernel/kernel.h"

#include <vshvm/command.h>

namespace vshvm {

struct HostInvocation {
  std::vector<std::string> arguments, operands;
  std::vector<GivenOption> options;
};

// In place of the process's standard streams.
struct PrivateStreams {
  std::string_view input;
  KernelOwner::OutputReceiver receive;
};

// Starts the command on a thread, and does what it asks for in this process until it returns.
int runHostCommand(Process &proc, std::shared_ptr<const HostCommand> command, HostInvocation invocation,
                   std::optional<PrivateStreams> streams = std::nullopt);

struct ProcessAccess {
  // From the command's thread: runs the action in its process, and waits.
  static void perform(const CommandContext &context, llvm::function_ref<void(Process &)> action);
};

} // namespace vshvm
