#pragma once

#include "vm/kernel/local_time.h"

namespace vshvm {

// For a command that shows many times, or perhaps none. The zone is looked up once, when it is first needed.
class LocalClock {
public:
  explicit LocalClock(Process &proc) : proc_(proc) {}

  const TimeZone &zone() const {
    if (!zone_)
      zone_ = localTimeZone(proc_);
    return *zone_;
  }
  CivilTime toCivil(Instant instant) const { return zone().toCivil(instant); }

private:
  Process &proc_;
  mutable std::optional<TimeZone> zone_;
};

} // namespace vshvm
