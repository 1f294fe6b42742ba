// The kinds of Regex that the front door chooses from.
#pragma once

#include "text/regex/program.h"

namespace vshvm::regex {

// Only ASCII letters are folded.
Ref<Regex> makeLiteralRegex(std::string_view literal, bool ignoreCase);
Ref<Regex> makeProgramRegex(Program program, Syntax &syntax);

} // namespace vshvm::regex
