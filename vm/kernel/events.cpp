// What the scheduler waits for: timers, the host and other sessions.
#include "vm/kernel/kernel.h"

#include "vm/kernel/terminal.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr Nanoseconds kFlushInterval = 20'000'000;
// A wait that the waker cannot end is cut into pieces of this length, so that cancellation still takes effect.
constexpr Nanoseconds kLongestDeafWait = 10'000'000;
// How long a job of an earlier call may overrun this call to reach a point where it can be set aside.
constexpr Nanoseconds kGrace = 20'000'000;
// How long an event loop's step may overrun to reach the end of a time slice.
constexpr Nanoseconds kStepGrace = 200'000;

} // namespace

std::optional<Limit> Kernel::overrunAt(Nanoseconds present) const {
  if (isCancelled_ && isCancelled_->load(std::memory_order_relaxed))
    return Limit::Cancelled;
  if (workDone() > limits[Limit::Work])
    return Limit::Work;
  return present > deadline_ ? std::optional(Limit::Time) : std::nullopt;
}

// To this sandbox it is no switch: nothing else of it runs until the fiber has gone on to the end of its time slice.
void Kernel::pauseMidway() {
  if (running_->isAborted || spentLimit_ || std::uncaught_exceptions() > 0 || std::current_exception())
    return;
  const FilePolicy *policy = fileSystem.policy;
  machine.midway = this;
  midway_ = running_;
  running_->context.suspend();
  machine.midway = nullptr;
  midway_ = nullptr;
  fileSystem.policy = policy;
}

void Kernel::checkDeadline() {
  if (!running_ || isInOverdraft)
    return;
  const Nanoseconds present = SandboxClock::hostElapsed();
  if (!maySleep && fuel < 0 && present - kStepGrace > pauseAt_)
    pauseMidway();
  const bool ignoresInterrupt = terminal && isTaskRunning() && terminal->isInterruptOverdue(present);
  const std::optional<Limit> overrun = ignoresInterrupt ? Limit::Cancelled : overrunAt(present);
  if (!overrun)
    return;
  giveUpAt_ = std::min(giveUpAt_, present + kGrace);
  if (running_->root->call_ == call_ || present > giveUpAt_)
    exceed(*overrun);
}

void Kernel::callHost(llvm::function_ref<void()> callback) {
  hostCallbackKeepsTurn_ = true;
  callHostUnlocked(callback);
}

void Kernel::callHostUnlocked(llvm::function_ref<void()> callback) {
  if (running_) {
    hostCallback_ = callback;
    running_->context.suspend();
  } else {
    runOnHost(callback, std::exchange(hostCallbackKeepsTurn_, false));
  }
  if (hostError)
    exceed(Limit::Cancelled);
}

void Kernel::runOnHost(llvm::function_ref<void()> callback, bool keepsTurn) noexcept {
  const Scope unmetered(nullptr);
  try {
    if (keepsTurn)
      callback();
    else
      stepAside(callback);
  } catch (...) {
    hostError = std::current_exception();
    spend(Limit::Cancelled);
  }
}

void Kernel::await(const HostReply &reply) {
  awaitHost([&] { return reply.isDone(); });
}

void Kernel::awaitHost(llvm::function_ref<bool()> isReady) {
  for (uint64_t seen = machine.waker->count(); !isReady(); seen = machine.waker->count()) {
    // How soon the host answers must not decide what runs next in a deterministic sandbox, so there nothing does.
    if (running_ && !clock.isDeterministic()) {
      block(&hostWaiters_, "the host", kForever);
      continue;
    }
    if (running_ && !maySleep) {
      if (!(running_->nextRunnable = std::exchange(firstRunnable_, running_)))
        lastRunnable_ = running_;
      stalledUntil_ = isReady;
      running_->context.suspend();
      stalledUntil_ = {};
      checkpoint();
      continue;
    }
    callHostUnlocked([&] { machine.waker->sleep(seen, kLongestDeafWait); });
    if (const std::optional<Limit> overrun = overrunAt(SandboxClock::hostElapsed()))
      exceed(*overrun);
  }
}

