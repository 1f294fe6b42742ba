#include "vm/kernel/driver.h"

#include "base/override.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/socket.h"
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
// How often a call finds out how long it has waited for a core.
constexpr Nanoseconds kRefundInterval = 500'000;

} // namespace

Progress Driver::run(llvm::function_ref<bool()> isDone, Nanoseconds pauseAt, Pace pace) {
  if (idleSince_) {
    noteWaitSince(*idleSince_);
    idleSince_.reset();
    computingSince_ = kernel_.call.lastLookedAt;
  }
  idleFor_ = 0;
  pauseAt_ = pauseAt;
  if (kernel_.workDone() == 0) {
    computingSince_ = kernel_.call.lastLookedAt;
    threadTimeThen_.reset();
  } else if (threadTimeThen_) { // This may be another thread.
    computingSince_ = SandboxClock::hostElapsed();
    threadTimeThen_ = SandboxClock::hostThreadTime();
  }
  const Override paced(pace_, pace);
  const Progress progress = runUntil(isDone);
  if (kernel_.scheduler.isMidway())
    return Progress::Paused;
  if (!kernel_.call.spentLimit())
    return progress;
  // `fg` makes a job of an earlier call part of this one.
  if (kernel_.terminal && kernel_.terminal->foreground)
    kernel_.processes.signalGroup(kernel_.terminal->foreground, kSigKill);
  kernel_.scheduler.abort(Scheduler::Which::OfThisCall);
  return Progress::Done;
}

Progress Driver::runUntil(llvm::function_ref<bool()> isDone) {
  Scheduler &scheduler = kernel_.scheduler;
  CurrentCall &call = kernel_.call;
  if (scheduler.isMidway()) [[unlikely]]
    scheduler.resumeMidway();
  while (!scheduler.isMidway() && !call.spentLimit() && !isDone()) {
    if (stalledUntil_ && pace_ == Pace::Stepping && !stalledUntil_()) [[unlikely]]
      return pauseInPlaceOfSleep(kForever, SandboxClock::hostElapsed());
    if (scheduler.hasRunnable() && !scheduler.isCheckDue()) {
      scheduler.runNext();
      if (call.workDone > kernel_.limits[Limit::Work]) [[unlikely]]
        call.spend(Limit::Work);
    } else if (const std::optional<Progress> progress = attendToEvents()) {
      return *progress;
    }
  }
  return Progress::Done;
}

// Empty if the scheduler is to go on.
std::optional<Progress> Driver::attendToEvents() {
  Scheduler &scheduler = kernel_.scheduler;
  SandboxClock &clock = kernel_.clock;
  scheduler.noteCheck();
  const bool wasBusy = scheduler.hasRunnable();
  const uint64_t wakes = kernel_.machine.waker->count();
  if (wakes != seenWakes_) {
    seenWakes_ = wakes;
    hostWaiters.wakeAll();
  }
  if (kernel_.terminal && kernel_.isTaskRunning())
    runCallback([&] { kernel_.terminal->attend(kernel_); }, Hold::KeepTurn);
  const Nanoseconds present = SandboxClock::hostElapsed();
  kernel_.call.lastLookedAt = present;
  if (spendsOverrun(present))
    return Progress::Done;

  const Nanoseconds untilWake = scheduler.wakeSleeper();
  Nanoseconds timeout = 0;
  if (!scheduler.hasRunnable()) {
    const bool waitsForHost = hostWaiters.hasWaiters() || isEventAwaited();
    if (!waitsForHost && untilWake == kForever && !mayHearFromSession() && !kernel_.terminal)
      return Progress::Stuck;
    if (!waitsForHost && clock.skips() && untilWake != kForever && spendsSleep(untilWake))
      return Progress::Done;
    // Skipping is bounded so that the clock cannot overflow. Past the bound, a sleep is a wait for the time limit.
    if (!waitsForHost && clock.skips() && laterBy(clock.now(), untilWake) < kForever / 2)
      clock.skip(untilWake);
    else if (pace_ == Pace::Stepping)
      return pauseInPlaceOfSleep(untilWake, present);
    else
      timeout = std::min({untilWake, kernel_.call.deadline() - present + 1, pauseAt_ - present});
  }
  sleep(timeout, present);
  if (present >= pauseAt_ && (wasBusy || !scheduler.hasRunnable()))
    return Progress::Paused;
  return std::nullopt;
}

