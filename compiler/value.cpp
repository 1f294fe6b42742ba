#include "compiler/value.h"

#include "text/format/short_decimal.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

// A slice may pin this many times its own size.
constexpr size_t kMostWaste = 8;
constexpr size_t kLongestPlainDecimal = 18;
constexpr size_t kShortConcatenation = 256;

// It may write kIntegerDigits bytes. Returns the end of the text.
[[gnu::always_inline]] inline char *writeImmediate(char *out, const Value &value) {
  if (value.isShortText()) {
    const uint64_t words[] = {static_cast<uint64_t>(value.bits()), static_cast<uint64_t>(value.bits() >> 64)};
    std::memcpy(out, &words[0], sizeof words[0]);
    std::memcpy(out + sizeof words[0], &words[1], sizeof words[1]);
    return out + value.view().size();
  }
  if (!ShortDecimal::fits(value.integer())) [[unlikely]]
    return formatInteger(out, value.integer());
  const ShortDecimal digits(value.integer());
  std::memcpy(out, &digits.bytes, sizeof digits.bytes);
  return out + digits.size;
}

[[gnu::noinline]] Value longConcatenation(const Value &first, std::span<Value> parts) {
  char text[kShortConcatenation + kIntegerDigits];
  char *end = writeImmediate(text, first);
  auto part = parts.begin();
  for (; part != parts.end() && part->isImmediate() && end <= text + kShortConcatenation; ++part)
    end = writeImmediate(end, *part);
  if (part == parts.end()) [[likely]]
    return Value(textBetween(text, end));
  const std::span<Value> rest = parts.subspan(part - parts.begin());
  size_t size = end - text;
  for (Value &each : rest)
    size += each.isList() ? 0 : each.text().size();
  if (size <= kShortConcatenation) {
    for (const Value &each : rest)
      end += each.view().copy(end, kNotFound);
    return Value(textBetween(text, end));
  }
  Ref<Block> block = Block::make(size);
  char *const start = block->data();
  end = std::copy(text, end, start);
  for (const Value &each : rest)
    end += each.view().copy(end, kNotFound);
  return Value(Chunk(std::move(block), {start, size}));
}

} // namespace

Value::Value(const Chunk &bytes) {
  const size_t size = bytes.size();
  if (size > kMostInline && size * kMostWaste >= bytes.block()->capacity() && bytes.data() == bytes.block()->data())
    setSlice(bytes.block(), 0, size);
  else
    *this = Value(bytes.view());
}

void Value::release(uint64_t pointer, Tag tag) noexcept {
  // NOLINTBEGIN(performance-no-int-to-ptr)
  if (tag == Tag::LongText) {
    auto *block = reinterpret_cast<Block *>(pointer);
    if (block->release())
      Block::destroy(block);
  } else {
    Ref<ValueList>::adopt(reinterpret_cast<ValueList *>(pointer));
  }
  // NOLINTEND(performance-no-int-to-ptr)
}

bool Value::parsePlainDecimal(std::string_view text, int64_t &result) {
  const bool isNegative = text.starts_with('-');
  if (isNegative)
    text.remove_prefix(1);
  if (text.empty() || text.size() > kLongestPlainDecimal || (text[0] == '0' && (isNegative || text.size() > 1)))
    return false;
  int64_t magnitude = 0;
  for (const char c : text) {
    if (!isDigit(c))
      return false;
    magnitude = 10 * magnitude + (c - '0');
  }
  result = isNegative ? -magnitude : magnitude;
  return true;
}

Value Value::parsed(std::string_view text) {
  int64_t integer = 0;
  return parsePlainDecimal(text, integer) ? Value(integer) : Value(text);
}

void Value::setSlice(Ref<Block> block, size_t offset, size_t size) {
  if (size > UINT32_MAX)
    Meter::exceed(Limit::Memory);
  checkLimit(Limit::StringLength, size);
  low_ = reinterpret_cast<uintptr_t>(block.leak());
  high_ = tagged(Tag::LongText) | uint64_t{offset} << 32 | size;
}

void Value::setLong(std::string_view text) {
  Ref<Block> block = Block::make(text.size());
  text.copy(block->data(), text.size());
  setSlice(std::move(block), 0, text.size());
}

inline Value Value::shortText(Bits bytes, size_t size) {
  Value text;
  text.low_ = static_cast<uint64_t>(bytes);
  text.high_ = static_cast<uint64_t>(bytes >> 64) | uint64_t{size} << kTagShift;
  return text;
}

