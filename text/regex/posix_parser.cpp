// Basic and extended regular expressions, and awk's, with GNU's extensions and messages.
#include "text/escapes.h"
#include "text/regex/syntax.h"

namespace vshvm::regex {
namespace {

using Type = Node::Type;
using enum RegexDialect;

constexpr uint32_t kLargestCount = 32767;
constexpr std::string_view kNothingToRepeat = "Invalid preceding regular expression";
constexpr std::string_view kUnclosedBracket = "Unmatched [, [^, [:, [., or [=";
constexpr std::string_view kBadRange = "Invalid range end";

class PosixParser : ParserBase {
public:
  PosixParser(Syntax &syntax, std::string_view text)
      : ParserBase(syntax, text), dialect_(syntax.dialect), basic_(dialect_ == Basic || dialect_ == Grep),
        foldCase_(syntax.flags & kRegexIgnoreCase), isPosixOnly_(syntax.flags & kRegexPosixOnly),
        firstGroup_(syntax.groupCount) {}

  // alternatives: sequence ('|' sequence)*
  NodeId parseAlternatives() {
    checkStack();
    NodeList alternatives(syntax_);
    const uint32_t closedBefore = closedGroups_;
    uint32_t closedInAny = 0;
    const auto parseBranch = [&] {
      closedGroups_ = closedBefore;
      const NodeId branch = parseSequence();
      closedInAny |= closedGroups_;
      return branch;
    };
    const size_t start = offset_;
    const NodeId first = parseBranch();
    // The C library tries an empty first branch after the second.
    if (offset_ == start && acceptOperator('|'))
      alternatives.add(parseBranch());
    alternatives.add(first);
    while (acceptOperator('|'))
      alternatives.add(parseBranch());
    closedGroups_ = closedInAny;
    return alternatives.finish(Type::Alternatives);
  }

private:
  struct Counts {
    uint32_t least, most;
  };

  // In basic syntax, an operator other than * has a backslash before it.
  bool atOperator(char c, size_t ahead = 0) const {
    if (basic_ && isPosixOnly_ && contains("+?|", c))
      return false;
    return basic_ && c != '*' ? peek(ahead) == '\\' && peek(ahead + 1) == c : peek(ahead) == c;
  }
  bool acceptOperator(char c) {
    const bool found = atOperator(c);
    if (found)
      offset_ += basic_ && c != '*' ? 2 : 1;
    return found;
  }
  char repeatOperator() const {
    const char c = basic_ && peek() == '\\' ? peek(1) : peek();
    return (c == '*' || c == '+' || c == '?' || c == '{') && atOperator(c) ? c : '\0';
  }
  void warn(std::string_view message) { append(syntax_.warnings, message, '\n'); }

  // sequence: (atom repeat*)*
  NodeId parseSequence() {
    NodeList sequence(syntax_);
    bool onlyAnchors = true;
    while (!atEnd() && !atOperator('|') && !(depth_ > 0 && atOperator(')'))) {
      if (repeatOperator() && dialect_ == Egrep && onlyAnchors && skipLeadingRepeat())
        continue;
      NodeId node = parseAtom(sequence.empty());
      const bool isAnchor = syntax_.nodes[node].type == Type::Anchor;
      onlyAnchors &= isAnchor;
      if (isAnchor && onlyAnchors && dialect_ == Egrep && repeatOperator())
        warnOfLeadingRepeat();
      if (isAnchor && (syntax_.flags & kRegexDropsLeadingBrace))
        accept("{");
      if (!isAnchor || dialect_ == Egrep || (dialect_ == Grep && !onlyAnchors))
        node = parseRepeats(node);
      sequence.add(node);
    }
    return sequence.finish(Type::Sequence);
  }

  void warnOfLeadingRepeat() {
    if (peek() != '{')
      warn(concat(peek(), " at start of expression"));
    else if (isDigit(peek(1)) || peek(1) == ',')
      warn("{...} at start of expression");
  }

  bool skipLeadingRepeat() {
    if ((syntax_.flags & kRegexDropsLeadingBrace) && accept("{"))
      return true;
    const size_t start = offset_;
    const std::optional<Counts> counts = takeRepeat(true);
    if (!counts)
      return atEnd();
    const size_t end = offset_;
    offset_ = start;
    warnOfLeadingRepeat();
    offset_ = end;
    if (depth_ > 0 && peek() == ')' && text_[start] != '{')
      fail("Unmatched ( or \\(");
    return true;
  }

  NodeId parseRepeats(NodeId node) {
    for (bool repeated = false; const char c = repeatOperator(); repeated = true) {
      if (repeated && dialect_ == Basic && (syntax_.flags & kRegexStrict) && (c == '*' || c == '{'))
        return fail(kNothingToRepeat);
      const std::optional<Counts> counts = takeRepeat(false);
      if (!counts)
        break;
      node = addRepeat(node, counts->least, counts->most);
    }
    return node;
  }

