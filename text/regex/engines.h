// The kinds of Regex that the front door chooses from.
#pragma once

#include "text/regex/syntax.h"

namespace vshvm::regex {

// Only ASCII letters are folded.
Ref<Regex> makeLiteralRegex(std::string_view literal, bool ignoreCase);
// The others give null for a bad pattern, with the reason in the syntax or in `error`.
// Our own matcher, which turns to RE2 for large inputs.
Ref<Regex> makeProgramRegex(Syntax &syntax, NodeId root);
// For a Perl pattern with back-references. Null, with the syntax unchanged, if it needs Oniguruma's limit on retries.
Ref<Regex> makeBackReferenceRegex(const Syntax &syntax, NodeId root);
// These two run on Oniguruma.
Ref<Regex> makeJqRegex(std::string_view pattern, RegexFlags flags, String &error);
Ref<Regex> makePerlRegex(Syntax &syntax, NodeId root);

} // namespace vshvm::regex
