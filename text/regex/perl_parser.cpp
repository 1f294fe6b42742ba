// The common part of Perl's syntax, as PCRE, Rust's regex and Oniguruma share it. What is rare is left to Oniguruma.
#include "text/escapes.h"
#include "text/regex/syntax.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

using Type = Node::Type;

class PerlParser : ParserBase {
public:
  PerlParser(Syntax &syntax, std::string_view text)
      : ParserBase(syntax, text), isRust_(syntax.dialect == RegexDialect::Rust),
        isJq_(syntax.dialect == RegexDialect::Jq), modes_(syntax.flags) {}

  NodeId parse() {
    const NodeId root = parseAlternatives();
    if (!atEnd())
      return reject("unmatched closing parenthesis", "unopened group", offset_, offset_ + 1);
    if (highestReference_ > syntax_.groupCount)
      return reject("reference to non-existent subpattern", "", 0, 0);
    return root;
  }

private:
  // Rust's messages underline the bytes from `start` to `end`. Oniguruma words jq's.
  NodeId reject(std::string_view pcreWords, std::string_view rustWords, size_t start, size_t end) {
    syntax_.needsOniguruma |= isJq_;
    if (!isRust_)
      return fail(pcreWords);
    const size_t carets = std::max<size_t>(countCharacters(text_.substr(start, end - start)), 1);
    return fail(concat("regex parse error:\n    ", text_, "\n    ",
                       String(countCharacters(text_.substr(0, start)), ' '), String(carets, '^'),
                       "\nerror: ", rustWords));
  }
  NodeId defer() {
    syntax_.needsOniguruma |= syntax_.error.empty();
    return fail("unsupported");
  }
  bool foldsCase() const { return modes_ & kRegexIgnoreCase; }

  void skipFreeSpace() {
    while ((modes_ & kRegexFreeSpacing) && (isSpace(peek()) || peek() == '#'))
      offset_ = peek() == '#' ? std::min(text_.find('\n', offset_), text_.size()) : offset_ + 1;
  }

  // alternatives: (atom repeat?)* ('|' alternatives)?
  NodeId parseAlternatives() {
    checkStack();
    NodeList alternatives(syntax_);
    do {
      NodeList sequence(syntax_);
      for (skipFreeSpace(); !atEnd() && peek() != '|' && peek() != ')'; skipFreeSpace())
        sequence.add(parseRepeats(parseAtom()));
      alternatives.add(sequence.finish(Type::Sequence));
    } while (accept("|"));
    return alternatives.finish(Type::Alternatives);
  }

  bool takeBraces(uint32_t &least, uint32_t &most) {
    const size_t start = offset_++;
    const std::optional<uint32_t> first = takeNumber();
    least = first.value_or(0);
    most = accept(",") ? takeNumber().value_or(kUnbounded) : least;
    if (first && accept("}")) {
      if (least > most)
        reject("numbers out of order in {} quantifier", "invalid repetition count range, the start must be <= the end",
               start, offset_);
      else if (!isRust_ && (most == kUnbounded ? least : most) > UINT16_MAX)
        reject("number too big in {} quantifier", "", start, offset_);
      return true;
    }
    if (!isRust_)
      offset_ = start;
    else if (!first && start + 1 < text_.size())
      reject("", "repetition quantifier expects a valid decimal", start + 1, start + 1);
    else
      reject("", "unclosed counted repetition", start, offset_);
    return false;
  }

  NodeId parseRepeats(NodeId node) {
    do {
      skipFreeSpace();
      const char c = peek();
      uint32_t least = c == '+', most = c == '?' ? 1 : kUnbounded;
      if (c == '{' ? !takeBraces(least, most) : !(accept("*") || accept("+") || accept("?")))
        break;
      const bool lazy = accept("?");
      node = addRepeat(node, least, most, lazy != ungreedy_);
      if (!lazy && !isRust_ && accept("+"))
        node = addEnclosed(Enclosure::Atomic, node);
    } while (isRust_ || isJq_);
    return node;
  }

