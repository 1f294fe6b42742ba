// One session's processes and their scheduler. The scheduler runs on the host's stack and gives each runnable fiber a
// turn in order; a turn ends when the fiber blocks or has done a slice of work.
#pragma once

#include "vm/kernel/context.h"
#include "vm/kernel/machine.h"
#include "vm/kernel/process.h"

#include <exception>

namespace vshvm {

class Observer;
class TerminalDevice;

struct Fiber : Metered {
  Fiber(Kernel &kernel, Process &process, Ref<Task> task);

  Kernel &kernel;
  Ref<Process> root;
  Process *innermost; // Children that overlap with nothing run on their parent's fiber.
  Ref<Task> task;
  Context context;
  Fiber *nextRunnable = nullptr;
  size_t index = 0;
  bool isParked = false;
  bool isAborted = false; // A limit is spent, and everything on this fiber must unwind.
  const char *waitsFor = "";
  Nanoseconds wakeAt = kForever;
};

// Something that the host has to be asked about, such as whether its standard input has more.
class HostEvent {
public:
  // On the host's stack: whether it has happened, after waiting up to that long.
  virtual bool waitOnHost(Nanoseconds timeout) = 0;
  WaitQueue waiters;

protected:
  ~HostEvent() = default;
};

// Output that is held back for a while, so that the host is not called for every line.
class HostBuffer {
public:
  // On the host's stack, when the sandbox goes idle and every few milliseconds while it is busy.
  virtual void flushOnHost() = 0;

protected:
  ~HostBuffer() = default;
};

// Decides which commands a session may run. Each gives the reason for a refusal.
class CommandGuard {
public:
  virtual std::optional<String> checkProgram(Process &proc, const Command &command, Args arguments) const = 0;
  virtual std::optional<String> checkBuiltin(Process &proc, std::string_view name, Args arguments) const = 0;
  virtual bool checksBuiltins() const = 0;

protected:
  ~CommandGuard() = default;
};

class Kernel final : public Tenant {
public:
  static constexpr int kRefusedStatus = 126;
  enum class Progress : uint8_t {
    Done,   // Or a limit is spent.
    Paused, // The time to run for is over, or it would have to sleep and may not.
    Stuck,  // Every process waits, and nothing is due.
  };

  // The machine's clock may be read only in a turn, so the caller passes a copy.
  Kernel(Machine &machine, SandboxClock clock) : Tenant(machine), fileSystem(machine.fileSystem), clock(clock) {}
  Kernel(const Kernel &) = delete;

  // For the host, in a turn.
  // A process that outlives the tasks it runs, as a session's shell does.
  Ref<Process> makeSessionProcess();
  // Once that process and every job have gone: gives the machine back what is left.
  void shutDown() noexcept;
  void beginCall(const LimitTable &table, const std::atomic<bool> &isCancelled);
  void endCall() noexcept;
  void startTask(Ref<Task> task);
  bool isTaskRunning() const { return session_->fiber_; }
  // Runs processes until `done`, or until `pauseAt` on the host's clock. A spent limit ends those of this call.
  Progress run(llvm::function_ref<bool()> done, Nanoseconds pauseAt);
  void reportDeadlock();
  void endAllJobs();
  bool hasJobs() const { return !fibers_.empty(); }
  // How long until a process may have something to do.
  Nanoseconds untilDue() const;
  // The child of the session's process that it descends from, unless it is an orphan, and the call that started that.
  std::pair<Pid, uint32_t> originOf(const Process &process) const;
  void signalWithDescendants(const Process &root, int signal);
  void killBackground();
  uint32_t currentCall() const { return call_; }
  void signalGroup(Pid group, int signal);
  std::optional<Limit> spentLimit() const { return spentLimit_; }
  // What more there is to say of a deadlock or an internal error.
  std::string_view endingReport() const { return endingReport_; }
  // These count from the start of the call.
  uint64_t workDone() const { return workDone_ + (running_ ? slice_ - fuel : 0); }
  uint64_t processesStarted() const { return processesStarted_; }
  Nanoseconds elapsed() const { return SandboxClock::hostElapsed() - callStart_; }

