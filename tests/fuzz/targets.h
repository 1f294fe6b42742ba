// The fuzz targets, and what they share with the checks that watch them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace vshvm::fuzz {

inline constexpr size_t kMemoryLimit = size_t{8} << 20;

struct Target {
  std::string_view name;
  // Returns whatever a script would see of the result.
  std::string (*run)(std::string_view input);
};

std::span<const Target> targets();
std::string runRegex(std::string_view input);

// An input is sections, and a section is fields. tests/harness/fuzz.py writes seeds with the same two bytes.
inline constexpr char kSectionEnd = '\x1e', kFieldEnd = '\x1f';

inline std::string_view takeUpTo(char end, std::string_view &text) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

[[noreturn]] void reportFinding(const char *what);

} // namespace vshvm::fuzz
