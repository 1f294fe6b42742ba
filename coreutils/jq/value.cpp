#include "coreutils/jq/value.h"

#include "base/switches.h"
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
  auto *made =
      new (allocate(footprint(kind, capacity))) Heap{1, 0, static_cast<uint32_t>(capacity), kind, false, nullptr, {}};
  made->start = made->base();
  if (kind == Kind::Object)
    made->holes = 0;
  else if (kind == Kind::String)
    made->characters = nullptr;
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
    if (key->isCounted() && key->heap()->size <= kLongestShort) [[unlikely]]
      *key = Value(key->text());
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

inline size_t Value::footprint(Kind kind, size_t capacity) {
  if (kind == Kind::Object)
    return sizeof(Heap) + capacity * sizeof(Member) + tableSize(capacity) * sizeof(uint32_t);
  return sizeof(Heap) + capacity * (kind >= Kind::Array ? sizeof(Value) : 1);
}

// Of a view, or of a container that has no holes.
inline std::span<Value> Value::Heap::ownedValues() {
  if (isView)
    return {&viewed(), 1};
  return {contents<Value>(), kind == Kind::Object ? size_t{2} * size : size};
}

inline size_t Value::Heap::footprint() {
  return isView ? Value::footprint(Kind::Array, 1) : Value::footprint(kind, capacity) + (contents<char>() - base());
}

void Value::destroy(Heap *first) noexcept {
  Heap *doomed = nullptr;
  const auto doom = [&](Heap * heap) __attribute__((always_inline)) {
    if (heap->kind < Kind::Array && !heap->isView) {
      if (heap->kind == Kind::String)
        delete heap->characters;
      deallocate(heap, heap->footprint());
      return;
    }
    if (heap->kind == Kind::Object) // The link is about to take the place of this count.
      heap->size += heap->holes;
    heap->nextToFree = doomed;
    doomed = heap;
  };
  doom(first);
  while (Heap *dead = doomed) {
    doomed = dead->nextToFree;
    for (const Value &child : dead->ownedValues())
      if (child.isCounted() && --child.heap()->owners == 0)
        doom(child.heap());
    deallocate(dead, dead->footprint());
  }
}

void Value::setOrigin(uint32_t origin) {
  if (origin == this->origin())
    return;
  if (isString() && !isCounted()) // It has no room for one.
    *this = Value(Kind::String, text());
  uint64_t &word = kind() < Kind::Number ? low_ : high_;
  word = (word & ~uint64_t{UINT32_MAX}) | origin;
}

void Value::reallocate(size_t capacity) {
  constexpr size_t kLeastGrown = 4;
  if (heap()->isView && heap()->owners == 1 && holder().owners == 1) {
    takeOverViewed();
    if (capacity <= heap()->capacity)
      return;
  }
  if (isObject() && heap()->holes)
    closeHoles();
  Heap &old = *heap();
  const size_t doubled = std::min<size_t>(size_t{2} * old.size, INT32_MAX);
  Value copy(old.kind, capacity <= old.size ? old.size : std::max({capacity, isShared() ? 0 : doubled, kLeastGrown}));
  const size_t valueCount = isObject() ? size_t{2} * old.size : isString() ? 0 : old.size;
  chargeWork(1 + valueCount / 4);
  copy.heap()->size = old.size;
  copy.high_ = high_;
  if (old.kind == Kind::String)
    std::memcpy(copy.heap()->contents<char>(), old.contents<char>(), old.size);
  else if (isShared())
    std::uninitialized_copy_n(slots(), valueCount, copy.slots());
  else
    std::uninitialized_move_n(slots(), valueCount, copy.slots());
  swap(copy);
  if (isObject())
    indexMembers();
}

// Nothing else sees what this view shows, so it can become the owner. That keeps a queue's steps short.
void Value::takeOverViewed() {
  Value whole = heap()->viewed().take();
  const size_t start = (heap()->contents<char>() - whole.heap()->contents<char>()) / (isArray() ? sizeof(Value) : 1);
  whole.narrow(start, start + size());
  whole.high_ = high_;
  swap(whole);
}

