// The ends of a line, found without a call when it is as short as most are.
#pragma once

#include "text/byte_vector.h"
#include "text/scan.h"

namespace vshvm {

inline constexpr size_t kShortLine = 4 * kVectorSize;

inline uint64_t terminatorBits(const char *bytes, char terminator) {
  const auto part = [&](size_t index) {
    return uint64_t{highBits(loadBytes(bytes + index * kVectorSize) == terminator)} << (index * kVectorSize);
  };
  return part(0) | part(1) | part(2) | part(3);
}

// The offset of the first terminator from `from` on, or the size of the text.
[[gnu::always_inline]] inline size_t findLineEnd(std::string_view text, size_t from, char terminator) {
  for (const size_t stop = from + 2 * kShortLine; from < stop && from + kShortLine <= text.size(); from += kShortLine)
    if (const uint64_t bits = terminatorBits(text.data() + from, terminator))
      return from + std::countr_zero(bits);
  return std::min(text.find(terminator, from), text.size());
}

// Just after the last terminator before `offset`, or 0.
inline size_t findLineStart(std::string_view text, size_t offset, char terminator) {
  for (; offset >= kShortLine; offset -= kShortLine)
    if (const uint64_t bits = terminatorBits(text.data() + offset - kShortLine, terminator))
      return offset - std::countl_zero(bits);
  return findLastByte({text.data(), offset}, terminator) + 1;
}

} // namespace vshvm
