#include "text/regex/syntax.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

using Type = Node::Type;

// Strings that share a start share nodes, so that a long list costs about as much as one string.
class WordListParser : ParserBase {
public:
  explicit WordListParser(Syntax &syntax) : ParserBase(syntax, {}) {}

  // The words are sorted, and have the first `depth` bytes in common.
  NodeId parse(std::span<const std::string_view> words, size_t depth) {
    checkStack();
    NodeList alternatives(syntax_);
    while (!words.empty()) {
      const std::string_view first = words[0];
      const std::string_view head =
          first.substr(depth, first.size() == depth ? 0 : decodeCharacter(first, depth, syntax_.utf8()).length);
      size_t count = 1;
      while (count < words.size() && !head.empty() && words[count].substr(depth).starts_with(head))
        ++count;
      chargeWork(count);
      NodeList sequence(syntax_);
      text_ = count == 1 ? first.substr(depth) : head;
      for (offset_ = 0; !atEnd();)
        sequence.add(addCharacter(take(), syntax_.flags & kRegexIgnoreCase));
      if (count > 1)
        sequence.add(parse(words.first(count), depth + head.size()));
      alternatives.add(sequence.finish(Type::Sequence));
      words = words.subspan(count);
    }
    return alternatives.finish(Type::Alternatives);
  }
};

NodeId parseAlternatives(Syntax &syntax, std::string_view text) {
  if (syntax.dialect >= RegexDialect::Perl)
    return parsePerl(syntax, text);
  if (!(syntax.flags & kRegexList) || !contains(text, '\n'))
    return syntax.dialect == RegexDialect::Fixed ? WordListParser(syntax).parse({&text, 1}, 0)
                                                 : parsePosix(syntax, text);
  NodeList alternatives(syntax);
  Vector<std::string_view> words;
  for (const std::string_view line : split(text, '\n')) {
    chargeWork(8);
    if (isPlainText(line, syntax.dialect, 0))
      words.push_back(line);
    else
      alternatives.add(parsePosix(syntax, line));
  }
  std::sort(words.begin(), words.end(), [](std::string_view left, std::string_view right) {
    chargeWork(2);
    return left < right;
  });
  if (!words.empty())
    alternatives.add(WordListParser(syntax).parse(words, 0));
  return alternatives.finish(Type::Alternatives);
}

} // namespace

std::optional<uint32_t> ParserBase::takeNumber(int base, size_t mostDigits) {
  std::optional<uint32_t> number;
  for (; mostDigits > 0 && hexValue(peek()) >= 0 && hexValue(peek()) < base; --mostDigits)
    number = std::min<uint32_t>(number.value_or(0) * base + hexValue(text_[offset_++]), 1U << 24);
  return number;
}

NodeId ParserBase::fail(std::string_view message) {
  if (syntax_.error.empty())
    syntax_.error = message;
  offset_ = text_.size();
  return syntax_.add({Type::Sequence});
}

NodeId ParserBase::addCharacter(char32_t code, bool foldCase) {
  if ((syntax_.flags & kRegexLines) && code == static_cast<char32_t>(syntax_.terminator()))
    return addSet({}, false, false);
  chargeWork(2);
  return syntax_.add({.type = Type::Character,
                      .foldsCase = foldCase && (lowerCase(code) != code || upperCase(code) != code),
                      .value = code});
}

NodeId ParserBase::addSet(CharSet set, bool negated, bool foldCase) {
  if (foldCase)
    set.foldCase(syntax_.utf8() && set.mayHaveMultibyte());
  if (negated)
    set.negate(!syntax_.utf8());
  if (syntax_.flags & kRegexLines)
    set.removeAscii(syntax_.terminator());
  chargeWork(16);
  syntax_.sets.push_back(std::move(set));
  return syntax_.add({.type = Type::Set, .value = static_cast<uint32_t>(syntax_.sets.size() - 1)});
}

NodeId ParserBase::addLineAnchor(bool atStart, bool multiline, Anchor otherwise) {
  return syntax_.addAnchor(!multiline && !(syntax_.flags & kRegexLines) ? otherwise
                           : atStart                                    ? Anchor::LineStart
                                                                        : Anchor::LineEnd);
}

NodeId parse(Syntax &syntax, std::string_view text) {
  syntax.nodes.reserve(std::min<size_t>(text.size() + 4, 48));
  const NodeId inside = parseAlternatives(syntax, text);
  if (!(syntax.flags & (kRegexWholeLine | kRegexWholeWord)))
    return inside;
  const bool wholeLine = syntax.flags & kRegexWholeLine, inLines = syntax.flags & (kRegexLines | kRegexMultiline);
  NodeList sequence(syntax);
  sequence.add(syntax.addAnchor(!wholeLine ? Anchor::NotAfterWord : inLines ? Anchor::LineStart : Anchor::TextStart));
  sequence.add(inside);
  sequence.add(syntax.addAnchor(!wholeLine ? Anchor::NotBeforeWord : inLines ? Anchor::LineEnd : Anchor::TextEnd));
  return sequence.finish(Type::Sequence);
}

bool isPlainText(std::string_view pattern, RegexDialect dialect, RegexFlags flags) {
  static constexpr ByteSet kBasicSpecial("\\.[*^$"), kExtendedSpecial("\\.[*^$+?(){|");
  if ((flags & kRegexFreeSpacing) ||
      ((flags & (kRegexList | kRegexLines)) && findEitherByte(pattern, '\n', '\0') != kNotFound))
    return false;
  const bool basic = dialect == RegexDialect::Basic || dialect == RegexDialect::Grep;
  return dialect == RegexDialect::Fixed || (basic ? kBasicSpecial : kExtendedSpecial).findIn(pattern) == kNotFound;
}

} // namespace vshvm::regex
