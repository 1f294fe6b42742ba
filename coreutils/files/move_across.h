#pragma once

#include "vm/fs/path_walk.h"
#include "vm/kernel/process.h"

namespace vshvm {

// What mv does between mounts: copies with owners, modes, times and hard links, and removes the original if all of that
// went well. Reports a failure and returns 1.
int moveAcross(Process &proc, std::string_view from, std::string_view to, Replace replace, bool isVerbose);

} // namespace vshvm
