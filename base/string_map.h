// A hash table from strings that only grows. Entries never move. LLVM's would allocate its buckets outside the meter,
// and take time that nothing counts on keys chosen to collide.
#pragma once

#include "base/containers.h"
#include "base/hash.h"

#include <algorithm>
#include <bit>
#include <memory>

namespace vshvm {

template <class T> class StringMap {
public:
  struct Entry : Metered {
    String key;
    T value;
  };

  explicit StringMap(size_t expected = 0) : buckets_(expected ? std::bit_ceil(2 * expected) : 0) {
    entries_.reserve(expected);
  }

  const T *find(std::string_view key) const {
    const Entry *entry = buckets_.empty() ? nullptr : buckets_[placeIn(buckets_, key, hashBytes(key))].entry;
    return entry ? &entry->value : nullptr;
  }

  // The entry, and whether it is new. Only a new one gets the value.
  std::pair<Entry &, bool> insert(std::string_view key, T value) {
    if (2 * entries_.size() >= buckets_.size())
      grow();
    const uint64_t hash = hashBytes(key);
    Bucket &bucket = buckets_[placeIn(buckets_, key, hash)];
    const bool isNew = !bucket.entry;
    if (isNew)
      bucket = {hash, entries_.emplace_back(std::make_unique<Entry>(Entry{{}, String(key), std::move(value)})).get()};
    return {*bucket.entry, isNew};
  }
  T &operator[](std::string_view key) { return insert(key, T()).first.value; }

private:
  struct Bucket {
    uint64_t hash = 0;
    Entry *entry = nullptr;
  };

  static size_t placeIn(const Vector<Bucket> &buckets, std::string_view key, uint64_t hash) {
    for (size_t probes = 1;; ++probes) {
      const size_t place = (hash + probes) & (buckets.size() - 1);
      if (const Bucket &bucket = buckets[place]; !bucket.entry || (bucket.hash == hash && bucket.entry->key == key))
        return place;
      if (probes % 16 == 0)
        chargeScan(16 * (key.size() + Meter::kBytesPerWork));
    }
  }

  void grow() {
    Vector<Bucket> larger(std::max<size_t>(2 * buckets_.size(), 16));
    for (const Bucket &bucket : buckets_)
      if (bucket.entry)
        larger[placeIn(larger, bucket.entry->key, bucket.hash)] = bucket;
    buckets_ = std::move(larger);
  }

  Vector<Bucket> buckets_; // A power of two in size, and at most half full.
  Vector<std::unique_ptr<Entry>> entries_;
};

} // namespace vshvm