  NodeId addEnclosed(Enclosure enclosure, NodeId inside) {
    return syntax_.add({.type = Type::Enclosed, .value = static_cast<uint32_t>(enclosure), .child = inside});
  }

  NodeId addDot(bool withNewline) {
    CharSet excluded;
    if (!withNewline)
      excluded.add('\n');
    return addSet(std::move(excluded), true, false);
  }

  NodeId parseAtom() {
    const size_t start = offset_;
    const char32_t code = take();
    switch (code) {
    case '(': return parseGroup(start);
    case '[': return parseBracket(start);
    case '\\': return parseEscape(start);
    case '.': return addDot(modes_ & kRegexDotAll);
    case '^': return addLineAnchor(true, modes_ & kRegexMultiline, Anchor::TextStart);
    case '$':
      return addLineAnchor(false, modes_ & kRegexMultiline, isRust_ ? Anchor::TextEnd : Anchor::TextEndOrFinalNewline);
    default: break;
    }
    if (code == '*' || code == '+' || code == '?' || (code == '{' && isRust_))
      return reject("quantifier does not follow a repeatable item", "repetition operator missing expression", start,
                    offset_);
    return addLiteral(code);
  }

  NodeId addLiteral(char32_t code) {
    if (isRust_ && code == '\n' && (syntax_.flags & (kRegexLines | kRegexNulLines)) == kRegexLines)
      return fail("the literal '\"\\n\"' is not allowed in a regex");
    return addCharacter(code, foldsCase());
  }

  std::string_view takeName(char closer) {
    const size_t start = offset_, length = nameLength(text_.substr(start));
    offset_ += length;
    if (length == 0 || !accept({&closer, 1}))
      reject("syntax error in subpattern name (missing terminator?)", "invalid capture group character", offset_,
             offset_ + 1);
    return text_.substr(start, length);
  }

  uint32_t groupNamed(std::string_view name) const {
    chargeWork(syntax_.groupNames.size());
    return std::find(syntax_.groupNames.begin(), syntax_.groupNames.end(), name) - syntax_.groupNames.begin();
  }

  // The letters of (?i-s), up to the colon or parenthesis.
  bool takeModes() {
    for (bool on = true; peek() != ':' && peek() != ')'; ++offset_) {
      const char c = peek();
      const RegexFlags mode = c == 'i'   ? kRegexIgnoreCase
                              : c == 'm' ? kRegexMultiline
                              : c == 's' ? kRegexDotAll
                              : c == 'x' ? kRegexFreeSpacing
                                         : 0;
      if (c == '-')
        on = false;
      else if (c == 'U' && !isJq_)
        ungreedy_ = on;
      else if (!mode && !(c == 'u' && isRust_))
        return false;
      modes_ = on ? modes_ | mode : modes_ & ~mode;
    }
    return true;
  }

  std::optional<Enclosure> takeEnclosure() {
    static constexpr std::string_view kOpenings[] = {"?>", "?=", "?!", "?<=", "?<!"};
    for (size_t i = isRust_ ? 1 : 0; i < std::size(kOpenings); ++i)
      if (accept(kOpenings[i]))
        return static_cast<Enclosure>(i);
    return std::nullopt;
  }

