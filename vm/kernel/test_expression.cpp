#include "vm/kernel/test_expression.h"

#include "text/quote.h"

namespace vshvm {
namespace {

bool fileTest(const Process &proc, const Stat &file, char letter) {
  switch (letter) {
  case 'a':
  case 'e': return true;
  case 'c': return file.type == FileType::Device;
  case 'd': return file.isDirectory();
  case 'f': return file.isRegular();
  case 'g': return file.mode & 02000;
  case 'h':
  case 'L': return file.isSymlink();
  case 'k': return file.mode & 01000;
  case 'p': return file.type == FileType::Fifo;
  case 'r': return proc.permits(file, kMayRead);
  case 's': return file.size > 0;
  case 'u': return file.mode & 04000;
  case 'w': return proc.permits(file, kMayWrite);
  case 'x': return proc.permits(file, kMayExecute);
  case 'G': return file.owner.group == proc.credentials.effective.group;
  case 'O': return file.owner.user == proc.credentials.effective.user;
  case 'S': return file.type == FileType::Socket;
  case 'N': return file.modified > file.accessed;
  default: return false; // There are no block devices.
  }
}

// An integer of any length, without its leading zeros.
struct LongInteger {
  bool isNegative = false;
  std::string_view digits;

  static std::optional<LongInteger> parse(std::string_view text) {
    text = trim(text);
    const bool hasMinus = text.starts_with('-');
    text.remove_prefix(hasMinus || text.starts_with('+'));
    if (text.empty() || !isAllDigits(text))
      return std::nullopt;
    text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
    return LongInteger{hasMinus && !text.empty(), text};
  }

  int compare(const LongInteger &other) const {
    if (isNegative != other.isNegative)
      return isNegative ? -1 : 1;
    int order = digits.compare(other.digits);
    if (digits.size() != other.digits.size())
      order = digits.size() < other.digits.size() ? -1 : 1;
    return isNegative ? -order : order;
  }
};

// After the first error it skips to the end, and the value no longer matters.
class Evaluator {
public:
  Evaluator(Process &proc, Args words, bool isBracket, String &error, ShellTest shellTest)
      : proc_(proc), words_(words), isBracket_(isBracket), error_(error), shellTest_(shellTest) {}

  int evaluate() {
    const bool value = !words_.empty() && byCount(words_.size());
    if (left() > 0 && !isBash())
      fail("extra argument ", shown(peek()));
    else if (left() > 0 && peek().starts_with('-'))
      fail("syntax error: `", peek(), "' unexpected");
    else if (left() > 0)
      fail("too many arguments");
    return hasFailed_ ? 2 : !value;
  }

private:
  bool isBash() const { return static_cast<bool>(shellTest_); }
  size_t left() const { return words_.size() - next_; }
  std::string_view peek(size_t ahead = 0) const { return ahead < left() ? words_[next_ + ahead] : ""; }
  std::string_view take() { return left() > 0 ? words_[next_++] : ""; }
  bool accept(std::string_view word) {
    const bool isThere = peek() == word;
    next_ += isThere;
    return isThere;
  }
  String shown(std::string_view word) const { return isBash() ? String(word) : quoteValue(word, proc_.usesUtf8()); }

  template <class... Parts> bool fail(const Parts &...parts) {
    if (!hasFailed_)
      error_ = concat(parts...);
    hasFailed_ = true;
    next_ = words_.size();
    return false;
  }
  bool failAtEnd() {
    return isBash() ? fail("argument expected") : fail("missing argument after ", shown(words_.back()));
  }

  static bool isSwitch(std::string_view word) { return word.size() == 2 && word[0] == '-'; }
  bool isUnary(std::string_view word) const {
    if (!isSwitch(word))
      return false;
    return isBash() ? isUnaryTest(word[1]) || contains("ovR", word[1]) : isUnaryTest(word[1]) && word[1] != 'a';
  }
  bool isBinary(std::string_view word) const {
    return findBinaryTest(word) && (isBash() || (word != "<" && word != ">"));
  }

  // POSIX fixes the meaning of up to four arguments by their number.
  bool byCount(size_t count) {
    if (count == 1)
      return !take().empty();
    if (count == 3 && isBinary(peek(1)))
      return binary();
    const bool isConnective = count == 3 && (peek(1) == "-a" || peek(1) == "-o");
    if (isConnective && isBash()) {
      const bool first = !take().empty();
      const bool isAnd = take() == "-a";
      const bool second = !take().empty();
      return isAnd ? first && second : first || second;
    }
    if (count <= 4 && accept("!"))
      return !byCount(count - 1);
    if (count == 2)
      return isBash() || isSwitch(peek()) ? unary() : failAtEnd();
    if (count <= 4 && peek(count - 1) == ")" && accept("(")) {
      const bool value = byCount(count - 2);
      take();
      return value;
    }
    return count == 3 && !isConnective ? fail(shown(peek(1)), ": binary operator expected") : disjunction();
  }

  // disjunction: conjunction ('-o' conjunction)*
  bool disjunction() {
    bool value = conjunction();
    while (accept("-o"))
      value |= conjunction();
    return value;
  }

  // conjunction: ('!'* term) ('-a' '!'* term)*
  bool conjunction() {
    bool value = true;
    do {
      bool isNegated = false;
      while (accept("!"))
        isNegated = !isNegated;
      value &= term() != isNegated;
    } while (accept("-a"));
    return value;
  }

  // term: group | WORD BINARY WORD | UNARY WORD | WORD
  bool term() {
    proc_.work();
    if (left() == 0)
      return failAtEnd();
    if (accept("("))
      return group();
    if ((left() >= 3 && isBinary(peek(1))) || (!isBash() && left() >= 4 && peek() == "-l" && isBinary(peek(2))))
      return binary();
    if (isBash() ? left() >= 2 && isUnary(peek()) : isSwitch(peek()))
      return unary();
    return !take().empty();
  }

