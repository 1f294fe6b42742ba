// What the sessions of one sandbox share. Each has a kernel of its own, and they take turns at this.
#pragma once

#include "vm/fs/file_system.h"
#include "vm/fs/host_gate.h"
#include "vm/kernel/clock.h"
#include "vm/kernel/lock_table.h"
#include "vm/kernel/turn_queue.h"

namespace vshvm {

class ComputedFiles;
class GuestCommons;
class Pipe;
class SocketTable;
class Tenant;
struct Command;

struct ProgramTable {
  std::span<const Command *const> commands; // Stat::program indexes this.
  const Command *shell = nullptr;           // Runs executable text that has no #! line.
  const ComputedFiles *guestFiles = nullptr;
};

struct Machine {
  Machine(const FileSystem &files, ProgramTable programs, SandboxClock clock)
      : fileSystem(files), programs(programs), clock(clock), bootTime(clock.now()) {}

  // From the host, unless the clock is deterministic.
  uint64_t random();
  InodeId nextPipeId() { return ++lastPipeId; }

  // Before anything runs. The count includes the caller's own thread.
  void lendThreads(uint64_t count);

  TurnQueue turns;
  std::shared_ptr<HelperThreads> helpers; // They outlive the files, which may have jobs for them.
  const std::shared_ptr<Waker> waker = std::make_shared<Waker>();

  // Only whoever has the turn touches the rest.
  FileSystem fileSystem;
  ProgramTable programs;
  SandboxClock clock; // As far on as any session's.
  Nanoseconds bootTime;
  Tenant *midway = nullptr; // One that has paused with shared state half updated. It goes on before any other may.
  Vector<Pipe *> openFifos;
  SocketTable *sockets = nullptr;       // Null while there is no socket. They own it.
  GuestCommons *guestCommons = nullptr; // The same for guests.
  LockTable fileLocks;
  int64_t memoryUsed = 0, openFiles = 0;
  size_t kernelCount = 0;
  uint64_t seed = 0;
  Vector<uint64_t> entropy;
  int lastPid = 99;
  uint16_t lastPort = 0;                 // Of those that the kernel chooses.
  InodeId lastPipeId = InodeId{1} << 48; // Apart from every file's id.
};

// Whoever works on a machine, a session or the host, with the meter and the view of the files that it does so by.
class Tenant : public Meter, public HostGate {
public:
  // Has the machine, with this meter current, while it lives.
  class Turn {
  public:
    explicit Turn(Tenant &tenant) : tenant_(tenant), metered_(&tenant) { tenant_.acquire(); }
    ~Turn() { tenant_.release(); }
    Turn(const Turn &) = delete;

  private:
    Tenant &tenant_;
    Scope metered_;
  };

  explicit Tenant(Machine &machine) : machine(machine) {}

  // In a turn.
  void setLimits(const LimitTable &table);
  Nanoseconds timeLimit() const {
    return limits[Limit::Time] < INT64_MAX ? static_cast<Nanoseconds>(limits[Limit::Time]) : INT64_MAX;
  }
  // Runs it with no meter current, and lets others have turns meanwhile.
  void stepAside(llvm::function_ref<void()> callback);
  std::shared_ptr<HostReply> expectReply() final { return std::make_shared<HostReply>(machine.waker); }
  HelperThreads *helpers() const final { return machine.helpers.get(); }

  Machine &machine;
  const FilePolicy *filePolicy = nullptr;
  Owner account; // Of its session.

protected:
  // Out of its turn, while it is the machine's `midway`.
  virtual void finishTimeSlice() {}

private:
  void acquire();
  void release() noexcept;

  TurnQueue::Place place_;
};

// Thrown to a callback that uses the sandbox which is waiting for it.
struct ReentryError : std::logic_error {
  using logic_error::logic_error;
};

} // namespace vshvm
