#include "vm/shell/arrays.h"

#include "base/folded_product.h"
#include "base/hash.h"
#include "base/sizes.h"

#include <algorithm>

namespace vshvm {
namespace {

// The vector may have this many holes for each element, and a few besides.
constexpr size_t kHolesPerElement = 4, kFreeHoles = 256;
constexpr size_t kFirstIndexSize = 16;

[[gnu::always_inline]] inline uint32_t hashOf(const Value &key) {
  CHECK(key.isText());
  if (!key.isShortText())
    return static_cast<uint32_t>(hashBytes(key.view()));
  const auto mix = [](uint64_t word) { return foldedProduct(word, 0x9e3779b97f4a7c15); };
  return static_cast<uint32_t>(mix(mix(static_cast<uint64_t>(key.bits())) ^ static_cast<uint64_t>(key.bits() >> 64)));
}

} // namespace

const Value *IndexedArray::findFar(int64_t index) const {
  const auto found = far_.find(index);
  return found == far_.end() ? nullptr : &found->second;
}

Value &IndexedArray::at(int64_t index) {
  const size_t place = toSize(index);
  if (place > near_.size() && place > kFreeHoles + (kHolesPerElement + 1) * count_) {
    const auto [entry, isNew] = far_.try_emplace(index, Value::emptyText());
    if (isNew)
      ++count_;
    return entry->second;
  }
  if (place >= near_.size()) {
    firstSet_ = std::min(firstSet_, near_.size());
    if (place > near_.size())
      near_.resize(place);
    near_.emplace_back();
    while (!far_.empty() && far_.begin()->first <= index) {
      near_[far_.begin()->first] = std::move(far_.begin()->second);
      far_.erase(far_.begin());
    }
  }
  if (near_[place].isUnset()) {
    near_[place] = Value::emptyText();
    firstSet_ = std::min(firstSet_, place);
    ++count_;
  }
  return near_[place];
}

void IndexedArray::erase(int64_t index) {
  if (toSize(index) >= near_.size()) {
    count_ -= far_.erase(index);
    return;
  }
  if (!near_[index].isUnset())
    --count_;
  near_[index] = {};
  while (!near_.empty() && near_.back().isUnset())
    near_.pop_back();
  while (firstSet_ < near_.size() && near_[firstSet_].isUnset())
    ++firstSet_;
}

void IndexedArray::clear() {
  near_.clear();
  far_.clear();
  count_ = firstSet_ = 0;
}

void IndexedArray::forEach(int64_t first, llvm::function_ref<bool(int64_t, const Value &)> visit) const {
  for (size_t index = std::max(toSize(first), firstSet_); index < near_.size(); ++index)
    if (!near_[index].isUnset() && !visit(static_cast<int64_t>(index), near_[index]))
      return;
  for (auto entry = far_.lower_bound(first); entry != far_.end(); ++entry)
    if (!visit(entry->first, entry->second))
      return;
}

// 32-bit FNV-1, over signed bytes.
uint32_t bashHash(std::string_view text) {
  uint32_t hash = 2166136261;
  for (const char c : text)
    hash = hash * 16777619 ^ static_cast<uint32_t>(static_cast<signed char>(c));
  return hash;
}

[[gnu::always_inline]] inline size_t AssociativeArray::placeOf(const Value &key, uint32_t hash) const {
  size_t place = homeOf(hash);
  for (size_t probes = 1; index_[place] != kFree; ++probes) {
    const Entry &entry = entries_[index_[place]];
    if (entry.key.isIdenticalTo(key) || (entry.hash == hash && entry.key.view() == key.view()))
      break;
    if (probes % 64 == 0) // Keys can be chosen to collide.
      chargeWork(64);
    place = (place + 1) & (index_.size() - 1);
  }
  return place;
}

const Value *AssociativeArray::find(const Value &key) const {
  const uint32_t entry = entries_.empty() ? kFree : index_[placeOf(key, hashOf(key))];
  return entry == kFree ? nullptr : &entries_[entry].value;
}

void AssociativeArray::grow() {
  index_ = Vector<uint32_t>(std::max(kFirstIndexSize, 2 * index_.size()), kFree);
  for (uint32_t entry = 0; entry < entries_.size(); ++entry) {
    size_t place = homeOf(entries_[entry].hash);
    while (index_[place] != kFree)
      place = (place + 1) & (index_.size() - 1);
    index_[place] = entry;
  }
}

Value &AssociativeArray::at(const Value &key) {
  const uint32_t hash = hashOf(key);
  const uint32_t entry = entries_.empty() ? kFree : index_[placeOf(key, hash)];
  return entry == kFree ? add(key, hash) : entries_[entry].value;
}

[[gnu::noinline]] Value &AssociativeArray::add(const Value &key, uint32_t hash) {
  if (2 * entries_.size() >= index_.size())
    grow();
  uint32_t &entry = index_[placeOf(key, hash)];
  // Bash puts a new key first in its bucket. When it quadruples the buckets, each one's order is reversed.
  if (entries_.size() >= 2 * bashBuckets_) {
    bashBuckets_ *= 4;
    for (Entry &each : entries_) {
      each.rank = -each.rank;
      lowestRank_ = std::min(lowestRank_, each.rank);
    }
  }
  --lowestRank_;
  entries_.push_back({key, Value::emptyText(), hash, bashHash(key.view()), lowestRank_});
  entry = static_cast<uint32_t>(entries_.size() - 1);
  return entries_.back().value;
}

void AssociativeArray::erase(const Value &key) {
  if (entries_.empty())
    return;
  size_t hole = placeOf(key, hashOf(key));
  if (index_[hole] == kFree)
    return;
  const uint32_t removed = index_[hole];
  index_[placeOf(entries_.back().key, entries_.back().hash)] = removed;
  entries_[removed] = std::move(entries_.back());
  entries_.pop_back();
  // Later entries of the run move up, so that none is cut off from its home.
  const size_t mask = index_.size() - 1;
  for (size_t next = (hole + 1) & mask; index_[next] != kFree; next = (next + 1) & mask) {
    const size_t fromHome = (next - homeOf(entries_[index_[next]].hash)) & mask, fromHole = (next - hole) & mask;
    if (fromHome >= fromHole) {
      index_[hole] = index_[next];
      hole = next;
    }
  }
  index_[hole] = kFree;
}

Vector<const AssociativeArray::Entry *> AssociativeArray::entries() const {
  Vector<const Entry *> ordered;
  ordered.reserve(entries_.size());
  for (const Entry &entry : entries_)
    ordered.push_back(&entry);
  std::sort(ordered.begin(), ordered.end(), [mask = bashBuckets_ - 1](const Entry *left, const Entry *right) {
    chargeWork(1);
    return std::pair(left->bashHash & mask, left->rank) < std::pair(right->bashHash & mask, right->rank);
  });
  return ordered;
}

} // namespace vshvm
