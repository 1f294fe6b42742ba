// Awk's values. They never leave their process, so their counts are not atomic.
#pragma once

#include "base/chunk.h"
#include "text/character_index.h"
#include "text/strings.h"

#include <llvm/ADT/bit.h>

#include <cstring>
#include <memory>

namespace vshvm::awk {

class Array;

// What a value keeps alive.
struct Owner : Metered {
  enum class Type : uint8_t { Text, Input, Array };
  explicit Owner(Type type) : type(type) {}
  static void destroy(Owner *owner) noexcept;

  size_t count = 1;
  const Type type;
};

// Strings are slices of one of these, so fields and substrings copy nothing.
struct TextOwner : Owner {
  enum class Content : uint8_t { Unknown, Ascii, Mixed };
  using Owner::Owner;

  Content content = Content::Unknown;
  uint32_t used = 0, capacity = 0;       // For Type::Text, whose bytes follow it.
  std::unique_ptr<CharacterIndex> index; // Made when the characters of a long slice are first counted.
  char *bytes() { return reinterpret_cast<char *>(this + 1); }
  std::string_view all();
};

struct InputOwner : TextOwner {
  explicit InputOwner(Chunk chunk) : TextOwner(Type::Input), chunk(std::move(chunk)) {}
  Chunk chunk;
};

enum class Kind : uint8_t {
  Untyped,
  Unassigned, // Reads the same, but can no longer become an array.
  Number,
  Array,
  Absent, // A hole in an array.
  String,
  Input, // Text from outside, which compares as a number if it looks like one.
  Regex,
};

class Value {
public:
  Value() = default;
  Value(double number) : bits_(llvm::bit_cast<uint64_t>(number)), shape_(shapeOf(Kind::Number)) {}
  Value(const Value &other) : bits_(other.bits_), shape_(other.shape_), owner_(other.owner_) {
    if (owner_)
      ++owner_->count;
  }
  Value(Value &&other) noexcept
      : bits_(other.bits_), shape_(std::exchange(other.shape_, 0)), owner_(std::exchange(other.owner_, nullptr)) {}
  ~Value() { release(owner_); }
  Value &operator=(const Value &other) { // NOLINT(bugprone-unhandled-self-assignment): it retains first.
    if (other.owner_)
      ++other.owner_->count;
    take(other, other.owner_);
    return *this;
  }
  Value &operator=(Value &&other) noexcept {
    take(other, std::exchange(other.owner_, nullptr));
    return *this;
  }

  void swap(Value &other) noexcept {
    std::swap(bits_, other.bits_);
    std::swap(shape_, other.shape_);
    std::swap(owner_, other.owner_);
  }

  static Value copyOf(std::string_view text, Kind kind = Kind::String);
  // A string whose bytes the caller fills in.
  static Value withRoom(size_t size, char *&bytes, size_t capacity = 0);
  // The text outlives the value. `regex` is its place among the program's compiled ones, from 1.
  static Value constant(std::string_view text, Kind kind = Kind::String, uint16_t regex = 0);
  static Value fromChunk(Chunk chunk);
  static Value newArray();
  // These two differ from other numbers and empty fields only for typeof.
  static Value boolean(bool truth) { return Value(truth).marked(); }
  static Value missingField() { return constant("", Kind::Input).marked(); }
  static Value absent() { return constant({}, Kind::Absent); }

  Kind kind() const { return static_cast<Kind>(shape_); }
  bool isNumber() const { return kind() == Kind::Number; }
  bool isText() const { return kind() >= Kind::String; }
  bool isArray() const { return kind() == Kind::Array; }
  double number() const { return llvm::bit_cast<double>(bits_); }
  std::string_view text() const { return {data(), size()}; }
  Array &array() const { return *reinterpret_cast<Array *>(owner_); }
  uint16_t regex() const { return shape_ >> 16; }
  bool isMarked() const { return shape_ & kMark; }

  void relocate(Value &other) {
    take(other, std::exchange(other.owner_, nullptr));
    other.shape_ = 0;
  }
  void reset() {
    shape_ = 0;
    release(std::exchange(owner_, nullptr));
  }
  void setNumber(double number) {
    bits_ = llvm::bit_cast<uint64_t>(number);
    shape_ = shapeOf(Kind::Number);
    if (owner_) [[unlikely]]
      release(std::exchange(owner_, nullptr));
  }
  // `part` lies in the text of `whole`, or in the same block of input.
  void setSlice(const Value &whole, std::string_view part, Kind kind) {
    setText(part, kind);
    if (owner_ != whole.owner_) {
      if (whole.owner_)
        ++whole.owner_->count;
      release(std::exchange(owner_, whole.owner_));
    }
  }
  Value slice(std::string_view part, Kind kind) const {
    Value value;
    value.setSlice(*this, part, kind);
    return value;
  }

