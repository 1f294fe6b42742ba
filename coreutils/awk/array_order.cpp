// POSIX leaves the order of `for (k in a)` open, but scripts' output shows it. It is worked out here, when a loop
// starts, by replaying the insertions on a table shaped like gawk's; look-ups never pay for it.
#include "coreutils/awk/array.h"

#include <algorithm>

namespace vshvm::awk {
namespace {

using Keys = std::span<const Value *>;

bool isSmallInteger(const Value *key) {
  return key->isNumber() && key->number() >= INT32_MIN && key->number() <= INT32_MAX;
}

uint32_t textHash(const Value *key) {
  char digits[kIntegerDigits];
  const std::string_view text =
      key->isText() ? key->text() : textBetween(digits, formatInteger(digits, truncated(key->number())));
  chargeWork(2 + text.size() / 4);
  uint32_t hash = 0;
  for (const char c : text)
    hash = hash * 65599 + static_cast<signed char>(c);
  return hash;
}

uint32_t integerHash(const Value *key) {
  auto hash = static_cast<uint32_t>(truncated(key->number()));
  hash ^= hash << 3;
  hash += hash >> 5;
  hash ^= hash << 4;
  hash += hash >> 17;
  hash ^= hash << 25;
  return hash + (hash >> 6);
}

struct Item {
  const Value *key;
  uint32_t hash;
};

// The order of a chained table that is given the items one by one. A chain's newest link comes first, and a link holds
// `perLink` items.
void arrange(std::span<Item> items, uint32_t bucketCount, size_t perLink) {
  Vector<uint32_t> ends(bucketCount + 1);
  for (const Item &item : items)
    ++ends[item.hash % bucketCount + 1];
  for (uint32_t bucket = 0; bucket < bucketCount; ++bucket)
    ends[bucket + 1] += ends[bucket];
  const Vector<Item> given(items.begin(), items.end());
  for (const Item &item : given)
    items[ends[item.hash % bucketCount]++] = item;
  for (uint32_t bucket = 0, start = 0; bucket < bucketCount; start = ends[bucket++]) {
    const std::span<Item> chain = items.subspan(start, ends[bucket] - start);
    for (size_t link = 0; perLink == 2 && link + 1 < chain.size(); link += 2)
      std::swap(chain[link], chain[link + 1]);
    std::reverse(chain.begin(), chain.end());
  }
  chargeWork(4 * items.size());
}

void orderHashed(Keys keys, uint32_t (*hash)(const Value *), size_t perLink) {
  static constexpr uint32_t kBucketCounts[] = {13, 127, 1021, 8191, 131071, 1048573, 8388593, 16777213};
  if (keys.size() < 2)
    return;
  Vector<Item> items;
  items.reserve(keys.size());
  for (const Value *key : keys)
    items.push_back({key, hash(key)});
  for (const uint32_t &bucketCount : kBucketCounts) {
    // The table grows just before it would hold three keys a bucket.
    const size_t count = &bucketCount == std::end(kBucketCounts) - 1
                             ? items.size()
                             : std::min<size_t>(items.size(), 3 * bucketCount - 1);
    arrange(std::span(items).first(count), bucketCount, perLink);
    if (count == items.size())
      break;
  }
  std::transform(items.begin(), items.end(), keys.begin(), [](const Item &item) { return item.key; });
}

// Moves the keys that pass to the end, keeping both orders, and returns them.
template <class Test> Keys moveToEnd(Keys keys, Test passes) {
  Vector<const Value *> passed;
  size_t kept = 0;
  for (const Value *key : keys) {
    if (passes(key))
      passed.push_back(key);
    else
      keys[kept++] = key;
  }
  std::copy(passed.begin(), passed.end(), keys.subspan(kept).begin());
  return keys.subspan(kept);
}

} // namespace

// The first subscript picks the kind of table, and those that do not suit it go in another that is visited first.
void orderAsGawk(Keys keys, bool startedWithIndex) {
  if (startedWithIndex) {
    const Keys indexes = moveToEnd(keys, [](const Value *key) { return isSmallInteger(key) && key->number() >= 0; });
    std::sort(indexes.begin(), indexes.end(), [](const Value *left, const Value *right) {
      chargeWork(1);
      return left->number() < right->number();
    });
    keys = keys.first(keys.size() - indexes.size());
  }
  if (!keys.empty() && isSmallInteger(keys[0])) {
    const Keys integers = moveToEnd(keys, isSmallInteger);
    orderHashed(integers, integerHash, 2);
    keys = keys.first(keys.size() - integers.size());
  }
  orderHashed(keys, textHash, 1);
}

} // namespace vshvm::awk