// Of an array or a string that has one owner.
void Value::narrow(size_t start, size_t end) {
  Heap &own = *heap();
  if (isArray()) {
    std::destroy(slots(), slots() + start);
    std::destroy(slots() + end, slots() + size());
  }
  own.start = own.contents<char>() + start * (isArray() ? sizeof(Value) : 1);
  own.capacity -= start;
  own.size = end - start;
  if (isString() && own.characters)
    own.characters->truncate(heldText().size());
}

Value Value::part(size_t start, size_t end) const {
  constexpr size_t kFewestViewedBytes = 256;
  const size_t count = end - start, unit = isArray() ? sizeof(Value) : 1;
  // A view keeps all of the whole alive, so it must show most of it.
  if (isCounted() && count * unit > bufferSize(kFewestViewedBytes) && 2 * count > holder().size && takesQuickPaths()) {
    Value view = arrayOf(heap()->isView ? heap()->viewed() : *this);
    *view.heap() = {1, static_cast<uint32_t>(count), 0, kind(), true, heap()->contents<char>() + start * unit, {}};
    view.high_ = tagOf(kind()) | kCountedBit;
    return view;
  }
  if (isString()) {
    chargeScan(count);
    return Value(text().substr(start, count));
  }
  Value copy = array(count);
  copy.pushAll(items().subspan(start, count));
  return copy;
}

// With what has been dropped from its front, so that the index stays good.
std::string_view Value::heldText() const {
  Heap &whole = holder();
  return textBetween(whole.base(), whole.contents<char>() + whole.size);
}

CharacterIndex &Value::characterIndex() const {
  Heap &whole = holder();
  if (!whole.characters)
    whole.characters = new CharacterIndex;
  return *whole.characters;
}

size_t Value::characterCount() const {
  if (isCounted() && CharacterIndex::suits(size()))
    return characterIndex().count(heldText(), text());
  chargeScan(text().size());
  return countCharacters(text());
}

size_t Value::offsetOfCharacter(size_t index) const {
  if (isCounted() && CharacterIndex::suits(size()))
    return characterIndex().offsetOf(heldText(), text(), index);
  return characterOffset(text(), index);
}

