// A session's living processes: who is whose parent, and what signals do to them.
//
// - A process is in the table from its construction until it ends. The table does not own it.
// - A process's parent is in the table too, or is null.
// - The session's own process outlives the tasks that it runs, and keeps its descriptors between them.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// The parent of the session and of orphans. It shows in lists of processes, but is not in the table and runs nothing.
inline constexpr Pid kInitPid = 1;

class ProcessTable {
public:
  explicit ProcessTable(Kernel &kernel) : kernel_(kernel) {}
  ProcessTable(const ProcessTable &) = delete;

  std::span<Process *const> all() const { return processes_; }
  Process &session() const { return *session_; }
  bool isOfThisCall(const Process &process) const;
  // The child of the session's process that it descends from, unless it is an orphan, and the call that started that.
  std::pair<Pid, uint32_t> originOf(const Process &process) const;
  // Itself, or for a subshell the nearest above it that was started as a command.
  const Process &programOf(const Process &process) const;

  Ref<Process> makeSession();
  // Before each task: forgets the signals that it got during the last.
  void reviveSession();
  void admit(Process &process);
  // Its code has returned or unwound, and no longer has a fiber.
  void finish(Process &process, ExitStatus status) noexcept;
  // From now on it is gone to everyone else. Only the first status counts.
  void retire(Process &process, ExitStatus status) noexcept;
  // Once every process has ended.
  void shutDown() noexcept;

  // Signals all that are chosen, and says whether there were any. Signal 0 does nothing to them.
  bool signalEach(llvm::function_ref<bool(const Process &)> isChosen, int signal);
  void signalGroup(Pid group, int signal);
  void signalWithDescendants(const Process &root, int signal);
  // All but those of a call that is running.
  void killBackground();

private:
  void deliver(Process &target, int signal) noexcept;
  void wake(Process &process) noexcept;

  Kernel &kernel_;
  Vector<Process *> processes_;
  Process *session_ = nullptr;
};

} // namespace vshvm
