#pragma once

#include "vm/fs/stat.h"

namespace vshvm {

// The time that a sandbox sees. It never goes back.
class SandboxClock {
public:
  explicit SandboxClock(bool skips);

  Nanoseconds now() const { return hostElapsed() + offset_; }
  bool skips() const { return skips_; }
  void skip(Nanoseconds duration) { offset_ += duration; }

  static Nanoseconds hostNow();
  static Nanoseconds hostElapsed();
  static void hostSleep(Nanoseconds duration);

private:
  Nanoseconds offset_;
  bool skips_;
};

// Saturates, so that "forever" stays in the future.
constexpr Nanoseconds laterBy(Nanoseconds instant, Nanoseconds duration) {
  return duration > INT64_MAX - instant ? INT64_MAX : instant + duration;
}

} // namespace vshvm
