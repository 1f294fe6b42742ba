#pragma once

#include <cstddef>
#include <cstdint>

namespace vshvm {

// Copies those of the 64 bytes at `block` that have a bit in `kept`, and returns the end of the copy. It may write to
// all 64 bytes at `out`, which is `block`, before it or apart from it.
char *packBytes(const char *block, uint64_t kept, char *out);

} // namespace vshvm
