#include "vm/kernel/kernel.h"

#include "vm/kernel/terminal.h"

namespace vshvm {

void Kernel::beginCall(const LimitTable &table, const std::atomic<bool> &isCancelled) {
  CHECK(!call.isOpen());
  setLimits(table);
  call.begin(timeLimit(), isCancelled);
  scheduler.noteCheck();
  driver.beginCall();
  clock.agreeWith(machine.clock);
}

void Kernel::endCall() noexcept {
  CHECK(!scheduler.running() && !scheduler.isMidway() && !isInOverdraft);
  setLimits({});
  call.end();
  terminal = nullptr;
  clock.agreeWith(machine.clock);
}

void Kernel::startTask(Ref<Task> task) {
  processes.reviveSession();
  try {
    scheduler.start(processes.session(), std::move(task));
  } catch (const LimitExceeded &exceeded) {
    call.spend(exceeded.limit);
  }
}

void Kernel::reportDeadlock() {
  call.endingReport = scheduler.describeWaits();
  call.spend(Limit::Deadlock);
  scheduler.abort(Scheduler::Which::OfThisCall);
}

void Kernel::shutDown() noexcept {
  machine.fileLocks.dropClosed();
  cache = {};
  driver.hostWaiters = {};
  scheduler.shutDown();
  processes.shutDown();
}

void Kernel::finishTimeSlice() {
  const Turn turn(*this);
  if (scheduler.isMidway())
    scheduler.resumeMidway();
}

Pid Kernel::foregroundGroup() const {
  return terminal && terminal->foreground ? terminal->foreground : processes.session().group;
}

Nanoseconds Kernel::now() const {
  if (!clock.isDeterministic())
    return clock.now();
  return clock.now() + scheduler.workInSlice() * SandboxClock::kTimePerWork;
}

Nanoseconds Kernel::busyTime() const {
  if (!clock.isDeterministic())
    return call.elapsedWithoutWaits();
  return static_cast<Nanoseconds>(workDone()) * SandboxClock::kTimePerWork;
}

} // namespace vshvm
