// The arguments of a subcommand.
#pragma once

#include "plugins/git/library.h"

namespace vshvm::git {

class Options {
public:
  // `known` has a word for each option: its spellings, joined by '|', and then '=' if it takes a value or '?' if it
  // may. Options go by their first spelling. One called "#" takes a bare number, as in -5.
  Options(std::span<const std::string> words, std::string_view known);

  bool has(std::string_view name) const { return value(name).has_value(); }
  // The last one given.
  std::optional<std::string> value(std::string_view name) const;
  Words values(std::string_view name) const;
  std::optional<long> number(std::string_view name) const;
  // The operands before "--", and then those after it.
  Words all() const;

  std::vector<std::pair<std::string, std::string>> given;
  Words operands;
  std::optional<Words> afterDashes;
};

// Without the last piece if that is empty.
Words split(std::string_view text, char separator);
std::string padded(std::string text, size_t width, bool isOnRight = false);
std::string counted(size_t count, const std::string &noun);

} // namespace vshvm::git
