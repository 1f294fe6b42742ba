#pragma once

#include "base/containers.h"

#include <optional>

namespace vshvm {

enum class ShellOption : uint8_t {
#define SET(identifier, ...) identifier,
#define SHOPT(identifier, ...) identifier,
#include "vm/shell/options.def"
};

struct ShellOptionInfo {
  ShellOption option;
  char name[24];
  char letter;
  bool isDefault;
};

std::span<const ShellOptionInfo> setOptions();
std::span<const ShellOptionInfo> shoptOptions();
std::optional<ShellOption> findOption(std::span<const ShellOptionInfo> among, std::string_view name);
std::optional<ShellOption> findOption(char letter);

class ShellOptions {
public:
  static ShellOptions defaults();

  bool operator[](ShellOption option) const { return words_[isShopt(option)] & bitOf(option); }
  void set(ShellOption option, bool on) {
    uint64_t &word = words_[isShopt(option)];
    word = on ? word | bitOf(option) : word & ~bitOf(option);
  }
  void resetSetOptions() { words_[0] = defaults().words_[0]; }
  // The names of those that are on, between colons.
  String list(std::span<const ShellOptionInfo> among) const;
  // $-, but for the letter that says where the input is from.
  String letters(bool isInteractive) const;

private:
  static constexpr bool isShopt(ShellOption option) { return option >= ShellOption::AutoCd; }
  static constexpr uint64_t bitOf(ShellOption option) {
    return uint64_t{1} << (static_cast<int>(option) - (isShopt(option) ? static_cast<int>(ShellOption::AutoCd) : 0));
  }

  uint64_t words_[2] = {};
};

} // namespace vshvm
