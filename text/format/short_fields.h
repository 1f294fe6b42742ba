// The commonest conversions, laid out in a caller's buffer without a call or a check.
#pragma once

#include "text/format/format.h"
#include "text/format/short_decimal.h"

#include <cstring>

namespace vshvm {

// Each function here may write this many bytes, and eight more, whatever the size of its field.
inline constexpr size_t kShortField = 32;

// Writes backward from `end`, and returns the start.
template <unsigned kBase>
char *writeDigitsBefore(char *end, uint64_t value, const char *alphabet = "0123456789abcdef") {
  for (; value; value /= kBase)
    *--end = alphabet[value % kBase];
  return end;
}

inline bool isShortAndPlain(const Conversion &conversion) {
  return conversion.width >= Conversion::kAbsent && conversion.width <= static_cast<int>(kShortField) &&
         conversion.precision == Conversion::kAbsent && !conversion.plusSign && !conversion.spaceSign &&
         !conversion.alternate;
}

// The text has at most kShortField bytes. Returns the end of the field.
inline char *writeShortText(char *out, const Conversion &conversion, std::string_view text) {
  const size_t width = std::max<ptrdiff_t>(conversion.width, std::ssize(text));
  std::memset(out, ' ', kShortField);
  char *start = conversion.leftAlign ? out : out + width - text.size();
  for (const char c : text)
    *start++ = c;
  return out + width;
}

[[gnu::always_inline]] inline char *writeShortDigits(char *out, const Conversion &conversion, const auto &digits) {
  const size_t width = std::max<ptrdiff_t>(conversion.width, static_cast<ptrdiff_t>(digits.size));
  std::memset(out, conversion.zeroPad && !conversion.leftAlign ? '0' : ' ', kShortField);
  char *const start = conversion.leftAlign ? out : out + width - digits.size;
  const uint64_t word = digits.bytes | 0x20202020'20202020; // Spaces follow the digits, which all have that bit.
  std::memcpy(start, &word, sizeof word);
  return out + width;
}

// For the letters d and x.
inline char *writeShortInteger(char *out, const Conversion &conversion, int64_t value) {
  if (ShortDecimal::fits(value)) [[likely]] {
    if (conversion.letter == 'd')
      return writeShortDigits(out, conversion, ShortDecimal(value));
    return writeShortDigits(out, conversion, ShortHexadecimal(static_cast<uint32_t>(value)));
  }
  char digits[2 * kShortField];
  char *const end = digits + kShortField;
  const bool isNegative = value < 0 && conversion.letter == 'd';
  const uint64_t magnitude = isNegative ? 0 - static_cast<uint64_t>(value) : value;
  std::memset(digits, conversion.zeroPad && !conversion.leftAlign ? '0' : ' ', kShortField);
  std::memset(end, ' ', kShortField);
  end[-1] = '0';
  char *start = std::min(end - 1, conversion.letter == 'd' ? writeDigitsBefore<10>(end, magnitude)
                                                           : writeDigitsBefore<16>(end, magnitude)) -
                isNegative;
  const size_t width = std::max<ptrdiff_t>(conversion.width, end - start);
  if (isNegative)
    *(digits[0] == '0' ? end - width : start) = '-';
  std::memcpy(out, conversion.leftAlign ? start : end - width, kShortField);
  return out + width;
}

} // namespace vshvm
