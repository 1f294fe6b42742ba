#pragma once

#include <string_view>

namespace vshvm {

// The ASCII name of a control character, as "esc". Empty for any other.
constexpr std::string_view controlName(unsigned char byte) {
  constexpr std::string_view kNames =
      "nulsohstxetxeotenqackbel bs ht lf vt ff cr so sidledc1dc2dc3dc4naksynetbcan emsubesc fs gs rs us";
  if (byte >= ' ')
    return byte == 0x7F ? "del" : "";
  const std::string_view name = kNames.substr(size_t{3} * byte, 3);
  return name.substr(name[0] == ' ');
}

} // namespace vshvm