  // Empty on an error, and for a brace that is to be taken literally.
  std::optional<Counts> takeRepeat(bool forgiving) {
    chargeWork(2);
    const size_t start = offset_;
    const char c = repeatOperator();
    acceptOperator(c);
    if (c != '{')
      return Counts{c == '+' ? 1U : 0U, c == '?' ? 1 : kUnbounded};
    const std::optional<uint32_t> least = takeNumber();
    const bool hasComma = accept(",");
    const Counts counts{least.value_or(0), hasComma ? takeNumber().value_or(kUnbounded) : least.value_or(0)};
    const bool extraComma = peek() == ',', closed = acceptOperator('}');
    if (closed && (least || hasComma) && counts.least <= counts.most) {
      if ((counts.most == kUnbounded ? counts.least : counts.most) <= kLargestCount)
        return counts;
      fail("Regular expression too big");
    } else if (forgiving || (!closed && !extraComma && (dialect_ == Egrep || dialect_ == Awk))) {
      offset_ = start;
    } else {
      const std::string_view rest = text_.substr(offset_);
      fail(closed || contains(rest, basic_ ? "\\}" : "}") || contains(rest, ',') ? "Invalid content of \\{\\}"
                                                                                 : "Unmatched \\{");
    }
    return std::nullopt;
  }

  NodeId parseAtom(bool isFirst) {
    if (const char c = repeatOperator()) {
      if (dialect_ == Extended || (dialect_ == Basic && (syntax_.flags & kRegexStrict) && c == '{'))
        return fail(kNothingToRepeat);
      acceptOperator(c);
      return addCharacter(c, false);
    }
    if (acceptOperator('('))
      return parseGroup();
    if (atOperator(')') && !isPosixOnly_ && (basic_ || (syntax_.flags & kRegexStrict)))
      return fail("Unmatched ) or \\)");
    const bool multiline = syntax_.flags & kRegexMultiline;
    const char32_t code = take();
    if (code == '^' && (!basic_ || isFirst))
      return addLineAnchor(true, multiline, Anchor::TextStart);
    if (code == '$' && (!basic_ || atEnd() || atOperator('|') || atOperator(')')))
      return addLineAnchor(false, multiline, Anchor::TextEnd);
    switch (code) {
    case '.': return addPosixSet({}, true);
    case '[': return parseBracket();
    case '\\': return parseEscape();
    default: return addCharacter(code, foldCase_);
    }
  }

  NodeId addPosixSet(CharSet set, bool negated) {
    if (negated && (syntax_.flags & kRegexMultiline))
      set.add('\n');
    return addSet(std::move(set), negated, foldCase_);
  }

  NodeId parseGroup() {
    const uint32_t group = ++syntax_.groupCount;
    ++depth_;
    const NodeId inside = parseAlternatives();
    --depth_;
    if (!acceptOperator(')'))
      return fail("Unmatched ( or \\(");
    if (group - firstGroup_ <= 9)
      closedGroups_ |= 1U << (group - firstGroup_);
    return syntax_.add({.type = Type::Capture, .value = group, .child = inside});
  }

  // The escapes of awk's strings, just after the backslash.
  std::optional<char32_t> takeAwkEscape() {
    if (const char control = controlForLetter(peek())) {
      ++offset_;
      return control;
    }
    const auto takeByte = [&]() -> std::optional<uint32_t> {
      if (isOctalDigit(peek()))
        return takeNumber(8, 3);
      if (hexValue(peek(1)) >= 0 && accept("x"))
        return takeNumber(16, 2);
      return std::nullopt;
    };
    const std::optional<uint32_t> first = takeByte();
    if (!first)
      return std::nullopt;
    // Several escapes may spell one character.
    char bytes[kLongestCharacter] = {static_cast<char>(*first)};
    const size_t afterFirst = offset_;
    size_t count = 1;
    while (syntax_.utf8() && incompleteSuffixLength({bytes, count}) == count && accept("\\"))
      bytes[count++] = static_cast<char>(takeByte().value_or(0));
    const Character character = decodeCharacter({bytes, count}, 0, syntax_.utf8());
    if (!character.isValid())
      offset_ = afterFirst;
    return character.code;
  }

