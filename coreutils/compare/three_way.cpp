#include "coreutils/compare/three_way.h"

#include <algorithm>

namespace vshvm::diff {
namespace {

// One text's changes from the common one, whose ranges are the `after` ones.
struct Side {
  size_t number;
  Vector<Change> changes;
  size_t next = 0;
  size_t shift = 0; // Added to a line number of the common text, modulo 2^64.

  size_t nextStart() const { return next < changes.size() ? changes[next].after.start : SIZE_MAX; }
};

} // namespace

Vector<ThreeWayBlock> compareThree(const std::array<const Lines *, 3> &texts, size_t common) {
  constexpr size_t kHorizon = 100;
  Side sides[] = {{common == 0 ? 1U : 0U}, {common == 2 ? 1U : 2U}};
  for (Side &side : sides)
    side.changes = findChanges(*texts[side.number], *texts[common], {.horizon = kHorizon});
  Vector<ThreeWayBlock> blocks;
  for (size_t start = 0; (start = std::min(sides[0].nextStart(), sides[1].nextStart())) != SIZE_MAX;) {
    ThreeWayBlock &block = blocks.emplace_back();
    for (const Side &side : sides)
      block.ranges[side.number].start = start + side.shift;
    size_t end = start;
    bool hasChanged[2] = {};
    for (size_t which = 0; which = sides[0].nextStart() > end, sides[which].nextStart() <= end;) {
      const Change &change = sides[which].changes[sides[which].next++];
      chargeWork(4 + change.before.size());
      end = std::max(end, change.after.end);
      sides[which].shift = change.before.end - change.after.end;
      hasChanged[which] = true;
    }
    block.ranges[common] = {start, end};
    const auto linesOf = [&](const Side &side) {
      Range &range = block.ranges[side.number];
      range.end = end + side.shift;
      return std::span(*texts[side.number]).subspan(range.start, range.size());
    };
    const auto first = linesOf(sides[0]), second = linesOf(sides[1]);
    block.oddOneOut = hasChanged[0] != hasChanged[1] ? sides[hasChanged[1]].number
                      : std::equal(first.begin(), first.end(), second.begin(), second.end())
                          ? common
                          : ThreeWayBlock::kAllDiffer;
  }
  return blocks;
}

} // namespace vshvm::diff
