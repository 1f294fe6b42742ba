#include "coreutils/awk/array.h"

#include "base/folded_product.h"
#include "base/switches.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace vshvm::awk {
namespace {

uint64_t mix(uint64_t left, uint64_t right) {
  return foldedProduct(left ^ 0x9E3779B97F4A7C15, right ^ 0xD6E8FEB86659FD93);
}

constexpr size_t kLongestPacked = 16;

// Two words that, with its size, tell a short text from any other. The sizes of words vary too much to branch on.
[[gnu::always_inline]] inline std::pair<uint64_t, uint64_t> packKey(std::string_view text) {
  if (text.size() < 4)
    return {packShort(text.data(), text.size()), 0};
  const char *first = text.data(), *last = first + text.size() - 4;
  const size_t inward = text.size() / 8 * 4;
  return {load<uint32_t>(first) << 32 | load<uint32_t>(last),
          load<uint32_t>(first + inward) << 32 | load<uint32_t>(last - inward)};
}

[[gnu::always_inline]] inline uint32_t hashOf(const Key &key) {
  if (!key.isText)
    return mix(key.integer, 0);
  const char *bytes = key.text.data();
  const size_t size = key.text.size();
  if (size <= kLongestPacked) {
    const auto [ends, middle] = packKey(key.text);
    return mix(ends, mix(middle, size));
  }
  if (size > 256)
    chargeScan(2 * size);
  uint64_t hash = size;
  for (size_t offset = 0; offset + 8 < size; offset += 8)
    hash = mix(load<uint64_t>(bytes + offset), hash);
  return mix(load<uint64_t>(bytes + size - 8), hash);
}

[[gnu::always_inline]] inline bool isSame(const Value &stored, const Key &key) {
  if (!key.isText)
    return stored.isNumber() && stored.number() == static_cast<double>(key.integer);
  if (!stored.isText() || stored.text().size() != key.text.size())
    return false;
  return key.text.size() <= kLongestPacked ? packKey(stored.text()) == packKey(key.text) : stored.text() == key.text;
}

} // namespace

void Key::takeInteger() {
  const bool negative = text[0] == '-';
  const std::string_view digits = text.substr(negative);
  if (digits.empty() || digits.size() > 15 || (digits[0] == '0' && text.size() > 1))
    return;
  int64_t value = 0;
  for (const char digit : digits) {
    if (!isDigit(digit))
      return;
    value = 10 * value + (digit - '0');
  }
  integer = negative ? -value : value;
  isText = false;
}

// Subarrays that die with it join a list, so depth costs no stack.
void Array::destroy(Array *array) noexcept {
  while (array) {
    const auto adopt = [&](Value &value) {
      if (value.isArray() && value.array().count == 1) {
        Array &child = value.array();
        ++child.count;
        child.nextToDestroy_ = std::exchange(array->nextToDestroy_, &child);
      }
    };
    for (Value &value : array->dense_)
      adopt(value);
    for (Entry &entry : array->entries_)
      adopt(entry.value);
    delete std::exchange(array, array->nextToDestroy_);
  }
}

[[gnu::always_inline]] inline Array::Entry *Array::findEntry(const Key &key) {
  if (slots_.empty())
    return nullptr;
  const uint32_t hash = hashOf(key);
  for (size_t probes = 0;; ++probes) {
    const Slot slot = slots_[(hash + probes) & (slots_.size() - 1)];
    if (slot.entry == 0)
      return nullptr;
    if (slot.hash == hash && isSame(entries_[slot.entry - 1].key, key))
      return &entries_[slot.entry - 1];
    if (probes % 64 == 63) [[unlikely]]
      chargeWork(128);
  }
}

// In a large array that only grows, subscripts and first values share blocks, as they will be freed together.
Value Array::keep(std::string_view text, Kind kind) {
  return size_ < bufferSize(64) || !takesQuickPaths() || hasErased_ || text.size() > 512 ? Value::copyOf(text, kind)
                                                                                         : pool_.carve(text, kind);
}

Value *Array::findHashed(const Key &key) {
  Entry *entry = findEntry(key);
  return entry ? &entry->value : nullptr;
}

void Array::place(Slot slot) {
  size_t index = slot.hash;
  // The slot of an erased entry may be taken over, so that erasing and inserting one key makes no long chain.
  for (Slot other; (other = slots_[index & (slots_.size() - 1)]).entry != 0; ++index)
    if (other.hash == slot.hash && entries_[other.entry - 1].key.kind() == Kind::Absent)
      break;
  slots_[index & (slots_.size() - 1)] = slot;
}

