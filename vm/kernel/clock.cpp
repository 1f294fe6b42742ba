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

Nanoseconds SandboxClock::hostNow() { return readClock(CLOCK_REALTIME); }
Nanoseconds SandboxClock::hostElapsed() { return readClock(CLOCK_MONOTONIC); }

} // namespace vshvm
