// Decides which of a session's fibers runs next: each runnable one in order, until it blocks or has done a slice of
// work. It never waits. The driver calls it, and waits when it has nothing to run.
//
// - Fibers switch only to the host's stack and back, never to each other.
// - A fiber that has been away calls checkpoint() before it goes on, since it may have been stopped or killed.
// - An aborted fiber unwinds without suspending, so one turn ends it.
#pragma once

#include "vm/kernel/fiber.h"

#include <llvm/ADT/simple_ilist.h>

namespace vshvm {

class Scheduler {
public:
  explicit Scheduler(Kernel &kernel) : kernel_(kernel) {}
  Scheduler(const Scheduler &) = delete;

  // From anywhere.
  void start(Process &process, Ref<Task> task);
  void wake(Fiber &fiber) noexcept;
  Fiber *running() const { return running_; }
  bool hasFibers() const { return !fibers_.empty(); }
  bool hasRunnable() const { return !runnable_.empty(); }
  // What the running fiber has done in its present time slice.
  int64_t workInSlice() const;
  // On the sandbox's clock. No sleeper is due before this, though it may since have been woken.
  Nanoseconds nextWake() const { return nextWake_; }

  // On a fiber.
  void checkpoint();
  void block(WaitQueue *queue, const char *reason, Nanoseconds deadline);
  void blockOnAny(std::span<WaitQueue *const> queues, const char *reason, Nanoseconds deadline);
  void yield();
  void endTimeSlice();
  // Gives the host's stack back, and stays first in line.
  void holdPlace();
  // Gives it back within the time slice. No other fiber may run until resumeMidway().
  void pauseMidway();
  // Has the host's stack call it, and goes on with the same time slice.
  void runOnHostStack(llvm::function_ref<void()> callback);

  // On the host's stack.
  void runNext();
  bool isMidway() const { return midway_; }
  void resumeMidway() { resume(*midway_); }
  // Whether enough has run that the driver should look at the clock and the host again.
  bool isCheckDue() const { return turns_ >= kTurnsBetweenChecks; }
  void noteCheck() { turns_ = 0; }
  // Wakes the sleeper that is most overdue, and gives 0, or else gives the time until one is due.
  Nanoseconds wakeSleeper();
  enum class Which : uint8_t { OfThisCall, All };
  void abort(Which which);
  // Who waits for what.
  std::string describeWaits() const;
  // Once every fiber has ended.
  void shutDown() noexcept;

  bool isAsleep = false; // Its thread sleeps out of turn, so another session that wakes a fiber must wake that too.

private:
  static constexpr uint32_t kTurnsBetweenChecks = 64;

  static void enter(void *argument) noexcept;
  ExitStatus runTask(Fiber &fiber) noexcept;
  void makeRunnable(Fiber &fiber) noexcept;
  void park(const char *reason, Nanoseconds deadline);
  void resume(Fiber &fiber);
  void accountForSlice();
  void destroy(Fiber &fiber);

  Kernel &kernel_;
  Vector<Fiber *> fibers_;
  llvm::simple_ilist<Fiber> runnable_;
  Fiber *running_ = nullptr;
  Fiber *midway_ = nullptr;
  llvm::function_ref<void()> hostCallback_;
  Nanoseconds nextWake_ = kForever;
  int64_t slice_ = 0; // The fuel that the running fiber was given.
  uint32_t turns_ = 0;
};

} // namespace vshvm
