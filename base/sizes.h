#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace vshvm {

// For a count or a position that a script gave. In WebAssembly size_t has 32 bits, and a number that is too large for
// it must stay too large. A negative one is too large too.
constexpr size_t toSize(uint64_t number) { return static_cast<size_t>(std::min<uint64_t>(number, SIZE_MAX)); }

} // namespace vshvm
