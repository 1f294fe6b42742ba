#include "coreutils/text/sort/radix.h"

#include "base/switches.h"
#include "vm/kernel/kernel.h"

#include <algorithm>
#include <bit>

namespace vshvm {
namespace {

constexpr size_t kFew = 32;
constexpr size_t kStride = 16384; // Items between checks of the time.
constexpr size_t kLongestForLane = 32768;

} // namespace

// Sorts short ranges as a side job. It has all the memory that it can need, and stops after a few milliseconds.
struct RadixSorter::Lane {
  static constexpr size_t kMostWork = size_t{1} << 18;

  void run() {
    while (!sorter.pending_.empty() && sorter.unpaidWork_ < kMostWork) {
      const Range range = sorter.pending_.back();
      sorter.pending_.pop_back();
      sorter.split(range);
    }
  }

  RadixSorter sorter;
};

inline void RadixSorter::spend(size_t work) {
  if (proc_)
    proc_->work(work);
  else
    unpaidWork_ += work;
}

// For items whose windows are all the same.
void RadixSorter::goDeeper(const Range &range) {
  SortItem *items = range.items;
  const uint64_t left = (isDescending_ ? ~items->window : items->window) & 0xFF;
  if (left <= kWindowBytes) {
    for (size_t i = 0; i < range.count; ++i)
      items[i].window = i > 0;
    return;
  }
  constexpr size_t kAhead = 12;
  const size_t depth = range.depth + kWindowBytes;
  for (size_t i = 0; i < range.count; ++i) {
    if (i + kAhead < range.count)
      __builtin_prefetch(items[i + kAhead].data + depth);
    if (i % kStride == kStride - 1)
      spend(kStride);
    items[i].window = windowAt(items[i].view(), depth, isDescending_);
  }
  pending_.push_back({items, range.count, depth});
}

void RadixSorter::sortFew(const Range &range) {
  SortItem *items = range.items;
  for (size_t i = 1; i < range.count; ++i) {
    const SortItem item = items[i];
    size_t place = i;
    for (; place > 0 && item.window < items[place - 1].window; --place)
      items[place] = items[place - 1];
    items[place] = item;
  }
  for (size_t start = 0, end = 1; start < range.count; start = end++) {
    while (end < range.count && items[end].window == items[start].window)
      ++end;
    if (end - start == 1)
      items[start].window = 0;
    else
      goDeeper({items + start, end - start, range.depth});
  }
}

// Splits by the eight highest bits in which any two windows differ.
void RadixSorter::distribute(const Range &range) {
  SortItem *items = range.items;
  uint64_t differences = 0;
  for (size_t i = 1; i < range.count; ++i)
    differences |= items[i].window ^ items[0].window;
  if (differences == 0)
    return goDeeper(range);
  const int shift = std::max(56 - std::countl_zero(differences), 0);
  uint32_t ends[256] = {};
  for (size_t i = 0; i < range.count; ++i)
    ++ends[(items[i].window >> shift) & 0xFF];
  uint32_t total = 0;
  for (uint32_t &end : ends)
    total += std::exchange(end, total);

  if (!spare_ || spare_->capacity() < range.count * sizeof(SortItem)) {
    spare_ = nullptr;
    spare_ = Block::make(range.count * sizeof(SortItem));
  }
  auto *spare = reinterpret_cast<SortItem *>(spare_->data());
  for (size_t start = 0; start < range.count; start += kStride) {
    const size_t end = std::min(start + kStride, range.count);
    for (size_t i = start; i < end; ++i)
      spare[ends[(items[i].window >> shift) & 0xFF]++] = items[i];
    spend(end - start);
  }
  std::copy_n(spare, range.count, items);

  for (size_t start = 0; start < range.count;) {
    const size_t end = ends[(items[start].window >> shift) & 0xFF];
    const Range bucket{items + start, end - start, range.depth};
    if (bucket.count <= kFew)
      sortFew(bucket);
    else
      pending_.push_back(bucket);
    start = end;
  }
}

void RadixSorter::split(const Range &range) {
  spend(range.count);
  if (range.count <= kFew)
    sortFew(range);
  else
    distribute(range);
}

bool RadixSorter::isWorthSideJobs(size_t itemCount) {
  constexpr uint64_t kAmpleMemory = uint64_t{256} << 20;
  return itemCount > bufferSize(2 * kLongestForLane) && takesQuickPaths() && limitOn(Limit::Memory) >= kAmpleMemory;
}

// It splits the long ranges itself, and deals out the rest. The steps are the same with helpers or without.
void RadixSorter::sortInLanes() {
  constexpr size_t kLanes = 6;
  const size_t longest = bufferSize(kLongestForLane);
  SideJob<Lane> lanes[kLanes];
  const auto drain = [&](SideJob<Lane> &lane) {
    for (lane.finish();; lane.run()) {
      spend(std::exchange(lane.sorter.unpaidWork_, 0));
      if (lane.sorter.pending_.empty())
        return;
    }
  };
  for (size_t turn = 0; !pending_.empty(); ++turn) {
    SideJob<Lane> &lane = lanes[turn % kLanes];
    drain(lane);
    if (turn < kLanes) {
      lane.sorter.isDescending_ = isDescending_;
      lane.sorter.pending_.reserve(longest); // It gets under twice so many items, and a range has at least two.
      lane.sorter.spare_ = Block::make(longest * sizeof(SortItem));
    }
    for (size_t dealt = 0; dealt < longest / 2 && !pending_.empty();) {
      const Range range = pending_.back();
      pending_.pop_back();
      if (range.count > longest) {
        split(range);
      } else {
        lane.sorter.pending_.push_back(range);
        dealt += range.count;
      }
    }
    lane.start(proc_->kernel().helpers());
  }
  for (SideJob<Lane> &lane : lanes)
    drain(lane);
}

void RadixSorter::sort(std::span<SortItem> items, bool isDescending) {
  isDescending_ = isDescending;
  split({items.data(), items.size(), 0});
  if (!pending_.empty() && isWorthSideJobs(items.size()))
    return sortInLanes();
  while (!pending_.empty()) {
    const Range range = pending_.back();
    pending_.pop_back();
    split(range);
  }
}

} // namespace vshvm
