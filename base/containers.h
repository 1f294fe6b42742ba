// Standard containers on metered memory. Anything that a script can grow lives in one of these.
#pragma once

#include "base/meter.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vshvm {

template <class T> struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class U> constexpr Allocator(const Allocator<U> &) noexcept {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
  T *allocate(size_t count) { return static_cast<T *>(vshvm::allocate(count * sizeof(T))); }
  void deallocate(T *memory, size_t count) noexcept { vshvm::deallocate(memory, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)
  friend bool operator==(Allocator, Allocator) { return true; }
};

using String = std::basic_string<char, std::char_traits<char>, Allocator<char>>;
template <class T> using Vector = std::vector<T, Allocator<T>>;

using Args = std::span<const std::string_view>;

} // namespace vshvm
