// The host's call that a kernel is serving: its time, what it has used, and what ended it early.
#pragma once

#include "base/meter.h"
#include "vm/kernel/clock.h"

#include <atomic>
#include <exception>
#include <optional>
#include <string>

namespace vshvm {

// Every instant here is on the host's clock.
class CurrentCall {
public:
  void begin(Nanoseconds timeLimit, const std::atomic<bool> &isCancelled) {
    isCancelled_ = &isCancelled;
    ++number_;
    spentLimit_.reset();
    workDone = commandsRun = processesStarted = 0;
    start_ = busySince_ = lastLookedAt = SandboxClock::hostElapsed();
    deadline_ = laterBy(start_, timeLimit);
  }
  void end() noexcept {
    isCancelled_ = nullptr;
    deadline_ = INT64_MAX;
  }

  // They count up. Between calls it is the last one's.
  uint32_t number() const { return number_; }
  bool isOpen() const { return isCancelled_; }
  bool isCancelled() const { return isCancelled_ && isCancelled_->load(std::memory_order_relaxed); }

  Nanoseconds deadline() const { return deadline_; }
  Nanoseconds elapsed() const { return SandboxClock::hostElapsed() - start_; }
  Nanoseconds elapsedWithoutWaits() const { return SandboxClock::hostElapsed() - busySince_; }
  void noteWait(Nanoseconds duration) { busySince_ += duration; }
  void extendDeadline(Nanoseconds duration) { deadline_ = laterBy(deadline_, duration); }

  // Only the first counts.
  void spend(Limit limit) noexcept {
    if (!spentLimit_)
      spentLimit_ = limit;
  }
  std::optional<Limit> spentLimit() const { return spentLimit_; }

  Nanoseconds lastLookedAt = 0; // When the deadline was last checked, or a wait ended.
  uint64_t workDone = 0;        // In time slices that have ended.
  uint64_t commandsRun = 0, processesStarted = 0;
  std::string endingReport;     // What more there is to say of a deadlock or an internal error.
  std::exception_ptr hostError; // What a callback threw. It ends the call, and the host throws it again afterwards.

private:
  const std::atomic<bool> *isCancelled_ = nullptr;
  Nanoseconds start_ = 0, busySince_ = 0, deadline_ = INT64_MAX;
  std::optional<Limit> spentLimit_;
  uint32_t number_ = 0;
};

} // namespace vshvm