  // group: '(' disjunction ')'
  bool group() {
    checkStack();
    size_t count = 1;
    while (count < left() && count <= 4 && peek(count) != ")")
      ++count;
    const bool value = isBash() || left() == 0 ? disjunction() : byCount(count);
    if (accept(")"))
      return value;
    const String expected = concat(isBash() ? "`)'" : shown(")"), " expected");
    return left() > 0 || isBracket_ ? fail(expected, ", found ", shown(left() > 0 ? peek() : "]")) : fail(expected);
  }

  bool unary() {
    if (!isUnary(peek()))
      return fail(shown(peek()), ": unary operator expected");
    const char letter = take()[1];
    if (left() == 0)
      return failAtEnd();
    const std::string_view operand = take();
    if (letter == 't' && !isBash() && !LongInteger::parse(operand))
      return fail("invalid integer ", shown(operand));
    return isUnaryTest(letter) ? unaryTest(proc_, letter, operand) : shellTest_(letter, operand);
  }

  bool binary() {
    // GNU's `-l STRING` stands for the length of the string.
    const String leftLength = !isBinary(peek(1)) && accept("-l") ? concat(peek().size()) : String();
    std::string_view first = take();
    const BinaryTest test = *findBinaryTest(take());
    if (!comparesIntegers(test))
      return binaryTest(proc_, test, first, take());
    const String rightLength = !isBash() && left() >= 2 && accept("-l") ? concat(peek().size()) : String();
    std::string_view second = take();
    if (isBash()) {
      const std::optional<int64_t> leftValue = parseInteger(trim(first)), rightValue = parseInteger(trim(second));
      if (!leftValue || !rightValue)
        return fail(leftValue ? second : first, ": integer expression expected");
      return integerTest(test, *leftValue, *rightValue);
    }
    first = leftLength.empty() ? first : leftLength;
    second = rightLength.empty() ? second : rightLength;
    const std::optional<LongInteger> leftValue = LongInteger::parse(first), rightValue = LongInteger::parse(second);
    if (!leftValue || !rightValue)
      return fail("invalid integer ", shown(leftValue ? second : first));
    return integerTest(test, leftValue->compare(*rightValue), 0);
  }

  Process &proc_;
  const Args words_;
  const bool isBracket_;
  String &error_;
  const ShellTest shellTest_;
  size_t next_ = 0;
  bool hasFailed_ = false;
};

} // namespace

bool isUnaryTest(char letter) { return contains("fdzneabcghkprstuwxGLNOS", letter); }

bool unaryTest(Process &proc, char letter, std::string_view operand) {
  if (letter == 'z' || letter == 'n')
    return operand.empty() == (letter == 'z');
  if (letter == 't') {
    const int64_t number = parseInteger(trim(operand)).value_or(-1);
    const OpenFile *file =
        number >= 0 && number < kDescriptorLimit ? proc.descriptor(static_cast<int>(number)) : nullptr;
    return file && file->isTerminal();
  }
  const Follow follow = letter == 'h' || letter == 'L' ? Follow::No : Follow::Yes;
  const Result<Stat> file =
      letter == 's' || letter == 'N' ? proc.files().stat(operand) : proc.files().statWithoutSize(operand, follow);
  return file && fileTest(proc, *file, letter);
}

std::optional<BinaryTest> findBinaryTest(std::string_view word) {
  if (word.size() == 3 && word[0] == '-') {
    constexpr std::string_view kNames = "eqneltlegtgentotef"; // In the order of the enumeration.
    for (size_t i = 0; i < kNames.size(); i += 2)
      if (kNames[i] == word[1] && kNames[i + 1] == word[2])
        return static_cast<BinaryTest>(static_cast<size_t>(BinaryTest::Equal) + i / 2);
  }
  if (word == "=" || word == "==")
    return BinaryTest::SameText;
  if (word == "!=")
    return BinaryTest::DifferentText;
  if (word == "<" || word == ">")
    return word == "<" ? BinaryTest::SortsBefore : BinaryTest::SortsAfter;
  return std::nullopt;
}

bool integerTest(BinaryTest test, int64_t left, int64_t right) {
  switch (test) {
  case BinaryTest::Equal: return left == right;
  case BinaryTest::NotEqual: return left != right;
  case BinaryTest::Less: return left < right;
  case BinaryTest::LessOrEqual: return left <= right;
  case BinaryTest::Greater: return left > right;
  default: return left >= right;
  }
}

bool binaryTest(Process &proc, BinaryTest test, std::string_view left, std::string_view right) {
  switch (test) {
  case BinaryTest::SameText: return left == right;
  case BinaryTest::DifferentText: return left != right;
  case BinaryTest::SortsBefore: return left < right;
  case BinaryTest::SortsAfter: return left > right;
  case BinaryTest::Older: std::swap(left, right); break;
  default: break;
  }
  const Result<Stat> first = proc.files().stat(left), second = proc.files().stat(right);
  if (test == BinaryTest::SameFile)
    return first && second && first->id == second->id;
  return first && (!second || first->modified > second->modified);
}

int evaluateTest(Process &proc, Args arguments, bool isBracket, String &error, ShellTest shellTest) {
  if (isBracket && (arguments.empty() || arguments.back() != "]")) {
    error = concat("missing ", shellTest ? "`]'" : quoteValue("]", proc.usesUtf8()));
    return 2;
  }
  return Evaluator(proc, arguments.first(arguments.size() - isBracket), isBracket, error, shellTest).evaluate();
}

} // namespace vshvm
