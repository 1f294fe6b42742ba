#pragma once

#include "coreutils/common/arguments.h"

namespace vshvm {

// As chooseValue, for a command that ends a usage error in its own way.
int chooseOrHint(Process &proc, std::string_view option, std::string_view text, std::initializer_list<Choice> choices,
                 std::string_view hint, int status);

} // namespace vshvm