  // These are for text. Appending takes amortised constant time a byte.
  void append(std::string_view more);
  // For a value that serves as a pool: a copy of the text in a block that many such copies share.
  Value carve(std::string_view text, Kind kind);
  // As countCharacters and characterOffset give for a part of its text.
  size_t countCharactersOf(std::string_view part) const;
  size_t characterOffsetIn(std::string_view part, size_t index) const;
  // Whether it is known to be ASCII without a pass over a long text.
  bool isPlainlyAscii() const { return (owner_ && textOwner().content == TextOwner::Content::Ascii) || checkAscii(); }
  // How many bytes from the start of the text may be read.
  size_t readableSize() const {
    return owner_ && owner_->type == Owner::Type::Input ? static_cast<InputOwner *>(owner_)->chunk.view().end() - data()
                                                        : size();
  }
  // Whether keeping it would pin much memory besides its own.
  bool pinsMore() const {
    return owner_ && isText() && (owner_->type == Owner::Type::Input || textOwner().used / 4 > size() + 16);
  }

private:
  static constexpr uint64_t kMark = 1 << 8;
  Value marked() && {
    shape_ |= kMark;
    return std::move(*this);
  }
  static constexpr uint64_t shapeOf(Kind kind, uint64_t size = 0) { return size << 32 | static_cast<uint64_t>(kind); }
  const char *data() const { return llvm::bit_cast<const char *>(static_cast<uintptr_t>(bits_)); }
  size_t size() const { return shape_ >> 32; }
  void setText(std::string_view text, Kind kind) {
    bits_ = llvm::bit_cast<uintptr_t>(text.data());
    shape_ = shapeOf(kind, text.size());
  }
  static void release(Owner *owner) {
    if (owner && --owner->count == 0)
      Owner::destroy(owner);
  }
  void take(const Value &other, Owner *owner) {
    bits_ = other.bits_;
    shape_ = other.shape_;
    release(std::exchange(owner_, owner));
  }
  TextOwner &textOwner() const { return *static_cast<TextOwner *>(owner_); }
  bool checkAscii() const;
  CharacterIndex &characterIndex() const;

  // Each word is always written whole: reading a word just after writing part of it stalls the processor.
  uint64_t bits_ = 0;  // The number, or where the text is.
  uint64_t shape_ = 0; // The size, the regex, the mark and the kind.
  Owner *owner_ = nullptr;
};

template <class Word> uint64_t load(const char *bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Up to eight bytes as a word that, with their count, tells them from any others.
[[gnu::always_inline]] inline uint64_t packShort(const char *bytes, size_t size) {
  if (size >= 4)
    return load<uint32_t>(bytes) << 32 | load<uint32_t>(bytes + size - 4);
  return size == 0
             ? 0
             : load<uint8_t>(bytes) << 16 | load<uint8_t>(bytes + size / 2) << 8 | load<uint8_t>(bytes + size - 1);
}

[[gnu::always_inline]] inline bool isSameText(std::string_view left, std::string_view right) {
  const size_t size = left.size();
  if (size != right.size())
    return false;
  if (size <= 8)
    return packShort(left.data(), size) == packShort(right.data(), size);
  return size > 16 ? left == right
                   : load<uint64_t>(left.data()) == load<uint64_t>(right.data()) &&
                         load<uint64_t>(left.end() - 8) == load<uint64_t>(right.end() - 8);
}

// As C's conversion, but saturating, and 0 for NaN.
inline int64_t truncated(double number) {
  return number > -0x1p63 && number < 0x1p63 ? static_cast<int64_t>(number)
         : number > 0                        ? INT64_MAX
         : number < 0                        ? INT64_MIN
                                             : 0;
}

// The number that the text starts with, or 0. `isWhole` tells whether only blanks are around it.
double parseUnusualNumber(std::string_view text, bool &isWhole);
inline double parseNumber(std::string_view text, bool &isWhole) {
  static constexpr double kScales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (text.size() - 1 >= std::size(kScales))
    return parseUnusualNumber(text, isWhole);
  const char *at = text.begin();
  int64_t digits = 0;
  const auto takeDigits = [&] {
    for (; at != text.end() && isDigit(*at); ++at)
      digits = 10 * digits + (*at - '0');
  };
  takeDigits();
  isWhole = true;
  if (at == text.end())
    return static_cast<double>(digits);
  if (*at == '.' && text.size() > 1) {
    const char *fraction = ++at;
    takeDigits();
    if (at == text.end())
      return static_cast<double>(digits) / kScales[at - fraction];
  }
  return parseUnusualNumber(text, isWhole);
}
inline double parseNumber(std::string_view text) {
  bool isWhole = false;
  return parseNumber(text, isWhole);
}
// The same, but 0x starts a hexadecimal number and 0 an octal one.
double parseNumberInAnyBase(std::string_view text, bool &isWhole);
inline double parseNumberInAnyBase(std::string_view text) {
  bool isWhole = false;
  return parseNumberInAnyBase(text, isWhole);
}

} // namespace vshvm::awk
