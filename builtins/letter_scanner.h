// Steps through the option letters at the front of a list of words, by bash's rules: letters may share a word, and the
// options end at `--` or at the first operand. What a letter means, and whether it takes an argument, is the caller's
// to say.
#pragma once

#include "compiler/value.h"

namespace vshvm {

enum class OptionSigns : uint8_t {
  Minus,
  Both,     // A word of options may start with + too.
  AsForSet, // The same, and a lone + is passed over, and a lone - ends the options as -- does.
};

// A Word is a Value or a string_view.
template <class Word> class LetterScanner {
public:
  explicit LetterScanner(std::span<Word> words, OptionSigns signs = OptionSigns::Minus) : rest_(words), signs_(signs) {}

  // False once the options have ended.
  bool next() {
    while (offset_ == word_.size()) {
      if (rest_.empty() || !startWord())
        return false;
    }
    ++offset_;
    return true;
  }
  char sign() const { return word_[0]; }
  char letter() const { return word_[offset_ - 1]; }
  // The whole word, if this is its first letter. Else empty.
  std::string_view newWord() const { return offset_ == 2 ? word_ : ""; }

  std::string_view takeRestOfWord() {
    const std::string_view text = word_.substr(offset_);
    offset_ = word_.size();
    return text;
  }
  // Any letters left in the current word still come. Null if there is no next word.
  Word *takeNextWord() {
    if (rest_.empty())
      return nullptr;
    Word *word = rest_.data();
    rest_ = rest_.subspan(1);
    return word;
  }
  // The words after the current one: in the end, the operands.
  std::span<Word> rest() const { return rest_; }
  // The `--` or `-` that ended the options, if one did.
  std::string_view terminator() const { return terminator_; }

  // For `getopts`, which takes one letter at a time. 0 is between two words.
  size_t offsetInWord() const { return offset_ == word_.size() ? 0 : offset_; }
  void resumeAt(size_t offset) {
    if (offset == 0 || rest_.empty() || offset >= textOf(rest_[0]).size())
      return;
    word_ = textOf(*takeNextWord());
    offset_ = offset;
  }

private:
  static std::string_view textOf(std::string_view word) { return word; }
  // A number stays one unless it could be an option.
  static std::string_view textOf(Value &word) {
    return word.isInteger() && word.integer() < 0 ? word.text() : word.view();
  }

  [[gnu::always_inline]] bool startWord() {
    const std::string_view word = textOf(rest_[0]);
    const bool hasSign = word.starts_with('-') || (signs_ != OptionSigns::Minus && word.starts_with('+'));
    if (!hasSign || (word.size() == 1 && signs_ != OptionSigns::AsForSet))
      return false;
    rest_ = rest_.subspan(1);
    if (word == "--" || word == "-") {
      terminator_ = word;
      return false;
    }
    word_ = word;
    offset_ = 1;
    return true;
  }

  std::span<Word> rest_;
  std::string_view word_, terminator_;
  size_t offset_ = 0; // Of the next letter in `word_`.
  const OptionSigns signs_;
};

} // namespace vshvm
