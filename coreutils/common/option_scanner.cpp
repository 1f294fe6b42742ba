#include "coreutils/common/option_scanner.h"

namespace vshvm {

OptionScanner::Item OptionScanner::next() {
  if (!letters_.empty())
    return nextLetter();
  if (!rest_.empty() && !hasOptionsEnded_ && (hasOptionsEnded_ = rest_.front() == "--"))
    takeWord();
  if (rest_.empty())
    return {Kind::End};
  chargeWork(4);
  word_ = takeWord();
  if (hasOptionsEnded_ || word_.size() < 2 || word_[0] != '-')
    return {Kind::Operand, word_};
  if (word_[1] == '-')
    return longOption();
  letters_ = word_.substr(1);
  return nextLetter();
}

std::string_view OptionScanner::takeWord() {
  const std::string_view word = rest_.front();
  rest_ = rest_.subspan(1);
  return word.data() ? word : "";
}

OptionScanner::Item OptionScanner::nextLetter() {
  chargeWork(4);
  const char letter = letters_[0];
  letters_.remove_prefix(1);
  for (const Option &option : options_) {
    if (option.letter == Option::kDigits ? !isDigit(letter) : option.letter != letter)
      continue;
    const Item item{Kind::Valid, word_, letter, &option};
    if (option.argument.empty() || option.letter == Option::kDigits)
      return item;
    return withArgument(item, letters_.empty() ? std::nullopt : std::optional(std::exchange(letters_, {})));
  }
  return {Kind::Unknown, word_, letter};
}

OptionScanner::Item OptionScanner::longOption() {
  Item item{Kind::Unknown, word_};
  const std::string_view name = item.name();
  for (const Option &option : options_) {
    if (option.name.empty() || !option.name.starts_with(name))
      continue;
    if (option.name == name) {
      item = {Kind::Valid, word_, 0, &option};
      break;
    }
    if (item.option && (item.option->apply != option.apply || !option.apply))
      item.kind = Kind::Ambiguous;
    else if (!item.option && takesAbbreviations_)
      item = {Kind::Valid, word_, 0, &option};
  }
  if (item.kind != Kind::Valid)
    return item;
  const size_t equals = word_.find('=');
  return withArgument(item, equals == kNotFound ? std::nullopt : std::optional(word_.substr(equals + 1)));
}

OptionScanner::Item OptionScanner::withArgument(Item item, std::optional<std::string_view> attached) {
  const bool needsOne = !item.option->argument.empty() && !item.option->argumentIsOptional();
  if (attached && item.option->argument.empty())
    item.kind = Kind::UnwantedArgument;
  else if (attached)
    item.argument = *attached;
  else if (needsOne && rest_.empty())
    item.kind = Kind::LacksArgument;
  else if (needsOne)
    item.argument = takeWord();
  return item;
}

} // namespace vshvm
