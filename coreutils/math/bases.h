// What bc and dc do alike with numbers.
#pragma once

#include "coreutils/math/decimal.h"

namespace vshvm {

// A digit above `highestDigit` counts as that, unless it is the whole number.
Decimal parseInBase(std::string_view digits, int64_t base, int64_t highestDigit);
// Above 16, each digit is a decimal number with a space before it.
String formatInBase(const Decimal &number, int64_t base);
// As `^` under that scale. Zero has no negative powers.
Decimal raiseToScale(const Decimal &base, int64_t exponent, size_t scale);

} // namespace vshvm
