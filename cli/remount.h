#pragma once

#include <vshvm/sandbox.h>

namespace vshvm::cli {

// Gives a restored sandbox its mounts again, but covers nothing that only its snapshot has: the changes to an overlay,
// or to a fork's copy of a read-write mount.
void remount(Sandbox &sandbox, std::span<const Mount> mounts);

} // namespace vshvm::cli