  NodeId parseGroup(size_t start) {
    const RegexFlags outerModes = modes_;
    const bool outerUngreedy = ungreedy_;
    const std::optional<Enclosure> enclosure = takeEnclosure();
    uint32_t group = 0;
    if (enclosure) {
      if (isRust_)
        return reject("", "look-around, including look-ahead and look-behind, is not supported", start, offset_);
    } else if ((!isJq_ && accept("?P<")) || (!isRust_ && accept("?<"))) {
      const std::string_view name = takeName('>');
      if (groupNamed(name) < syntax_.groupNames.size())
        return reject("two named subpatterns have the same name (PCRE2_DUPNAMES not set)",
                      "duplicate capture group name", offset_ - name.size() - 1, offset_ - 1);
      group = ++syntax_.groupCount;
      syntax_.groupNames.resize(group);
      syntax_.groupNames.emplace_back(name);
    } else if (accept("?")) {
      if (!takeModes())
        return isRust_ ? reject("", "unrecognized flag", offset_, offset_ + 1) : defer();
      if (text_[offset_++] == ')')
        return syntax_.add({Type::Sequence});
    } else if (peek() == '*' && !isRust_) {
      return defer();
    } else {
      group = ++syntax_.groupCount;
    }
    const NodeId inside = parseAlternatives();
    modes_ = outerModes;
    ungreedy_ = outerUngreedy;
    if (!accept(")"))
      return reject("missing closing parenthesis", "unclosed group", start, start + 1);
    if (enclosure)
      return addEnclosed(*enclosure, inside);
    return group ? syntax_.add({.type = Type::Capture, .value = group, .child = inside}) : inside;
  }

  // \d and its like, and \p{...}, just after the backslash.
  bool takeClassEscape(CharSet &set) {
    const char letter = toLower(peek());
    if (!contains(isRust_ || isJq_ ? "dwsp" : "dwsph", letter))
      return false;
    const bool negated = isUpper(text_[offset_++]), asciiOnly = syntax_.dialect == RegexDialect::Perl;
    CharSet members;
    if (letter != 'p') {
      members.addClass(letter == 'd'   ? CharClass::Digit
                       : letter == 'w' ? CharClass::Word
                       : letter == 's' ? CharClass::Space
                                       : CharClass::Blank,
                       asciiOnly);
      if (letter == 'w' && !asciiOnly)
        members.addCategory("M");
    } else {
      const bool braced = accept("{");
      const std::string_view name = text_.substr(offset_, braced ? text_.find('}', offset_) - offset_ : 1);
      offset_ += name.size();
      if ((braced && !accept("}")) || !members.addCategory(name))
        defer();
    }
    if (negated)
      members.negate(!syntax_.utf8());
    set.add(members);
    return true;
  }

  // An escape for one character, just after the backslash at `start`.
  char32_t takeCharacterEscape(size_t start) {
    if (atEnd()) {
      reject("\\ at end of pattern", "incomplete escape sequence, reached end of pattern prematurely", start, offset_);
      return 0;
    }
    const char letter = peek();
    const char32_t code = take();
    if (const char control = controlForLetter(letter))
      return control;
    if (letter == 'x' || (isRust_ && toLower(letter) == 'u')) {
      const bool braced = accept("{");
      const uint32_t value = takeNumber(16, braced || letter == 'U' ? 8 : letter == 'u' ? 4 : 2).value_or(0);
      if ((braced && !accept("}")) || value > kLastCodePoint)
        reject("character code point value in \\x{} or \\o{} is too large",
               "hexadecimal literal is not a Unicode scalar value", start, offset_);
      return value >= 0x80 && value <= 0xFF && !syntax_.utf8() ? kInvalidBase + value : value;
    }
    if (isRust_ && !contains("\\.+*?()|[]{}^$#&-~", letter) && !(letter == ' ' && (modes_ & kRegexFreeSpacing)))
      reject("", isDigit(letter) ? "backreferences are not supported" : "unrecognized escape sequence", start, offset_);
    else if (letter == '0')
      return takeNumber(8, 2).value_or(0);
    else if (letter == 'e')
      return '\033';
    else if (!isJq_ && contains("ijmqyFIJMOTY", letter))
      fail("unrecognized character follows \\");
    else if (isAlnum(letter))
      defer();
    return code;
  }

