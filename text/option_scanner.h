// Walks a command line as GNU getopt_long does, and allocates nothing. next() finds the operands, letters and long
// names, and match() looks an option up and takes its argument. What a mistake leads to is for the caller to decide.
#pragma once

#include "text/strings.h"

namespace vshvm {

class OptionScanner {
public:
  enum class Kind : uint8_t { End, Operand, Letter, Name };
  enum class Problem : uint8_t { None, Unknown, Ambiguous, LacksArgument, UnwantedArgument };
  enum class Abbreviations : bool { Refused, Taken };

  // An option has a `letter` or 0, a `name` without the dashes, and an `argument` that is empty for a flag and starts
  // with [ if it is optional. Those with the same `apply`, if they have that member, are spellings of one option.
  template <class Option> using Tables = std::initializer_list<std::span<const Option>>;

  template <class Option> struct Match {
    Problem problem = Problem::Unknown;
    const Option *option = nullptr;
    std::string_view argument = {}; // Its data() is null if none was given.
  };

  explicit OptionScanner(Args words) : rest_(words) {}

  Kind next() {
    if (!letters_.empty())
      return takeLetter();
    if (!haveOptionsEnded_ && !rest_.empty() && rest_.front() == "--") {
      haveOptionsEnded_ = true;
      takeWord();
    }
    if (rest_.empty())
      return Kind::End;
    word_ = takeWord();
    if (haveOptionsEnded_ || word_.size() < 2 || word_[0] != '-')
      return Kind::Operand;
    if (word_[1] == '-') {
      readAsName(2);
      return Kind::Name;
    }
    letters_ = word_.substr(1);
    return takeLetter();
  }

  // The whole word that next() is in.
  std::string_view word() const { return word_; }
  // 0 for a long option.
  char letter() const { return dashes_ ? '\0' : letter_; }
  std::string_view name() const { return word_.substr(0, word_.find('=')).substr(dashes_); }
  // As it was typed, with its dashes and without its argument.
  String spelling() const { return dashes_ ? String(word_.substr(0, word_.find('='))) : concat('-', letter_); }
  bool isAtFirstLetter() const { return !dashes_ && letters_.size() + 2 == word_.size(); }
  bool haveOptionsEnded() const { return haveOptionsEnded_; }
  // The words after this one.
  Args rest() const { return rest_; }

  // From here on, every word is an operand.
  void endOptions() { haveOptionsEnded_ = true; }
  // Takes the word for a long option after all, as `getopt -a` does.
  void readAsName(size_t dashes) {
    dashes_ = dashes;
    letters_ = {};
  }
  // There must be one.
  std::string_view takeWord() {
    const std::string_view word = rest_.front();
    rest_ = rest_.subspan(1);
    return word.data() ? word : "";
  }
  // What follows this letter in its word.
  std::string_view takeRestOfWord() {
    const std::string_view rest = letters_;
    letters_ = {};
    return rest;
  }
  // This letter, which is a digit, with those that follow it.
  std::string_view takeDigits() {
    const std::string_view fromLetter = word_.substr(word_.size() - letters_.size() - 1);
    const std::string_view digits = fromLetter.substr(0, fromLetter.find_first_not_of("0123456789"));
    letters_ = fromLetter.substr(digits.size());
    return digits;
  }

  template <class Option>
  Match<Option> match(Tables<Option> tables, Abbreviations abbreviations = Abbreviations::Taken) {
    Match<Option> found = dashes_ ? findName(tables, abbreviations) : findLetter(tables);
    if (found.problem == Problem::None)
      found.problem = takeArgument(found.option->argument, found.argument);
    return found;
  }

  // What is wrong, in getopt_long's words.
  template <class Option>
  String describe(const Match<Option> &found, std::type_identity_t<Tables<Option>> tables) const {
    if (!dashes_)
      return concat(found.option ? "option requires an argument" : "invalid option", " -- '", letter_, '\'');
    if (!found.option)
      return concat("unrecognized option '", word_, '\'');
    const std::string_view dashes = word_.substr(0, dashes_);
    if (found.problem != Problem::Ambiguous)
      return concat("option '", dashes, found.option->name,
                    found.problem == Problem::LacksArgument ? "' requires an argument" : "' doesn't allow an argument");
    String text = concat("option '", word_, "' is ambiguous; possibilities:");
    for (const std::span<const Option> table : tables)
      for (const Option &option : table)
        if (!option.name.empty() && option.name.starts_with(name()))
          append(text, " '", dashes, option.name, '\'');
    return text;
  }

private:
  Kind takeLetter() {
    dashes_ = 0;
    letter_ = letters_.front();
    letters_.remove_prefix(1);
    return Kind::Letter;
  }

  template <class Option> Match<Option> findLetter(Tables<Option> tables) const {
    for (const std::span<const Option> table : tables)
      for (const Option &option : table)
        if (option.letter == letter_ && letter_ != '\0')
          return {Problem::None, &option};
    return {};
  }

  template <class Option> Match<Option> findName(Tables<Option> tables, Abbreviations abbreviations) const {
    const std::string_view typed = name();
    Match<Option> found;
    for (const std::span<const Option> table : tables) {
      for (const Option &option : table) {
        if (option.name.empty() || !option.name.starts_with(typed))
          continue;
        if (option.name.size() == typed.size())
          return {Problem::None, &option};
        if (found.option && !areOneOption(*found.option, option))
          found.problem = Problem::Ambiguous;
        else if (!found.option && abbreviations == Abbreviations::Taken)
          found = {Problem::None, &option};
      }
    }
    return found;
  }

  template <class Option> static bool areOneOption(const Option &first, const Option &second) {
    if constexpr (requires { first.apply; })
      return first.apply && first.apply == second.apply;
    return false;
  }

  Problem takeArgument(std::string_view wanted, std::string_view &argument) {
    const size_t equals = dashes_ ? word_.find('=') : kNotFound;
    if (wanted.empty())
      return equals == kNotFound ? Problem::None : Problem::UnwantedArgument;
    if (equals != kNotFound) {
      argument = word_.substr(equals + 1);
    } else if (!letters_.empty()) {
      argument = takeRestOfWord();
    } else if (!wanted.starts_with('[')) {
      if (rest_.empty())
        return Problem::LacksArgument;
      argument = takeWord();
    }
    return Problem::None;
  }

  Args rest_;
  std::string_view word_;
  std::string_view letters_; // Those of the word that are still to come.
  size_t dashes_ = 0;        // Before a long option. 0 at a letter.
  char letter_ = 0;
  bool haveOptionsEnded_ = false;
};

} // namespace vshvm
