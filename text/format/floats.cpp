#include "text/format/floats.h"

namespace vshvm {

template <class Float>
std::from_chars_result floatFromChars(std::string_view text, Float &value, std::chars_format format) {
  return std::from_chars(text.data(), text.data() + text.size(), value, format);
}

template <class Float>
std::to_chars_result floatToChars(char *first, char *last, Float value, std::chars_format format, int precision) {
  if (precision < 0)
    return std::to_chars(first, last, value, format);
  return std::to_chars(first, last, value, format, precision);
}

template std::from_chars_result floatFromChars(std::string_view, double &, std::chars_format);
template std::from_chars_result floatFromChars(std::string_view, long double &, std::chars_format);
template std::to_chars_result floatToChars(char *, char *, double, std::chars_format, int);
template std::to_chars_result floatToChars(char *, char *, long double, std::chars_format, int);

} // namespace vshvm