  // For code on a fiber.
  void callHost(llvm::function_ref<void()> callback) override;
  void callHostUnlocked(llvm::function_ref<void()> callback) override;
  void await(const HostReply &reply) override;
  // For a condition that another thread brings about and then tells the machine's waker of.
  void awaitHost(llvm::function_ref<bool()> isReady);
  // These are woken whenever the machine's waker has been told of something.
  WaitQueue &hostWaiters() { return hostWaiters_; }
  Pid foregroundGroup() const;
  void yield();
  void checkDeadline() override;
  void countCommand() { check(Limit::Commands, ++commandsRun_); }
  [[gnu::cold]] void noteMissing(std::string_view command, std::string_view option = {});
  std::span<Process *const> processes() const { return processes_; }
  Process *findProcess(Pid pid) const;
  Nanoseconds now() const;
  // How long this call has been running processes, as opposed to waiting.
  Nanoseconds busyTime() const;

  FileSystem &fileSystem;
  SandboxClock clock;
  Cache cache;
  void *shellData = nullptr;   // For the table's shell, which alone knows its type.
  void *sessionData = nullptr; // The same for the embedder's commands.
  const CommandGuard *guard = nullptr;
  Observer *observer = nullptr;
  std::vector<std::string> missing;          // The commands and options that this call asked for in vain.
  TerminalDevice *terminal = nullptr;        // Only during the calls that a terminal makes.
  bool hasPaged = false;
  HostEvent *hostEvent = nullptr;
  HostBuffer *hostBuffer = nullptr;
  bool maySleep = true; // Or else run() pauses, and sets `idleFor` to how long it would have slept.
  Nanoseconds idleFor = 0;
  std::exception_ptr hostError; // What a callback threw. It ends the call, and the host throws it again afterwards.

private:
  friend class Process;
  friend class WaitQueue;
  friend struct Fiber;
  static constexpr Nanoseconds kDeterministicWorkTime = 4;

  // scheduler.cpp
  static void enterFiber(void *argument) noexcept;
  void startFiber(Process &process, Ref<Task> task);
  void makeRunnable(Fiber &fiber) noexcept;
  void wake(Fiber &fiber) noexcept;
  void block(WaitQueue *queue, const char *reason, Nanoseconds deadline);
  void endTimeSlice();
  void checkpoint();
  void runNextFiber();
  void resume(Fiber &fiber);
  void finishTimeSlice() override;
  void abortFibers(bool ofEarlierCalls);
  void spend(Limit limit) noexcept;

  // events.cpp
  void runOnHost(llvm::function_ref<void()> callback, bool keepsTurn) noexcept;
  std::optional<Progress> waitForEvents(Nanoseconds pauseAt);
  void sleepOnHost(Nanoseconds timeout, Nanoseconds present);
  Progress pauseForHost(Nanoseconds timeout, Nanoseconds present);
  void pauseMidway();
  void noteWaitSince(Nanoseconds start);
  Nanoseconds wakeSleepers();
  std::optional<Limit> overrunAt(Nanoseconds present) const;

  // kernel.cpp
  void admit(Process &process);
  void retire(Process &process, ExitStatus status) noexcept;
  void closeFiles(Process &process) noexcept;
  void deliver(Process &target, int signal) noexcept;

  const std::atomic<bool> *isCancelled_ = nullptr;  // Null between calls.
  Nanoseconds callStart_ = 0, deadline_ = kForever; // On the host's clock.
  Nanoseconds busySince_ = 0;                       // The start of the call, moved on by every wait.
  Nanoseconds pausedAt_ = 0;                        // In place of a sleep. 0 if it has not.
  Nanoseconds pauseAt_ = kForever;
  Nanoseconds nextFlush_ = 0;
  Nanoseconds nextWake_ = kForever;
  Nanoseconds giveUpAt_ = kForever; // On the host's clock: when even a job of an earlier call is stopped.
  std::optional<Limit> spentLimit_;
  std::string endingReport_;
  uint64_t workDone_ = 0, commandsRun_ = 0, processesStarted_ = 0;
  uint64_t seenWakes_ = 0;
  int64_t slice_ = 0; // The fuel that the running fiber was given.
  uint32_t call_ = 0;
  uint32_t turns_ = 0;
  bool isAsleep_ = false;

  Vector<Process *> processes_;
  Vector<Fiber *> fibers_;
  WaitQueue hostWaiters_;
  Fiber *running_ = nullptr;
  Fiber *midway_ = nullptr; // Paused in its time slice, for an event loop.
  Fiber *firstRunnable_ = nullptr;
  Fiber *lastRunnable_ = nullptr;
  Process *session_ = nullptr;
  llvm::function_ref<void()> hostCallback_;
  llvm::function_ref<bool()> stalledUntil_; // What a deterministic sandbox that may not sleep is waiting for.
  bool hostCallbackKeepsTurn_ = false;
};

} // namespace vshvm
