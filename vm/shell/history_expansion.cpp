#include "vm/shell/history_expansion.h"

#include "frontend/parse_settings.h"
#include "text/quote.h"
#include "text/scan.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr std::string_view kBlanks = " \t\n", kOperators = ";&|<>()";

struct Failure {
  std::string_view problem;
};

// Parentheses that are attached to a word, as in <(...) and @(...), are part of it.
size_t endOfWord(std::string_view line, size_t offset) {
  const size_t sign = std::min(line.find_first_not_of("0123456789", offset), line.size() - 1);
  if ((line[sign] == '<' || line[sign] == '>') && line.substr(sign + 1, 1) != "(") {
    const size_t end = std::min(line.find_first_not_of("<>&|", sign), line.size());
    return line[end - 1] == '&' ? std::min(line.find_first_not_of("0123456789-", end), line.size()) : end;
  }
  if (contains(";&|()", line[offset]))
    return offset + (contains(";&|", line[offset]) && line.substr(offset + 1).starts_with(line[offset]) ? 2 : 1);
  for (int depth = 0; offset < line.size(); offset = skipQuoted(line, offset)) {
    const char c = line[offset];
    if (contains("<>?*+@!", c) && line.substr(offset + 1).starts_with('(')) {
      ++depth;
      ++offset;
    } else if (depth > 0) {
      depth += int{c == '('} - int{c == ')'};
    } else if (contains(kBlanks, c) || contains(kOperators, c)) {
      break;
    }
  }
  return offset;
}

Vector<std::string_view> wordsOf(std::string_view line) {
  Vector<std::string_view> words;
  for (size_t start = line.find_first_not_of(kBlanks); start != kNotFound;) {
    const size_t end = endOfWord(line, start);
    chargeWork(1 + end - start);
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kBlanks, end);
  }
  return words;
}

class Expander {
public:
  // `marks` are as in `histchars`: for an event, a quick substitution and a comment.
  Expander(ShellSettings &settings, std::string_view text, std::string_view marks)
      : settings_(settings), history_(settings.history), text_(text), marks_(marks) {}

