#pragma once

#include "text/strings.h"

namespace vshvm {

// The default syntax of find and tac is the basic one with + and ? as operators, and no intervals.
String emacsToBasicRegex(std::string_view pattern);

} // namespace vshvm
