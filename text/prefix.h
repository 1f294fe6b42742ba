#pragma once

#include <string_view>

namespace vshvm {

// For parsers: removes the prefix if the text has it, and says whether it did.
constexpr bool takePrefix(std::string_view &text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}
constexpr bool takePrefix(std::string_view &text, char prefix) { return takePrefix(text, {&prefix, 1}); }

} // namespace vshvm
