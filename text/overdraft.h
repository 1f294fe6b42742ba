#pragma once

#include "text/chunk.h"

#include <utility>

namespace vshvm {

Meter &currentMeter();

// Suspends the memory limit where undoing something must not fail.
class Overdraft {
public:
  explicit Overdraft(Meter &meter) : meter_(meter), limit_(std::exchange(meter.memoryLimit, INT64_MAX / 2)) {}
  ~Overdraft() { meter_.memoryLimit = limit_; }
  Overdraft(const Overdraft &) = delete;

private:
  Meter &meter_;
  int64_t limit_;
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
