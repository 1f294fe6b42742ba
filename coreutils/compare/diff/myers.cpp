#include "coreutils/compare/diff/changes.h"

#include <algorithm>

namespace vshvm::diff {
namespace {

// x counts along the old items and y along the new. Diagonal d holds the points where x - y is d.
struct Point {
  ptrdiff_t x, y;
};

struct Box {
  Point low, high;
  bool minimal;
};

// The furthest x that a search from one corner has reached on each diagonal.
struct Front {
  int32_t *reach;
  ptrdiff_t lowest, highest;

  void widen(const Box &box, int32_t unreached) {
    if (lowest > box.low.x - box.high.y)
      reach[--lowest - 1] = unreached;
    else
      ++lowest;
    if (highest < box.high.x - box.low.y)
      reach[++highest + 1] = unreached;
    else
      --highest;
  }
  bool covers(ptrdiff_t diagonal) const { return diagonal >= lowest && diagonal <= highest; }
};

class MiddleFinder {
public:
  MiddleFinder(std::span<const LineClass> before, std::span<const LineClass> after)
      : before_(before.data()), after_(after.data()), diagonals_(before.size() + after.size() + 3),
        zero_(after.size() + 1),
        costLimit_(std::max<ptrdiff_t>(4096, ptrdiff_t{1} << (std::bit_width(diagonals_) + 1) / 2)) {
    if (diagonals_ >= INT32_MAX)
      Meter::exceed(Limit::Memory);
    reaches_ = Allocator<int32_t>().allocate(2 * diagonals_); // Few of its pages are ever touched.
  }
  MiddleFinder(const MiddleFinder &) = delete;
  ~MiddleFinder() { Allocator<int32_t>().deallocate(reaches_, 2 * diagonals_); }

  Point slideForward(Point point, Point limit) const {
    while (point.x < limit.x && point.y < limit.y && before_[point.x] == after_[point.y])
      point = {point.x + 1, point.y + 1};
    return point;
  }
  Point slideBack(Point point, Point limit) const {
    while (point.x > limit.x && point.y > limit.y && before_[point.x - 1] == after_[point.y - 1])
      point = {point.x - 1, point.y - 1};
    return point;
  }

  // Searches from both corners until they meet.
  std::pair<Box, Box> split(const Box &box) {
    const ptrdiff_t first = box.low.x - box.low.y, last = box.high.x - box.high.y;
    Front forward{reaches_ + zero_, first, first}, backward{reaches_ + diagonals_ + zero_, last, last};
    forward.reach[first] = static_cast<int32_t>(box.low.x);
    backward.reach[last] = static_cast<int32_t>(box.high.x);
    const bool meetsGoingForward = (first - last) & 1;
    for (ptrdiff_t cost = 1; box.minimal || cost <= costLimit_; ++cost) {
      size_t steps = 2 * cost;
      forward.widen(box, -1);
      for (ptrdiff_t d = forward.highest; d >= forward.lowest; d -= 2) {
        const ptrdiff_t x = std::max(forward.reach[d - 1] + 1, forward.reach[d + 1]);
        const Point point = slideForward({x, x - d}, box.high);
        steps += point.x - x;
        forward.reach[d] = static_cast<int32_t>(point.x);
        if (meetsGoingForward && backward.covers(d) && backward.reach[d] <= point.x)
          return {{box.low, point, true}, {point, box.high, true}};
      }
      backward.widen(box, INT32_MAX);
      for (ptrdiff_t d = backward.highest; d >= backward.lowest; d -= 2) {
        const ptrdiff_t x = std::min(backward.reach[d - 1], backward.reach[d + 1] - 1);
        const Point point = slideBack({x, x - d}, box.low);
        steps += x - point.x;
        backward.reach[d] = static_cast<int32_t>(point.x);
        if (!meetsGoingForward && forward.covers(d) && point.x <= forward.reach[d])
          return {{box.low, point, true}, {point, box.high, true}};
      }
      chargeWork(steps);
    }
    return splitAtFurthest(box, forward, backward);
  }

private:
  static std::pair<Box, Box> splitAtFurthest(const Box &box, const Front &forward, const Front &backward) {
    const auto sum = [](Point point) { return point.x + point.y; };
    Point ahead = box.low, behind = box.high;
    for (ptrdiff_t d = forward.highest; d >= forward.lowest; d -= 2)
      if (const ptrdiff_t x = std::min<ptrdiff_t>({forward.reach[d], box.high.x, box.high.y + d});
          2 * x - d > sum(ahead))
        ahead = {x, x - d};
    for (ptrdiff_t d = backward.highest; d >= backward.lowest; d -= 2)
      if (const ptrdiff_t x = std::max<ptrdiff_t>({backward.reach[d], box.low.x, box.low.y + d});
          2 * x - d < sum(behind))
        behind = {x, x - d};
    const bool forwardLeads = sum(box.high) - sum(behind) < sum(ahead) - sum(box.low);
    const Point point = forwardLeads ? ahead : behind;
    return {{box.low, point, forwardLeads}, {point, box.high, !forwardLeads}};
  }

  const LineClass *before_, *after_;
  size_t diagonals_, zero_;
  ptrdiff_t costLimit_;
  int32_t *reaches_ = nullptr;
};

} // namespace

void markDifferences(std::span<const LineClass> before, std::span<const LineClass> after, char *deleted, char *inserted,
                     bool minimal) {
  MiddleFinder finder(before, after);
  for (Vector<Box> boxes{{{0, 0}, {std::ssize(before), std::ssize(after)}, minimal}}; !boxes.empty();) {
    Box box = boxes.back();
    boxes.pop_back();
    chargeScan(box.high.x - box.low.x);
    box.low = finder.slideForward(box.low, box.high);
    box.high = finder.slideBack(box.high, box.low);
    if (box.low.x == box.high.x || box.low.y == box.high.y) {
      std::fill(deleted + box.low.x, deleted + box.high.x, true);
      std::fill(inserted + box.low.y, inserted + box.high.y, true);
    } else {
      const auto [low, high] = finder.split(box);
      boxes.insert(boxes.end(), {high, low});
    }
  }
}

} // namespace vshvm::diff
