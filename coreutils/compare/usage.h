#pragma once

#include "vm/kernel/command.h"

namespace vshvm {

inline constexpr int kDifferStatus = 1, kTroubleStatus = 2;

// In diff, cmp and patch, the hint too starts with the command's name.
template <class... Parts> [[noreturn]] void dieOfBadComparison(Process &proc, const Parts &...parts) {
  proc.die(kTroubleStatus, parts..., '\n', proc.name, ": Try '", proc.name, " --help' for more information.");
}

} // namespace vshvm
