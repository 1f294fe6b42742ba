#include "text/meter.h"

#include <cstdlib>
#include <new>

// The functions that touch thread-local state are never inlined: a fiber may resume on another thread, and an inlined
// copy could keep the old thread's address across the switch.

namespace vshvm {
namespace {

constexpr size_t kGranule = 16;
constexpr size_t kLargestSmall = 1024;
constexpr size_t kClassCount = kLargestSmall / kGranule + 1;
#if defined(__SANITIZE_ADDRESS__)
constexpr size_t kSpareBytesPerClass = 0;
#else
constexpr size_t kSpareBytesPerClass = size_t{32} << 10;
#endif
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
  SpareList spares[kClassCount];
};

constinit thread_local ThreadState threadState;

struct SpareReleaser {
  ~SpareReleaser() {
    for (SpareList &list : threadState.spares) {
      while (SpareBlock *block = list.first) {
        list.first = block->next;
        std::free(block);
      }
      list.bytes = kSpareBytesPerClass; // Whatever is freed from now on goes straight back.
    }
  }
};

// What malloc really hands out: it adds an 8-byte header and rounds to the granule.
constexpr size_t footprint(size_t bytes) { return (bytes + 2 * kGranule - 1) & ~(kGranule - 1); }

[[gnu::noinline]] void *allocateFresh(size_t bytes) {
  void *memory = std::malloc(bytes);
  if (!memory) {
    refundMemory(footprint(bytes));
    Meter::exceed(Limit::Memory);
  }
  return memory;
}

} // namespace

[[gnu::noinline]] Meter::Scope::Scope(Meter *meter) : previous_(threadState.meter) {
  thread_local const SpareReleaser releaser;
  threadState.meter = meter;
}

[[gnu::noinline]] Meter::Scope::~Scope() { threadState.meter = previous_; }

void Meter::exceed(Limit limit) { throw LimitExceeded{limit}; }

[[gnu::noinline]] void chargeWork(size_t units) {
  Meter *meter = threadState.meter;
  if (meter && (meter->fuel -= static_cast<int64_t>(units)) < meter->nextDeadlineCheck) [[unlikely]] {
    meter->nextDeadlineCheck = meter->fuel - Meter::kWorkPerSlice;
    meter->checkDeadline();
  }
}

[[gnu::noinline]] void checkStack() {
  Meter *meter = threadState.meter;
  if (!meter || !meter->stack)
    return;
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  while (here < meter->stack->paidDownTo) [[unlikely]] {
    if (here < meter->stack->floor)
      Meter::exceed(Limit::Nesting);
    meter->charge(kStackStep);
    meter->stack->paidDownTo -= kStackStep;
  }
}

[[gnu::noinline]] void requireMemory(size_t bytes) {
  if (const Meter *meter = threadState.meter)
    meter->require(bytes);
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
  if (bytes > kLargestSmall) [[unlikely]] {
    if (bytes > static_cast<size_t>(INT64_MAX / 2))
      Meter::exceed(Limit::Memory);
    if (state.meter) {
      state.meter->charge(footprint(bytes));
      state.meter->fuel -= static_cast<int64_t>(bytes / Meter::kBytesPerWork / 8); // Someone is about to fill it.
    }
    return allocateFresh(bytes);
  }
  const size_t sizeClass = (bytes + kGranule - 1) / kGranule;
  if (state.meter)
    state.meter->charge(footprint(bytes));
  SpareList &list = state.spares[sizeClass];
  SpareBlock *block = list.first;
  if (!block)
    return allocateFresh(sizeClass * kGranule);
  list.first = block->next;
  list.bytes -= footprint(bytes);
  return block;
}

[[gnu::noinline]] void deallocate(void *memory, size_t bytes) noexcept {
  ThreadState &state = threadState;
  if (state.meter)
    state.meter->refund(footprint(bytes));
  if (bytes <= kLargestSmall) {
    SpareList &list = state.spares[(bytes + kGranule - 1) / kGranule];
    if (list.bytes + footprint(bytes) <= kSpareBytesPerClass) {
      list.first = new (memory) SpareBlock{list.first};
      list.bytes += footprint(bytes);
      return;
    }
  }
  std::free(memory);
}

} // namespace vshvm
