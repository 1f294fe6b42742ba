#include "vm/kernel/kernel.h"

#include "vm/kernel/internal_error.h"
#include "vm/kernel/observer.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr uint32_t kTurnsBetweenChecks = 64;
constexpr size_t kMostReportedWaiters = 10;

} // namespace

Fiber::Fiber(Kernel &kernel, Process &process, Ref<Task> task)
    : kernel(kernel), root(Ref<Process>::share(&process)), innermost(&process), task(std::move(task)),
      context(Kernel::enterFiber, this) {}

void WaitQueue::wakeWaiters() noexcept {
  for (Fiber *fiber : waiters_)
    fiber->kernel.wake(*fiber);
  waiters_.clear();
}

void Kernel::enterFiber(void *argument) noexcept {
  Fiber &fiber = *static_cast<Fiber *>(argument);
  Kernel &kernel = fiber.kernel;
  Process &process = *fiber.root;
  ExitStatus status;
  try {
    kernel.checkpoint();
    status.code = fiber.task->run(process) & 0xff;
    process.releaseStreams();
  } catch (const ProcessEnded &ended) {
    status = ended.status;
  } catch (const LimitExceeded &exceeded) {
    status.signal = kSigKill;
    if (!fiber.isAborted)
      kernel.spend(exceeded.limit);
  } catch (...) {
    status.signal = kSigKill;
    kernel.spend(limitBehindException(kernel.endingReport_));
  }
  fiber.task = nullptr;
  kernel.closeFiles(process);
  process.fiber_ = nullptr;
  if (&process == kernel.session_)
    process.exitStatus_ = status;
  else
    kernel.retire(process, status);
}

void Kernel::startFiber(Process &process, Ref<Task> task) {
  if (fibers_.size() == fibers_.capacity())
    fibers_.reserve(2 * fibers_.size() + 4);
  Fiber &fiber = *fibers_.emplace_back(new Fiber(*this, process, std::move(task)));
  fiber.index = fibers_.size() - 1;
  process.fiber_ = &fiber;
  makeRunnable(fiber);
}

void Kernel::makeRunnable(Fiber &fiber) noexcept {
  (firstRunnable_ ? lastRunnable_->nextRunnable : firstRunnable_) = &fiber;
  lastRunnable_ = &fiber;
}

void Kernel::wake(Fiber &fiber) noexcept {
  if (!std::exchange(fiber.isParked, false))
    return;
  makeRunnable(fiber);
  if (isAsleep_) [[unlikely]] // Another session did it.
    machine.waker->wake();
}

void Kernel::spend(Limit limit) noexcept {
  if (!spentLimit_)
    spentLimit_ = limit;
}

// Where a fiber that has been away learns what happened to it.
void Kernel::checkpoint() {
  Fiber &fiber = *running_;
  const Process &process = *fiber.innermost;
  while (process.state_ == Process::State::Stopped && !fiber.isAborted) {
    fiber.isParked = true;
    fiber.waitsFor = "SIGCONT";
    fiber.wakeAt = kForever;
    fiber.context.suspend();
  }
  if (fiber.isAborted)
    exceed(spentLimit_.value_or(Limit::Time));
  if (process.fatalSignal_)
    throw ProcessEnded{{0, process.fatalSignal_}};
}

void Kernel::block(WaitQueue *queue, const char *reason, Nanoseconds deadline) {
  checkpoint();
  Fiber &fiber = *running_;
  if (queue)
    queue->waiters_.push_back(&fiber);
  fiber.isParked = true;
  fiber.waitsFor = reason;
  fiber.wakeAt = deadline;
  nextWake_ = std::min(nextWake_, deadline);
  fiber.context.suspend();
  if (queue)
    std::erase(queue->waiters_, &fiber);
  checkpoint();
}

void Kernel::yield() {
  if (firstRunnable_) {
    makeRunnable(*running_);
    running_->context.suspend();
  }
  checkpoint();
}

void Kernel::endTimeSlice() {
  turns_ = kTurnsBetweenChecks;
  makeRunnable(*running_);
  running_->context.suspend();
  checkpoint();
}

void Kernel::runNextFiber() {
  Fiber &fiber = *firstRunnable_;
  firstRunnable_ = std::exchange(fiber.nextRunnable, nullptr);
  fuel = slice_ = static_cast<int64_t>(std::min<uint64_t>(kWorkPerSlice, limits[Limit::Work] - workDone_));
  nextDeadlineCheck = 0;
  resume(fiber);
}

