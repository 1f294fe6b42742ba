// A parsed shell pattern. Only the matchers behind text/pattern/pattern.h use it.
#pragma once

#include "text/pattern/char_set.h"
#include "text/pattern/pattern.h"

namespace vshvm {

// The pattern is a flat list. A group is its opening token, alternatives with Bar between them, and Close.
struct PatternToken {
  enum class Type : uint8_t { Literal, Any, Set, Star, Open, Bar, Close };
  Type type;
  char32_t value = 0; // The character, lowered if case is ignored; a set's index; or a group's operator.
};

struct PatternSyntax {
  PatternSyntax(std::string_view text, PatternFlags flags);

  bool utf8() const { return flags & kPatternUtf8; }
  // For a Literal, Any or Set.
  bool accepts(PatternToken token, char32_t code) const {
    if (token.type == PatternToken::Type::Literal)
      return token.value == (flags & kPatternIgnoreCase ? lowerCase(code) : code);
    return token.type != PatternToken::Type::Set || sets[token.value].has(code);
  }
  Character after(std::string_view text, size_t offset) const { return decodeCharacter(text, offset, utf8()); }
  Character before(std::string_view text, size_t offset) const {
    return utf8() && !isAscii(text[offset - 1]) ? decodeUtf8Before(text, offset) : after(text, offset - 1);
  }

  Vector<PatternToken> tokens;
  Vector<CharSet> sets;
  PatternFlags flags;
  bool hasGroups = false;
};

// One way to match a General pattern.
class PatternMatcher : public Metered {
public:
  virtual ~PatternMatcher() = default;
  virtual bool matches(std::string_view text) const { return matchPrefix(text, true) == text.size(); }
  virtual size_t matchPrefix(std::string_view text, bool longest) const = 0;
  virtual size_t matchSuffix(std::string_view text, bool longest) const = 0;
  virtual Span find(std::string_view text, size_t from) const = 0;
};

// The caller owns what these return. The first is for patterns without groups or kPatternExplicitSlash.
PatternMatcher *makeSegmentMatcher(PatternSyntax syntax);
PatternMatcher *makeAutomatonMatcher(PatternSyntax syntax);

} // namespace vshvm
