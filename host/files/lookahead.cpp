#include "host/files/lookahead.h"

#include "base/headroom.h"
#include "base/override.h"

namespace vshvm {
namespace {

std::atomic<uint64_t> changeCount = 0;

} // namespace

uint64_t hostChangeCount() { return changeCount.load(std::memory_order_relaxed); }
void noteHostChange() { changeCount.fetch_add(1, std::memory_order_relaxed); }

Ref<Block> makeBlockForHelpers() {
  constexpr size_t kAmpleMemory = size_t{64} << 20;
  if (spareMemory() < kAmpleMemory)
    return nullptr;
  const Override sameWork(currentMeter().fuel);
  return Block::make(kChunkSize);
}

} // namespace vshvm
