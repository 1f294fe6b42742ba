#pragma once

#include "coreutils/compare/diff/changes.h"

namespace vshvm::diff {

// Changes that lie close together, with the lines around them.
struct Hunk {
  std::span<const Change> changes;
  Range before, after;
};

// Removes the first hunk's changes from `rest`, which is not empty. The sizes are those of the files, in lines.
inline Hunk takeHunk(std::span<const Change> &rest, size_t context, size_t beforeSize, size_t afterSize) {
  size_t count = 1;
  while (count < rest.size() &&
         rest[count].before.start - rest[count - 1].before.end < (rest[count].isIgnored ? context : 2 * context + 1))
    ++count;
  const auto withContext = [&](Range Change::*side, size_t size) {
    const size_t start = (rest[0].*side).start;
    return Range{start - std::min(start, context), std::min((rest[count - 1].*side).end + context, size)};
  };
  const Hunk hunk{rest.first(count), withContext(&Change::before, beforeSize), withContext(&Change::after, afterSize)};
  rest = rest.subspan(count);
  return hunk;
}

inline String unifiedHeader(const Hunk &hunk) {
  const auto startAndCount = [](Range range) {
    return range.size() == 1 ? concat(range.end) : concat(range.start + (range.size() > 0), ',', range.size());
  };
  return concat("@@ -", startAndCount(hunk.before), " +", startAndCount(hunk.after), " @@");
}

} // namespace vshvm::diff
