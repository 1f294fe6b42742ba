// Memory for large tables. Faulting it in a page at a time takes as long as sorting what goes in it.
#pragma once

#include "base/containers.h"

namespace vshvm {

// Asks the host to back the range with huge pages, if it is long enough.
void preferHugePages(void *memory, size_t size);

template <class T> struct HugePageAllocator : Allocator<T> {
  HugePageAllocator() = default;
  template <class U> constexpr HugePageAllocator(const HugePageAllocator<U> &) noexcept {}

  T *allocate(size_t count) {
    T *memory = Allocator<T>::allocate(count);
    preferHugePages(memory, count * sizeof(T));
    return memory;
  }
};

template <class T> using LargeVector = std::vector<T, HugePageAllocator<T>>;

} // namespace vshvm
