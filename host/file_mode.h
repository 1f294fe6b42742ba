#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace vshvm {

// Permission bits in octal, as "755". Empty for anything else.
inline std::optional<unsigned> parseOctalMode(std::string_view digits) {
  unsigned mode = 0;
  const char *const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, mode, 8);
  if (error != std::errc() || end != last || mode > 07777)
    return std::nullopt;
  return mode;
}

} // namespace vshvm
