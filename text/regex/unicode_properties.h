// What \p{NAME} matches.
#pragma once

#include "text/pattern/char_set.h"

namespace vshvm::regex {

// A general category, a script, a binary property or a POSIX class, in any case and with or without spaces, hyphens and
// underscores. False if there is none of that name.
bool addUnicodeProperty(CharSet &set, std::string_view name);

} // namespace vshvm::regex
