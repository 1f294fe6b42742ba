#include "vm/shell/options.h"

#include "text/strings.h"

namespace vshvm {
namespace {

constexpr ShellOptionInfo kOptions[] = {
#define SET(identifier, name, letter, isDefault) {ShellOption::identifier, name, letter, isDefault},
#define SHOPT(identifier, name, isDefault) {ShellOption::identifier, name, 0, isDefault},
#include "vm/shell/options.def"
};
constexpr auto kSetOptionCount = static_cast<size_t>(ShellOption::AutoCd);

} // namespace

std::span<const ShellOptionInfo> setOptions() {
  return std::span(kOptions).first(static_cast<size_t>(ShellOption::Restricted));
}
std::span<const ShellOptionInfo> shoptOptions() { return std::span(kOptions).subspan(kSetOptionCount); }

std::optional<ShellOption> findOption(std::span<const ShellOptionInfo> among, std::string_view name) {
  for (const ShellOptionInfo &info : among)
    if (info.name == name)
      return info.option;
  return std::nullopt;
}

std::optional<ShellOption> findOption(char letter) {
  for (const ShellOptionInfo &info : std::span(kOptions).first(kSetOptionCount))
    if (letter && info.letter == letter)
      return info.option;
  return std::nullopt;
}

ShellOptions ShellOptions::defaults() {
  ShellOptions options;
#define SET(identifier, name, letter, isDefault) options.set(ShellOption::identifier, isDefault);
#define SHOPT(identifier, name, isDefault) options.set(ShellOption::identifier, isDefault);
#include "vm/shell/options.def"
  return options;
}

String ShellOptions::list(std::span<const ShellOptionInfo> among) const {
  String names;
  for (const ShellOptionInfo &info : among)
    if ((*this)[info.option])
      append(names, names.empty() ? "" : ":", info.name);
  return names;
}

String ShellOptions::letters(bool isInteractive) const {
  String letters;
  for (const char letter : std::string_view("abefhikmnprtuvxBCEHPT"))
    if (letter == 'i' ? isInteractive : (*this)[*findOption(letter)])
      letters += letter;
  return letters;
}

} // namespace vshvm
