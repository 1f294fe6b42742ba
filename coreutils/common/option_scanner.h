// Walks a command line without applying it, for commands whose usage errors are not those of parseOptions.
#pragma once

#include "vm/kernel/command.h"

namespace vshvm {

class OptionScanner {
public:
  enum class Kind : uint8_t { End, Operand, Valid, Unknown, Ambiguous, LacksArgument, UnwantedArgument };
  struct Item {
    Kind kind;
    std::string_view word = {}; // The whole word that it is part of.
    char letter = 0;            // 0 unless it is a short option.
    const Option *option = nullptr;
    std::string_view argument = {};

    // Of a long option, as it was typed.
    std::string_view name() const { return word.substr(0, word.find('=')).substr(2); }
  };

  OptionScanner(std::span<const Option> options, Args arguments, bool takesAbbreviations)
      : options_(options), rest_(arguments), takesAbbreviations_(takesAbbreviations) {}

  Item next();

private:
  Item nextLetter();
  Item longOption();
  Item withArgument(Item item, std::optional<std::string_view> attached);
  std::string_view takeWord();

  std::span<const Option> options_;
  Args rest_;
  std::string_view word_, letters_;
  bool takesAbbreviations_, hasOptionsEnded_ = false;
};

} // namespace vshvm
