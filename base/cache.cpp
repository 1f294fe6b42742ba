#include "base/cache.h"

#include "base/hash.h"

namespace vshvm {
namespace {

constexpr size_t kFirstSize = 16;
constexpr size_t kMostEntries = 512;
constexpr size_t kMostTextBytes = size_t{256} << 10;

} // namespace

void Cache::clear() { *this = {}; }

Cache::Entry &Cache::placeFor(const Key &key) {
  for (size_t index = hashBytes(key.text) + key.variant;; ++index) {
    Entry &entry = entries_[index & (entries_.size() - 1)];
    if (!entry.value || (entry.type == key.type && entry.variant == key.variant && entry.text == key.text))
      return entry;
  }
}

Cached *Cache::find(const Key &key) { return entries_.empty() ? nullptr : placeFor(key).value.get(); }

void Cache::insert(const Key &key, Ref<Cached> value) {
  if (key.text.size() > kMostTextBytes)
    return;
  // Starting over is the cheapest eviction: what is still in use comes back after one compile.
  if (count_ == kMostEntries || textBytes_ + key.text.size() > kMostTextBytes)
    clear();
  if (2 * count_ >= entries_.size()) {
    Vector<Entry> old = std::exchange(entries_, Vector<Entry>(std::max(kFirstSize, 2 * entries_.size())));
    for (Entry &entry : old)
      if (entry.value)
        placeFor({entry.type, entry.variant, entry.text}) = std::move(entry);
  }
  placeFor(key) = {key.type, key.variant, String(key.text), std::move(value)};
  ++count_;
  textBytes_ += key.text.size();
}

} // namespace vshvm
