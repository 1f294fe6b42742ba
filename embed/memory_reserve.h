// Lets a sandbox whose memory is full still run the commands that free some. Files cannot grow into this reserve: see
// checkLimit(). Variables can, so it has a ceiling.
#pragma once

#include "base/meter.h"

namespace vshvm {

// The most that a sandbox with that limit ever holds.
uint64_t memoryCeiling(uint64_t limit);

// The memory to list that many files and variables, as `rm *` and `unset ${!a*}` do.
uint64_t roomToList(uint64_t files, uint64_t variables);
// Whether it is too full for such a list.
bool needsReserve(const Meter &meter, uint64_t listRoom, bool hasMetLimit);
// After its limits have been set: makes room for a short command, and for a list.
void grantReserve(Meter &meter, uint64_t listRoom);

} // namespace vshvm
