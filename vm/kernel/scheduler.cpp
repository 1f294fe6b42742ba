#include "vm/kernel/scheduler.h"

#include "vm/kernel/internal_error.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/observer.h"

#include <algorithm>
#include <llvm/ADT/ScopeExit.h>

namespace vshvm {

void WaitQueue::wakeWaiters() noexcept {
  for (Fiber *fiber : waiters_)
    fiber->scheduler.wake(*fiber);
  waiters_.clear();
}

// The only place where a kill or a spent limit is caught.
ExitStatus Scheduler::runTask(Fiber &fiber) noexcept {
  try {
    checkpoint();
    const int code = fiber.task->run(*fiber.root);
    fiber.root->releaseStreams();
    return {code & 0xff, 0};
  } catch (const ProcessEnded &ended) {
    return ended.status;
  } catch (const LimitExceeded &exceeded) {
    if (!fiber.isAborted)
      kernel_.call.spend(exceeded.limit);
  } catch (...) {
    kernel_.call.spend(limitBehindException(kernel_.call.endingReport));
  }
  return {0, kSigKill};
}

void Scheduler::enter(void *argument) noexcept {
  Fiber &fiber = *static_cast<Fiber *>(argument);
  const ExitStatus status = fiber.scheduler.runTask(fiber);
  CHECK(fiber.innermost == fiber.root.get());
  fiber.task = nullptr;
  fiber.scheduler.kernel_.processes.finish(*fiber.root, status);
}

void Scheduler::start(Process &process, Ref<Task> task) {
  CHECK(!process.fiber_ && !process.hasEnded());
  if (fibers_.size() == fibers_.capacity()) // So that nothing can fail once the fiber is made.
    fibers_.reserve(2 * fibers_.size() + 4);
  auto *fiber = new Fiber(*this, process, std::move(task), enter);
  fiber->index = fibers_.size();
  fibers_.push_back(fiber);
  process.fiber_ = fiber;
  makeRunnable(*fiber);
}

void Scheduler::destroy(Fiber &fiber) {
  Fiber *last = fibers_.back();
  last->index = fiber.index;
  fibers_[fiber.index] = last;
  fibers_.pop_back();
  delete &fiber;
}

void Scheduler::shutDown() noexcept {
  CHECK(fibers_.empty());
  fibers_ = Vector<Fiber *>();
}

void Scheduler::makeRunnable(Fiber &fiber) noexcept {
  fiber.state = Fiber::State::Runnable;
  runnable_.push_back(fiber);
}

void Scheduler::wake(Fiber &fiber) noexcept {
  if (fiber.state != Fiber::State::Parked)
    return;
  makeRunnable(fiber);
  if (isAsleep) [[unlikely]]
    kernel_.machine.waker->wake();
}

void Scheduler::park(const char *reason, Nanoseconds deadline) {
  CHECK(!running_->isAborted && !kernel_.isInOverdraft);
  running_->state = Fiber::State::Parked;
  running_->waitsFor = reason;
  running_->wakeAt = deadline;
  nextWake_ = std::min(nextWake_, deadline);
  running_->context.suspend();
}

void Scheduler::checkpoint() {
  const Fiber &fiber = *running_;
  const Process &process = *fiber.innermost;
  while (process.state() == Process::State::Stopped && !fiber.isAborted)
    park("SIGCONT", kForever);
  if (fiber.isAborted)
    Meter::exceed(kernel_.call.spentLimit().value_or(Limit::Time));
  if (process.fatalSignal_)
    throw ProcessEnded{{0, process.fatalSignal_}};
}

void Scheduler::block(WaitQueue *queue, const char *reason, Nanoseconds deadline) {
  checkpoint();
  if (queue)
    queue->waiters_.push_back(running_);
  park(reason, deadline);
  if (queue)
    std::erase(queue->waiters_, running_);
  checkpoint();
}

void Scheduler::blockOnAny(std::span<WaitQueue *const> queues, const char *reason, Nanoseconds deadline) {
  checkpoint();
  {
    const auto leaveQueues = llvm::make_scope_exit([&] {
      for (WaitQueue *queue : queues)
        std::erase(queue->waiters_, running_);
    });
    for (WaitQueue *queue : queues)
      queue->waiters_.push_back(running_);
    park(reason, deadline);
  }
  checkpoint();
}

void Scheduler::yield() {
  if (hasRunnable()) {
    makeRunnable(*running_);
    running_->context.suspend();
  }
  checkpoint();
}

void Scheduler::endTimeSlice() {
  turns_ = kTurnsBetweenChecks;
  makeRunnable(*running_);
  running_->context.suspend();
  checkpoint();
}

void Scheduler::holdPlace() {
  running_->state = Fiber::State::Runnable;
  runnable_.push_front(*running_);
  running_->context.suspend();
}

void Scheduler::pauseMidway() {
  running_->state = Fiber::State::Midway;
  midway_ = running_;
  running_->context.suspend();
  midway_ = nullptr;
}

void Scheduler::runOnHostStack(llvm::function_ref<void()> callback) {
  hostCallback_ = callback;
  running_->context.suspend();
}

int64_t Scheduler::workInSlice() const { return running_ ? slice_ - kernel_.fuel : 0; }

void Scheduler::runNext() {
  Fiber &fiber = runnable_.front();
  runnable_.pop_front();
  CHECK(!running_ && !midway_ && fiber.state == Fiber::State::Runnable);
  const uint64_t workLeft = kernel_.limits[Limit::Work] - kernel_.call.workDone;
  slice_ = static_cast<int64_t>(std::min<uint64_t>(Meter::kWorkPerSlice, workLeft));
  kernel_.fuel = slice_;
  kernel_.nextDeadlineCheck = 0;
  resume(fiber);
}

void Scheduler::resume(Fiber &fiber) {
  running_ = &fiber;
  fiber.state = Fiber::State::Running;
  kernel_.stack = &fiber.context.bounds;
  if (kernel_.observer) [[unlikely]]
    kernel_.observer->onResume(*fiber.innermost);
  fiber.context.resume();
  while (const auto callback = hostCallback_) {
    hostCallback_ = {};
    callback();
    fiber.context.resume();
  }
  if (kernel_.observer) [[unlikely]]
    kernel_.observer->onSuspend(*fiber.innermost, fiber.state == Fiber::State::Parked ? fiber.waitsFor : nullptr);
  running_ = nullptr;
  kernel_.stack = nullptr;
  if (midway_) [[unlikely]]
    return;
  accountForSlice();
  if (fiber.context.hasFinished())
    destroy(fiber);
}

void Scheduler::accountForSlice() {
  const int64_t work = slice_ - kernel_.fuel;
  kernel_.call.workDone += work;
  if (kernel_.clock.isDeterministic())
    kernel_.clock.skip(work * SandboxClock::kTimePerWork);
  // Work done in turns that ended early counts towards the next check.
  const int64_t share = std::min(work, Meter::kWorkPerSlice) * kTurnsBetweenChecks / Meter::kWorkPerSlice;
  turns_ += 1 + static_cast<uint32_t>(share);
}

Nanoseconds Scheduler::wakeSleeper() {
  if (nextWake_ == kForever)
    return kForever;
  const Nanoseconds now = kernel_.clock.now();
  nextWake_ = kForever;
  Fiber *earliest = nullptr;
  for (Fiber *fiber : fibers_) {
    if (fiber->state == Fiber::State::Parked && fiber->wakeAt < nextWake_) {
      earliest = fiber;
      nextWake_ = fiber->wakeAt;
    }
  }
  if (!earliest)
    return kForever;
  if (nextWake_ > now)
    return nextWake_ - now;
  // One at a time, so that sleepers wake in the order of their deadlines.
  wake(*earliest);
  return 0;
}

void Scheduler::abort(Which which) {
  size_t remaining = 0;
  for (Fiber *fiber : fibers_) {
    if (which == Which::All || fiber->root->call_ == kernel_.call.number()) {
      fiber->isAborted = true;
      wake(*fiber);
      ++remaining;
    }
  }
  llvm::simple_ilist<Fiber> spared;
  while (remaining > 0) {
    if (runnable_.front().isAborted) {
      runNext();
      --remaining;
    } else {
      spared.splice(spared.end(), runnable_, runnable_.begin());
    }
  }
  runnable_.splice(runnable_.end(), spared);
}

std::string Scheduler::describeWaits() const {
  constexpr size_t kMostWaiters = 10, kLongestName = 80;
  std::string report;
  for (const Fiber *fiber : std::span(fibers_).first(std::min(fibers_.size(), kMostWaiters))) {
    const Process &process = *fiber->innermost;
    if (!report.empty())
      report += "; ";
    report += process.name.substr(0, kLongestName);
    report += " (pid " + std::to_string(process.pid()) + ") waits for " + fiber->waitsFor;
  }
  return report;
}

} // namespace vshvm
