#pragma once

#include "vm/kernel/streams.h"

namespace vshvm {

// Call before each line, which may hold that text, so that no flush falls inside it. For the commands that people run
// several of at once on one output, and whose originals write whole lines for that reason.
inline void keepNextLineWhole(Writer &out, std::string_view text) {
  constexpr size_t kRestOfLine = 256, kMostGrowth = 4;
  out.reserve(kRestOfLine + kMostGrowth * text.size());
}

} // namespace vshvm