void Array::rebuildSlots() {
  const size_t live = size_ - (dense_.size() - holes_);
  chargeWork(2 * entries_.size());
  const Vector<Slot> old = std::exchange(slots_, Vector<Slot>(std::bit_ceil(std::max<size_t>(3 * live, 16))));
  if (live == entries_.size()) {
    for (const Slot slot : old)
      if (slot.entry != 0)
        place(slot);
  } else {
    std::erase_if(entries_, [](const Entry &entry) { return entry.key.kind() == Kind::Absent; });
    for (uint32_t index = 0; index < entries_.size(); ++index) {
      const Value &key = entries_[index].key;
      place({hashOf(key.isText() ? Key(key.text()) : Key(truncated(key.number()))), index + 1});
    }
  }
  entries_.reserve(slots_.size() / 2);
}

Value &Array::insertHashed(const Key &key) {
  if (2 * entries_.size() >= slots_.size())
    rebuildSlots();
  const uint32_t hash = hashOf(key);
  entries_.push_back({key.isText ? keep(key.text, Kind::String) : Value(static_cast<double>(key.integer)), {}});
  place({hash, static_cast<uint32_t>(entries_.size())});
  ++size_;
  return entries_.back().value;
}

Value &Array::insert(const Key &key) {
  if (size_ == 0)
    startedWithIndex_ = !key.isText && key.integer >= 0;
  const uint64_t index = static_cast<uint64_t>(key.integer) - 1;
  // A list may also start a little late, as it does when a header line is skipped.
  if (size_ == 0 && !key.isText && index < 4) {
    dense_.resize(index, Value::absent());
    holes_ = index;
  }
  if (key.isText || !startedWithIndex_ || index > dense_.size())
    return insertHashed(key);
  if (index == dense_.size())
    dense_.emplace_back();
  else
    --holes_;
  ++size_;
  return dense_[index] = Value();
}

// For a queue, which would otherwise keep a hole for everything that has passed through it.
void Array::dissolveDense() {
  Vector<Value> old = std::exchange(dense_, {});
  size_ -= old.size() - std::exchange(holes_, 0);
  for (size_t index = 0; index < old.size(); ++index)
    if (old[index].kind() != Kind::Absent)
      insertHashed(Key(static_cast<int64_t>(index + 1))) = std::move(old[index]);
}

void Array::erase(const Key &key) {
  hasErased_ = true;
  if (!key.isText && static_cast<uint64_t>(key.integer) - 1 < dense_.size()) {
    if (std::exchange(dense_[key.integer - 1], Value::absent()).kind() == Kind::Absent)
      return;
    --size_;
    for (++holes_; !dense_.empty() && dense_.back().kind() == Kind::Absent; --holes_)
      dense_.pop_back();
    if (holes_ > 1024 && holes_ > dense_.size() / 8 * 7)
      dissolveDense();
  } else if (Entry *entry = findEntry(key)) {
    *entry = {Value::absent(), {}};
    --size_;
  }
  if (size_ == 0)
    clear();
}

void Array::clear() { makeList(0); }

std::span<Value> Array::makeList(size_t count) {
  if (!slots_.empty()) {
    entries_.clear();
    slots_ = {};
  }
  dense_.resize(count);
  size_ = count;
  holes_ = 0;
  startedWithIndex_ = true;
  return dense_;
}

Vector<Value> Array::keys() const {
  chargeWork(4 * (dense_.size() + entries_.size()));
  Vector<const Value *> hashed;
  hashed.reserve(entries_.size());
  for (const Entry &entry : entries_)
    if (entry.key.kind() != Kind::Absent)
      hashed.push_back(&entry.key);
  orderAsGawk(hashed, startedWithIndex_);
  Vector<Value> keys;
  keys.reserve(size_);
  // With a dense part, the others end with their integers in rising order; it belongs before the first positive one.
  auto next = hashed.begin();
  const auto split = std::find_if(hashed.rbegin(), hashed.rend(), [](const Value *key) {
                       return !key->isNumber() || key->number() < 1 || key->number() > INT32_MAX;
                     }).base();
  for (; next != split; ++next)
    keys.push_back(**next);
  for (size_t index = 0; index < dense_.size(); ++index)
    if (dense_[index].kind() != Kind::Absent)
      keys.emplace_back(static_cast<double>(index + 1));
  for (; next != hashed.end(); ++next)
    keys.push_back(**next);
  return keys;
}

} // namespace vshvm::awk
