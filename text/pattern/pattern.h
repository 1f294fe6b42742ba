// Shell patterns, as bash 5.2 has them. In pattern text a backslash makes the next character literal.
#pragma once

#include "base/cache.h"
#include "text/strings.h"

namespace vshvm {

using PatternFlags = uint32_t;
inline constexpr PatternFlags kPatternUtf8 = 1, kPatternExtglob = 2, kPatternIgnoreCase = 4;
inline constexpr PatternFlags kPatternExplicitDot = 8;    // Only a literal `.` matches a leading one, as in file names.
inline constexpr PatternFlags kPatternExplicitSlash = 16; // Only a literal `/` matches one.
inline constexpr PatternFlags kPatternNoEscapes = 32;     // A backslash is an ordinary character.

// The bytes from `start` up to `end`.
struct Span {
  size_t start = kNotFound;
  size_t end = kNotFound;

  bool found() const { return start != kNotFound; }
  size_t size() const { return end - start; }
  // Empty if nothing was found.
  std::string_view in(std::string_view text) const {
    return found() ? std::string_view(text.data() + start, end - start) : std::string_view();
  }
};

class PatternMatcher;

// Immutable, so threads may share one. Any text is a valid pattern, and matching never backtracks.
class Pattern final : public Cached {
public:
  // With L a literal: L, L*, *L, *L*, and everything else.
  enum class Kind : uint8_t { Exact, Prefix, Suffix, Contains, General };

  static Ref<Pattern> compile(std::string_view text, PatternFlags flags);
  static Ref<Pattern> cached(Cache &cache, std::string_view text, PatternFlags flags);
  ~Pattern() override;

  Kind kind() const { return kind_; }
  // L, unescaped, for every kind but General.
  std::string_view literal() const { return literal_; }

  bool matches(std::string_view text) const {
    switch (kind_) {
    case Kind::Exact: return text == literal();
    case Kind::Prefix: return text.starts_with(literal());
    case Kind::Suffix: return text.ends_with(literal()) && !hides(text);
    default: return matchesSlowly(text);
    }
  }
  // The length of the shortest or longest prefix or suffix that matches, or kNotFound.
  size_t matchPrefix(std::string_view text, bool longest) const;
  size_t matchSuffix(std::string_view text, bool longest) const;
  // The leftmost and then longest match that starts at or after `from`. It may be empty.
  Span find(std::string_view text, size_t from = 0) const;

private:
  bool classify(std::string_view text, PatternFlags flags);
  Pattern() = default;
  bool hides(std::string_view text) const { return explicitDot_ && text.starts_with('.'); }
  bool matchesSlowly(std::string_view text) const;

  Kind kind_ = Kind::General;
  String literal_;
  bool explicitDot_ = false;
  PatternMatcher *matcher_ = nullptr; // Owned.
};

// Whether it has an unescaped `*`, `?`, `[...]` or, with extglob, `+(`, `@(` or `!(`.
bool hasGlobCharacters(std::string_view text, bool extglob);
// Appends a pattern that matches just `text`.
void appendEscapedPattern(String &out, std::string_view text);
// Appends `pattern` without the backslashes that escape.
void appendUnescapedPattern(String &out, std::string_view pattern);

} // namespace vshvm
