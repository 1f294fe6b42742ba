// Quoting, as bash does it for reuse as input and as the GNU tools do it in messages.
#pragma once

#include "text/strings.h"

namespace vshvm {

// Whether bash would write it as $'...': it has an unprintable character.
bool needsAnsiCQuotes(std::string_view text, bool utf8);
// Whether it has a character that means something to the shell, unquoted.
bool hasShellSyntax(std::string_view text);

void appendAnsiCQuoted(String &out, std::string_view text, bool utf8); // $'a\nb'
void appendSingleQuoted(String &out, std::string_view text);           // 'a'\''b', as alias and trap print.
void appendDoubleQuoted(String &out, std::string_view text);           // "a\$b"

// Each of these uses $'...' when it must.
void appendBackslashQuoted(String &out, std::string_view text, bool utf8); // printf %q
void appendAlwaysQuoted(String &out, std::string_view text, bool utf8);    // ${x@Q}
void appendDeclareQuoted(String &out, std::string_view text, bool utf8);   // A value in declare -p.
void appendTraceQuoted(String &out, std::string_view text, bool utf8);     // set -x and set: only if needed.

// The GNU tools' styles.
String quoteName(std::string_view name, bool utf8 = true); // 'a b', "it's", 'a'$'\n''b': always quoted.
String quoteIfNeeded(std::string_view name,
                     bool utf8 = true); // The same, but a plain name stays bare. A colon is quoted.
String quoteForShell(std::string_view name, bool utf8 = true); // The same, and a colon is plain: ls and printf %q.
String quoteValue(std::string_view text, bool utf8 = true);    // ‘a\nb’, or 'a\nb' in the C locale.
// C escapes with no quotes around them. A backslash also goes before each byte of `alsoEscaped`.
void appendCEscaped(String &out, std::string_view text, bool utf8, std::string_view alsoEscaped = {});

} // namespace vshvm
