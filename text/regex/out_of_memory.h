#pragma once

#include "text/regex/regex.h"

namespace vshvm {

// Oniguruma's stack would not fit in the memory that is left. It has been freed, so only this search need fail.
struct RegexOutOfMemory : RegexGaveUp {
  RegexOutOfMemory() : RegexGaveUp{"backtracking needs more memory than the memory limit leaves"} {}
};

} // namespace vshvm