  NodeId parseEscape() {
    if (atEnd())
      return fail("Trailing backslash");
    if (const std::optional<char32_t> code = dialect_ == Awk ? takeAwkEscape() : std::nullopt)
      return addCharacter(*code, foldCase_);
    const size_t start = offset_;
    const char32_t code = take();
    if (isPosixOnly_ && (code < '1' || code > '9'))
      return addCharacter(code, foldCase_);
    switch (code == 'y' && dialect_ == Awk ? 'b' : code) {
    case 'b': return syntax_.addAnchor(Anchor::WordBoundary);
    case 'B': return syntax_.addAnchor(Anchor::NotWordBoundary);
    case '<': return syntax_.addAnchor(Anchor::WordStart);
    case '>': return syntax_.addAnchor(Anchor::WordEnd);
    case '`': return addLineAnchor(true, false, Anchor::TextStart);
    case '\'': return addLineAnchor(false, false, Anchor::TextEnd);
    case 'w':
    case 'W':
    case 's':
    case 'S': {
      CharSet set;
      set.addClass(lowerCase(code) == 'w' ? CharClass::Word : CharClass::Space);
      return addSet(std::move(set), code < 'a', false);
    }
    default: break;
    }
    if (code >= '1' && code <= '9' && dialect_ != Awk) {
      if (!(closedGroups_ >> (code - '0') & 1))
        return fail("Invalid back reference");
      return syntax_.add({.type = Type::BackReference, .foldsCase = foldCase_, .value = firstGroup_ + code - '0'});
    }
    warnOfEscape(text_.substr(start, offset_ - start));
    return addCharacter(code, foldCase_);
  }

  void warnOfEscape(std::string_view escaped) {
    if (dialect_ == Awk && !contains("<>`'BywWsS{}[]()*+?.^$|\\/-", escaped[0]))
      warn(
          concat("regexp escape sequence `\\", escaped, "' ",
                 isDigit(escaped[0]) ? concat("treated as plain `", escaped, '\'') : "is not a known regexp operator"));
  }

  // The text up to "delimiter]", just after "[delimiter".
  std::string_view takeBracketName(char delimiter) {
    const char closing[] = {delimiter, ']'};
    const size_t start = offset_, end = text_.find({closing, 2}, start);
    if (end == kNotFound) {
      fail(kUnclosedBracket);
      return {};
    }
    offset_ = end + 2;
    return text_.substr(start, end - start);
  }

  char32_t takeBracketCharacter() {
    if (accept("[.") || accept("[=")) {
      const std::string_view name = takeBracketName(text_[offset_ - 1]);
      if (!name.empty() && decodeCharacter(name, 0, syntax_.utf8()).length == name.size())
        return decodeCharacter(name, 0, syntax_.utf8()).code;
      fail("Invalid collation character");
      return 0;
    }
    if (dialect_ == Awk && offset_ + 1 < text_.size() && accept("\\")) {
      if (const std::optional<char32_t> code = takeAwkEscape())
        return *code;
      warnOfEscape(text_.substr(offset_, 1));
    }
    return take();
  }

  char32_t takeEndOfRange(char32_t low) {
    accept("-");
    const bool endsInClass = lookingAt("[:") || lookingAt("[=");
    const char32_t high = endsInClass ? 0 : takeBracketCharacter();
    if (endsInClass || low > high)
      fail(kBadRange);
    return high;
  }

  void parseBracketItem(CharSet &set) {
    const auto atRangeDash = [&] { return peek() == '-' && peek(1) != ']' && offset_ + 1 < text_.size(); };
    const bool isEquivalence = lookingAt("[=");
    if (accept("[:")) {
      const std::optional<CharClass> found = findCharClass(takeBracketName(':'));
      if (!found || *found >= CharClass::Word)
        fail("Invalid character class name");
      else
        set.addClass(foldCase_ && (found == CharClass::Upper || found == CharClass::Lower) ? CharClass::Alpha : *found);
    } else {
      const char32_t low = takeBracketCharacter();
      const bool isRange = atRangeDash() && !isEquivalence;
      set.addRange(low, isRange ? takeEndOfRange(low) : low);
    }
    if (atRangeDash())
      fail(kBadRange);
  }

  NodeId parseBracket() {
    const bool negated = accept("^");
    if (atEnd())
      return fail("Invalid regular expression");
    const size_t start = offset_;
    CharSet set;
    do {
      chargeWork(2);
      parseBracketItem(set);
    } while (!atEnd() && peek() != ']');
    const std::string_view inside = text_.substr(start, offset_ - start);
    if (!accept("]"))
      return fail(kUnclosedBracket);
    if (inside.size() > 2 && inside.front() == ':' && inside.back() == ':' &&
        inside.find_first_not_of(':') != kNotFound && inside.find_first_of("-[") == kNotFound) {
      if (dialect_ == Grep || dialect_ == Egrep || (syntax_.flags & kRegexStrict))
        return fail("character class syntax is [[:space:]], not [:space:]");
    }
    return addPosixSet(std::move(set), negated);
  }

  const RegexDialect dialect_;
  const bool basic_, foldCase_, isPosixOnly_;
  const uint32_t firstGroup_; // Each pattern of a list counts its own groups.
  uint32_t closedGroups_ = 0; // A bit for each that a back-reference may name here.
  size_t depth_ = 0;
};

} // namespace

NodeId parsePosix(Syntax &syntax, std::string_view text) { return PosixParser(syntax, text).parseAlternatives(); }

} // namespace vshvm::regex
