// A JSON value in two words. Numbers and strings of up to 14 bytes sit inside it, so most keys and leaves need no
// allocation and compare in two instructions. The rest is counted, and updated in place when it has one owner. Values
// never leave their sandbox, so the counts are not atomic. A long part of an array or a string is a view of the whole.
#pragma once

#include "text/character_index.h"
#include "text/strings.h"

#include <llvm/ADT/bit.h>

#include <bit>
#include <cstring>
#include <utility>

namespace vshvm::jq {

static_assert(std::endian::native == std::endian::little);

// In the order of sorting. An Error wraps what was raised, on its way from a function to the machine.
enum class Kind : uint8_t { Null, False, True, Number, String, Array, Object, Error };

// How YAML wrote a null or a boolean: as null, Null, NULL, ~ or nothing.
enum class Casing : uint8_t { Usual, Capitalized, Capitals, Tilde, Empty };

struct Member;

class Value {
public:
  static constexpr size_t kLongestShort = 14;

  Value() = default;
  explicit Value(bool truth) : high_(tagOf(truth ? Kind::True : Kind::False)) {}
  explicit Value(double number) : low_(llvm::bit_cast<uint64_t>(number)), high_(tagOf(Kind::Number)) {}
  template <std::integral T> explicit Value(T number) : Value(static_cast<double>(number)) {}
  // The text is valid UTF-8.
  explicit Value(std::string_view text) {
    if (text.size() > kLongestShort) {
      *this = Value(Kind::String, text);
      return;
    }
    low_ = packBytes(text.substr(0, 8));
    high_ =
        (text.size() > 8 ? packBytes(text.substr(8)) : 0) | tagOf(Kind::String) | uint64_t{text.size()} << kDetailShift;
  }
  explicit Value(const char *text) : Value(std::string_view(text)) {}

  // Replaces what is not UTF-8 with U+FFFD.
  static Value fromBytes(std::string_view bytes);
  // A number that prints as it was written: with so many places, or as `text`.
  static Value decimal(double number, unsigned places) {
    Value value(number);
    value.high_ |= uint64_t{places} << kDetailShift;
    return value;
  }
  static Value literal(double number, std::string_view text);
  static Value cased(Value nullOrBoolean, Casing casing) {
    nullOrBoolean.low_ = uint64_t{static_cast<uint8_t>(casing)} << kCasingShift;
    return nullOrBoolean;
  }
  static Value array(size_t capacity = 0) { return {Kind::Array, capacity}; }
  // Moves the items.
  static Value arrayFrom(std::span<Value> items);
  template <class... Items> static Value arrayOf(Items &&...items) {
    Value values[] = {Value(std::forward<Items>(items))...};
    return arrayFrom(values);
  }
  static Value object(size_t capacity = 0) { return {Kind::Object, capacity}; }
  // Moves keys and values, which alternate.
  static Value objectFrom(std::span<Value> contents);
  static Value error(Value raised);

  Value(const Value &other) : low_(other.low_), high_(other.high_) {
    if (isCounted())
      ++heap()->owners;
  }
  Value(Value &&other) noexcept : low_(std::exchange(other.low_, 0)), high_(std::exchange(other.high_, 0)) {}
  [[gnu::always_inline]] Value &operator=(Value other) noexcept {
    swap(other);
    return *this;
  }
  [[gnu::always_inline]] ~Value() {
    if (isCounted() && --heap()->owners == 0)
      destroy(heap());
  }
  void swap(Value &other) noexcept {
    std::swap(low_, other.low_);
    std::swap(high_, other.high_);
  }
  // Leaves null behind.
  Value take() { return std::move(*this); }

