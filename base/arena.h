// Frees everything at once and runs no destructors, so a deep tree in it needs no recursion to free. LLVM's arena took
// 2% of the time of agent sessions, since its allocation is never inlined.
#pragma once

#include "base/meter.h"

namespace vshvm {

class Arena {
public:
  Arena() = default;
  Arena(const Arena &) = delete;
  ~Arena();

  template <class T> T *allocate(size_t count = 1) {
    static_assert(alignof(T) <= kAlignment);
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes > static_cast<size_t>(end_ - next_)) [[unlikely]]
      addSlab(bytes);
    next_ += bytes;
    return reinterpret_cast<T *>(next_ - bytes);
  }

private:
  static constexpr size_t kAlignment = 8;
  struct Slab {
    Slab *earlier;
    size_t size;
  };

  void addSlab(size_t bytes);

  char *next_ = nullptr, *end_ = nullptr;
  Slab *latest_ = nullptr;
};

} // namespace vshvm
