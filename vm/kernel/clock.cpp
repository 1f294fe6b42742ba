#include "vm/kernel/clock.h"

#include <ctime>

namespace vshvm {
namespace {

Nanoseconds readClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

} // namespace

SandboxClock::SandboxClock(bool skips) : offset_(hostNow() - hostElapsed()), skips_(skips) {}

Nanoseconds SandboxClock::hostNow() { return readClock(CLOCK_REALTIME); }
Nanoseconds SandboxClock::hostElapsed() { return readClock(CLOCK_MONOTONIC); }

void SandboxClock::hostSleep(Nanoseconds duration) {
  const timespec time{duration / kSecond, duration % kSecond};
  nanosleep(&time, nullptr);
}

} // namespace vshvm