bool Driver::spendsSleep(Nanoseconds duration) {
  skipped_ = laterBy(skipped_, duration);
  const uint64_t secondsBegun = skipped_ / kSecond + (skipped_ % kSecond > 0);
  if (secondsBegun <= kernel_.limits[Limit::Sleep])
    return false;
  kernel_.call.spend(Limit::Sleep);
  return true;
}

bool Driver::mayHearFromSession() const {
  const Machine &machine = kernel_.machine;
  if (machine.kernelCount == 1)
    return false;
  return !machine.openFifos.empty() || (machine.sockets && machine.sockets->hasSocketOf(kernel_));
}

Nanoseconds Driver::untilDue() const {
  const Scheduler &scheduler = kernel_.scheduler;
  const bool waitsForHost = hostWaiters.hasWaiters();
  if (scheduler.hasRunnable() || (waitsForHost && kernel_.machine.waker->count() != seenWakes_))
    return 0;
  if (scheduler.nextWake() == kForever)
    return waitsForHost ? kLongestDeafWait : kForever;
  const Nanoseconds untilWake = std::max<Nanoseconds>(scheduler.nextWake() - kernel_.clock.now(), 0);
  if (waitsForHost)
    return std::min(untilWake, kLongestDeafWait);
  return kernel_.clock.skips() ? 0 : untilWake;
}

// Even with no time to sleep for, this is where held output goes out and other sessions get their turn.
void Driver::sleep(Nanoseconds timeout, Nanoseconds present) {
  const bool asksHost = isEventAwaited();
  const bool flushes = hostBuffer && (timeout > 0 || present >= nextFlush_);
  if (timeout <= 0 && !asksHost && !flushes && !kernel_.machine.turns.hasWaiters())
    return;
  // Replies come through the waker, and so are not kept waiting behind a stream that has nothing.
  const bool sleepsInStream = asksHost && !hostWaiters.hasWaiters();
  if (asksHost)
    timeout = std::min(timeout, kLongestDeafWait);
  bool hasHappened = false;
  const auto outOfTurn = [&] {
    if (flushes) {
      hostBuffer->flushOnHost();
      nextFlush_ = present + kFlushInterval;
    }
    hasHappened = asksHost && hostEvent->waitOnHost(sleepsInStream ? timeout : 0);
    if (timeout > 0 && !sleepsInStream && !hasHappened)
      kernel_.machine.waker->sleep(seenWakes_, timeout);
  };
  kernel_.scheduler.isAsleep = true;
  runCallback(outOfTurn, Hold::StepAside);
  kernel_.scheduler.isAsleep = false;
  if (timeout > 0)
    noteWaitSince(present);
  if (hasHappened)
    hostEvent->waiters.wakeAll();
}

void Driver::noteWaitSince(Nanoseconds start) {
  kernel_.call.lastLookedAt = SandboxClock::hostElapsed();
  const Nanoseconds waited = kernel_.call.lastLookedAt - start;
  kernel_.call.noteWait(waited);
  if (kernel_.terminal && kernel_.terminal->isAwaited)
    kernel_.call.extendDeadline(waited);
  kernel_.fileSystem.refresh();
}

// The deadline

std::optional<Limit> Driver::overrunAt(Nanoseconds present) const {
  if (kernel_.call.isCancelled())
    return Limit::Cancelled;
  if (kernel_.workDone() > kernel_.limits[Limit::Work])
    return Limit::Work;
  if (present > kernel_.call.deadline())
    return Limit::Time;
  return std::nullopt;
}

// Batches and episodes skip time, and their verdicts must not depend on what else the machine is doing.
void Driver::refundWaitForCore(Nanoseconds present) {
  if (!kernel_.clock.skips() || present - computingSince_ < kRefundInterval)
    return;
  const std::optional<Nanoseconds> threadTime = SandboxClock::hostThreadTime();
  // Before the first reading, the call has used no more than one interval and one time slice.
  const Nanoseconds used = threadTime && threadTimeThen_ ? *threadTime - *threadTimeThen_ : kRefundInterval;
  if (threadTime)
    kernel_.call.extendDeadline(std::max<Nanoseconds>(present - computingSince_ - used, 0));
  computingSince_ = present;
  threadTimeThen_ = threadTime;
}

bool Driver::spendsOverrun(Nanoseconds present) {
  refundWaitForCore(present);
  const std::optional<Limit> overrun = overrunAt(present);
  if (overrun)
    kernel_.call.spend(*overrun);
  return overrun.has_value();
}

