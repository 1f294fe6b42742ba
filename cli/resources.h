// What the program takes from the machine for speed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace vshvm::cli {

// For a process that runs one script. A page fault costs as much as filling several pages does.
void preferHugePagesForHeap(uint64_t memoryLimit);
// How many threads a script is lent unless the user says.
size_t usualThreadCount();

} // namespace vshvm::cli
