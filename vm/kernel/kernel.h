// One sandbox's processes and their scheduler. The scheduler runs on the host's stack and gives each runnable fiber a
// turn in order; a turn ends when the fiber blocks or has done a slice of work.
#pragma once

#include "vm/fs/file_system.h"
#include "vm/kernel/clock.h"
#include "vm/kernel/context.h"
#include "vm/kernel/process.h"

#include <exception>

namespace vshvm {

class Pipe;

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

// Something that the host will supply later, such as terminal input.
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

struct KernelLimits {
  Nanoseconds time = kForever;
  uint64_t memory = UINT64_MAX;
  uint64_t processes = UINT64_MAX;
  uint64_t depth = UINT64_MAX;
};

struct ProgramTable {
  std::span<const Command *const> commands; // Stat::program indexes this.
  const Command *shell = nullptr;           // Runs executable text that has no #! line.
};

class Kernel final : public Meter {
public:
  Kernel(const FileSystem &files, ProgramTable programs, SandboxClock clock);
  ~Kernel() override;
  Kernel(const Kernel &) = delete;

  // For the host. Each needs this meter to be current.
  // A process that outlives the tasks it runs, as a session's shell does.
  Ref<Process> makeSessionProcess();
  void beginCall(const KernelLimits &limits);
  // Runs the task in a session's process, and every job meanwhile, until it ends or a limit is spent.
  ExitStatus runTask(Process &session, Ref<Task> task);
  // Runs jobs until `done`, or until they can make no more progress or a limit is spent.
  void runJobsUntil(llvm::function_ref<bool()> done);
  void endAllJobs();
  std::optional<Limit> spentLimit() const { return spentLimit_; }
  std::string_view deadlockReport() const { return deadlockReport_; }

  // For code on a fiber.
  // Runs the callback on the host's stack, with no meter current.
  void callHost(llvm::function_ref<void()> callback);
  void yield();
  void checkDeadline() override;
  std::span<Process *const> processes() const { return processes_; }
  Process *findProcess(Pid pid) const;
  const KernelLimits &limits() const { return limits_; }
  // How long this call has been running processes, as opposed to waiting.
  Nanoseconds busyTime() const { return SandboxClock::hostElapsed() - busySince_; }
  uint64_t random();
  InodeId nextPipeId() { return ++lastPipeId_; }

  FileSystem fileSystem;
  const ProgramTable programs;
  SandboxClock clock;
  Cache cache;
  Vector<Pipe *> openFifos;
  struct FileLock {
    Ref<OpenFile> file;
    InodeId id;
    bool isExclusive;
  };
  Vector<FileLock> fileLocks;
  void *shellData = nullptr; // For the table's shell, which alone knows its type.
  HostEvent *hostEvent = nullptr;
  HostBuffer *hostBuffer = nullptr;
  std::exception_ptr hostError; // What a callback threw. It ends the call, and the host throws it again afterwards.

private:
  friend class Process;
  friend class WaitQueue;
  friend struct Fiber;

  // scheduler.cpp
  static void enterFiber(void *argument) noexcept;
  void startFiber(Process &process, Ref<Task> task);
  void makeRunnable(Fiber &fiber) noexcept;
  void wake(Fiber &fiber) noexcept;
  void block(WaitQueue *queue, const char *reason, Nanoseconds deadline);
  void endTimeSlice();
  void checkpoint();
  bool schedule(llvm::function_ref<bool()> done);
  void runOnHost(llvm::function_ref<void()> callback) noexcept;
  void runNextFiber();
  bool waitForEvents(bool mayWait);
  Nanoseconds wakeSleepers();
  void abortFibers(bool ofEarlierCalls);
  void reportDeadlock();
  void spend(Limit limit) noexcept;

  // kernel.cpp
  void admit(Process &process);
  void retire(Process &process, ExitStatus status) noexcept;
  void closeFiles(Process &process) noexcept;
  void deliver(Process &target, int signal) noexcept;

  KernelLimits limits_;
  Nanoseconds deadline_ = kForever; // On the host's clock.
  Nanoseconds busySince_ = 0;       // The start of the call, moved on by every wait.
  Nanoseconds nextFlush_ = 0;
  Nanoseconds nextWake_ = kForever;
  std::optional<Limit> spentLimit_;
  std::string deadlockReport_;
  uint32_t call_ = 0;
  uint32_t turns_ = 0;
  Pid lastPid_ = 99;
  InodeId lastPipeId_ = InodeId{1} << 48; // Apart from every file's id.
  uint64_t randomState_;

  Vector<Process *> processes_;
  Vector<Fiber *> fibers_;
  Fiber *running_ = nullptr;
  Fiber *firstRunnable_ = nullptr;
  Fiber *lastRunnable_ = nullptr;
  Process *session_ = nullptr;
  llvm::function_ref<void()> hostCallback_;
};

} // namespace vshvm
