// Finds what differs between two lists of lines. Where several answers are as short, it picks the one that GNU diff
// does.
#pragma once

#include "coreutils/compare/text_lines.h"

namespace vshvm::diff {

// Line numbers count from 0.
struct Range {
  size_t start = 0, end = 0;

  size_t size() const { return end - start; }
};

struct Change {
  Range before, after;
  bool isIgnored = false;
};

// Which differences do not count.
struct Equivalence {
  bool ignoreCase = false, ignoreTabs = false, ignoreTrailingSpace = false, ignoreSpaceChange = false,
       ignoreAllSpace = false;

  bool operator==(const Equivalence &) const = default;
};

struct Search {
  Equivalence equivalence;
  size_t tabSize = 8;
  size_t horizon = 0; // How many lines of the common start and end a change may slide into.
  bool minimal = false;
};

Vector<Change> findChanges(const Lines &before, const Lines &after, const Search &search);

using LineClass = uint32_t;
// Myers's algorithm in linear space. It sets the flags of the items that are not in a longest common subsequence.
// Unless `minimal`, it settles for a good one where the best would take too long.
void markDifferences(std::span<const LineClass> before, std::span<const LineClass> after, char *deleted, char *inserted,
                     bool minimal);

} // namespace vshvm::diff
