// What constants, variables and the VM's stack hold, in sixteen bytes: short text inline, long text as a slice of a
// shared block, an integer that has no text yet, or a list.
#pragma once

#include "base/chunk.h"
#include "text/strings.h"

#include <bit>
#include <cstring>

namespace vshvm {

struct ValueList;

class Value {
public:
  // Tags below Integer are the length of inline text. Those from LongText up hold a reference.
  enum class Tag : uint8_t {
    Integer = 16,
    Unset,
    Mark,      // Where a run of fields starts on the stack.
    Key,       // In an array's elements: a subscript and a value follow.
    AppendKey, // The same for +=.
    LongText = 32,
    Each,     // $@ and ${a[@]}
    Joined,   // $* and ${a[*]}
    Compound, // NAME=(...) as an argument: "NAME=" and then the elements.
  };
  static constexpr size_t kMostInline = 15;
  using Bits = unsigned __int128;

  Value() = default; // Unset.
  explicit Value(Tag tag) : high_(tagged(tag)) {}
  explicit Value(int64_t integer) : low_(static_cast<uint64_t>(integer)), high_(tagged(Tag::Integer)) {}
  explicit Value(std::string_view text) {
    if (text.size() <= kMostInline)
      setInline(text);
    else
      setLong(text);
  }
  explicit Value(const Chunk &bytes);
  Value(Tag tag, Ref<ValueList> list) : low_(reinterpret_cast<uintptr_t>(list.leak())), high_(tagged(tag)) {}
  static Value emptyText() { return Value(Tag{0}); }
  // An integer if the text is one's plain decimal form.
  static Value parsed(std::string_view text);
  static bool parsePlainDecimal(std::string_view text, int64_t &result);
  static Value decimal(int64_t integer); // As text.
  // Turns the parts into text.
  static Value concatenation(std::span<Value> parts);

  Value(const Value &other) : low_(other.low_), high_(other.high_) {
    if (isCounted())
      counted()->retain();
  }
  Value(Value &&other) noexcept : low_(other.low_), high_(std::exchange(other.high_, tagged(Tag::Unset))) {}
  Value &operator=(Value other) noexcept {
    std::swap(low_, other.low_);
    std::swap(high_, other.high_);
    return *this;
  }
  ~Value() {
    if (isCounted())
      release(low_, tag());
  }

  Tag tag() const { return static_cast<Tag>(high_ >> kTagShift); }
  bool isUnset() const { return tag() == Tag::Unset; }
  bool isInteger() const { return high_ == tagged(Tag::Integer); }
  // Short text or an integer: the commonest values, which are set, small, and copied without counting.
  bool isImmediate() const { return tag() <= Tag::Integer; }
  bool isList() const { return tag() > Tag::LongText; }
  bool isKeyMark() const { return tag() == Tag::Key || tag() == Tag::AppendKey; }
  // Any text that fits inline is inline.
  bool isShortText() const { return tag() < Tag::Integer; }
  bool isText() const { return isShortText() || tag() == Tag::LongText; }
  // Long enough that a pass over it has to count as work.
  bool isHuge() const { return tag() == Tag::LongText && static_cast<uint32_t>(high_) >= 2048; }
  // Unset, or text of no length.
  bool isEmpty() const { return tag() == Tag{0} || isUnset(); }

  // A quick test that may miss equal long texts.
  bool isIdenticalTo(const Value &other) const { return high_ == other.high_ && low_ == other.low_; }
  size_t identityHash() const { return (low_ ^ high_) * 0x9e3779b97f4a7c15 >> 48; }
  bool hasSameText(const Value &other) const;
  // Of short text: its bytes from the lowest up, then zeros, and its length as the highest.
  Bits bits() const { return Bits{high_} << 64 | low_; }
  static constexpr Bits maskOfFirst(size_t bytes) { return (Bits{1} << 8 * bytes) - 1; }

  int64_t integer() const { return static_cast<int64_t>(low_); }
  // For a value that is an integer already.
  void replaceInteger(int64_t integer) { low_ = static_cast<uint64_t>(integer); }
  // Succeeds only for plain decimals, because 010 is octal and a+1 is an expression.
  bool toInteger(int64_t &result) const {
    if (isInteger()) [[likely]] {
      result = integer();
      return true;
    }
    return isText() && parsePlainDecimal(view(), result);
  }
  ValueList &list() const { return *reinterpret_cast<ValueList *>(low_); } // NOLINT(performance-no-int-to-ptr)

