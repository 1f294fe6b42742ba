// Backslashes and bracket expressions in Perl's syntax.
#include "text/escapes.h"
#include "text/regex/perl_parser.h"
#include "text/regex/unicode_properties.h"

namespace vshvm::regex {
namespace {

// Sets within sets are copied, tested and freed by recursion. Rust has the same bound.
constexpr uint32_t kDeepestSet = 250;

CharSet verticalSpace(bool utf8) {
  CharSet set;
  set.addRange('\n', '\r');
  set.add(utf8 ? 0x85 : kInvalidBase + 0x85);
  set.addRange(0x2028, 0x2029);
  return set;
}

CharSet horizontalSpace() {
  CharSet set;
  for (const char32_t code : {0x09, 0x20, 0xA0, 0x1680, 0x180E, 0x202F, 0x205F, 0x3000})
    set.add(code);
  set.addRange(0x2000, 0x200A);
  return set;
}

CharSet complementOf(CharSet set, bool utf8) {
  set.negate(!utf8);
  return set;
}

CharSet unionOf(const CharSet &first, const CharSet &second) {
  CharSet set;
  set.add(first);
  set.add(second);
  return set;
}

CharSet difference(const CharSet &first, const CharSet &second, bool utf8) {
  return complementOf(unionOf(complementOf(first, utf8), second), utf8);
}

} // namespace

NodeId PerlParser::parseEscape(size_t start) {
  CharSet set;
  if (takeClassEscape(set))
    return addSet(std::move(set), false, false);
  if (accept("b"))
    return syntax_.addAnchor(Anchor::WordBoundary);
  if (accept("B"))
    return syntax_.addAnchor(Anchor::NotWordBoundary);
  if (accept("A"))
    return addLineAnchor(true, false, Anchor::TextStart);
  if (accept("z"))
    return addLineAnchor(false, false, Anchor::TextEnd);
  const std::optional<NodeId> node = isPcre_ ? parsePcreEscape() : std::nullopt;
  return node ? *node : addLiteral(takeCharacterEscape(start));
}

std::optional<NodeId> PerlParser::parsePcreEscape() {
  if (accept("Z"))
    return addLineAnchor(false, false, Anchor::TextEndOrFinalNewline);
  if (accept("G"))
    return addConstruct(Construct::SearchStart);
  if (accept("K"))
    return syntax_.add({Type::Keep});
  if (accept("X"))
    return addConstruct(Construct::Cluster);
  if (accept("R"))
    return addLineBreak();
  if (!lookingAt("N{U+") && accept("N"))
    return addDot(false);
  if (accept("C"))
    return addDot(true);
  if (accept("Q"))
    return parseQuoted();
  if (accept("E"))
    return addNothing();
  return parseReferenceEscape();
}

std::optional<NodeId> PerlParser::parseReferenceEscape() {
  const size_t start = offset_;
  const char first = peek();
  if (first >= '1' && first <= '9') {
    const uint32_t number = takeNumber().value_or(0);
    offset_ = start;
    const bool isOctal = number > 9 && number > lastGroup_ && first < '8';
    return isOctal ? std::nullopt : std::optional(parseReference(Type::BackReference, '\0'));
  }
  if (!accept("g") && !accept("k"))
    return std::nullopt;
  const bool isG = first == 'g';
  if (accept("<") || accept("'"))
    return parseReference(isG ? Type::Call : Type::BackReference, text_[offset_ - 1] == '<' ? '>' : '\'');
  if (accept("{"))
    return parseReference(Type::BackReference, '}');
  if (isG && atGroupNumber())
    return parseReference(Type::BackReference, '\0');
  return fail(isG ? "\\g is not followed by a braced, angle-bracketed, or quoted name/number or by a plain number"
                  : "\\k is not followed by a braced, angle-bracketed, or quoted name");
}

NodeId PerlParser::parseQuoted() {
  NodeList sequence(syntax_);
  while (!atEnd() && !accept("\\E")) {
    const NodeId character = addLiteral(take());
    if (accept("\\E")) { // A repeat takes the last character alone.
      sequence.add(parseRepeats(character));
      break;
    }
    sequence.add(character);
  }
  return sequence.finish(Type::Sequence);
}

NodeId PerlParser::addLineBreak() {
  const NodeId both = addList(Type::Sequence, {addLiteral('\r'), addLiteral('\n')});
  return addConstruct(Construct::Atomic,
                      addList(Type::Alternatives, {both, addSet(verticalSpace(syntax_.utf8()), false, false)}));
}

// \d and its like, and \p{...}, just after the backslash.
bool PerlParser::takeClassEscape(CharSet &set) {
  const char letter = toLower(peek());
  if (!contains("dws", letter) && !(letter == 'p' && !isJq_) && !(contains("hv", letter) && isPcre_))
    return false;
  bool negated = isUpper(text_[offset_++]);
  CharSet members;
  switch (letter) {
  case 'p': takeProperty(members, negated); break;
  case 'v': members = verticalSpace(syntax_.utf8()); break;
  case 'h': members = horizontalSpace(); break;
  case 'd':
    members.addClass(CharClass::Digit);
    if (!syntax_.asciiClasses)
      members.addCategory("Nd");
    break;
  case 's':
    members.addClass(CharClass::Space, true);
    if (!syntax_.asciiClasses) {
      members.addCategory("Z");
      members.add(0x85);
    }
    break;
  default:
    members.addClass(CharClass::Word, syntax_.asciiClasses);
    if (!syntax_.asciiClasses) {
      members.addCategory("M");
      members.addCategory("Pc");
    }
  }
  if (negated)
    members.negate(!syntax_.utf8());
  set.add(members);
  return true;
}

void PerlParser::takeProperty(CharSet &members, bool &negated) {
  const size_t start = offset_ - 2;
  const bool braced = accept("{");
  if (braced && isPcre_ && accept("^"))
    negated = !negated;
  const std::string_view name = text_.substr(offset_, braced ? text_.find('}', offset_) - offset_ : 1);
  offset_ += name.size();
  if (braced ? !accept("}") : name.empty())
    reject({"malformed \\P or \\p sequence", "incomplete escape sequence, reached end of pattern prematurely"});
  else if (!addUnicodeProperty(members, name))
    reject({"unknown property after \\P or \\p", "Unicode property not found"}, start, offset_);
}

// After \x, \o, \u, \U or \N.
char32_t PerlParser::takeCodePoint(char letter, size_t start) {
  const bool braced = accept(letter == 'N' ? "{U+" : "{");
  size_t mostDigits = 2;
  if (braced)
    mostDigits = kNotFound;
  else if (toLower(letter) == 'u')
    mostDigits = letter == 'U' ? 8 : 4;
  const std::optional<uint32_t> digits = takeNumber(letter == 'o' ? 8 : 16, mostDigits);
  const uint32_t value = digits.value_or(0);
  if (braced ? !accept("}") : isRust_ && !digits)
    reject({"non-hex character in \\x{} (closing brace missing?)",
            atEnd() ? "incomplete escape sequence, reached end of pattern prematurely" : "invalid hexadecimal digit"});
  else if (value > kLastCodePoint)
    reject({"character code point value in \\x{} or \\o{} is too large",
            "hexadecimal literal is not a Unicode scalar value"},
           start, offset_);
  else
    return value >= 0x80 && value <= 0xFF && !syntax_.utf8() ? kInvalidBase + value : value;
  return 0;
}

// An escape for one character, just after the backslash at `start`.
char32_t PerlParser::takeCharacterEscape(size_t start) {
  if (atEnd()) {
    reject({"\\ at end of pattern", "incomplete escape sequence, reached end of pattern prematurely"}, start, offset_);
    return 0;
  }
  const char letter = peek();
  if (isJq_ && isAlnum(letter) && !contains("fnrt", letter)) {
    leaveToOniguruma();
    return 0;
  }
  if (isPcre_ && isOctalDigit(letter))
    return takeNumber(8, 3).value_or(0);
  const char32_t code = take();
  if (const char control = controlForLetter(letter))
    return control;
  if (letter == 'x' || (isRust_ ? toLower(letter) == 'u' : letter == 'o' && peek() == '{') ||
      (isPcre_ && letter == 'N' && lookingAt("{U+")))
    return takeCodePoint(letter, start);
  if (isRust_) {
    if (!contains("\\.+*?()|[]{}^$#&-~", letter) && !(letter == ' ' && (modes_.flags & kRegexFreeSpacing)))
      reject({.rust = isDigit(letter) ? "backreferences are not supported" : "unrecognized escape sequence"}, start,
             offset_);
  } else if (letter == 'e') {
    return '\033';
  } else if (letter == 'c') {
    if (!atEnd())
      return (upperCase(take()) ^ 0x40) & 0x7F;
    reject({"\\c at end of pattern"});
  } else if (contains("FLlUu", letter)) {
    fail(R"(PCRE2 does not support \F, \L, \l, \N{name}, \U, or \u)");
  } else if (letter == 'N') {
    fail("\\N is not supported in a class");
  } else if (isAlpha(letter)) {
    fail(contains("ABCGKRXZkz", letter) ? "escape sequence is invalid in character class"
                                        : "unrecognized character follows \\");
  }
  return code;
}

bool PerlParser::takeNamedClass(CharSet &set) {
  const size_t end = lookingAt("[:") ? text_.substr(0, offset_ + 16).find(":]", offset_ + 2) : kNotFound;
  if (end == kNotFound)
    return false;
  const bool negated = peek(2) == '^';
  const size_t nameStart = offset_ + 2 + negated;
  const std::optional<CharClass> found = findCharClass(text_.substr(nameStart, end - nameStart));
  offset_ = end + 2;
  CharSet members;
  if (found && !isJq_) // Beyond ASCII, Oniguruma's classes are not the C library's.
    members.addClass(*found, isRust_ || syntax_.asciiClasses);
  else
    reject({"unknown POSIX class name", "unrecognized character class"}, nameStart, end);
  if (negated)
    members.negate(!syntax_.utf8());
  set.add(members);
  return true;
}

// Empty if it was a class, which is added to the set.
std::optional<char32_t> PerlParser::takeBracketItem(CharSet &set) {
  if (takeNamedClass(set))
    return std::nullopt;
  if (isRust_ && accept("[")) {
    bool negated = false;
    CharSet inner = takeBracket(offset_ - 1, negated);
    if (foldsCase())
      inner.foldCase(syntax_.utf8());
    set.add(negated ? complementOf(inner, syntax_.utf8()) : inner);
    return std::nullopt;
  }
  if (isPcre_ && accept("\\Q")) {
    while (!atEnd() && !accept("\\E")) {
      chargeWork(1);
      set.add(take());
    }
    return std::nullopt;
  }
  if (!accept("\\"))
    return take();
  return takeClassEscape(set) ? std::nullopt : std::optional(takeCharacterEscape(offset_ - 1));
}

CharSet PerlParser::takeBracketItems(bool isFirst) {
  CharSet set;
  for (; !atEnd() && (isFirst || (peek() != ']' && !atSetOperator())); isFirst = false) {
    chargeWork(4);
    const size_t itemStart = offset_;
    const std::optional<char32_t> low = takeBracketItem(set);
    std::optional<char32_t> high = low;
    if (peek() == '-' && peek(1) != ']' && offset_ + 1 < text_.size() && !atSetOperator()) {
      ++offset_;
      high = takeBracketItem(set);
      if (!low || !high)
        reject({"invalid range in character class", "invalid range boundary, must be a literal"}, itemStart, offset_);
      else if (*low > *high)
        reject({"range out of order in character class", "invalid character class range, the start must be <= the end"},
               itemStart, offset_);
    }
    if (low && high && *low <= *high)
      set.addRange(*low, *high);
  }
  return set;
}

// After the bracket at `start`. The caller folds case and negates.
CharSet PerlParser::takeBracket(size_t start, bool &negated) {
  const uint32_t outerDepth = setDepth_++;
  const bool utf8 = syntax_.utf8();
  negated = accept("^");
  if (setDepth_ > kDeepestSet)
    reject({.rust = "exceed the maximum number of nested parentheses/brackets (250)"});
  CharSet set = takeBracketItems(true);
  while (atSetOperator() && ++setDepth_ <= kDeepestSet) {
    const char operation = peek();
    offset_ += 2;
    CharSet other = takeBracketItems(false);
    if (foldsCase()) {
      set.foldCase(utf8);
      other.foldCase(utf8);
    }
    const CharSet remainder = difference(set, operation == '&' ? complementOf(other, utf8) : other, utf8);
    set = unionOf(remainder, operation == '~' ? difference(other, set, utf8) : CharSet());
  }
  if (!accept("]"))
    reject({"missing terminating ] for character class", "unclosed character class"}, start, start + 1 + negated);
  setDepth_ = outerDepth > 0 ? setDepth_ - 1 : 0; // Operators in an inner set deepen the outer one.
  return set;
}

} // namespace vshvm::regex
