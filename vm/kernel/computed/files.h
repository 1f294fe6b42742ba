// The computed files that processes see, and opening one.
#pragma once

#include "vm/fs/computed_files.h"
#include "vm/kernel/process.h"

namespace vshvm {

// For /proc and /dev/fd.
const ComputedFiles &processFiles();
const ComputedFiles &timeZoneFiles();

// Null if it has been closed, or its process has ended.
OpenFile *descriptorAt(Process &viewer, ComputedId entry);

// The path walk has checked the flags and the permissions.
Result<Ref<OpenFile>> openComputedFile(Process &proc, ComputedId file, OpenFlags flags);

// With what all of them have in common. They are root's.
Stat computedStat(ComputedId file, unsigned mode, Nanoseconds time);

} // namespace vshvm
