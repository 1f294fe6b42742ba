#include "coreutils/jq/value.h"

#include "text/utf8.h"

#include <algorithm>
#include <memory>

namespace vshvm::jq {
namespace {

// How much of a bad sequence one U+FFFD stands for.
size_t invalidSequenceLength(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  const size_t expected = lead < 0xC2 || lead > 0xF4 ? 1 : std::countl_one(lead);
  if (expected > bytes.size())
    return bytes.size();
  size_t length = 1;
  while (length < expected && isContinuationByte(bytes[length]))
    ++length;
  return length;
}

} // namespace

Value::Value(Kind kind, size_t capacity) {
  if (capacity > INT32_MAX)
    Meter::exceed(Limit::Memory);
  auto *made = new (allocate(footprint(kind, capacity))) Heap{1, 0, static_cast<uint32_t>(capacity), kind, {}};
  if (kind == Kind::Object && capacity > kMostUnindexed)
    std::fill_n(reinterpret_cast<uint32_t *>(made->contents<Member>() + capacity), tableSize(capacity), 0);
  low_ = reinterpret_cast<uintptr_t>(made);
  high_ = tagOf(kind) | kCountedBit;
}

Value::Value(Kind kind, std::string_view text) : Value(kind, text.size()) {
  heap()->size = text.copy(heap()->contents<char>(), text.size());
}

Value Value::fromBytes(std::string_view bytes) {
  size_t valid = validUtf8PrefixLength(bytes);
  Value value(bytes.substr(0, valid));
  for (bytes.remove_prefix(valid); !bytes.empty(); bytes.remove_prefix(valid)) {
    chargeWork(4);
    value.append("\uFFFD");
    bytes.remove_prefix(invalidSequenceLength(bytes));
    valid = validUtf8PrefixLength(bytes);
    value.append(bytes.substr(0, valid));
  }
  return value;
}

Value Value::literal(double number, std::string_view text) {
  Value value(Kind::Number, text);
  value.heap()->number = number;
  return value;
}

Value Value::arrayFrom(std::span<Value> items) {
  Value value = array(items.size());
  std::uninitialized_move(items.begin(), items.end(), value.slots());
  value.heap()->size = items.size();
  return value;
}

Value Value::objectFrom(std::span<Value> contents) {
  Value value = object(contents.size() / 2);
  uint64_t seen = 0; // A bit for each kind of key so far, so that most keys need no search.
  for (Value *key = contents.data(); key < contents.data() + contents.size(); key += 2) {
    const uint64_t bit =
        uint64_t{1} << ((key->isCounted() ? key->heap()->size : key->low_ + key->high_) * 0x9E3779B97F4A7C15 >> 58);
    if (seen & bit || contents.size() > 2 * kMostUnindexed)
      value.place(std::move(key[0])) = std::move(key[1]);
    else
      new (value.heap()->contents<Member>() + value.heap()->size++) Member{std::move(key[0]), std::move(key[1])};
    seen |= bit;
  }
  return value;
}

Value Value::error(Value raised) {
  Value value(Kind::Error, 1);
  value.push(std::move(raised));
  return value;
}

size_t Value::footprint(Kind kind, size_t capacity) {
  if (kind == Kind::Object)
    return sizeof(Heap) + capacity * sizeof(Member) + tableSize(capacity) * sizeof(uint32_t);
  return sizeof(Heap) + capacity * (kind >= Kind::Array ? sizeof(Value) : 1);
}

void Value::destroy(Heap *first) noexcept {
  first->nextToFree = nullptr;
  while (Heap *dead = first) {
    first = dead->nextToFree;
    for (const Value &child : std::span(dead->contents<Value>(), dead->valueCount()))
      if (child.isCounted() && --child.heap()->owners == 0)
        child.heap()->nextToFree = std::exchange(first, child.heap());
    deallocate(dead, footprint(dead->kind, dead->capacity));
  }
}

void Value::reallocate(size_t capacity) {
  constexpr size_t kLeastGrown = 4;
  Heap &old = *heap();
  const size_t doubled = std::min<size_t>(size_t{2} * old.size, INT32_MAX);
  Value copy(old.kind, capacity <= old.size ? old.size : std::max({capacity, isShared() ? 0 : doubled, kLeastGrown}));
  chargeWork(1 + old.valueCount() / 4);
  copy.heap()->size = old.size;
  copy.heap()->origin = origin();
  if (old.kind == Kind::String)
    std::memcpy(copy.heap()->contents<char>(), old.contents<char>(), old.size);
  else if (isShared())
    std::uninitialized_copy_n(slots(), old.valueCount(), copy.slots());
  else
    std::uninitialized_move_n(slots(), old.valueCount(), copy.slots());
  swap(copy);
  if (isObject() && heap()->capacity > kMostUnindexed)
    for (uint32_t number = 1; const Member &member : members())
      tableEntry(member.key) = number++;
}

void Value::append(std::string_view more) {
  const size_t oldSize = text().size(), newSize = oldSize + more.size();
  if (newSize <= kLongestShort) {
    const Value tail(more);
    const auto bytes =
        (static_cast<unsigned __int128>(tail.high_ << (64 - kDetailShift) >> (64 - kDetailShift)) << 64 | tail.low_)
        << (8 * oldSize);
    low_ |= static_cast<uint64_t>(bytes);
    high_ += static_cast<uint64_t>(bytes >> 64) + (uint64_t{more.size()} << kDetailShift);
    return;
  }
  if (!isCounted()) {
    Value longer(Kind::String, newSize + kLongestShort);
    longer.heap()->size = text().copy(longer.heap()->contents<char>(), oldSize);
    swap(longer);
  }
  reserve(newSize);
  heap()->size += more.copy(heap()->contents<char>() + oldSize, more.size());
}

void Value::pushAll(std::span<const Value> more) {
  chargeWork(1 + more.size() / 4);
  reserve(size() + more.size());
  std::uninitialized_copy(more.begin(), more.end(), slots() + size());
  heap()->size += more.size();
}

void Value::growTo(size_t newSize) {
  reserve(newSize);
  for (uint32_t &count = heap()->size; count < newSize; ++count)
    new (slots() + count) Value;
}

uint32_t &Value::tableEntry(const Value &key) const {
  constexpr uint64_t kLowSeed = 0x9E3779B97F4A7C15, kHighSeed = 0xD6E8FEB86659FD93;
  constexpr size_t kLongProbe = 64;
  const auto product = static_cast<unsigned __int128>(key.low_ ^ kLowSeed) * (key.high_ ^ kHighSeed);
  const uint64_t hash = key.isCounted() ? hashBytes(key.text()) : static_cast<uint64_t>(product ^ product >> 64);
  const Member *all = heap()->contents<Member>();
  auto *table = reinterpret_cast<uint32_t *>(heap()->contents<Member>() + heap()->capacity);
  const size_t mask = tableSize(heap()->capacity) - 1;
  for (size_t probes = 1;; ++probes) {
    uint32_t &entry = table[(hash + probes) & mask];
    if (!entry || key.hasSameText(all[entry - 1].key))
      return entry;
    if (probes % kLongProbe == 0)
      chargeWork(kLongProbe);
  }
}

Value Value::get(std::string_view key) const {
  const Value *found = find(Value(key));
  return found ? *found : Value();
}

Value &Value::place(Value key) {
  reserve(0);
  if (const Value *found = find(key))
    return const_cast<Value &>(*found);
  reserve(size() + 1);
  if (heap()->capacity > kMostUnindexed)
    tableEntry(key) = size() + 1;
  return (new (heap()->contents<Member>() + heap()->size++) Member{std::move(key), {}})->value;
}

std::string_view typeName(const Value &value) {
  static constexpr char kNames[][8] = {"null", "boolean", "boolean", "number", "string", "array", "object", "error"};
  return kNames[static_cast<size_t>(value.kind())];
}

} // namespace vshvm::jq
