// For code that calls a library whose work and memory it can only bound, not count.
#pragma once

#include <cstddef>

namespace vshvm {

// Throws if the call is out of time, however little work has been charged since that was last checked.
void checkDeadline();
// How much more could be allocated now.
size_t spareMemory();

} // namespace vshvm
