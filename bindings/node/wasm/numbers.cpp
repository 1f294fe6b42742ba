// The conversions of floating-point numbers that prelude.h declares, by way of the C library's.
#include "bindings/node/wasm/prelude.h"

#include <cstdio>
#include <cstdlib>

namespace {

template <class Float>
std::from_chars_result parse(const char *first, const char *last, Float &value, std::chars_format format,
                             Float (*convert)(const char *, char **)) {
  const bool isHex = format == std::chars_format::hex;
  const char *stop = std::find_if(first, last, [](char c) {
    return !(std::isalnum(static_cast<unsigned char>(c)) || c == '.' || c == '+' || c == '-') || c == 'x' || c == 'X';
  });
  const std::string text = std::string(isHex ? "0x" : "").append(first, stop);
  char *end = nullptr;
  errno = 0;
  const Float result = convert(text.c_str(), &end);
  const ptrdiff_t length = end - text.c_str() - (isHex ? 2 : 0);
  if (length <= 0 || *first == '+')
    return {first, std::errc::invalid_argument};
  if (errno == ERANGE && (result == 0 || std::isinf(result)))
    return {first + length, std::errc::result_out_of_range};
  value = result;
  return {first + length, {}};
}

std::to_chars_result print(char *first, char *last, long double value, std::chars_format format, int precision) {
  using enum std::chars_format;
  const char pattern[] = {
      '%', '.', '*', 'L', format == fixed ? 'f' : format == scientific ? 'e' : format == hex ? 'a' : 'g', 0};
  const int size = std::snprintf(first, last - first, pattern, precision, value);
  if (size >= last - first)
    return {last, std::errc::value_too_large};
  char *const prefix = first + (*first == '-');
  return {format == hex && *prefix == '0' ? std::copy(prefix + 2, first + size, prefix) : first + size, {}};
}

} // namespace

// NOLINTBEGIN(bugprone-std-namespace-modification): they are what this libc++ lacks.
std::from_chars_result std::from_chars(const char *first, const char *last, double &value, chars_format format) {
  return parse(first, last, value, format, std::strtod);
}

std::from_chars_result std::from_chars(const char *first, const char *last, long double &value, chars_format format) {
  return parse(first, last, value, format, std::strtold);
}

std::to_chars_result std::to_chars(char *first, char *last, double value, chars_format format, int precision) {
  if (precision >= 0 || format == chars_format::hex)
    return print(first, last, value, format, precision);
  // Any decimal of 15 digits survives as a normal double, so if fewer would do, the rest are zeros.
  const bool isScientific = format == chars_format::scientific;
  for (int digits = std::isnormal(value) ? 15 : 1;; ++digits) {
    to_chars_result result = print(first, last, value, format, digits - isScientific);
    if (result.ec != errc())
      return result;
    if (digits < 17 && std::strtod(first, nullptr) != value)
      continue;
    if (char *const exponent = std::find(first, result.ptr, 'e');
        isScientific && digits > 1 && exponent != result.ptr) {
      char *end = exponent;
      while (end[-1] == '0')
        --end;
      result.ptr = std::copy(exponent, result.ptr, end - (end[-1] == '.'));
    }
    return result;
  }
}

std::to_chars_result std::to_chars(char *first, char *last, long double value, chars_format format, int precision) {
  return print(first, last, value, format, precision);
}
// NOLINTEND(bugprone-std-namespace-modification)