  Kind kind() const { return static_cast<Kind>((high_ & ~kCountedBit) >> kTagShift); }
  bool isNull() const { return high_ == 0; }
  bool isBoolean() const { return kind() == Kind::False || kind() == Kind::True; }
  bool isNumber() const { return kind() == Kind::Number; }
  bool isString() const { return kind() == Kind::String; }
  bool isArray() const { return high_ >> kTagShift == (tagOf(Kind::Array) | kCountedBit) >> kTagShift; }
  bool isObject() const { return high_ >> kTagShift == (tagOf(Kind::Object) | kCountedBit) >> kTagShift; }
  bool isContainer() const { return isArray() || isObject(); }
  bool isError() const { return high_ == (tagOf(Kind::Error) | kCountedBit); }
  bool isTrue() const { return high_ > tagOf(Kind::False); }
  // Whether another value may see its contents.
  bool isShared() const { return heap()->owners > 1 || heap()->isView; }
  size_t ownerCount() const { return heap()->owners; }
  // The same scalar or the very same container.
  bool isIdenticalTo(const Value &other) const { return low_ == other.low_ && high_ == other.high_; }

  // For yq: a number that stays with a value as it is copied, and with an array or an object as it is edited.
  uint32_t origin() const {
    if (kind() < Kind::Number)
      return static_cast<uint32_t>(low_);
    return isString() && !isCounted() ? 0 : static_cast<uint32_t>(high_);
  }
  void setOrigin(uint32_t origin);
  Casing casing() const { return kind() < Kind::Number ? static_cast<Casing>(low_ >> kCasingShift) : Casing::Usual; }

  double number() const { return isCounted() ? heap()->number : llvm::bit_cast<double>(low_); }
  unsigned places() const { return detail(); }
  bool isLiteral() const { return isCounted(); }

  // Of a string or a literal. A short one points into this very Value.
  std::string_view text() const {
    return isCounted() ? std::string_view(heap()->contents<char>(), heap()->size)
                       : std::string_view(reinterpret_cast<const char *>(this), detail());
  }
  bool hasSameText(const Value &other) const {
    return isIdenticalTo(other) || ((isCounted() || other.isCounted()) && text() == other.text());
  }
  void append(std::string_view more);
  // As countCharacters and characterOffset give for a string's text.
  size_t characterCount() const;
  size_t offsetOfCharacter(size_t index) const;
  // Of a string, in bytes, or of an array.
  Value part(size_t start, size_t end) const;

  // Of an array or an object.
  size_t size() const { return heap()->size; }
  // An element of an array or a member's value.
  const Value &child(size_t index) const;
  Value &editChild(size_t index) {
    reserve(0);
    return const_cast<Value &>(child(index));
  }

  std::span<const Value> items() const { return {heap()->contents<Value>(), size()}; }
  std::span<Value> editItems() {
    reserve(0);
    return {heap()->contents<Value>(), size()};
  }
  // For the machine's frames, whose owners all see a change.
  Value *slots() const { return heap()->contents<Value>(); }
  const Value &operator[](size_t index) const { return slots()[index]; }
  void push(Value item) {
    if (heap()->owners > 1 || size() >= heap()->capacity) [[unlikely]] // A view has no capacity.
      reallocate(size() + 1);
    new (slots() + heap()->size++) Value(std::move(item));
  }
  void pushAll(std::span<const Value> more);
  // Pads with nulls.
  void growTo(size_t newSize);
  void eraseItems(size_t start, size_t end);

  // In the order of insertion. Keys are strings.
  std::span<const Member> members() const;
  // The result is good until the object is changed, or the next call of members() or child() after an erase().
  const Value *find(const Value &key) const;
  // Or kNotFound.
  size_t positionOf(const Value &key) const;
  void erase(const Value &key);
  // Null if it is missing.
  Value get(std::string_view key) const;
  // Adds a null if the key is missing.
  Value &place(Value key);
  void set(std::string_view key, Value value) { place(Value(key)) = std::move(value); }

private:
  static constexpr int kTagShift = 56, kDetailShift = 48, kCasingShift = 32;
  static constexpr uint64_t kCountedBit = uint64_t{1} << 63;
  // A larger object has a hash table of member numbers after its members.
  static constexpr size_t kMostUnindexed = 16;

