#include "base/meter.h"

#include "base/headroom.h"
#include <algorithm>
#include <cstdlib>
#include <new>
#include <sys/mman.h>

// The functions that touch thread-local state are never inlined: a fiber may resume on another thread, and an inlined
// copy could keep the old thread's address across the switch.

namespace vshvm {
namespace {

constexpr size_t kGranule = 16;
constexpr size_t kLargestSmall = 4096; // Up to an arena's slab.
constexpr size_t kClassCount = kLargestSmall / kGranule + 1;
#if defined(__SANITIZE_ADDRESS__)
constexpr bool kKeepsSpares = false; // The sanitizer must see each block's true size and lifetime.
#else
constexpr bool kKeepsSpares = true;
#endif
constexpr size_t kSpareBytesPerClass = kKeepsSpares ? size_t{32} << 10 : 0;
// Stream buffers get a class of their own, since malloc would hand their pages back to the system between commands.
constexpr size_t kBufferClass = kClassCount;
constexpr size_t kBufferBytes = (size_t{64} << 10) + 2 * kGranule;
constexpr size_t kSpareBufferBytes = 32 * kSpareBytesPerClass;
constexpr size_t kSlowToFill = size_t{1} << 20;
constexpr int64_t kFilesBeyondLimit = int64_t{512} << 10;
constexpr size_t kStackStep = size_t{64} << 10;

struct SpareBlock {
  SpareBlock *next;
};

struct SpareList {
  SpareBlock *first = nullptr;
  size_t bytes = 0;
};

struct ThreadState {
  Meter *meter = nullptr;
  SpareList spares[kClassCount + 1];
};

constinit thread_local ThreadState threadState;

struct SpareReleaser {
  ~SpareReleaser() {
    for (SpareList &list : threadState.spares) {
      while (SpareBlock *block = list.first) {
        list.first = block->next;
        std::free(block);
      }
      list.bytes = kSpareBufferBytes; // Whatever is freed from now on goes straight back.
    }
  }
};

// What malloc really hands out: it adds an 8-byte header and rounds to the granule.
constexpr size_t footprint(size_t bytes) { return (bytes + 2 * kGranule - 1) & ~(kGranule - 1); }

// Faulting a large block in a page at a time takes longer than most of what is done with it.
void preferHugePages([[maybe_unused]] void *memory, [[maybe_unused]] size_t size) {
#if defined(MADV_HUGEPAGE)
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  if (size >= skipped + kHugePage)
    madvise(static_cast<char *>(memory) + skipped, (size - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

[[gnu::noinline]] void *allocateFresh(size_t bytes) {
  void *memory = std::malloc(bytes);
  if (!memory) {
    refundMemory(footprint(bytes));
    Meter::exceed(Limit::Memory);
  }
  return memory;
}

constexpr size_t classOf(size_t bytes) { return (bytes + kGranule - 1) / kGranule; }
constexpr bool isBuffer(size_t bytes) {
  return classOf(bytes) == classOf(kBufferBytes) || classOf(bytes) + 1 == classOf(kBufferBytes);
}

inline void *take(SpareList &list, size_t bytes) {
  SpareBlock *block = list.first;
  if (!block)
    return allocateFresh(bytes);
  list.first = block->next;
  list.bytes -= footprint(bytes);
  return block;
}

inline void put(SpareList &list, void *memory, size_t bytes, size_t most) {
  if (list.bytes + footprint(bytes) > most)
    return std::free(memory);
  list.first = new (memory) SpareBlock{list.first};
  list.bytes += footprint(bytes);
}

[[gnu::noinline]] void *allocateLarge(ThreadState &state, size_t bytes) {
  if (bytes > static_cast<uint64_t>(Meter::kMostMemory))
    Meter::exceed(Limit::Memory);
  if (state.meter) {
    if (bytes >= kSlowToFill) // A string may double many times between two calls of chargeWork().
      state.meter->checkDeadline();
    state.meter->charge(footprint(bytes));
    state.meter->fuel -= static_cast<int64_t>(bytes / Meter::kBytesPerWork / 8); // Someone is about to fill it.
  }
  if (kKeepsSpares && isBuffer(bytes))
    return take(state.spares[kBufferClass], kBufferBytes);
  void *memory = allocateFresh(bytes);
  preferHugePages(memory, bytes);
  return memory;
}

} // namespace

[[gnu::noinline]] Meter::Scope::Scope(Meter *meter) : previous_(threadState.meter) {
  thread_local const SpareReleaser releaser;
  threadState.meter = meter;
}

[[gnu::noinline]] Meter::Scope::~Scope() { threadState.meter = previous_; }

[[gnu::noinline]] Meter &currentMeter() { return *threadState.meter; }

void Meter::exceed(Limit limit) { throw LimitExceeded{limit}; }

[[gnu::noinline]] void chargeWork(size_t units) {
  Meter *meter = threadState.meter;
  if (!meter)
    return;
  meter->fuel -= static_cast<int64_t>(units);
  if (meter->fuel < meter->nextDeadlineCheck) [[unlikely]] {
    meter->nextDeadlineCheck = meter->fuel - Meter::kWorkPerSlice;
    meter->checkDeadline();
  }
}

[[gnu::noinline]] void checkDeadline() {
  if (Meter *meter = threadState.meter)
    meter->checkDeadline();
}

[[gnu::noinline]] size_t spareMemory() {
  const Meter *meter = threadState.meter;
  if (!meter)
    return SIZE_MAX;
  return std::min<uint64_t>(std::max<int64_t>(meter->memoryLimit - meter->memoryUsed, 0), SIZE_MAX);
}

[[gnu::noinline]] void checkStack() {
  Meter *meter = threadState.meter;
  if (!meter || !meter->stack)
    return;
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  while (here < meter->stack->paidDownTo) [[unlikely]] {
    if (here < meter->stack->floor)
      Meter::exceed(Limit::Stack);
    meter->charge(kStackStep);
    meter->stack->paidDownTo -= kStackStep;
  }
}

[[gnu::noinline]] void checkLimit(Limit limit, uint64_t amount) {
  const Meter *meter = threadState.meter;
  if (!meter)
    return;
  meter->check(limit, amount);
  // Memory beyond the limit is lent for cleaning up. Files may take only a little of it.
  const bool isForFiles = limit == Limit::FileBytes || limit == Limit::FileCount;
  if (isForFiles && meter->memoryUsed > kFilesBeyondLimit &&
      static_cast<uint64_t>(meter->memoryUsed - kFilesBeyondLimit) > meter->limits[Limit::Memory])
    Meter::exceed(Limit::Memory);
}

[[gnu::noinline]] uint64_t limitOn(Limit limit) {
  const Meter *meter = threadState.meter;
  return meter ? meter->limits[limit] : LimitTable::kUnlimited;
}

[[gnu::noinline]] void chargeOpenFile() {
  if (Meter *meter = threadState.meter) {
    meter->check(Limit::Descriptors, meter->openFiles + 1);
    ++meter->openFiles;
  }
}

[[gnu::noinline]] void refundOpenFile() noexcept {
  if (Meter *meter = threadState.meter)
    --meter->openFiles;
}

[[gnu::noinline]] void requireMemory(size_t bytes) {
  if (const Meter *meter = threadState.meter)
    meter->require(bytes);
}

[[gnu::noinline]] void requireTotalMemory(uint64_t bytes) {
  const Meter *meter = threadState.meter;
  if (meter && bytes > static_cast<uint64_t>(meter->memoryLimit))
    meter->refuseMemory();
}

[[gnu::noinline]] void chargeMemory(size_t bytes) {
  if (Meter *meter = threadState.meter)
    meter->charge(bytes);
}

[[gnu::noinline]] void refundMemory(size_t bytes) noexcept {
  if (Meter *meter = threadState.meter)
    meter->refund(bytes);
}

[[gnu::noinline]] void *allocate(size_t bytes) {
  ThreadState &state = threadState;
  if (bytes > kLargestSmall) [[unlikely]]
    return allocateLarge(state, bytes);
  if (state.meter)
    state.meter->charge(footprint(bytes));
  return kKeepsSpares ? take(state.spares[classOf(bytes)], classOf(bytes) * kGranule) : allocateFresh(bytes);
}

[[gnu::noinline]] void deallocate(void *memory, size_t bytes) noexcept {
  ThreadState &state = threadState;
  if (state.meter)
    state.meter->refund(footprint(bytes));
  if (bytes <= kLargestSmall) [[likely]]
    put(state.spares[classOf(bytes)], memory, bytes, kSpareBytesPerClass);
  else if (isBuffer(bytes))
    put(state.spares[kBufferClass], memory, kBufferBytes, kSpareBufferBytes);
  else
    std::free(memory);
}

} // namespace vshvm
