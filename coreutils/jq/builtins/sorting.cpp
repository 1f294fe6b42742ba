// Natives that put an array in order, by its items or by an array of keys.
#include "coreutils/jq/builtins/builtins.h"

#include "base/switches.h"

#include <llvm/ADT/bit.h>

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

constexpr int kKindBits = 3;

// Orders as the value does, as far as 64 bits can, so that most comparisons need not look at the value.
uint64_t orderPrefix(const Value &value, bool isOutermost = true) {
  uint64_t bits = 0;
  if (value.isNumber() && !std::isnan(value.number())) {
    bits = llvm::bit_cast<uint64_t>(value.number() + 0.0);
    bits = value.number() < 0 ? ~bits : bits | uint64_t{1} << 63;
  } else if (value.isString()) {
    value.text().copy(reinterpret_cast<char *>(&bits), sizeof bits);
    bits = __builtin_bswap64(bits);
  } else if (value.isArray() && value.size() && isOutermost) {
    bits = orderPrefix(value[0], false);
  }
  return static_cast<uint64_t>(value.kind()) << (64 - kKindBits) | bits >> kKindBits;
}

struct SortEntry {
  uint64_t prefix;
  const Value *key;
};

Vector<SortEntry> sortKeys(const Value &keys) {
  Vector<SortEntry> entries;
  entries.reserve(keys.size());
  const bool usesPrefixes = takesQuickPaths();
  for (const Value &key : keys.items())
    entries.push_back({usesPrefixes ? orderPrefix(key) : 0, &key});
  requireMemory(entries.size() * sizeof(SortEntry));
  unsigned comparisons = 0;
  std::stable_sort(entries.begin(), entries.end(), [&](const SortEntry &left, const SortEntry &right) {
    constexpr unsigned kBatch = 1024;
    if (++comparisons % kBatch == 0)
      chargeWork(kBatch);
    if (left.prefix != right.prefix)
      return left.prefix < right.prefix;
    return !left.key->isIdenticalTo(*right.key) && compare(*left.key, *right.key) < 0;
  });
  return entries;
}

enum class Arrangement : uint8_t { Sorted, Unique, Grouped };

Value arrange(const Value &items, const Value &keys, Arrangement arrangement) {
  if (!items.isArray() || !keys.isArray() || items.size() != keys.size())
    return &items == &keys ? typeError(items, "cannot be sorted, as it is not an array")
                           : typeError(items, keys, "cannot be sorted, as they are not both arrays");
  Value result = Value::array(arrangement == Arrangement::Sorted ? items.size() : 0);
  const SortEntry *previous = nullptr;
  for (const SortEntry &entry : sortKeys(keys)) {
    const Value &item = items[entry.key - keys.slots()];
    const bool isNew = arrangement == Arrangement::Sorted || !previous || previous->prefix != entry.prefix ||
                       !equals(*previous->key, *entry.key);
    previous = &entry;
    if (isNew)
      result.push(arrangement == Arrangement::Grouped ? Value::arrayOf(item) : item);
    else if (arrangement == Arrangement::Grouped)
      result.editItems().back().push(item);
  }
  return result;
}

// The first of the least, or the last of the greatest.
Value extreme(const Value &items, const Value &keys, bool greatest) {
  if (!items.isArray() || !keys.isArray() || items.size() != keys.size())
    return typeError(items, keys, "cannot be iterated over");
  chargeWork(items.size());
  size_t best = 0;
  for (size_t position = 1; position < items.size(); ++position)
    if ((compare(keys[position], keys[best]) >= 0) == greatest)
      best = position;
  return items.size() ? items[best] : Value();
}

Value binarySearch(NativeCall call) {
  if (!call.input.isArray())
    return typeError(call.input, "cannot be searched from");
  size_t start = 0;
  for (size_t end = call.input.size(); start < end;) {
    const size_t middle = (start + end) / 2;
    const int order = compare(call.argument(), call.input[middle]);
    if (order == 0)
      return Value(middle);
    if (order < 0)
      end = middle;
    else
      start = middle + 1;
  }
  return Value(-1 - static_cast<int64_t>(start));
}

constexpr Native kNatives[] = {
    {"sort", 0, [](NativeCall call) { return arrange(call.input, call.input, Arrangement::Sorted); }},
    {"unique", 0, [](NativeCall call) { return arrange(call.input, call.input, Arrangement::Unique); }},
    {"min", 0, [](NativeCall call) { return extreme(call.input, call.input, false); }},
    {"max", 0, [](NativeCall call) { return extreme(call.input, call.input, true); }},
    {"_sort_by", 1, [](NativeCall call) { return arrange(call.input, call.argument(), Arrangement::Sorted); }},
    {"_unique_by", 1, [](NativeCall call) { return arrange(call.input, call.argument(), Arrangement::Unique); }},
    {"_group_by", 1, [](NativeCall call) { return arrange(call.input, call.argument(), Arrangement::Grouped); }},
    {"_min_by", 1, [](NativeCall call) { return extreme(call.input, call.argument(), false); }},
    {"_max_by", 1, [](NativeCall call) { return extreme(call.input, call.argument(), true); }},
    {"bsearch", 1, binarySearch},
};

} // namespace

std::span<const Native> sortingNatives() { return kNatives; }

} // namespace vshvm::jq