void Kernel::finishTimeSlice() {
  const Turn turn(*this);
  if (midway_)
    resume(*midway_);
}

void Kernel::resume(Fiber &fiber) {
  running_ = &fiber;
  stack = &fiber.context.bounds;
  if (observer) [[unlikely]]
    observer->onResume(*fiber.innermost);
  for (fiber.context.resume(); hostCallback_; fiber.context.resume())
    runOnHost(std::exchange(hostCallback_, {}), std::exchange(hostCallbackKeepsTurn_, false));
  if (observer) [[unlikely]]
    observer->onSuspend(*fiber.innermost, fiber.isParked ? fiber.waitsFor : nullptr);
  running_ = nullptr;
  stack = nullptr;
  if (midway_) [[unlikely]]
    return;
  const int64_t work = slice_ - fuel;
  workDone_ += work;
  if (clock.isDeterministic())
    clock.skip(work * kDeterministicWorkTime);
  // Work done in turns that ended early counts towards the next look at the clock.
  turns_ += 1 + static_cast<uint32_t>(std::min(work, kWorkPerSlice) * kTurnsBetweenChecks / kWorkPerSlice);
  if (fiber.context.hasFinished()) {
    fibers_[fiber.index] = fibers_.back();
    fibers_[fiber.index]->index = fiber.index;
    fibers_.pop_back();
    delete &fiber;
  }
}

Kernel::Progress Kernel::run(llvm::function_ref<bool()> done, Nanoseconds pauseAt) {
  std::optional<Progress> progress;
  if (pausedAt_)
    noteWaitSince(std::exchange(pausedAt_, 0));
  pauseAt_ = pauseAt;
  if (midway_) [[unlikely]]
    resume(*midway_);
  while (!midway_ && !progress && !spentLimit_ && !done()) {
    if (stalledUntil_ && !maySleep && !stalledUntil_()) [[unlikely]] {
      progress = pauseForHost(kForever, SandboxClock::hostElapsed());
    } else if (firstRunnable_ && turns_ < kTurnsBetweenChecks) {
      runNextFiber();
      if (workDone_ > limits[Limit::Work]) [[unlikely]]
        spend(Limit::Work);
    } else {
      turns_ = 0;
      progress = waitForEvents(pauseAt);
    }
  }
  if (midway_)
    return Progress::Paused;
  if (!spentLimit_)
    return progress.value_or(Progress::Done);
  abortFibers(false);
  return Progress::Done;
}

void Kernel::abortFibers(bool ofEarlierCalls) {
  Fiber *spared = nullptr, **afterSpared = &spared;
  size_t remaining = 0;
  for (Fiber *fiber : fibers_) {
    if (ofEarlierCalls || fiber->root->call_ == call_) {
      fiber->isAborted = true;
      wake(*fiber);
      ++remaining;
    }
  }
  // An aborted fiber unwinds without suspending, so each needs one turn. The others keep their order.
  while (remaining > 0) {
    if (firstRunnable_->isAborted) {
      runNextFiber();
      --remaining;
    } else {
      *afterSpared = firstRunnable_;
      firstRunnable_ = std::exchange(firstRunnable_->nextRunnable, nullptr);
      afterSpared = &(*afterSpared)->nextRunnable;
    }
  }
  while (spared)
    makeRunnable(*std::exchange(spared, std::exchange(spared->nextRunnable, nullptr)));
}

void Kernel::reportDeadlock() {
  endingReport_.clear();
  for (size_t i = 0; i < std::min(fibers_.size(), kMostReportedWaiters); ++i) {
    const Process &process = *fibers_[i]->innermost;
    endingReport_.append(i ? "; " : "").append(process.name.substr(0, 80));
    endingReport_ += " (pid " + std::to_string(process.pid_) + ") waits for " + fibers_[i]->waitsFor;
  }
  spend(Limit::Deadlock);
  abortFibers(false);
}

void Kernel::startTask(Ref<Task> task) {
  session_->call_ = call_;
  session_->state_ = Process::State::Running;
  session_->fatalSignal_ = 0;
  session_->pendingSignals = 0;
  try {
    startFiber(*session_, std::move(task));
  } catch (const LimitExceeded &exceeded) {
    spend(exceeded.limit);
  }
}

void Kernel::endAllJobs() { abortFibers(true); }

} // namespace vshvm