Value Value::decimal(int64_t integer) {
  if (!ShortDecimal::fits(integer)) [[unlikely]]
    return Value(*ValueText(Value(integer)));
  const ShortDecimal digits(integer);
  return shortText(digits.bytes, digits.size);
}

Value Value::concatenation(std::span<Value> parts) {
  // A short result is put together in registers: reading it whole just after writing its pieces would stall.
  Bits bytes = 0;
  size_t shortSize = 0;
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (part->isInteger() && ShortDecimal::fits(part->integer())) {
      const ShortDecimal digits(part->integer());
      *part = shortText(digits.bytes, digits.size);
    }
    if (shortSize + static_cast<size_t>(part->tag()) > kMostInline) // Any other tag is above that.
      return longConcatenation(shortText(bytes, shortSize), parts.subspan(part - parts.begin()));
    bytes |= part->shortBytes() << 8 * shortSize;
    shortSize += static_cast<size_t>(part->tag());
  }
  return shortText(bytes, shortSize);
}

String describeCompound(const Value &compound, void (*appendItem)(String &, std::string_view)) {
  const std::span<const Value> items = compound.list().items;
  String text = concat(*ValueText(items[0]), '(');
  for (size_t i = 1; i < items.size(); ++i) {
    if (i > 1)
      text += ' ';
    if (items[i].isKeyMark()) {
      text += '[';
      appendItem(text, *ValueText(items[i + 1]));
      text += items[i].tag() == Value::Tag::Key ? "]=" : "]+=";
      i += 2;
    }
    appendItem(text, *ValueText(items[i]));
  }
  text += ')';
  return text;
}

void Value::becomeText() {
  // A list here is an array argument for a command that turned out not to be `declare`.
  if (isList()) [[unlikely]]
    *this = Value(describeCompound(*this, [](String &out, std::string_view item) { out += item; }));
  else
    *this = isInteger() ? decimal(integer()) : emptyText();
}

void Value::appendTo(String &out) const { out += *ValueText(*this); }

void Value::append(std::string_view more) {
  const std::string_view old = text();
  const size_t size = old.size() + more.size();
  if (size <= kMostInline) {
    Value added;
    added.setInline(more);
    *this = shortText(shortBytes() | added.shortBytes() << 8 * old.size(), size);
    return;
  }
  if (tag() != Tag::LongText || block()->isShared() || offset() + size > block()->capacity() || size > UINT32_MAX) {
    // No room is left beyond the limit, so appending in place needs no check.
    Ref<Block> grown = Block::make(std::clamp<uint64_t>(limitOn(Limit::StringLength), size, size + size / 2));
    old.copy(grown->data(), old.size());
    more.copy(grown->data() + old.size(), more.size());
    Value result;
    result.setSlice(std::move(grown), 0, size);
    *this = std::move(result);
    return;
  }
  const size_t end = offset() + old.size();
  if (block()->asciiPrefix.load(std::memory_order_relaxed) > end)
    block()->asciiPrefix.store(static_cast<uint32_t>(end), std::memory_order_relaxed);
  more.copy(block()->data() + end, more.size());
  high_ += more.size();
}

inline bool Value::mayShare(size_t start, size_t size) const {
  return size > kMostInline && size * kMostWaste >= block()->capacity() && offset() + start <= kMostOffset;
}

Value Value::slice(size_t start, size_t size) const {
  const std::string_view part = view().substr(start, size);
  if (isShortText())
    return shortText(bits() >> 8 * start & maskOfFirst(part.size()), part.size());
  if (!mayShare(start, part.size()))
    return Value(part);
  Value result;
  result.setSlice(Ref<Block>::share(block()), offset() + start, part.size());
  return result;
}

void Value::narrow(size_t start, size_t size) {
  CHECK(start + size <= view().size());
  if (mayShare(start, size))
    high_ = tagged(Tag::LongText) | uint64_t{offset() + start} << 32 | size;
  else
    *this = slice(start, size);
}

bool Value::isOtherAscii() const {
  if (tag() != Tag::LongText)
    return true;
  const std::string_view text = view();
  const size_t end = offset() + text.size();
  size_t known = block()->asciiPrefix.load(std::memory_order_relaxed);
  if (known < end && end <= UINT32_MAX) {
    known += asciiPrefixLength({block()->data() + known, end - known});
    block()->asciiPrefix.store(static_cast<uint32_t>(known), std::memory_order_relaxed);
  }
  return known >= end || (known < offset() && vshvm::isAscii(text));
}

} // namespace vshvm
