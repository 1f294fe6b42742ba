#pragma once

#include "base/chunk.h"

namespace vshvm {

// Suspends the limits on memory and time where undoing something must not fail.
class Overdraft {
public:
  explicit Overdraft(Meter &meter) : meter_(meter), wasInOverdraft_(meter.isInOverdraft) { meter.isInOverdraft = true; }
  ~Overdraft() { meter_.isInOverdraft = wasInOverdraft_; }
  Overdraft(const Overdraft &) = delete;

private:
  Meter &meter_;
  bool wasInOverdraft_;
};

// Puts bytes that a reader gives back in front of those that wait to be read.
inline void putInFront(Chunk &waiting, Chunk bytes) noexcept {
  if (waiting) {
    const Overdraft overdraft(currentMeter());
    bytes.append(waiting.view());
  }
  waiting = std::move(bytes);
}

} // namespace vshvm
