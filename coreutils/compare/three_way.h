#pragma once

#include "coreutils/compare/diff/changes.h"

#include <array>

namespace vshvm::diff {

// A stretch in which three texts are not all the same.
struct ThreeWayBlock {
  static constexpr size_t kAllDiffer = 3;

  std::array<Range, 3> ranges;
  size_t oddOneOut;
};

// Compares the other two with the text numbered `common`. Changes that touch make one block.
Vector<ThreeWayBlock> compareThree(const std::array<const Lines *, 3> &texts, size_t common);

} // namespace vshvm::diff
