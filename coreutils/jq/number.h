// Numbers keep the digits that they were written with until they take part in arithmetic.
#pragma once

#include "coreutils/jq/value.h"

namespace vshvm::jq {

// Reads a number of the usual kind, such as -12.50, and returns where it ends; null if it needs parseNumber().
inline const char *parsePlainNumber(const char *cursor, const char *end, Value &number) {
  constexpr ptrdiff_t kExactDigits = 15, kMostPlaces = 6;
  static constexpr double kScales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
  const bool negative = cursor < end && *cursor == '-';
  const char *const first = cursor += negative;
  uint64_t digits = 0;
  for (; cursor < end && isDigit(*cursor); ++cursor)
    digits = digits * 10 + (*cursor - '0');
  const ptrdiff_t wholeDigits = cursor - first;
  ptrdiff_t places = 0;
  if (cursor < end && *cursor == '.')
    for (++cursor; cursor < end && isDigit(*cursor); ++cursor, ++places)
      digits = digits * 10 + (*cursor - '0');
  if (!wholeDigits || wholeDigits + places > kExactDigits || places > kMostPlaces)
    return nullptr;
  const auto whole = static_cast<double>(static_cast<int64_t>(digits));
  const double size = places ? whole / kScales[places] : whole;
  number = Value::decimal(negative ? -size : size, places);
  return cursor;
}

// All of the text. It also takes a plus sign, nan and infinity.
std::optional<Value> parseNumber(std::string_view text);

inline constexpr size_t kLongestNumber = 48;
// For a number that is not a literal. NaN is null, and infinity is the largest double.
char *formatNumber(char *out, const Value &number);

Value negateNumber(const Value &number);
// Of two literals that round to the same double.
int compareLiterals(const Value &left, const Value &right);
// Truncates and saturates. NaN is 0.
int64_t toInteger(double number);

} // namespace vshvm::jq
