#pragma once

#include "compiler/value.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <algorithm>
#include <map>

namespace vshvm {

// A vector with unset holes, and a tree for the elements that lie far beyond its end.
class IndexedArray : public Counted {
public:
  size_t size() const { return count_; }
  // One past the highest index, saturating.
  int64_t end() const {
    return far_.empty() ? static_cast<int64_t>(near_.size()) : std::min(far_.rbegin()->first, INT64_MAX - 1) + 1;
  }
  // Null if it is not set.
  const Value *find(int64_t index) const {
    if (static_cast<uint64_t>(index) < near_.size()) [[likely]]
      return near_[index].isUnset() ? nullptr : &near_[index];
    return findFar(index);
  }
  Value *find(int64_t index) { return const_cast<Value *>(std::as_const(*this).find(index)); }
  // The element, which starts as empty text if it is new.
  Value &at(int64_t index);
  void push(Value value) {
    if (!far_.empty()) [[unlikely]] {
      at(end()) = std::move(value);
      return;
    }
    firstSet_ = std::min(firstSet_, near_.size());
    near_.push_back(std::move(value));
    ++count_;
  }
  void erase(int64_t index);
  void clear();
  // In order from index `first`, while `visit` returns true.
  void forEach(int64_t first, llvm::function_ref<bool(int64_t, const Value &)> visit) const;

private:
  const Value *findFar(int64_t index) const;

  Vector<Value> near_;
  std::map<int64_t, Value, std::less<>, Allocator<std::pair<const int64_t, Value>>> far_;
  size_t count_ = 0;
  size_t firstSet_ = 0; // No element before it is set, so a queue does not rescan its holes.
};

// The hash that decides the order in which bash lists keys and variables.
uint32_t bashHash(std::string_view text);
// The sizes of its tables. A scalar that becomes an associative array gets a smaller one than a new array.
inline constexpr uint32_t kAliasBuckets = 64, kConvertedBuckets = 128, kCommandBuckets = 256, kCompletionBuckets = 512;

// Things with a `name`, given oldest first, as bash lists a table of them.
template <class T> Vector<T> inHashOrder(const Vector<T> &items, uint32_t buckets) {
  Vector<T> ordered(items.rbegin(), items.rend());
  std::stable_sort(ordered.begin(), ordered.end(), [&](const T &left, const T &right) {
    chargeWork(1 + (left.name.view().size() + right.name.view().size()) / 8);
    return bashHash(left.name.view()) % buckets < bashHash(right.name.view()) % buckets;
  });
  return ordered;
}

class AssociativeArray : public Counted {
public:
  struct Entry {
    Value key; // Always text.
    Value value;
    uint32_t hash, bashHash;
    int64_t rank; // Its place within one of bash's buckets.
  };

  size_t size() const { return entries_.size(); }
  // A key is text.
  const Value *find(const Value &key) const;
  Value &at(const Value &key);
  void erase(const Value &key);
  const Value *find(std::string_view key) const { return find(Value(key)); }
  Value &at(std::string_view key) { return at(Value(key)); }
  void erase(std::string_view key) { erase(Value(key)); }
  // In bash's order.
  Vector<const Entry *> entries() const;
  // An empty array that is given another's count, and then its entries last to first, lists them in the same order.
  size_t bucketCount() const { return bashBuckets_; }
  void setBucketCount(size_t count) { bashBuckets_ = count; }

private:
  static constexpr uint32_t kFree = UINT32_MAX;
  size_t homeOf(uint32_t hash) const { return hash & (index_.size() - 1); }
  size_t placeOf(const Value &key, uint32_t hash) const;
  Value &add(const Value &key, uint32_t hash);
  void grow();

  Vector<Entry> entries_;
  Vector<uint32_t> index_; // Open addressing into `entries_`.
  size_t bashBuckets_ = 1024;
  int64_t lowestRank_ = 0;
};

} // namespace vshvm
