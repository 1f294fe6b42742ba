#pragma once

#include "text/format/short_fields.h"

namespace vshvm {

// In that base, with zeros in front up to the width. With a width of 0, zero has no digits.
template <unsigned kBase> String paddedDigits(uint64_t value, size_t width, const char *alphabet = "0123456789abcdef") {
  char digits[64];
  char *const end = digits + sizeof digits;
  const char *const start = writeDigitsBefore<kBase>(end, value, alphabet);
  const auto size = static_cast<size_t>(end - start);
  String text(std::max(width, size) - size, '0');
  text.append(start, size);
  return text;
}

} // namespace vshvm
