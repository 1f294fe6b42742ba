#include "embed/memory_reserve.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr uint64_t kLargestLimit = INT64_MAX / 16; // So that no sum here overflows.
constexpr uint64_t kForACommand = uint64_t{256} << 10, kCeilingMargin = uint64_t{16} << 20;
// The second is less than a variable itself takes, so that making more of them does not go on raising the reserve.
constexpr uint64_t kForAFile = 1024, kForAVariable = 128;

uint64_t limitOf(const Meter &meter) { return std::min(meter.limits[Limit::Memory], kLargestLimit); }
uint64_t usedBy(const Meter &meter) { return std::max<int64_t>(meter.memoryUsed, 0); }

} // namespace

uint64_t memoryCeiling(uint64_t limit) { return 3 * std::min(limit, kLargestLimit) + kCeilingMargin; }

uint64_t roomToList(uint64_t files, uint64_t variables) { return files * kForAFile + variables * kForAVariable; }

bool needsReserve(const Meter &meter, uint64_t listRoom, bool hasMetLimit) {
  const uint64_t limit = limitOf(meter), used = usedBy(meter);
  return used + std::min(listRoom, limit / 2) > limit && (hasMetLimit || used > limit / 8 * 7);
}

void grantReserve(Meter &meter, uint64_t listRoom) {
  const uint64_t limit = limitOf(meter), used = usedBy(meter), ceiling = memoryCeiling(limit);
  // The room for a list does not move up with what is used, or each call could keep as much again. It stops short of
  // the ceiling, so that commands can still run after a call that has kept it all.
  const uint64_t withList = std::min(std::min(used, limit) + listRoom, ceiling - kCeilingMargin / 2);
  const uint64_t allowed = std::min(std::max(used, withList) + kForACommand, ceiling);
  meter.memoryLimit = std::max(meter.memoryLimit, static_cast<int64_t>(allowed));
}

} // namespace vshvm