void Value::append(std::string_view more) {
  const size_t oldSize = text().size(), newSize = oldSize + more.size();
  if (isCounted()) {
    high_ &= ~uint64_t{UINT32_MAX}; // It is another string now.
  } else if (newSize <= kLongestShort) {
    const Value tail(more);
    const auto bytes =
        (static_cast<unsigned __int128>(tail.high_ << (64 - kDetailShift) >> (64 - kDetailShift)) << 64 | tail.low_)
        << (8 * oldSize);
    low_ |= static_cast<uint64_t>(bytes);
    high_ += static_cast<uint64_t>(bytes >> 64) + (uint64_t{more.size()} << kDetailShift);
    return;
  } else {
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

// It moves the shorter side.
void Value::eraseItems(size_t start, size_t end) {
  const size_t count = end - start;
  if (isShared() && (start == 0 || end == size())) {
    const uint32_t kept = origin();
    *this = start == 0 ? part(end, size()) : part(0, start);
    setOrigin(kept);
    return;
  }
  const std::span<Value> all = editItems();
  chargeWork(1 + std::min(start, all.size() - end) / 4);
  if (start < all.size() - end) {
    std::move_backward(all.data(), all.data() + start, all.data() + end);
    narrow(count, all.size());
  } else {
    std::move(all.data() + end, all.data() + all.size(), all.data() + start);
    narrow(0, all.size() - count);
  }
}

// The entry that has the key's member, or else a free one. With `takesHole`, that of an erased member counts as free.
uint32_t &Value::tableEntry(const Value &key, bool takesHole) const {
  constexpr uint64_t kLowSeed = 0x9E3779B97F4A7C15, kHighSeed = 0xD6E8FEB86659FD93;
  constexpr size_t kLongProbe = 64;
  const auto product = static_cast<unsigned __int128>(key.low_ ^ kLowSeed) * (key.high_ ^ kHighSeed);
  const uint64_t hash = key.isCounted() ? hashBytes(key.text()) : static_cast<uint64_t>(product ^ product >> 64);
  const Member *all = heap()->contents<Member>();
  auto *table = reinterpret_cast<uint32_t *>(heap()->contents<Member>() + heap()->capacity);
  const size_t mask = tableSize(heap()->capacity) - 1;
  for (size_t probes = 1;; ++probes) {
    uint32_t &entry = table[(hash + probes) & mask];
    if (!entry || (takesHole && all[entry - 1].key.isNull()))
      return entry;
    if (key.isCounted() ? key.hasSameText(all[entry - 1].key) : key.isIdenticalTo(all[entry - 1].key))
      return entry;
    if (probes % kLongProbe == 0)
      chargeWork(kLongProbe);
  }
}

// Into an empty table.
void Value::indexMembers() const {
  if (heap()->capacity > kMostUnindexed)
    for (uint32_t number = 1; const Member &member : members())
      tableEntry(member.key) = number++;
}

// No value changes by it, so it is done even to an object that is shared.
void Value::closeHoles() const {
  Heap &own = *heap();
  chargeWork(own.capacity);
  Member *const first = own.contents<Member>();
  Member *const end = first + own.size + own.holes;
  std::destroy(std::remove_if(first, end, [](const Member &member) { return member.key.isNull(); }), end);
  own.holes = 0;
  std::fill_n(reinterpret_cast<uint32_t *>(first + own.capacity), tableSize(own.capacity), 0);
  indexMembers();
}

const Value *Value::findSlowly(const Value &key) const {
  if (key.isCounted() && key.size() <= kLongestShort)
    return find(Value(key.text()));
  if (heap()->capacity > kMostUnindexed) {
    const uint32_t number = tableEntry(key);
    return number ? &heap()->contents<Member>()[number - 1].value : nullptr;
  }
  for (const Member &member : members())
    if (key.hasSameText(member.key))
      return &member.value;
  return nullptr;
}

size_t Value::positionOf(const Value &key) const {
  const auto *first = reinterpret_cast<const Value *>(members().data());
  const Value *found = find(key);
  return found ? (found - first) / 2 : kNotFound;
}

// A large object keeps a hole until someone needs its members in a row, so that many deletions cost one pass.
void Value::erase(const Value &key) {
  if (!find(key))
    return;
  reserve(0);
  Heap &own = *heap();
  own.contents<Member>()[(find(key) - slots()) / 2] = {};
  --own.size;
  ++own.holes;
  if (own.capacity <= kMostUnindexed || !takesQuickPaths())
    closeHoles();
  else if (own.size < own.capacity / 4)
    reallocate(0);
}

Value Value::get(std::string_view key) const {
  const Value *found = find(Value(key));
  return found ? *found : Value();
}

Value &Value::place(Value key) {
  reserve(0);
  if (const Value *found = find(key))
    return const_cast<Value &>(*found);
  if (key.isCounted() && key.size() <= kLongestShort) [[unlikely]]
    key = Value(key.text());
  if (size() + heap()->holes == heap()->capacity)
    reallocate(size() + 1);
  const size_t position = size() + heap()->holes;
  if (heap()->capacity > kMostUnindexed)
    tableEntry(key, true) = position + 1;
  ++heap()->size;
  return (new (heap()->contents<Member>() + position) Member{std::move(key), {}})->value;
}

std::string_view typeName(const Value &value) {
  static constexpr char kNames[][8] = {"null", "boolean", "boolean", "number", "string", "array", "object", "error"};
  return kNames[static_cast<size_t>(value.kind())];
}

} // namespace vshvm::jq
