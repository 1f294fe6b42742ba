#include "text/regex/regex.h"

#include "base/switches.h"
#include "text/regex/engines.h"

namespace vshvm {

Ref<Regex> Regex::compile(std::string_view pattern, RegexDialect dialect, RegexFlags flags, String &error) {
  chargeWork(16 + pattern.size());
  const bool ignoreCase = flags & kRegexIgnoreCase;
  if (takesQuickPaths() && !(flags & (kRegexWholeWord | kRegexWholeLine | kRegexNotEmpty)) &&
      regex::isPlainText(pattern, dialect, flags) && !(ignoreCase && (flags & kRegexUtf8) && !isAscii(pattern)))
    return regex::makeLiteralRegex(pattern, ignoreCase);
  regex::Syntax syntax(dialect, flags);
  const regex::NodeId root = regex::parse(syntax, pattern);
  if (std::optional<regex::Program> program = regex::Program::compile(syntax, root))
    return regex::makeProgramRegex(std::move(*program), syntax);
  error = std::move(syntax.error);
  return nullptr;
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