  NodeId addBackReference(uint32_t group) {
    highestReference_ = std::max(highestReference_, group);
    return syntax_.add({.type = Type::BackReference, .foldsCase = foldsCase(), .value = group});
  }

  NodeId parseQuoted() {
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

  NodeId parseEscape(size_t start) {
    if (CharSet set; takeClassEscape(set))
      return addSet(std::move(set), false, false);
    if (accept("b") || accept("B"))
      return syntax_.addAnchor(text_[offset_ - 1] == 'b' ? Anchor::WordBoundary : Anchor::NotWordBoundary);
    if (accept("A"))
      return addLineAnchor(true, false, Anchor::TextStart);
    if (accept("z"))
      return addLineAnchor(false, false, Anchor::TextEnd);
    if (isRust_)
      return addLiteral(takeCharacterEscape(start));
    if (accept("Z"))
      return addLineAnchor(false, false, Anchor::TextEndOrFinalNewline);
    if (accept("K"))
      return syntax_.add({Type::Keep});
    if (accept("N"))
      return addDot(false);
    if (accept("Q"))
      return parseQuoted();
    if (accept("k<")) {
      const uint32_t group = groupNamed(takeName('>'));
      return group < syntax_.groupNames.size() ? addBackReference(group) : defer();
    }
    if (peek() >= '1' && peek() <= '9' && !isDigit(peek(1)))
      return addBackReference(text_[offset_++] - '0');
    return addLiteral(takeCharacterEscape(start));
  }

  bool takeNamedClass(CharSet &set) {
    const size_t end = lookingAt("[:") ? text_.substr(0, offset_ + 16).find(":]", offset_ + 2) : kNotFound;
    if (end == kNotFound)
      return false;
    const bool negated = peek(2) == '^';
    const size_t nameStart = offset_ + 2 + negated;
    const std::optional<CharClass> found = findCharClass(text_.substr(nameStart, end - nameStart));
    offset_ = end + 2;
    CharSet members;
    if (found)
      members.addClass(*found, !isJq_);
    else
      reject("unknown POSIX class name", "unrecognized character class", nameStart, end);
    if (negated)
      members.negate(!syntax_.utf8());
    set.add(members);
    return true;
  }

  // Empty if it was a class, which is added to the set.
  std::optional<char32_t> takeBracketItem(CharSet &set) {
    if (takeNamedClass(set))
      return std::nullopt;
    if (isRust_ && (peek() == '[' || lookingAt("&&"))) {
      defer();
      return std::nullopt;
    }
    if (!accept("\\"))
      return take();
    return takeClassEscape(set) ? std::nullopt : std::optional(takeCharacterEscape(offset_ - 1));
  }

  NodeId parseBracket(size_t start) {
    const bool negated = accept("^");
    CharSet set;
    for (const size_t first = offset_; !atEnd() && (offset_ == first || peek() != ']');) {
      chargeWork(4);
      const size_t itemStart = offset_;
      const std::optional<char32_t> low = takeBracketItem(set);
      std::optional<char32_t> high = low;
      if ((low || !isJq_) && peek() == '-' && peek(1) != ']' && offset_ + 1 < text_.size()) {
        ++offset_;
        if (!(high = takeBracketItem(set)) || !low || *low > *high)
          return reject(low && high ? "range out of order in character class" : "invalid range in character class",
                        "invalid character class range, the start must be <= the end", itemStart, offset_);
      }
      if (low && high)
        set.addRange(*low, *high);
    }
    if (!accept("]"))
      return reject("missing terminating ] for character class", "unclosed character class", start,
                    start + 1 + negated);
    return addSet(std::move(set), negated, foldsCase());
  }

  const bool isRust_, isJq_;
  RegexFlags modes_;
  bool ungreedy_ = false;
  uint32_t highestReference_ = 0;
};

} // namespace

NodeId parsePerl(Syntax &syntax, std::string_view text) { return PerlParser(syntax, text).parse(); }

} // namespace vshvm::regex