  // Its contents follow it. Those of a view are one Value, which owns what the view shows.
  struct Heap {
    uint32_t owners, size, capacity; // The last two count from `start`.
    Kind kind;
    bool isView;
    void *start; // After the beginning of the contents, once some have been dropped.
    union {
      Heap *nextToFree;
      double number;
      CharacterIndex *characters; // Of a string, or null.
      size_t holes;               // Of an object: erased members, with null keys, that `size` does not count.
    };

    template <class T> T *contents() { return static_cast<T *>(start); }
    char *base() { return reinterpret_cast<char *>(this + 1); }
    Value &viewed() { return *reinterpret_cast<Value *>(this + 1); }
    std::span<Value> ownedValues();
    size_t footprint();
  };

  Value(Kind kind, size_t capacity);
  Value(Kind kind, std::string_view text);
  // Up to eight of them, in registers: reading a word that was just written in parts is slow.
  static uint64_t packBytes(std::string_view bytes) {
    const size_t size = bytes.size();
    if (uint32_t first = 0, last = 0; size >= 4) {
      std::memcpy(&first, bytes.data(), 4);
      std::memcpy(&last, bytes.data() + size - 4, 4);
      return first | uint64_t{last} << (8 * (size - 4));
    }
    const auto byteAt = [&](size_t index) { return uint64_t{static_cast<uint8_t>(bytes[index])} << (8 * index); };
    return size ? byteAt(0) | byteAt(size / 2) | byteAt(size - 1) : 0;
  }
  static constexpr uint64_t tagOf(Kind kind) { return static_cast<uint64_t>(kind) << kTagShift; }
  static size_t tableSize(size_t capacity) { return capacity > kMostUnindexed ? std::bit_ceil(2 * capacity) : 0; }
  static size_t footprint(Kind kind, size_t capacity);
  static void destroy(Heap *first) noexcept;

  bool isCounted() const { return high_ & kCountedBit; }
  Heap *heap() const { return reinterpret_cast<Heap *>(low_); }
  unsigned detail() const { return static_cast<uint8_t>(high_ >> kDetailShift); }
  // Makes this the only owner, with at least that much room.
  void reserve(size_t capacity) {
    if (isShared() || capacity > heap()->capacity) [[unlikely]]
      reallocate(capacity);
  }
  void reallocate(size_t capacity);
  void takeOverViewed();
  void narrow(size_t start, size_t end);
  Heap &holder() const { return heap()->isView ? *heap()->viewed().heap() : *heap(); }
  CharacterIndex &characterIndex() const;
  std::string_view heldText() const;
  const Value *findSlowly(const Value &key) const;
  uint32_t &tableEntry(const Value &key, bool takesHole = false) const;
  void indexMembers() const;
  void closeHoles() const;

  uint64_t low_ = 0;  // A double, a pointer, the start of a short string, or a casing and an origin.
  uint64_t high_ = 0; // The rest of a short string or an origin; its length or a number's places; and the tag.
};

struct Member {
  Value key, value;
};

inline std::span<const Member> Value::members() const {
  if (heap()->holes) [[unlikely]]
    closeHoles();
  return {heap()->contents<Member>(), size()};
}

inline const Value &Value::child(size_t index) const { return isObject() ? members()[index].value : slots()[index]; }

// A key that is short enough is always kept inside its Value.
inline const Value *Value::find(const Value &key) const {
  if (heap()->capacity > kMostUnindexed || key.isCounted())
    return findSlowly(key);
  for (const Member &member : std::span(heap()->contents<Member>(), size()))
    if (key.isIdenticalTo(member.key))
      return &member.value;
  return nullptr;
}

// As `type` gives it.
std::string_view typeName(const Value &value);

} // namespace vshvm::jq
