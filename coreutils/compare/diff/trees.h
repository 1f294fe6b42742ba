#pragma once

#include "coreutils/compare/diff/output.h"

namespace vshvm::diff {

// Compares two operands, which may be directories, and gives diff's status. `switches` are the options as they were
// typed, which are repeated before each pair of files in directories.
int compareOperands(Process &proc, const Options &options, std::string_view switches, std::string_view first,
                    std::string_view second);

} // namespace vshvm::diff
