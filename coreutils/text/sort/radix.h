// A stable radix sort of byte strings.
#pragma once

#include "base/helper_threads.h"
#include "vm/kernel/process.h"

namespace vshvm {

struct SortItem {
  uint64_t window; // Belongs to the sort: the few bytes that it is working on.
  const char *data;
  uint32_t size;
  uint32_t tag; // Belongs to the caller.

  std::string_view view() const { return {data, size}; }
};

class RadixSorter {
public:
  // Each item must have kPadding readable bytes after it.
  static constexpr size_t kPadding = 16;

  explicit RadixSorter(Process &proc) : proc_(&proc) {}

  // The answer does not depend on whether there are helpers, so neither does the work.
  static bool isWorthSideJobs(size_t itemCount);
  // The window that an item needs before it is sorted.
  static uint64_t firstWindow(std::string_view text, bool isDescending) { return windowAt(text, 0, isDescending); }
  // Afterwards an item's window is 1 if it equals the one before it, and otherwise 0.
  void sort(std::span<SortItem> items, bool isDescending);

private:
  struct Lane;
  static constexpr size_t kWindowBytes = 7;

  struct Range {
    SortItem *items;
    size_t count;
    size_t depth; // Where their windows are. The bytes before are the same in all.
  };

  // Seven bytes, then how many remain, up to eight. So a string sorts before its extensions, even those with NUL.
  static uint64_t windowAt(std::string_view text, size_t depth, bool isDescending) {
    const size_t left = std::min(text.size() - depth, kWindowBytes + 1);
    uint64_t bytes = 0;
    std::memcpy(&bytes, text.data() + depth, sizeof bytes);
    if constexpr (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
      bytes = __builtin_bswap64(bytes);
    const uint64_t window = (bytes & ~(~uint64_t{0} >> 8 * std::min(left, kWindowBytes))) | left;
    return isDescending ? ~window : window;
  }

  RadixSorter() = default;

  void spend(size_t work);
  void split(const Range &range);
  void sortInLanes();
  void distribute(const Range &range);
  void sortFew(const Range &range);
  void goDeeper(const Range &range);

  Process *proc_ = nullptr; // Null in a lane, whose work is paid for afterwards.
  size_t unpaidWork_ = 0;
  bool isDescending_ = false;
  Vector<Range> pending_;
  Ref<Block> spare_;
};

} // namespace vshvm
