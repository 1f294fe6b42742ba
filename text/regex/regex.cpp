#include "text/regex/regex.h"

#include "base/switches.h"
#include "text/regex/engines.h"

namespace vshvm {
namespace {

bool isLiteral(std::string_view pattern, RegexDialect dialect, RegexFlags flags) {
  if (flags & (kRegexWholeWord | kRegexWholeLine | kRegexNotEmpty))
    return false;
  const bool foldsWideLetters = (flags & kRegexIgnoreCase) && (flags & kRegexUtf8) && !isAscii(pattern);
  return !foldsWideLetters && regex::isPlainText(pattern, dialect, flags);
}

} // namespace

Ref<Regex> Regex::compile(std::string_view pattern, RegexDialect dialect, RegexFlags flags, String &error) {
  chargeWork(16 + pattern.size());
  if (takesQuickPaths() && isLiteral(pattern, dialect, flags))
    return regex::makeLiteralRegex(pattern, flags & kRegexIgnoreCase);
  regex::Syntax syntax(dialect, flags);
  const regex::NodeId root = regex::parse(syntax, pattern);
  Ref<Regex> made;
  if (syntax.error.empty() && syntax.needsOniguruma && dialect == RegexDialect::Perl) {
    made = regex::makeBackReferenceRegex(syntax, root);
    if (!made)
      made = regex::makePerlRegex(syntax, root);
  }
  if (syntax.error.empty() && !syntax.needsOniguruma)
    made = regex::makeProgramRegex(syntax, root);
  // jq's syntax is Oniguruma's, so that has the last word on whatever we could not take.
  if (!made && dialect == RegexDialect::Jq)
    return regex::makeJqRegex(pattern, flags, error);
  if (!made)
    error = std::move(syntax.error);
  return made;
}

Ref<Regex> Regex::cached(Cache &cache, std::string_view pattern, RegexDialect dialect, RegexFlags flags,
                         String &error) {
  return cache.get<Regex>(pattern, flags << 4 | static_cast<uint32_t>(dialect),
                          [&] { return compile(pattern, dialect, flags, error); });
}

void appendEscapedRegex(String &out, std::string_view text) {
  static constexpr ByteSet kSpecial("\\.[]*^$+?(){}|");
  appendWithBackslashes(out, text, kSpecial);
}

} // namespace vshvm
