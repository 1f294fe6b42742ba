#include "text/pattern/pattern.h"

#include "base/pacer.h"
#include "base/switches.h"
#include "text/pattern/literal_pattern.h"
#include "text/pattern/syntax.h"

namespace vshvm {

Ref<Pattern> Pattern::compile(std::string_view text, PatternFlags flags) {
  Ref<Pattern> pattern = Ref<Pattern>::adopt(new Pattern);
  pattern->explicitDot_ = flags & kPatternExplicitDot;
  if (!pattern->classify(text, flags)) {
    PatternSyntax syntax(text, flags);
    pattern->matcher_ = syntax.hasGroups || (flags & kPatternExplicitSlash) ? makeAutomatonMatcher(std::move(syntax))
                                                                            : makeSegmentMatcher(std::move(syntax));
  }
  return pattern;
}

Ref<Pattern> Pattern::cached(Cache &cache, std::string_view text, PatternFlags flags) {
  return cache.get<Pattern>(text, flags, [&] { return compile(text, flags); });
}

Pattern::~Pattern() { delete matcher_; }

// False if the pattern is General.
bool Pattern::classify(std::string_view text, PatternFlags flags) {
  if (flags & kPatternIgnoreCase || (!takesQuickPaths() && !text.empty()))
    return false;
  chargeScan(text.size());
  bool starBefore = false, starAfter = false;
  Pacer pacer;
  for (size_t offset = 0; offset < text.size(); ++offset, pacer.step()) {
    const char c = text[offset];
    const bool hasNext = offset + 1 < text.size();
    if (c == '?' || c == '[' ||
        (hasNext && text[offset + 1] == '(' && (flags & kPatternExtglob) && contains("*+@!", c)))
      return false;
    if (c == '*' && literal_.empty()) {
      starBefore = true;
    } else if (c == '*') {
      starAfter = true;
    } else if (starAfter) {
      return false;
    } else {
      if (c == '\\' && hasNext && !(flags & kPatternNoEscapes))
        ++offset;
      literal_ += text[offset];
    }
  }
  if ((starBefore || starAfter) && (flags & kPatternExplicitSlash))
    return false;
  if (starBefore)
    kind_ = starAfter ? Kind::Contains : Kind::Suffix;
  else
    kind_ = starAfter ? Kind::Prefix : Kind::Exact;
  return true;
}

bool Pattern::matchesSlowly(std::string_view text) const {
  return matcher_ ? matcher_->matches(text) : !hides(text) && LiteralPattern(*this).matches(text);
}

size_t Pattern::matchPrefix(std::string_view text, bool longest) const {
  return matcher_ ? matcher_->matchPrefix(text, longest) : LiteralPattern(*this).matchPrefix(text, longest);
}

size_t Pattern::matchSuffix(std::string_view text, bool longest) const {
  return matcher_ ? matcher_->matchSuffix(text, longest) : LiteralPattern(*this).matchSuffix(text, longest);
}

Span Pattern::find(std::string_view text, size_t from) const {
  if (from > text.size())
    return {};
  return matcher_ ? matcher_->find(text, from) : LiteralPattern(*this).find(text, from);
}

bool hasGlobCharacters(std::string_view text, bool extglob) {
  bool inBracket = false;
  Pacer pacer;
  for (size_t offset = 0; offset < text.size(); ++offset, pacer.step()) {
    switch (text[offset]) {
    case '*':
    case '?': return true;
    case '[': inBracket = true; break;
    case '/': inBracket = false; break;
    case ']':
      if (inBracket)
        return true;
      break;
    case '+':
    case '@':
    case '!':
      if (extglob && text.substr(offset + 1).starts_with('('))
        return true;
      break;
    case '\\': ++offset; break;
    default: break;
    }
  }
  return false;
}

void appendEscapedPattern(String &out, std::string_view text) {
  static constexpr ByteSet kSpecial("\\*?[]()|!@+^-");
  appendWithBackslashes(out, text, kSpecial);
}

void appendUnescapedPattern(String &out, std::string_view pattern) {
  for (size_t at; (at = pattern.find('\\')) != kNotFound && at + 1 < pattern.size(); pattern.remove_prefix(at + 2)) {
    out += pattern.substr(0, at);
    out += pattern[at + 1];
  }
  out += pattern;
}

} // namespace vshvm
