#include "vm/kernel/system.h"

#include "text/format/padded_digits.h"
#include "vm/kernel/kernel.h"

namespace vshvm {

MemoryUse memoryUse(Process &proc) {
  constexpr uint64_t kTotalWithoutLimit = uint64_t{1} << 40;
  const Meter &meter = proc.meter();
  const uint64_t total = std::min<uint64_t>(meter.limits[Limit::Memory], kTotalWithoutLimit);
  return {total, std::min<uint64_t>(std::max<int64_t>(meter.memoryUsed, 0), total)};
}

Nanoseconds uptime(Process &proc) { return proc.now() - proc.kernel().machine.bootTime; }

String formatUuid(uint64_t high, uint64_t low, unsigned version) {
  high = (high & ~uint64_t{0xf000}) | version << 12;
  low = (low & ~(uint64_t{1} << 62)) | uint64_t{1} << 63;
  String text = paddedDigits<16>(high, 16) + paddedDigits<16>(low, 16);
  for (const size_t dash : {8, 13, 18, 23})
    text.insert(dash, 1, '-');
  return text;
}

} // namespace vshvm
