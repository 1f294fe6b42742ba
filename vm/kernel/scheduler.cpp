#include "vm/kernel/kernel.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr Nanoseconds kFlushInterval = 20'000'000;
// How long a job of an earlier call may overrun this call's deadline to reach a point where it can be set aside.
constexpr Nanoseconds kGrace = 20'000'000;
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
  } catch (const std::exception &) { // A container refused a size, or the host itself is out of memory.
    status.signal = kSigKill;
    kernel.spend(Limit::Memory);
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
  if (std::exchange(fiber.isParked, false))
    makeRunnable(fiber);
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

void Kernel::checkDeadline() {
  if (!running_)
    return;
  const bool isOfThisCall = running_->root->call_ == call_;
  if (SandboxClock::hostElapsed() - (isOfThisCall ? 0 : kGrace) > deadline_)
    exceed(Limit::Time);
}

void Kernel::callHost(llvm::function_ref<void()> callback) {
  hostCallback_ = callback;
  running_->context.suspend();
  if (hostError)
    exceed(Limit::Output);
}

void Kernel::runOnHost(llvm::function_ref<void()> callback) noexcept {
  const Scope unmetered(nullptr);
  try {
    callback();
  } catch (...) {
    hostError = std::current_exception();
    spend(Limit::Output);
  }
}

void Kernel::runNextFiber() {
  Fiber &fiber = *firstRunnable_;
  firstRunnable_ = std::exchange(fiber.nextRunnable, nullptr);
  running_ = &fiber;
  stack = &fiber.context.bounds;
  fuel = kWorkPerSlice;
  nextDeadlineCheck = 0;
  for (fiber.context.resume(); hostCallback_; fiber.context.resume())
    runOnHost(std::exchange(hostCallback_, {}));
  running_ = nullptr;
  stack = nullptr;
  // Work done in turns that ended early counts towards the next look at the clock.
  turns_ +=
      1 + static_cast<uint32_t>((kWorkPerSlice - std::max<int64_t>(fuel, 0)) * kTurnsBetweenChecks / kWorkPerSlice);
  if (fiber.context.hasFinished()) {
    fibers_[fiber.index] = fibers_.back();
    fibers_[fiber.index]->index = fiber.index;
    fibers_.pop_back();
    delete &fiber;
  }
}

// Returns how long it is until the next one wakes.
Nanoseconds Kernel::wakeSleepers() {
  if (nextWake_ == kForever)
    return kForever;
  const Nanoseconds now = clock.now();
  nextWake_ = kForever;
  Fiber *earliest = nullptr;
  for (Fiber *fiber : fibers_)
    if (fiber->isParked && fiber->wakeAt < nextWake_)
      nextWake_ = (earliest = fiber)->wakeAt;
  if (!earliest)
    return kForever;
  if (nextWake_ > now)
    return nextWake_ - now;
  // One at a time, so that sleepers wake in the order of their deadlines.
  wake(*earliest);
  return 0;
}

// False if nothing can ever become runnable again.
bool Kernel::waitForEvents(bool mayWait) {
  const Nanoseconds elapsed = SandboxClock::hostElapsed();
  if (elapsed > deadline_) {
    spend(Limit::Time);
    return true;
  }
  const Nanoseconds untilWake = wakeSleepers();
  mayWait = mayWait && !firstRunnable_;
  const bool waitsForHost = hostEvent && !hostEvent->waiters.waiters_.empty();
  if (mayWait && !waitsForHost) {
    if (untilWake == kForever)
      return false;
    // Skipping is bounded so that the clock cannot overflow; past the bound, a sleep is a wait for the time limit.
    if (clock.skips() && laterBy(clock.now(), untilWake) < kForever / 2) {
      clock.skip(untilWake);
      return true;
    }
  }
  const Nanoseconds timeout = mayWait ? std::min({untilWake, deadline_ - elapsed + 1, 3600 * kSecond}) : 0;
  bool happened = false;
  runOnHost([&] {
    if (hostBuffer && (mayWait || elapsed >= nextFlush_)) {
      hostBuffer->flushOnHost();
      nextFlush_ = elapsed + kFlushInterval;
    }
    if (waitsForHost)
      happened = hostEvent->waitOnHost(timeout);
    else if (mayWait)
      SandboxClock::hostSleep(timeout);
  });
  if (mayWait)
    busySince_ += SandboxClock::hostElapsed() - elapsed;
  if (happened)
    hostEvent->waiters.wakeAll();
  return true;
}

// False on a deadlock.
bool Kernel::schedule(llvm::function_ref<bool()> done) {
  while (!spentLimit_ && !done()) {
    if (firstRunnable_ && turns_ < kTurnsBetweenChecks) {
      runNextFiber();
      continue;
    }
    turns_ = 0;
    if (!waitForEvents(!firstRunnable_))
      return false;
  }
  return true;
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
  deadlockReport_.clear();
  for (size_t i = 0; i < std::min(fibers_.size(), kMostReportedWaiters); ++i) {
    const Process &process = *fibers_[i]->innermost;
    deadlockReport_.append(i ? "; " : "").append(process.name.substr(0, 80));
    deadlockReport_ += " (pid " + std::to_string(process.pid_) + ") waits for " + fibers_[i]->waitsFor;
  }
  spend(Limit::Deadlock);
}

ExitStatus Kernel::runTask(Process &session, Ref<Task> task) {
  session.call_ = call_;
  session.state_ = Process::State::Running;
  session.fatalSignal_ = 0;
  session.pendingSignals = 0;
  try {
    startFiber(session, std::move(task));
  } catch (const LimitExceeded &exceeded) {
    spend(exceeded.limit);
  }
  if (!schedule([&] { return !session.fiber_; }))
    reportDeadlock();
  if (spentLimit_)
    abortFibers(false);
  return session.exitStatus_;
}

void Kernel::runJobsUntil(llvm::function_ref<bool()> done) {
  schedule(done);
  if (spentLimit_)
    abortFibers(false);
}

void Kernel::endAllJobs() { abortFibers(true); }

} // namespace vshvm
