#include "coreutils/archives/tar/transform.h"

#include "coreutils/common/byte_buffer.h"
#include "text/prefix.h"
#include "text/regex/replace.h"
#include "text/utf8.h"

namespace vshvm::tar {
namespace {

constexpr std::string_view kInvalid = "Invalid transform expression", kScopeFlags = "rhs";

// Up to the delimiter, which a backslash escapes.
std::optional<String> takePart(std::string_view &text, char delimiter) {
  String part;
  for (; !text.starts_with(delimiter); text.remove_prefix(1)) {
    if (text.size() < 2)
      return std::nullopt;
    if (text[0] == '\\') {
      text.remove_prefix(1);
      part += text[0] == delimiter ? "" : "\\";
    }
    part += text[0];
  }
  text.remove_prefix(1);
  return part;
}

// \U and \L change the case up to \E, and \u and \l that of one character.
void appendReplacement(ByteBuffer &out, std::string_view replacement, std::string_view name,
                       std::span<const Span> groups) {
  char lasting = 'E', once = 0;
  const auto appendIn = [&](char letterCase, std::string_view text) {
    String changed;
    if (letterCase == 'U')
      appendUpperCase(changed, text, true);
    else if (letterCase == 'L')
      appendLowerCase(changed, text, true);
    out += letterCase == 'E' ? text : changed;
  };
  chargeWork(replacement.size());
  for (size_t index = 0; index < replacement.size();) {
    const bool isEscaped = replacement[index] == '\\' && index + 1 < replacement.size();
    index += isEscaped;
    std::string_view text = replacement.substr(index, decodeCharacter(replacement, index, true).length);
    index += text.size();
    if (isEscaped && contains("ULEul", text[0])) {
      (isUpper(text[0]) ? lasting : once) = static_cast<char>(toUpper(text[0]));
      continue;
    }
    if (const size_t group = isEscaped ? text[0] - '0' : 0; isEscaped ? isDigit(text[0]) : text == "&")
      text = group < groups.size() ? groups[group].in(name) : "";
    const size_t first = once && !text.empty() ? decodeCharacter(text, 0, true).length : 0;
    if (first > 0)
      appendIn(std::exchange(once, 0), text.substr(0, first));
    appendIn(lasting, text.substr(first));
  }
}

} // namespace

String Transforms::add(Process &proc, std::string_view text) {
  while (!text.empty()) {
    std::optional<String> pattern, replacement;
    const bool setsScope = takePrefix(text, "flags=");
    if (!setsScope) {
      if (text.size() < 2 || text[0] != 's')
        return String(kInvalid);
      const char delimiter = text[1];
      text.remove_prefix(2);
      if (!(pattern = takePart(text, delimiter)) || !(replacement = takePart(text, delimiter)))
        return String(kInvalid);
    }
    const std::string_view flags = text.substr(0, text.find(';'));
    text.remove_prefix(std::min(flags.size() + 1, text.size()));
    Scope scope = setsScope ? Scope{} : usualScope_;
    size_t first = 0;
    for (const char flag : flags) {
      if (const size_t kind = kScopeFlags.find(static_cast<char>(toLower(flag))); kind != kNotFound)
        scope[kind] = !isUpper(flag);
      else if (setsScope || !(isDigit(flag) || contains("gix", flag)))
        return concat(setsScope ? "Unknown transform flag: " : "Unknown flag in transform expression: ", flag);
      else if (isDigit(flag))
        first = std::min<size_t>(10 * first + (flag - '0'), UINT16_MAX);
    }
    if (!pattern || !replacement) {
      usualScope_ = scope;
      continue;
    }
    String problem;
    Ref<Regex> regex =
        Regex::cached(proc.cache(), *pattern, contains(flags, 'x') ? RegexDialect::Extended : RegexDialect::Basic,
                      kRegexUtf8 | (contains(flags, 'i') ? kRegexIgnoreCase : 0), problem);
    if (!regex)
      return concat(kInvalid, ": ", problem);
    rules_.push_back({std::move(regex), *replacement, std::max<size_t>(first, 1), contains(flags, 'g'), scope});
  }
  return {};
}

String Transforms::apply(std::string_view name, NameKind kind) const {
  String result(name);
  for (const Rule &rule : rules_) {
    Vector<Span> groups(rule.regex->groupCount() + 1);
    ByteBuffer changed;
    if (rule.scope[static_cast<size_t>(kind)] &&
        replaceMatches(changed, result, *rule.regex, groups, {rule.first, rule.isGlobal, true},
                       [&] { appendReplacement(changed, rule.replacement, result, groups); }) > 0)
      result = changed.view();
  }
  return result;
}

} // namespace vshvm::tar
