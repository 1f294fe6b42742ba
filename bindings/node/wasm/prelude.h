// Comes before every file of the WebAssembly build: the headers that most of them read, compiled once, and the parts of
// C++20 that Emscripten's libc++ 13 lacks.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace std {

template <class To, class From> constexpr To bit_cast(const From &from) noexcept {
  return __builtin_bit_cast(To, from);
}

// Where size_t is uint64_t, these pairs are of one type.
template <class A, class B>
concept OfTwoSizes = is_integral_v<A> && is_integral_v<B> && !is_same_v<A, B> && is_signed_v<A> == is_signed_v<B>;
template <int..., class A, class B>
  requires OfTwoSizes<A, B>
constexpr auto min(A left, B right) {
  return right < left ? right : left;
}
template <int..., class A, class B>
  requires OfTwoSizes<A, B>
constexpr auto max(A left, B right) {
  return left < right ? right : left;
}

from_chars_result from_chars(const char *first, const char *last, double &value, chars_format = chars_format::general);
from_chars_result from_chars(const char *first, const char *last, long double &value, chars_format format);
// A negative precision asks for the fewest digits that give the value back.
to_chars_result to_chars(char *first, char *last, double value, chars_format = chars_format::general,
                         int precision = -1);
to_chars_result to_chars(char *first, char *last, long double value, chars_format format, int precision = -1);

} // namespace std
