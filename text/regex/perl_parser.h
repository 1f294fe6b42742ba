// Perl's syntax in three dialects: PCRE's for grep -P, Rust's for rg, and Oniguruma's for jq. Of jq's, it takes only
// the common part that is the same as PCRE's. Anything else counts as a mistake, and Oniguruma then reads the pattern
// itself.
#pragma once

#include "text/regex/syntax.h"

namespace vshvm::regex {

class PerlParser : ParserBase {
public:
  PerlParser(Syntax &syntax, std::string_view text);
  NodeId parse();

private:
  using Type = Node::Type;

  // One mistake in the words of each library. Those that cannot meet it have none.
  struct Words {
    std::string_view pcre, rust;
  };
  // A group may be named before it is defined, so these are checked at the end.
  struct Reference {
    NodeId node;
    std::string_view name; // Empty if it is by number.
  };
  // What (?i) and its like change, until the end of the group.
  struct Modes {
    RegexFlags flags;
    bool isUngreedy = false, allowsSameName = false, capturesOnlyNamed = false;
  };

  // perl_parser.cpp
  // Rust's messages underline the bytes from `start` to `end`.
  NodeId reject(const Words &words, size_t start, size_t end);
  NodeId reject(const Words &words) { return reject(words, offset_, offset_ + 1); }
  NodeId leaveToOniguruma() { return fail("for Oniguruma"); }
  void skipIgnored();
  NodeId parseAlternatives(bool resetsGroups = false);
  NodeId parseSequence();
  bool takeBraces(uint32_t &least, uint32_t &most);
  bool takeRepeat(uint32_t &least, uint32_t &most);
  NodeId parseRepeats(NodeId node);
  NodeId parseAtom();
  NodeId addLiteral(char32_t code);
  NodeId addDot(bool withNewline);
  NodeId addList(Type type, std::initializer_list<NodeId> children);
  NodeId addConstruct(Construct construct, NodeId child = kNoNode);
  NodeId addNothing() { return syntax_.add({Type::Sequence}); }
  bool foldsCase() const { return modes_.flags & kRegexIgnoreCase; }

  // perl_groups.cpp
  NodeId parseGroup(size_t start);
  NodeId parseGroupBody(size_t start, Modes outer, bool resetsGroups = false);
  NodeId parsePcreGroup(size_t start);
  NodeId parseNamedGroup(size_t start, char closer);
  NodeId parseModeGroup(size_t start);
  NodeId parseCondition(size_t start);
  NodeId parseVerb();
  std::optional<Construct> takeEnclosure();
  std::string_view takeName(char closer);
  uint32_t groupNamed(std::string_view name) const;
  bool atGroupNumber() const { return isDigit(peek(peek() == '+' || peek() == '-')); }
  // A group's name, or its number, which a sign makes relative; then `closer`, if there is one.
  NodeId parseReference(Type type, char closer);
  void resolveReferences();

  // perl_escapes.cpp
  NodeId parseEscape(size_t start);
  std::optional<NodeId> parsePcreEscape();
  std::optional<NodeId> parseReferenceEscape();
  NodeId parseQuoted();
  NodeId addLineBreak();
  bool takeClassEscape(CharSet &set);
  void takeProperty(CharSet &members, bool &negated);
  char32_t takeCodePoint(char letter, size_t start);
  char32_t takeCharacterEscape(size_t start);
  bool takeNamedClass(CharSet &set);
  std::optional<char32_t> takeBracketItem(CharSet &set);
  CharSet takeBracketItems(bool isFirst);
  CharSet takeBracket(size_t start, bool &negated);
  bool atSetOperator() const { return isRust_ && (lookingAt("&&") || lookingAt("--") || lookingAt("~~")); }

  const bool isRust_, isJq_, isPcre_;
  Modes modes_;
  Vector<Reference> references_;
  uint32_t lastGroup_ = 0; // Behind Syntax::groupCount in the later branches of (?|...).
  uint32_t setDepth_ = 0;
};

} // namespace vshvm::regex
