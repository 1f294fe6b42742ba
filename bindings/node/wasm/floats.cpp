// In place of text/format/floats.cpp, by way of the C library.
#include "text/format/floats.h"

#include "text/strings.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace vshvm {
namespace {

using Format = std::chars_format;

char letterOf(Format format) {
  switch (format) {
  case Format::fixed: return 'f';
  case Format::scientific: return 'e';
  case Format::hex: return 'a';
  default: return 'g';
  }
}

std::to_chars_result print(char *first, char *last, long double value, Format format, int precision) {
  const char pattern[] = {'%', '.', '*', 'L', letterOf(format), 0};
  const int size = std::snprintf(first, last - first, pattern, precision, value);
  if (size >= last - first)
    return {last, std::errc::value_too_large};
  char *const prefix = first + (*first == '-');
  if (format == Format::hex && *prefix == '0')
    return {std::copy(prefix + 2, first + size, prefix), {}};
  return {first + size, {}};
}

// From 1.500e+03 to 1.5e+03. Returns the new end.
char *dropZerosBeforeExponent(char *first, char *last) {
  char *const exponent = std::find(first, last, 'e');
  if (exponent == last || std::find(first, exponent, '.') == exponent)
    return last;
  char *end = exponent;
  while (end[-1] == '0')
    --end;
  if (end[-1] == '.')
    --end;
  return std::copy(exponent, last, end);
}

std::to_chars_result printShortest(char *first, char *last, double value, Format format) {
  constexpr int kAlwaysEnough = 17;
  const bool isScientific = format == Format::scientific;
  // Any decimal of 15 digits survives as a normal double, so if fewer would do, the rest are zeros.
  for (int digits = std::isnormal(value) ? 15 : 1;; ++digits) {
    const std::to_chars_result result = print(first, last, value, format, digits - isScientific);
    if (result.ec != std::errc())
      return result;
    if (digits == kAlwaysEnough || std::strtod(first, nullptr) == value)
      return {dropZerosBeforeExponent(first, result.ptr), {}};
  }
}

} // namespace

template <class Float> std::from_chars_result floatFromChars(std::string_view text, Float &value, Format format) {
  const std::string_view prefix = format == Format::hex ? "0x" : "";
  const auto mayBePart = [](char c) { return (isAlnum(c) && toLower(c) != 'x') || contains(".+-", c); };
  const std::string number =
      std::string(prefix).append(text.begin(), std::find_if_not(text.begin(), text.end(), mayBePart));
  char *end = nullptr;
  errno = 0;
  const Float result =
      std::is_same_v<Float, double> ? std::strtod(number.c_str(), &end) : std::strtold(number.c_str(), &end);
  const ptrdiff_t length = end - number.c_str() - std::ssize(prefix);
  if (length <= 0 || text[0] == '+')
    return {text.data(), std::errc::invalid_argument};
  if (errno == ERANGE && (result == 0 || std::isinf(result)))
    return {text.data() + length, std::errc::result_out_of_range};
  value = result;
  return {text.data() + length, {}};
}

template <class Float>
std::to_chars_result floatToChars(char *first, char *last, Float value, Format format, int precision) {
  if (std::is_same_v<Float, double> && precision < 0 && format != Format::hex)
    return printShortest(first, last, value, format);
  return print(first, last, value, format, precision);
}

template std::from_chars_result floatFromChars(std::string_view, double &, Format);
template std::from_chars_result floatFromChars(std::string_view, long double &, Format);
template std::to_chars_result floatToChars(char *, char *, double, Format, int);
template std::to_chars_result floatToChars(char *, char *, long double, Format, int);

} // namespace vshvm
