// The standard's conversions of floating-point numbers. The WebAssembly build, whose C++ library lacks them, has its
// own.
#pragma once

#include <charconv>
#include <string_view>

namespace vshvm {

// As std::from_chars. Float is double or long double.
template <class Float>
std::from_chars_result floatFromChars(std::string_view text, Float &value,
                                      std::chars_format format = std::chars_format::general);

// As std::to_chars. A negative precision asks for the fewest digits that give the value back.
template <class Float>
std::to_chars_result floatToChars(char *first, char *last, Float value, std::chars_format format, int precision = -1);

} // namespace vshvm