  ExpandedHistory run(bool isPosix) {
    try {
      if (isAtMark(1)) {
        result_.text = entry(std::ssize(history_) - 1);
        readSubstitution();
        substitute(result_.text, false);
        modify(result_.text);
        changes_.push_back(0);
      }
      while (skipToEvent(isPosix)) {
        blamed_ = position_++;
        const std::string_view event = readEvent();
        String words = readWords(event);
        modify(words);
        changes_.push_back(result_.text.size());
        result_.text += words;
        changes_.push_back(result_.text.size());
      }
      listChangedLines();
    } catch (const Failure &failure) {
      result_.error = concat(blamed_ == 0 && text_[0] == '^' ? ":s" : "", text_.substr(blamed_, position_ - blamed_),
                             ": ", failure.problem);
    }
    return std::move(result_);
  }

private:
  char at(size_t ahead = 0) const { return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0'; }
  bool isAtMark(size_t which) const { return which < marks_.size() && at() == marks_[which]; }
  bool accept(char c) {
    if (at() != c)
      return false;
    ++position_;
    return true;
  }
  std::string_view takeUntil(size_t end) {
    const std::string_view taken = text_.substr(position_, end - position_);
    position_ += taken.size();
    return taken;
  }
  int64_t takeNumber() {
    return parseInteger(takeUntil(text_.find_first_not_of("0123456789", position_))).value_or(INT32_MAX);
  }

  // From the first line with a change to the last.
  void listChangedLines() {
    if (changes_.empty())
      return;
    const std::string_view text = result_.text;
    const size_t start = text.substr(0, changes_.front()).rfind('\n') + 1;
    result_.changedLines = concat(text.substr(start, text.find('\n', changes_.back()) - start), '\n');
  }

  // The shell has uses of its own for the mark: `! command`, `!=`, `!(pattern)`, `[!a]`, `$!` and `${!name}`.
  bool isAtEvent() const {
    const std::string_view before = text_.substr(0, position_);
    return isAtMark(0) && at(1) && !contains(" \t\n\r=();&|<>", at(1)) && !(inQuotes_ && at(1) == '"') &&
           !before.ends_with('[') && !before.ends_with('$') && !before.ends_with("${");
  }

  // Passes over $'...', a comment or here-documents, and otherwise one character.
  size_t endOfUnexpanded() {
    const std::string_view rest = text_.substr(position_);
    if (rest.starts_with("$'"))
      return findUnescaped(text_, position_ + 2, '\'') + 1;
    if (isAtMark(2) && (position_ == 0 || contains(kBlanks, text_[position_ - 1])))
      return text_.find('\n', position_);
    if (rest.starts_with("<<<"))
      return position_ + 3;
    hasDocument_ = hasDocument_ || rest.starts_with("<<");
    return at() == '\n' && hasDocument_ ? text_.size() : position_ + 1;
  }

  // Copies what comes before the next event. False if there is none.
  bool skipToEvent(bool isPosix) {
    while (position_ < text_.size()) {
      chargeWork(1);
      if (isAtEvent() && !(isPosix && inQuotes_))
        return true;
      const std::string_view rest = text_.substr(position_);
      size_t end = position_ + 1;
      if (at() == '\\' || (at() == '\'' && !inQuotes_)) {
        end = skipQuoted(text_, position_);
      } else if (at() == '"') {
        inQuotes_ = !inQuotes_;
      } else if (rest.starts_with("$(")) {
        outerQuotes_.push_back(std::exchange(inQuotes_, false));
      } else if (at() == ')' && !inQuotes_ && !outerQuotes_.empty()) {
        inQuotes_ = outerQuotes_.back();
        outerQuotes_.pop_back();
      } else if (!inQuotes_) {
        end = endOfUnexpanded();
      }
      result_.text += takeUntil(end);
    }
    return false;
  }

  std::string_view entry(int64_t index) const {
    if (index < 0 || index >= std::ssize(history_))
      throw Failure{"event not found"};
    chargeWork(history_[index].view().size());
    return history_[index].view();
  }

  std::string_view readEvent() {
    const int64_t size = std::ssize(history_);
    if (accept(marks_[0]) || contains(":^$*%", at()))
      return entry(size - 1);
    if (accept('#'))
      return text_.substr(0, blamed_);
    if (isDigit(at()))
      return entry(takeNumber() - 1 - static_cast<int64_t>(settings_.historyDropped));
    if (isDigit(at(1)) && accept('-'))
      return entry(size - takeNumber());
    const bool isAnywhere = accept('?');
    const std::string_view wanted =
        takeUntil(text_.find_first_of(isAnywhere ? "?\n" : " \t\n:^$*%-;&|<>()\"", position_ + !isAnywhere));
    if (isAnywhere) {
      accept('?');
      settings_.historySought = Value(wanted);
    }
    int64_t index = size - 1;
    while (!(isAnywhere ? contains(entry(index), wanted) : entry(index).starts_with(wanted)))
      --index;
    return entry(index);
  }

  std::optional<int64_t> readWordNumber(int64_t last) {
    if (accept('^'))
      return 1;
    if (accept('$'))
      return last;
    return isDigit(at()) ? std::optional(takeNumber()) : std::nullopt;
  }

  String readWords(std::string_view event) {
    constexpr std::string_view kSigns = "^$*-%";
    blamed_ = position_;
    if (at() == ':' && (isDigit(at(1)) || contains(kSigns, at(1))))
      ++position_;
    else if (!contains(kSigns, at()))
      return String(event);
    const Vector<std::string_view> words = wordsOf(event);
    if (accept('%')) {
      const std::string_view sought = settings_.historySought.view();
      const auto found =
          std::find_if(words.rbegin(), words.rend(), [&](std::string_view word) { return contains(word, sought); });
      return String(found == words.rend() || sought.empty() ? "" : *found);
    }
    const int64_t last = std::ssize(words) - 1;
    int64_t from = 1, to = last;
    if (!accept('*')) {
      from = to = readWordNumber(last).value_or(0);
      if (accept('*'))
        to = last;
      else if (accept('-'))
        to = readWordNumber(last).value_or(last - 1);
      if (from < 0 || from > last || to > last || to < from - 1)
        throw Failure{"bad word specifier"};
    }
    String joined;
    for (int64_t i = from; i <= to; ++i)
      append(joined, i == from ? "" : " ", words[i]);
    return joined;
  }

  // Up to the delimiter, which a backslash hides. In a replacement, & stands for what it replaces.
  String readDelimited(char delimiter, bool isReplacement) {
    String part;
    while (at() && at() != '\n' && !accept(delimiter)) {
      chargeWork(1);
      if (at() == '\\' && (at(1) == delimiter || (isReplacement && at(1) == '&'))) {
        part += at(1);
        position_ += 2;
      } else if (isReplacement && accept('&')) {
        part += settings_.historyOld.view();
      } else {
        part += text_[position_++];
      }
    }
    return part;
  }

  void readSubstitution() {
    const char delimiter = at();
    takeUntil(position_ + 1);
    if (const String old = readDelimited(delimiter, false); !old.empty())
      settings_.historyOld = Value(old);
    else if (settings_.historyOld.isEmpty())
      settings_.historyOld = settings_.historySought;
    settings_.historyNew = Value(readDelimited(delimiter, true));
  }

  void substitute(String &text, bool isGlobal) const {
    const std::string_view from = settings_.historyOld.view(), to = settings_.historyNew.view();
    if (from.empty())
      throw Failure{"no previous substitution"};
    size_t place = text.find(from);
    if (place == kNotFound)
      throw Failure{"substitution failed"};
    for (; place != kNotFound; place = isGlobal ? text.find(from, place + to.size()) : kNotFound) {
      text.replace(place, from.size(), to);
      chargeScan(text.size());
    }
  }

  static String quoted(std::string_view text, bool eachWord) {
    String out;
    for (const std::string_view word : eachWord ? wordsOf(text) : Vector<std::string_view>{text}) {
      out += out.empty() ? "" : " ";
      appendSingleQuoted(out, word);
    }
    return out;
  }

  void modify(String &text) {
    while (accept(':')) {
      chargeScan(text.size());
      blamed_ = position_ - 1;
      const bool isGlobal = accept('g') || accept('a');
      const size_t slash = text.rfind('/'), dot = text.rfind('.');
      const char letter = at();
      takeUntil(position_ + 1);
      switch (letter) {
      case 'h': text.resize(std::min(slash, text.size())); break;
      case 't': text.erase(0, slash + 1); break;
      case 'r': text.resize(std::min(dot, text.size())); break;
      case 'e': text.erase(0, dot == kNotFound ? 0 : dot); break;
      case 'p': result_.onlyPrints = true; break;
      case 'q':
      case 'x': text = quoted(text, letter == 'x'); break;
      case 's': readSubstitution(); [[fallthrough]];
      case '&': substitute(text, isGlobal); break;
      default: ++blamed_; throw Failure{"unrecognized history modifier"};
      }
    }
  }

  ShellSettings &settings_;
  const std::span<const Value> history_;
  const std::string_view text_, marks_;
  size_t position_ = 0;
  size_t blamed_ = 0; // Where the part starts that a failure would quote.
  bool inQuotes_ = false, hasDocument_ = false;
  Vector<bool> outerQuotes_; // Whether each open $( is in double quotes.
  Vector<size_t> changes_;   // Where each starts and ends in the result.
  ExpandedHistory result_;
};

} // namespace

ExpandedHistory expandHistory(Shell &shell, std::string_view text) {
  const String marks = shell.variables.textOf(shell.slotOf("histchars"), "!^#");
  return Expander(shell.settings.edit(), text, marks).run(shell.is(ShellOption::Posix));
}

} // namespace vshvm
