// ripgrep does not use getopt: it takes no abbreviations, and has its own words for mistakes.
#pragma once

#include "coreutils/search/rg_options.h"

namespace vshvm::rg {

// Applies the options of `command` and runs the search.
int parseAndRun(Process &proc, const Command &command, Args arguments);

} // namespace vshvm::rg