void Driver::checkDeadline() {
  const Fiber *fiber = kernel_.scheduler.running();
  if (!fiber || kernel_.isInOverdraft)
    return;
  const Nanoseconds present = SandboxClock::hostElapsed();
  kernel_.call.lastLookedAt = present;
  if (pace_ == Pace::Stepping && kernel_.fuel < 0 && present - kStepGrace > pauseAt_)
    pauseMidway();
  refundWaitForCore(present);
  std::optional<Limit> overrun = overrunAt(present);
  if (kernel_.terminal && kernel_.isTaskRunning() && kernel_.terminal->isInterruptOverdue(present))
    overrun = Limit::Cancelled;
  if (!overrun)
    return;
  giveUpAt_ = std::min(giveUpAt_, present + kGrace);
  if (kernel_.processes.isOfThisCall(*fiber->root) || present > giveUpAt_)
    Meter::exceed(*overrun);
}

// The host's code

void Driver::callHost(llvm::function_ref<void()> callback, Hold hold) {
  if (kernel_.scheduler.running())
    kernel_.scheduler.runOnHostStack([&] { runCallback(callback, hold); });
  else
    runCallback(callback, hold);
  if (kernel_.call.hostError)
    Meter::exceed(Limit::Cancelled);
}

void Driver::runCallback(llvm::function_ref<void()> callback, Hold hold) noexcept {
  const Meter::Scope unmetered(nullptr);
  try {
    if (hold == Hold::KeepTurn)
      callback();
    else
      kernel_.stepAside(callback);
  } catch (...) {
    kernel_.call.hostError = std::current_exception();
    kernel_.call.spend(Limit::Cancelled);
  }
  if (kernel_.clock.skips()) { // The host's code may sleep, and that does count.
    computingSince_ = SandboxClock::hostElapsed();
    threadTimeThen_ = SandboxClock::hostThreadTime();
  }
}

void Driver::awaitHost(llvm::function_ref<bool()> isReady) {
  Waker &waker = *kernel_.machine.waker;
  const bool isOnFiber = kernel_.scheduler.running();
  for (uint64_t seen = waker.count(); !isReady(); seen = waker.count()) {
    if (isOnFiber && !kernel_.clock.isDeterministic()) {
      kernel_.scheduler.block(&hostWaiters, "the host", kForever);
    } else if (isOnFiber && pace_ == Pace::Stepping) {
      stall(isReady);
    } else {
      callHost([&] { waker.sleep(seen, kLongestDeafWait); }, Hold::StepAside);
      if (const std::optional<Limit> overrun = overrunAt(SandboxClock::hostElapsed()))
        Meter::exceed(*overrun);
    }
  }
}

// Steps

Progress Driver::pauseInPlaceOfSleep(Nanoseconds timeout, Nanoseconds present) {
  if (spendsOverrun(present))
    return Progress::Done;
  const uint64_t wakes = kernel_.machine.waker->count();
  nextFlush_ = 0;
  sleep(0, present);
  // The host does not know when its stream or another session has something for this one.
  if (isEventAwaited() || mayHearFromSession())
    timeout = std::min(timeout, kLongestDeafWait);
  const bool hasNews = wakes != kernel_.machine.waker->count() || (kernel_.scheduler.hasRunnable() && !stalledUntil_);
  idleFor_ = hasNews ? 0 : std::min(timeout - 1, kernel_.call.deadline() - present) + 1;
  idleSince_ = present;
  return Progress::Paused;
}

// To this sandbox it is no switch: nothing else of it runs until the fiber has gone on to the end of its time slice.
void Driver::pauseMidway() {
  const bool isUnwinding = std::uncaught_exceptions() > 0 || std::current_exception();
  if (kernel_.scheduler.running()->isAborted || kernel_.call.spentLimit() || isUnwinding)
    return;
  const FilePolicy *policy = kernel_.fileSystem.policy;
  kernel_.machine.midway = &kernel_;
  kernel_.scheduler.pauseMidway();
  kernel_.machine.midway = nullptr;
  kernel_.fileSystem.policy = policy;
}

void Driver::stall(llvm::function_ref<bool()> isReady) {
  stalledUntil_ = isReady;
  kernel_.scheduler.holdPlace();
  stalledUntil_ = {};
  kernel_.scheduler.checkpoint();
}

} // namespace vshvm