Nanoseconds Kernel::untilDue() const {
  const bool waitsForHost = !hostWaiters_.waiters_.empty();
  if (firstRunnable_ || (waitsForHost && machine.waker->count() != seenWakes_))
    return 0;
  const Nanoseconds untilWake = nextWake_ == kForever ? kForever : std::max<Nanoseconds>(nextWake_ - clock.now(), 0);
  if (waitsForHost)
    return std::min(untilWake, kLongestDeafWait);
  return untilWake != kForever && clock.skips() ? 0 : untilWake;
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

// Even with no time to sleep for, this is where held output goes out and other sessions get their turn.
void Kernel::sleepOnHost(Nanoseconds timeout, Nanoseconds present) {
  const bool asksHost = hostEvent && !hostEvent->waiters.waiters_.empty();
  const bool flushes = hostBuffer && (timeout > 0 || present >= nextFlush_);
  if (timeout <= 0 && !asksHost && !flushes && !machine.turns.hasWaiters())
    return;
  // Replies come through the waker, and so are not kept waiting behind a stream that has nothing.
  const bool sleepsInStream = asksHost && hostWaiters_.waiters_.empty();
  timeout = asksHost ? std::min(timeout, kLongestDeafWait) : timeout;
  bool happened = false;
  isAsleep_ = true;
  const auto sleep = [&] {
    if (flushes) {
      hostBuffer->flushOnHost();
      nextFlush_ = present + kFlushInterval;
    }
    happened = asksHost && hostEvent->waitOnHost(sleepsInStream ? timeout : 0);
    if (timeout > 0 && !sleepsInStream && !happened)
      machine.waker->sleep(seenWakes_, timeout);
  };
  runOnHost(sleep, /*keepsTurn=*/false);
  isAsleep_ = false;
  if (timeout > 0)
    noteWaitSince(present);
  if (happened)
    hostEvent->waiters.wakeAll();
}

void Kernel::noteWaitSince(Nanoseconds start) {
  const Nanoseconds slept = SandboxClock::hostElapsed() - start;
  busySince_ += slept;
  if (terminal && terminal->isAwaited)
    deadline_ = laterBy(deadline_, slept);
  fileSystem.refresh();
}

Kernel::Progress Kernel::pauseForHost(Nanoseconds timeout, Nanoseconds present) {
  if (const std::optional<Limit> overrun = overrunAt(present)) {
    spend(*overrun);
    return Progress::Done;
  }
  const uint64_t wakes = machine.waker->count();
  nextFlush_ = 0;
  sleepOnHost(0, present);
  // The host does not know when its stream or another session has something for this one.
  if ((hostEvent && !hostEvent->waiters.waiters_.empty()) || (machine.kernelCount > 1 && !machine.openFifos.empty()))
    timeout = std::min(timeout, kLongestDeafWait);
  const bool hasNews = wakes != machine.waker->count() || (firstRunnable_ && !stalledUntil_);
  idleFor = hasNews ? 0 : std::min(timeout - 1, deadline_ - present) + 1;
  pausedAt_ = present;
  return Progress::Paused;
}

// Empty if the scheduler is to go on.
std::optional<Kernel::Progress> Kernel::waitForEvents(Nanoseconds pauseAt) {
  const bool wasBusy = firstRunnable_;
  if (const uint64_t wakes = machine.waker->count(); std::exchange(seenWakes_, wakes) != wakes)
    hostWaiters_.wakeAll();
  if (terminal && isTaskRunning())
    runOnHost([&] { terminal->attend(*this); }, /*keepsTurn=*/true);
  const Nanoseconds present = SandboxClock::hostElapsed();
  if (const std::optional<Limit> overrun = overrunAt(present)) {
    spend(*overrun);
    return Progress::Done;
  }
  const Nanoseconds untilWake = wakeSleepers();
  const bool isIdle = !firstRunnable_;
  const bool waitsForHost = !hostWaiters_.waiters_.empty() || (hostEvent && !hostEvent->waiters.waiters_.empty());
  const bool waitsForSession = machine.kernelCount > 1 && !machine.openFifos.empty();
  if (isIdle && !waitsForHost && untilWake == kForever && !waitsForSession && !terminal)
    return Progress::Stuck;
  // Skipping is bounded so that the clock cannot overflow; past the bound, a sleep is a wait for the time limit.
  const bool skips = isIdle && !waitsForHost && clock.skips() && laterBy(clock.now(), untilWake) < kForever / 2;
  if (skips)
    clock.skip(untilWake);
  else if (isIdle && !maySleep)
    return pauseForHost(untilWake, present);
  sleepOnHost(isIdle && !skips ? std::min({untilWake, deadline_ - present + 1, pauseAt - present}) : 0, present);
  if (present >= pauseAt && (wasBusy || !firstRunnable_))
    return Progress::Paused;
  return std::nullopt;
}

} // namespace vshvm
