#include "coreutils/awk/value.h"

#include "base/switches.h"
#include "coreutils/awk/array.h"
#include "coreutils/common/lines.h"
#include "text/format/format.h"
#include "text/scan.h"
#include "text/utf8.h"

namespace vshvm::awk {
namespace {

uint32_t checkedSize(size_t size) {
  if (size > UINT32_MAX)
    Meter::exceed(Limit::Memory);
  return size;
}

} // namespace

void Owner::destroy(Owner *owner) noexcept {
  if (owner->type == Type::Text) {
    auto *text = static_cast<TextOwner *>(owner);
    const size_t size = sizeof(TextOwner) + text->capacity;
    std::destroy_at(text);
    deallocate(text, size);
  } else if (owner->type == Type::Input) {
    delete static_cast<InputOwner *>(owner);
  } else {
    Array::destroy(static_cast<Array *>(owner));
  }
}

std::string_view TextOwner::all() {
  return type == Type::Text ? std::string_view(bytes(), used) : static_cast<InputOwner *>(this)->chunk.view();
}

Value Value::withRoom(size_t size, char *&bytes, size_t capacity) {
  capacity = std::max<size_t>(checkedSize(size), std::min<size_t>(capacity, UINT32_MAX));
  auto *owner = new (allocate(sizeof(TextOwner) + capacity)) TextOwner(Owner::Type::Text);
  owner->used = size;
  owner->capacity = capacity;
  Value value = constant({bytes = owner->bytes(), size});
  value.owner_ = owner;
  return value;
}

Value Value::copyOf(std::string_view text, Kind kind) {
  char *bytes = nullptr;
  Value value = withRoom(text.size(), bytes);
  copyBytes(bytes, text);
  value.setText(value.text(), kind);
  return value;
}

Value Value::constant(std::string_view text, Kind kind, uint16_t regex) {
  Value value;
  value.setText({text.data(), checkedSize(text.size())}, kind);
  value.shape_ |= uint64_t{regex} << 16;
  return value;
}

Value Value::fromChunk(Chunk chunk) {
  Value value = constant(chunk.view(), Kind::Input);
  value.owner_ = new InputOwner(std::move(chunk));
  return value;
}

Value Value::newArray() {
  Value value;
  value.owner_ = new Array;
  value.shape_ = shapeOf(Kind::Array);
  return value;
}

void Value::append(std::string_view more) {
  // Other slices of the same owner never see past their own ends.
  if (owner_ && owner_->type == Owner::Type::Text) {
    TextOwner &owner = textOwner();
    if (data() + size() == owner.bytes() + owner.used && more.size() <= owner.capacity - owner.used) {
      copyBytes(owner.bytes() + owner.used, more);
      if (owner.content == TextOwner::Content::Ascii && !vshvm::isAscii(more))
        owner.content = TextOwner::Content::Mixed;
      owner.used += more.size();
      setText({data(), size() + more.size()}, Kind::String);
      return;
    }
  }
  char *bytes = nullptr;
  Value grown = withRoom(size() + more.size(), bytes, size() + size() / 2 + more.size() + 64);
  copyBytes(copyBytes(bytes, text()), more);
  *this = std::move(grown);
}

Value Value::carve(std::string_view text, Kind kind) {
  constexpr size_t kBlockSize = 8192;
  if (char *bytes = nullptr; !owner_ || text.size() > textOwner().capacity - textOwner().used)
    *this = withRoom(0, bytes, std::max(bufferSize(kBlockSize), text.size()));
  const char *const end = textOwner().bytes() + textOwner().used;
  setText(textBetween(end, end), kind);
  append(text);
  return slice(this->text(), kind);
}

bool Value::checkAscii() const {
  if (owner_ && textOwner().content == TextOwner::Content::Unknown) {
    TextOwner &owner = textOwner();
    owner.content = vshvm::isAscii(owner.all()) ? TextOwner::Content::Ascii : TextOwner::Content::Mixed;
    if (owner.content == TextOwner::Content::Ascii)
      return true;
  }
  if (owner_ && CharacterIndex::suits(size()))
    return false;
  if (size() > 256)
    chargeWork(size() / 4); // The caller is about to decode it.
  return vshvm::isAscii(text());
}

CharacterIndex &Value::characterIndex() const {
  if (!textOwner().index)
    textOwner().index = std::make_unique<CharacterIndex>();
  return *textOwner().index;
}

size_t Value::countCharactersOf(std::string_view part) const {
  if (!owner_ || !CharacterIndex::suits(part.size()))
    return countCharacters(part);
  return characterIndex().count(textOwner().all(), part);
}

size_t Value::characterOffsetIn(std::string_view part, size_t index) const {
  if (!owner_ || !CharacterIndex::suits(std::min(part.size(), index)))
    return characterOffset(part, index);
  return characterIndex().offsetOf(textOwner().all(), part, index);
}

double parseUnusualNumber(std::string_view text, bool &isWhole) {
  isWhole = false;
  if (text.empty() || text[0] > '9')
    return 0;
  if (text.size() > 256)
    chargeWork(text.size() / 4);
  text = trim(text);
  const bool hasSign = text.starts_with('-') || text.starts_with('+');
  const std::string_view rest = text.substr(hasSign);
  const bool isSpecial = hasSign && (equalsIgnoringAsciiCase(rest, "inf") || equalsIgnoringAsciiCase(rest, "nan"));
  if (!isSpecial &&
      (rest.empty() || (!isDigit(rest[0]) && rest[0] != '.') || rest.starts_with("0x") || rest.starts_with("0X")))
    return 0;
  double number = 0;
  isWhole = parseFloatPrefix(text, number) == text.size();
  return number;
}

double parseNumberInAnyBase(std::string_view text, bool &isWhole) {
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  const size_t digits = text.find_first_not_of("01234567");
  if (!isHex && (!text.starts_with('0') || (digits != kNotFound && contains("89.eE", text[digits]))))
    return parseNumber(text, isWhole);
  chargeScan(text.size());
  const int base = isHex ? 16 : 8;
  double number = 0;
  const size_t start = isHex ? 2 : 0;
  size_t end = start;
  for (; end < text.size() && hexValue(text[end]) >= 0 && hexValue(text[end]) < base; ++end)
    number = number * base + hexValue(text[end]);
  isWhole = end > start && end == text.size();
  return number;
}

} // namespace vshvm::awk
