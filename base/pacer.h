// Charges for a loop whose steps are too quick to charge one by one, such as one over the bytes of a string.
#pragma once

#include "base/meter.h"

namespace vshvm {

class Pacer {
public:
  void step() {
    if (++steps_ % kBatch == 0) [[unlikely]]
      chargeWork(kBatch);
  }

private:
  static constexpr uint32_t kBatch = 1024;
  uint32_t steps_ = 0;
};

} // namespace vshvm
