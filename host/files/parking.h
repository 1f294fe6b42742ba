// Closing any descriptor of a file drops all of the process's POSIX locks on it, such as those on a database that the
// embedder has open. So a mount's descriptor for a locked file is set aside, and used again, until the locks are gone.
#pragma once

#include "host/files/descriptor.h"

namespace vshvm {

// For a regular file with that hostFileId, opened with that access. The descriptor itself holds no lock.
void closeOrPark(Descriptor descriptor, uint64_t id, int access) noexcept;
// Empty if there is none.
Descriptor takeParked(uint64_t id, int access);
bool isAnyDescriptorParked();
void closeUnlockedParked() noexcept;

} // namespace vshvm
