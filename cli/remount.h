#pragma once

#include <vshvm/sandbox.h>

namespace vshvm::cli {

// Without it, the changes could be neither shown nor saved again.
struct MissingOverlay : std::runtime_error {
  using runtime_error::runtime_error;
};

// Gives a restored sandbox its mounts again, but covers nothing that only its snapshot has: the changes to an overlay,
// or to a fork's copy of a read-write mount. An overlay of which it has only the changes is mounted, and they go on
// top. Throws MissingOverlay.
void remount(Sandbox &sandbox, std::span<const Mount> mounts, std::span<const MountChanges> changes);

} // namespace vshvm::cli
