// The conversions of printf, one at a time. text/format/printf.h has the whole command.
#pragma once

#include "text/strings.h"

namespace vshvm {

// What follows a `%`.
struct Conversion {
  static constexpr int kAbsent = -1, kFromArgument = -2;

  int width = kAbsent;
  int precision = kAbsent;
  bool leftAlign = false, zeroPad = false, plusSign = false, spaceSign = false, alternate = false;
  char letter = 0;

  // For `*`: a negative width aligns left, and a negative precision is none.
  void setWidth(int64_t value);
  void setPrecision(int64_t value);
};

// Reads the flags, width and precision at `offset`, just after a `%`, and returns where they end. Length modifiers and
// the letter are left to the caller.
size_t parseConversion(std::string_view format, size_t offset, Conversion &conversion);

// For the letters d and i; and o, u, x and X, which take the value as unsigned.
void appendInteger(String &out, const Conversion &conversion, int64_t value);
// For a, e, f and g, in either case.
void appendFloat(String &out, const Conversion &conversion, double value);
void appendFloat(String &out, const Conversion &conversion, long double value);
// For s. Width and precision count bytes, or characters if `inCharacters`.
void appendText(String &out, const Conversion &conversion, std::string_view text, bool inCharacters = false);

// As strtod and strtold in the C locale: blanks, a sign, then a decimal or hexadecimal number, inf or nan. Returns how
// many bytes it took, or 0 with a value of 0.
size_t parseFloatPrefix(std::string_view text, double &value);
size_t parseFloatPrefix(std::string_view text, long double &value);

} // namespace vshvm
