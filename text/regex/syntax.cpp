#include "text/regex/syntax.h"

#include "base/check.h"
#include "base/switches.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

using Type = Node::Type;

class FixedParser : ParserBase {
public:
  FixedParser(Syntax &syntax, std::string_view text) : ParserBase(syntax, text) {}

  NodeId parse() {
    NodeList sequence(syntax_);
    while (!atEnd())
      sequence.add(addCharacter(take(), syntax_.flags & kRegexIgnoreCase));
    return sequence.finish(Type::Sequence);
  }
};

NodeId parseOne(Syntax &syntax, std::string_view text) {
  if (syntax.dialect >= RegexDialect::Perl)
    return parsePerl(syntax, text);
  return syntax.dialect == RegexDialect::Fixed ? FixedParser(syntax, text).parse() : parsePosix(syntax, text);
}

NodeId parseList(Syntax &syntax, std::string_view text) {
  if (!(syntax.flags & kRegexList) || !contains(text, '\n'))
    return parseOne(syntax, text);
  NodeList alternatives(syntax);
  for (const std::string_view line : split(text, '\n')) {
    chargeWork(8);
    alternatives.add(parseOne(syntax, line));
  }
  return alternatives.finish(Type::Alternatives);
}

bool hasNodeOfType(const Syntax &syntax, NodeId id, Type type) {
  checkStack();
  chargeWork(1);
  for (NodeId child = syntax.nodes[id].child; child != kNoNode; child = syntax.nodes[child].sibling)
    if (hasNodeOfType(syntax, child, type))
      return true;
  return syntax.nodes[id].type == type;
}

bool isSimpleLookBehind(const Syntax &syntax, NodeId id) {
  constexpr uint64_t kLongest = 255;
  if (!syntax.nodes[id].is(Construct::Behind) || hasNodeOfType(syntax, id, Type::Keep))
    return false;
  // Oniguruma refuses some of these.
  if (syntax.dialect == RegexDialect::Jq &&
      (hasNodeOfType(syntax, id, Type::Anchor) || hasNodeOfType(syntax, id, Type::Capture)))
    return false;
  const Lengths lengths = lengthsOf(syntax.nodes, syntax.nodes[id].child);
  return lengths.least == lengths.most && lengths.most <= kLongest;
}

// (?<=A)B(?=C) is the regular pattern ABC, of whose match only B is reported. That is how most look-around is used.
void unwrapOuterLookAround(Syntax &syntax, NodeId root) {
  Vector<Node> &nodes = syntax.nodes;
  const NodeId first = nodes[root].child;
  if (nodes[root].type != Type::Sequence || first == kNoNode)
    return;
  NodeId last = first;
  while (nodes[last].sibling != kNoNode)
    last = nodes[last].sibling;
  const bool looksBehind = isSimpleLookBehind(syntax, first);
  const bool looksAhead = nodes[last].is(Construct::Ahead) && !hasNodeOfType(syntax, last, Type::Keep);
  const auto isIrregular = [](const Node &node) { return node.type > Type::Keep; };
  if (std::count_if(nodes.begin(), nodes.end(), isIrregular) != int{looksBehind} + int{looksAhead})
    return;
  if (looksBehind) {
    const NodeId inside = nodes[first].child, start = syntax.add({Type::Keep});
    syntax.charactersBehind = lengthsOf(nodes, inside).most;
    nodes[inside].sibling = start;
    nodes[first].type = Type::Sequence;
  }
  if (looksAhead) {
    const NodeId end = syntax.add({.type = Type::Keep, .value = 1, .sibling = nodes[last].child});
    nodes[last].child = end;
    nodes[last].type = Type::Sequence;
  }
  syntax.needsOniguruma = false;
}

} // namespace

CharSet setOfCharacter(const Node &node) {
  CHECK(node.type == Type::Character);
  CharSet set;
  set.add(node.value);
  if (node.foldsCase)
    for (const char32_t other : {lowerCase(node.value), upperCase(node.value), lowerCase(upperCase(node.value))})
      set.add(other);
  return set;
}

Lengths lengthsOf(std::span<const Node> nodes, NodeId id) {
  checkStack();
  chargeWork(1);
  const Node &node = nodes[id];
  if (node.type == Type::Character || node.type == Type::Set)
    return {1, 1};
  if (node.type == Type::BackReference || node.type == Type::Call || node.is(Construct::Cluster))
    return {0, kUnbounded};
  if (node.type == Type::Construct && !node.is(Construct::Atomic) && !node.is(Construct::Condition))
    return {};
  const auto capped = [](uint64_t length) { return std::min<uint64_t>(length, kUnbounded); };
  const bool isChoice = node.type == Type::Alternatives || node.is(Construct::Condition);
  const NodeId first = node.is(Construct::Condition) ? nodes[node.child].sibling : node.child;
  Lengths total;
  for (NodeId child = first; child != kNoNode; child = nodes[child].sibling) {
    const Lengths part = lengthsOf(nodes, child);
    if (isChoice && child != first)
      total = {std::min(total.least, part.least), std::max(total.most, part.most)};
    else
      total = {capped(total.least + part.least), capped(total.most + part.most)};
  }
  if (node.type == Type::Repeat)
    return {capped(total.least * node.value), capped(total.most * node.most)};
  return total;
}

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
  // A long list of patterns mostly has the same few sets again and again.
  constexpr size_t kMostCompared = 64;
  Vector<CharSet> &sets = syntax_.sets;
  uint32_t index = sets.size() - std::min(sets.size(), kMostCompared);
  while (index < sets.size() && sets[index] != set)
    ++index;
  if (index == sets.size())
    sets.push_back(std::move(set));
  return syntax_.add({.type = Type::Set, .value = index});
}

NodeId ParserBase::addLineAnchor(bool atStart, bool multiline, Anchor otherwise) {
  if (!multiline && !(syntax_.flags & kRegexLines))
    return syntax_.addAnchor(otherwise);
  return syntax_.addAnchor(atStart ? Anchor::LineStart : Anchor::LineEnd);
}

NodeId parse(Syntax &syntax, std::string_view text) {
  syntax.nodes.reserve(std::min<size_t>(text.size() + 4, 48));
  const NodeId inside = parseList(syntax, text);
  const bool isWrapped = syntax.flags & (kRegexWholeLine | kRegexWholeWord);
  if (syntax.needsOniguruma && syntax.error.empty() && !isWrapped)
    unwrapOuterLookAround(syntax, inside);
  constexpr size_t kFewestNodes = 32; // With fewer there is no long list.
  const bool isOurs = syntax.error.empty() && !syntax.needsOniguruma;
  if (takesQuickPaths() && isOurs && syntax.nodes.size() >= bufferSize(kFewestNodes))
    factorAlternatives(syntax, inside);
  if (!isWrapped)
    return inside;
  Anchor before = Anchor::NotAfterWord, after = Anchor::NotBeforeWord;
  if (syntax.flags & kRegexWholeLine) {
    const bool inLines = syntax.flags & (kRegexLines | kRegexMultiline);
    before = inLines ? Anchor::LineStart : Anchor::TextStart;
    after = inLines ? Anchor::LineEnd : Anchor::TextEnd;
  }
  NodeList sequence(syntax);
  sequence.add(syntax.addAnchor(before));
  sequence.add(inside);
  sequence.add(syntax.addAnchor(after));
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
