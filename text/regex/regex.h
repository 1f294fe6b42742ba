// The one front door to regular expressions: it reads each dialect and picks the cheapest engine that is right.
#pragma once

#include "text/pattern/pattern.h"

namespace vshvm {

// Fixed to Awk find the leftmost and then longest match; the others prefer the first alternative.
enum class RegexDialect : uint8_t {
  Fixed,    // A literal string.
  Basic,    // POSIX with GNU's extensions, as regcomp has it.
  Extended, // The same.
  Grep,     // Those two with grep's leniency about misplaced operators.
  Egrep,
  Awk,
  Perl,
  Rust, // ripgrep's: Perl's without back-references and look-around.
  Jq,
};

using RegexFlags = uint32_t;
inline constexpr RegexFlags kRegexUtf8 = 1, kRegexIgnoreCase = 2;
// ^ and $ also match around newlines. In the POSIX dialects, `.` and [^x] then match no newline.
inline constexpr RegexFlags kRegexMultiline = 4;
// For Perl, Rust and Jq: `.` matches a newline; blanks and #-comments are ignored.
inline constexpr RegexFlags kRegexDotAll = 8, kRegexFreeSpacing = 16;
// For Jq: take the longest match; take no empty match.
inline constexpr RegexFlags kRegexLongest = 32, kRegexNotEmpty = 64;
// The text is a run of lines, each searched as if alone. With kRegexNulLines, NUL ends a line.
inline constexpr RegexFlags kRegexLines = 128, kRegexNulLines = 256;
// As grep has them: -w; -x; and a pattern that is a list with one alternative on each line.
inline constexpr RegexFlags kRegexWholeWord = 512, kRegexWholeLine = 1024, kRegexList = 2048;
// As sed has it: an unmatched ) and [:name:] outside brackets are errors.
inline constexpr RegexFlags kRegexStrict = 4096;
// As sed --posix has it: a backslash makes none of GNU's operators, and an unmatched \) is a character.
inline constexpr RegexFlags kRegexPosixOnly = 8192;
// As grep -E has it when it looks for the text to print: a { with nothing to repeat is dropped.
inline constexpr RegexFlags kRegexDropsLeadingBrace = 16384;
// The caller never asks for the groups of a match.
inline constexpr RegexFlags kRegexNoGroups = 32768;

// A search in the Perl or Jq dialect throws this where PCRE and Oniguruma give up: after ten million retries at one
// place. Only a pattern with look-around, back-references or the like can get so far.
struct RegexGaveUp {
  String reason; // In Oniguruma's words.
};

// Ties together searches that go forward through one unchanging text. What one has learnt, the next need not work out
// again, so finding every match takes linear time.
struct SearchSeries {
  uint64_t lastSearch = 0; // The backtracker's number for it.
  Span line, piece;        // The line that Oniguruma has got to, and the stretch of valid UTF-8 in that.
};

// A regex learns as it matches, so it belongs to one sandbox: keep it in that sandbox's Cache, not in anything that
// forks share. Matching charges work and never switches fibers.
class Regex : public Cached {
public:
  // Null for a bad pattern, with the reason in `error` in the words of the tool whose dialect it is.
  static Ref<Regex> compile(std::string_view pattern, RegexDialect dialect, RegexFlags flags, String &error);
  static Ref<Regex> cached(Cache &cache, std::string_view pattern, RegexDialect dialect, RegexFlags flags,
                           String &error);

  // Each of these is cheaper than the next, so ask for the least that will do.
  virtual bool matches(std::string_view text) = 0;
  // With kRegexLines, for whole lines and a `from` at the start of one: an offset in the first line that has a match
  // (its terminator counts as part of it), or kNotFound.
  virtual size_t findLine(std::string_view text, size_t from) = 0;
  // The first match that starts at or after `from`. Anchors still see the text before it.
  Span find(std::string_view text, size_t from = 0, SearchSeries *series = nullptr) {
    Span match;
    return search(text, from, {&match, 1}, series) ? match : Span{};
  }
  // The same, filling as many groups as there is room for; the first is the whole match. A group that took no part is
  // not found().
  bool search(std::string_view text, size_t from, std::span<Span> groups, SearchSeries *series = nullptr) {
    return findGroups(text, from, groups, series);
  }

  // Not counting the whole match.
  size_t groupCount() const { return groupCount_; }
  // Groups count from 1. Empty if it has no name.
  std::string_view groupName(size_t group) const {
    return group < groupNames_.size() ? std::string_view(groupNames_[group]) : std::string_view();
  }
  // What the dialect's own tool would warn of, one to a line.
  std::string_view warnings() const { return warnings_; }

protected:
  virtual bool findGroups(std::string_view text, size_t from, std::span<Span> groups, SearchSeries *series) = 0;

  size_t groupCount_ = 0;
  Vector<String> groupNames_;
  String warnings_;
};

// Appends an extended regular expression that matches just `text`. Inside brackets it is wrong.
void appendEscapedRegex(String &out, std::string_view text);

} // namespace vshvm