  // Empty unless it is text. Inline text moves with the value, and so does its view.
  std::string_view view() const {
    if (isShortText())
      return {reinterpret_cast<const char *>(this), static_cast<size_t>(tag())};
    if (tag() == Tag::LongText)
      return {block()->data() + offset(), static_cast<uint32_t>(high_)};
    return "";
  }
  // Turns it into text first.
  std::string_view text() {
    if (!isText()) [[unlikely]]
      becomeText();
    return view();
  }
  void appendTo(String &out) const;
  // Grows in place when nothing else shares the text.
  void append(std::string_view more);
  // For text. These count bytes.
  Value slice(size_t start, size_t size) const;
  void narrow(size_t start, size_t size); // To that slice.
  bool isAscii() const { return isShortText() ? !((low_ | high_) & 0x80808080'80808080) : isOtherAscii(); }

private:
  static_assert(std::endian::native == std::endian::little, "inline text ends just before the tag");
  static constexpr int kTagShift = 56;
  static constexpr size_t kMostOffset = (size_t{1} << 24) - 1;
  static constexpr uint64_t tagged(Tag tag) { return uint64_t{static_cast<uint8_t>(tag)} << kTagShift; }
  static void release(uint64_t pointer, Tag tag) noexcept;
  template <class T> static uint64_t load(const char *bytes) {
    T word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  bool isCounted() const { return tag() >= Tag::LongText; }
  // NOLINTBEGIN(performance-no-int-to-ptr)
  const Counted *counted() const { return reinterpret_cast<const Counted *>(low_); }
  Block *block() const { return reinterpret_cast<Block *>(low_); }
  // NOLINTEND(performance-no-int-to-ptr)
  size_t offset() const { return high_ >> 32 & kMostOffset; }

  // Two overlapping loads, which are cheaper than a call of memcpy.
  void setInline(std::string_view text) {
    const char *bytes = text.data();
    const size_t size = text.size();
    high_ = uint64_t{size} << kTagShift;
    if (size >= 8) {
      low_ = load<uint64_t>(bytes);
      high_ |= load<uint64_t>(bytes + size - 8) >> 8 >> 8 * (15 - size);
    } else if (size >= 4) {
      low_ = load<uint32_t>(bytes) | load<uint32_t>(bytes + size - 4) << 8 * (size - 4);
    } else if (size > 0) {
      low_ = load<uint8_t>(bytes) | load<uint8_t>(bytes + size / 2) << 8 * (size / 2) |
             load<uint8_t>(bytes + size - 1) << 8 * (size - 1);
    }
  }
  static Value shortText(Bits bytes, size_t size);
  Bits shortBytes() const { return bits() & maskOfFirst(kMostInline); }
  bool mayShare(size_t start, size_t size) const;
  bool isOtherAscii() const;
  void setLong(std::string_view text);
  void setSlice(Ref<Block> block, size_t offset, size_t size);
  void becomeText();

  uint64_t low_ = 0;
  uint64_t high_ = tagged(Tag::Unset);
};

struct ValueList : Counted {
  Vector<Value> items;
};

// A Compound as NAME=(...), with each key and element written by `appendItem`.
String describeCompound(const Value &compound, void (*appendItem)(String &, std::string_view));

// The text of a value that must stay as it is.
class ValueText {
public:
  explicit ValueText(const Value &value)
      : text_(value.isInteger() ? textBetween(digits_, formatInteger(digits_, value.integer())) : value.view()) {}
  ValueText(const ValueText &) = delete;

  std::string_view operator*() const { return text_; }
  const std::string_view *operator->() const { return &text_; }

private:
  char digits_[kIntegerDigits];
  std::string_view text_;
};

inline bool Value::hasSameText(const Value &other) const {
  if (isImmediate() && other.isImmediate() && isInteger() == other.isInteger())
    return isIdenticalTo(other);
  return *ValueText(*this) == *ValueText(other);
}

} // namespace vshvm
