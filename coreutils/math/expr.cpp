#include "base/sizes.h"
#include "coreutils/common/arguments.h"
#include "coreutils/math/decimal.h"
#include "text/regex/regex.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr int kInvalidStatus = 2;

bool isInteger(std::string_view text) {
  text.remove_prefix(text.starts_with('-'));
  return !text.empty() && isAllDigits(text);
}

bool isFalse(std::string_view text) {
  return text.empty() || (isInteger(text) && text.find_first_not_of("-0") == kNotFound);
}

// Every value is text. Where `evaluates` is false the result is not needed, and only syntax can be wrong.
class Evaluator {
public:
  Evaluator(Process &proc, Args words) : proc_(proc), words_(words), utf8_(proc.usesUtf8()) {}

  String evaluate() {
    String result = binary(0, true);
    if (next_ < words_.size())
      failAt("unexpected argument ", next_);
    return result;
  }

private:
  // The operators of each precedence, from the lowest.
  static constexpr std::string_view kLevels[] = {" | ", " & ", " < <= = == != >= > ", " + - ", " * / % ", " : "};

  [[noreturn]] void failAt(std::string_view problem, size_t index) {
    proc_.die(kInvalidStatus, "syntax error: ", problem, quoted(proc_, words_[index]));
  }
  bool accept(std::string_view word) { return next_ < words_.size() && words_[next_] == word && ++next_; }

  bool nextIsOfLevel(size_t level) const {
    return next_ < words_.size() && words_[next_].size() <= 2 &&
           contains(kLevels[level], concat(' ', words_[next_], ' '));
  }

  String binary(size_t level, bool evaluates) {
    if (level == std::size(kLevels))
      return primary(evaluates);
    String left = binary(level + 1, evaluates);
    while (nextIsOfLevel(level)) {
      const std::string_view symbol = words_[next_++];
      const bool needsRight = level > 1 || isFalse(left) == (symbol == "|");
      const String right = binary(level + 1, evaluates && needsRight);
      if (evaluates)
        left = apply(symbol, left, right);
    }
    return left;
  }

  String apply(std::string_view symbol, const String &left, const String &right) {
    if (symbol == "|")
      return !isFalse(left) ? left : isFalse(right) ? "0" : right;
    if (symbol == "&")
      return isFalse(left) || isFalse(right) ? "0" : left;
    if (symbol == ":")
      return match(left, right);
    const bool areIntegers = isInteger(left) && isInteger(right);
    if (contains("<=>!", symbol[0])) {
      const int order = areIntegers ? Decimal::parse(left).compare(Decimal::parse(right)) : left.compare(right);
      return (symbol == "!=" ? order != 0 : contains(symbol, order < 0 ? '<' : order > 0 ? '>' : '=')) ? "1" : "0";
    }
    if (!areIntegers)
      proc_.die(kInvalidStatus, "non-integer argument");
    const Decimal a = Decimal::parse(left), b = Decimal::parse(right);
    if (b.isZero() && contains("/%", symbol[0]))
      proc_.die(kInvalidStatus, "division by zero");
    return (symbol == "+"   ? a + b
            : symbol == "-" ? a - b
            : symbol == "*" ? a * b
            : symbol == "/" ? a.divide(b)
                            : a.remainder(b))
        .toString();
  }

  size_t lengthOf(std::string_view text) const { return utf8_ ? countCharacters(text) : text.size(); }
  size_t offsetOf(std::string_view text, size_t index) const {
    return utf8_ ? characterOffset(text, index) : std::min(index, text.size());
  }

  String match(std::string_view text, std::string_view pattern) {
    String problem;
    const Ref<Regex> regex =
        Regex::cached(proc_.cache(), pattern, RegexDialect::Basic, utf8_ ? kRegexUtf8 : 0, problem);
    if (!regex)
      proc_.die(kInvalidStatus, problem);
    Span groups[2];
    if (!regex->search(text, 0, std::span(groups).first(regex->groupCount() ? 2 : 1)) || groups[0].start != 0)
      groups[0] = groups[1] = {};
    return regex->groupCount() ? String(groups[1].in(text)) : concat(lengthOf(groups[0].in(text)));
  }

  String firstOf(std::string_view text, std::string_view characters) {
    for (size_t offset = 0, position = 1; offset < text.size(); ++position) {
      proc_.work(1 + characters.size() / Meter::kBytesPerWork);
      const size_t length = decodeCharacter(text, offset, utf8_).length;
      if (contains(characters, text.substr(std::exchange(offset, offset + length), length)))
        return concat(position);
    }
    return "0";
  }

  String substring(std::string_view text, std::string_view position, std::string_view length) const {
    const auto countOf = [](std::string_view digits) {
      return toSize(isInteger(digits) && digits[0] != '-' ? parseInteger(digits).value_or(INT64_MAX) : 0);
    };
    if (!countOf(position))
      return {};
    text.remove_prefix(offsetOf(text, countOf(position) - 1));
    return String(text.substr(0, offsetOf(text, countOf(length))));
  }

  std::string_view takeWord() {
    if (next_ == words_.size())
      failAt("missing argument after ", next_ - 1);
    return words_[next_++];
  }

  String primary(bool evaluates) {
    checkStack();
    proc_.work(8);
    const std::string_view word = takeWord();
    if (word == "+")
      return String(takeWord());
    if (word == ")")
      proc_.die(kInvalidStatus, "syntax error: unexpected ')'");
    if (word == "(") {
      String inner = binary(0, evaluates);
      if (!accept(")"))
        next_ == words_.size() ? failAt("expecting ')' after ", next_ - 1) : failAt("expecting ')' instead of ", next_);
      return inner;
    }
    if (word != "length" && word != "match" && word != "index" && word != "substr")
      return String(word);
    const String text = primary(evaluates);
    if (word == "length")
      return concat(lengthOf(text));
    const String second = primary(evaluates);
    if (word == "substr")
      return substring(text, second, primary(evaluates));
    return !evaluates ? text : word == "match" ? match(text, second) : firstOf(text, second);
  }

  Process &proc_;
  Args words_;
  size_t next_ = 0;
  bool utf8_;
};

int runExpr(Process &proc, NoOptions & /*options*/, Args words) {
  words = words.subspan(!words.empty() && words[0] == "--");
  if (words.empty()) {
    usageError(proc, "missing operand");
    return kInvalidStatus;
  }
  const String result = Evaluator(proc, words).evaluate();
  proc.out().writeLine(result);
  return isFalse(result);
}

} // namespace

extern constexpr Command exprCommand = makeCommand<runExpr>(
    {.name = "expr",
     .usage = "EXPRESSION",
     .summary = "Evaluate an expression of | & < <= = != >= > + - * / % : match substr index length and ( ).",
     .usageStatus = 3,
     .syntax = Syntax::Custom});

} // namespace vshvm
