#include "coreutils/text/sort/keys.h"

#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/common/version_order.h"
#include "text/format/format.h"
#include "text/scan.h"
#include "text/time/time.h"

#include <cmath>

namespace vshvm {
namespace {

constexpr bool isFieldBlank(char c) { return c == ' ' || c == '\t' || c == '\n'; }

size_t skipBlanks(std::string_view text, size_t offset) {
  while (offset < text.size() && isFieldBlank(text[offset]))
    ++offset;
  return offset;
}

size_t skipDigits(std::string_view text, size_t offset) {
  while (offset < text.size() && isDigit(text[offset]))
    ++offset;
  return offset;
}

// Where the separator comes for that many times from `offset` on, or the size of the line.
size_t findSeparator(std::string_view line, size_t offset, size_t count, char separator) {
  if (line.size() < kVectorSize) {
    while (offset < line.size() && (line[offset] != separator || --count > 0))
      ++offset;
    return offset;
  }
  while (offset < line.size()) {
    const size_t base = std::min(offset, line.size() - kVectorSize); // The last round overlaps the one before.
    for (uint32_t hits = highBits(loadBytes(line.data() + base) == separator) >> (offset - base); hits;
         hits &= hits - 1)
      if (--count == 0)
        return offset + std::countr_zero(hits);
    offset = base + kVectorSize;
  }
  return line.size();
}

// Without a separator, a field starts with the blanks before it.
size_t endOfField(std::string_view line, size_t offset, std::optional<char> separator) {
  if (separator)
    return findSeparator(line, offset, 1, *separator);
  for (offset = skipBlanks(line, offset); offset < line.size() && !isFieldBlank(line[offset]);)
    ++offset;
  return offset;
}

size_t skipFields(std::string_view line, size_t offset, size_t count, std::optional<char> separator) {
  if (separator && count > 0)
    return std::min(findSeparator(line, offset, count, *separator) + 1, line.size());
  for (; count > 0 && offset < line.size(); --count)
    offset = endOfField(line, offset, separator);
  return offset;
}

char monthOf(std::string_view text) {
  text = text.substr(skipBlanks(text, 0), 3);
  for (char month = 1; month <= 12; ++month)
    if (equalsIgnoringAsciiCase(text, monthName(month).substr(0, 3)))
      return month;
  return 0;
}

} // namespace

void SortFlags::check(Process &proc) const {
  const bool isTextual = has<'V'>() || has<'R'>() || has<'d'>() || has<'i'>();
  if (has<'n'>() + has<'g'>() + has<'h'>() + has<'M'>() + isTextual <= 1)
    return;
  String letters;
  for (const char letter : std::string_view("dfghiMnRV"))
    if (bits_ & bitOf(letter) && !(letter == 'i' && has<'d'>()))
      letters += letter;
  proc.die(2, "options '-", letters, "' are incompatible");
}

SortKey SortKey::parse(Process &proc, std::string_view text) {
  std::string_view rest = text;
  const auto reject = [&](std::string_view problem) {
    proc.die(2, problem, ": invalid field specification ", quoted(proc, text));
  };
  const auto accept = [&](char c) { return rest.starts_with(c) && (rest.remove_prefix(1), true); };
  const auto count = [&](std::string_view where, std::string_view ifZero) -> size_t {
    const size_t length = skipDigits(rest, rest.starts_with('+'));
    const ParsedSize number = parseSize(rest.substr(0, length));
    if (!number.isNumber())
      proc.die(2, "invalid number ", where, ": invalid count at start of ", quoted(proc, rest));
    if (number.value == 0 && !ifZero.empty())
      reject(ifZero);
    rest.remove_prefix(length);
    return std::min<uint64_t>(number.value, SIZE_MAX / 2);
  };
  SortKey key;
  const auto takeFlags = [&](bool isAtEnd) {
    for (; !rest.empty() && contains(SortFlags::kLetters, rest[0]); rest.remove_prefix(1)) {
      if (isAtEnd && rest[0] == 'b')
        key.skipsBlanksAtEnd = true;
      else
        key.flags.add(rest[0]);
    }
  };
  key.startField = count("at field start", "field number is zero") - 1;
  if (accept('.'))
    key.startByte = count("after '.'", "character offset is zero") - 1;
  takeFlags(false);
  if (accept(',')) {
    key.endField = count("after ','", "field number is zero") - 1;
    if (accept('.'))
      key.endByte = count("after '.'", "");
    takeFlags(true);
  }
  if (!rest.empty())
    reject("stray character in field spec");
  return key;
}

std::string_view SortKey::in(std::string_view line, std::optional<char> separator) const {
  const size_t field = skipFields(line, 0, startField, separator);
  const size_t start = std::min((flags.has<'b'>() ? skipBlanks(line, field) : field) + startByte, line.size());
  if (endField == kEndOfLine)
    return line.substr(start);
  size_t end = endField >= startField ? skipFields(line, field, endField - startField, separator)
                                      : skipFields(line, 0, endField, separator);
  if (endByte == 0)
    end = endOfField(line, end, separator);
  else
    end = (skipsBlanksAtEnd ? skipBlanks(line, end) : end) + endByte;
  return line.substr(start, end - std::min(start, end));
}

std::string_view SortKey::significantPartIn(std::string_view line, std::optional<char> separator) const {
  std::string_view text = in(line, separator);
  if (!flags.has<'n'>() && !flags.has<'h'>() && !flags.has<'g'>() && !flags.has<'M'>())
    return text;
  text.remove_prefix(skipBlanks(text, 0));
  if (long double value = 0; flags.has<'g'>() || flags.has<'M'>())
    return text.substr(0, flags.has<'g'>() ? parseFloatPrefix(text, value) : monthOf(text) ? 3 : 0);
  size_t end = skipDigits(text, text.starts_with('-'));
  end = text.substr(end, 1) == "." ? skipDigits(text, end + 1) : end;
  if (text.find_first_of("0123456789") >= end)
    return text.substr(0, 0);
  return text.substr(0, end + (flags.has<'h'>() && end < text.size() && contains("kKMGTPEZY", text[end])));
}

char *KeyEncoder::room(size_t size) {
  if (buffer_.size() - size_ < size) [[unlikely]]
    buffer_.resize(size_ + size + 64);
  return buffer_.data() + size_;
}

void KeyEncoder::add(std::string_view bytes) {
  copyBytes(room(bytes.size()), bytes);
  size_ += bytes.size();
}

void KeyEncoder::addWord(uint64_t word) {
  char *out = room(sizeof word);
  for (int shift = 56; shift >= 0; shift -= 8)
    *out++ = static_cast<char>(word >> shift);
  size_ += sizeof word;
}

void KeyEncoder::invertFrom(size_t start) {
  for (char *byte = buffer_.data() + start, *end = buffer_.data() + size_; byte != end; ++byte)
    *byte = static_cast<char>(~*byte);
}

std::string_view KeyEncoder::filter(std::string_view text, SortFlags flags) {
  filtered_.resize(std::max(filtered_.size(), text.size()));
  char *out = filtered_.data();
  // Eight at a time: the top bit of each byte of `isLower` says whether it is from a to z.
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (uint64_t word = 0; !flags.has<'d'>() && !flags.has<'i'>() && text.size() >= sizeof word; out += sizeof word) {
    std::memcpy(&word, text.data(), sizeof word);
    const uint64_t low = word & 0x7F * kOnes,
                   isLower = (low + (0x80 - 'a') * kOnes) & ~(low + (0x7F - 'z') * kOnes) & ~word;
    word ^= (isLower & 0x80 * kOnes) >> 2;
    std::memcpy(out, &word, sizeof word);
    text.remove_prefix(sizeof word);
  }
  for (const char c : text) {
    *out = flags.has<'f'>() ? toUpper(c) : c;
    out += flags.has<'d'>() ? isAlnum(c) || isFieldBlank(c) : !flags.has<'i'>() || isPrintable(c);
  }
  return textBetween(filtered_.data(), out);
}

// NUL ends it, so the bytes 0 and 1 take two each.
void KeyEncoder::addText(std::string_view text) {
  char *out = room(2 * text.size() + 1);
  if (text.size() > 16 && findEitherByte(text, 0, 1) == kNotFound)
    out = copyBytes(out, std::exchange(text, {}));
  for (const char c : text) {
    if (static_cast<unsigned char>(c) <= 1) [[unlikely]] {
      *out++ = 1;
      *out++ = static_cast<char>(c + 1);
    } else {
      *out++ = c;
    }
  }
  *out++ = 0;
  size_ = out - buffer_.data();
}

// A byte for the sign and size, then two digits a byte. Negative numbers are the inverse of positive ones.
void KeyEncoder::addNumber(std::string_view text, bool hasUnit) {
  size_t start = skipBlanks(text, 0);
  const bool isNegative = start < text.size() && text[start] == '-';
  for (start += isNegative; start < text.size() && text[start] == '0';)
    ++start;
  const size_t point = skipDigits(text, start);
  const size_t end = point < text.size() && text[point] == '.' ? skipDigits(text, point + 1) : point;
  size_t last = end;
  while (last > start && (text[last - 1] == '0' || text[last - 1] == '.'))
    --last;
  constexpr size_t kZero = 0x80, kLongestShort = 0x7E;
  if (last == start)
    return add("\x80");
  const size_t origin = size_, wholeDigits = point - start;
  if (hasUnit) {
    const char unit = end < text.size() ? text[end] : ' ';
    *room(1) = static_cast<char>(kZero + 1 + (std::string_view("KMGTPEZY").find(unit == 'k' ? 'K' : unit) + 1));
    ++size_;
  }
  *room(1) = static_cast<char>(kZero + 1 + std::min(wholeDigits, kLongestShort));
  ++size_;
  if (wholeDigits >= kLongestShort)
    addWord(wholeDigits);
  char *out = room(last - start + 2);
  bool isHigh = true;
  for (size_t i = start; i < last; ++i) {
    if (i == point)
      continue;
    const int digit = text[i] - '0' + 1;
    if (isHigh)
      *out = static_cast<char>(digit << 4);
    else
      *out++ |= static_cast<char>(digit);
    isHigh = !isHigh;
  }
  if (isHigh)
    *out = 0;
  size_ = out + 1 - buffer_.data();
  if (isNegative)
    invertFrom(origin);
}

// What is not a number comes first, then NaN, then the numbers.
void KeyEncoder::addFloat(std::string_view text) {
  long double value = 0;
  if (parseFloatPrefix(text, value) == 0 || std::isnan(value))
    return add(std::isnan(value) ? "\2" : "\1");
  if (value == 0)
    return add("\x80");
  const size_t origin = size_;
  int exponent = 0;
  const long double fraction = std::isinf(value) ? 0 : std::frexp(std::fabs(value), &exponent);
  const int biased = std::isinf(value) ? 0xFFFF : exponent + 0x8000;
  const char head[] = {'\x90', static_cast<char>(biased >> 8), static_cast<char>(biased)};
  add({head, sizeof head});
  addWord(static_cast<uint64_t>(fraction * 0x1p64L));
  if (value < 0)
    invertFrom(origin);
}

std::string_view KeyEncoder::encode(std::string_view line) {
  size_ = 0;
  for (const SortKey &key : keys_) {
    if (keys_.size() > 4 || line.size() > kChunkSize)
      chargeWork(1 + line.size() / 4);
    const SortFlags flags = key.flags;
    std::string_view text = key.in(line, separator_);
    if (flags.has<'d'>() || flags.has<'f'>() || flags.has<'i'>())
      text = filter(text, flags);
    const size_t start = size_;
    if (flags.has<'n'>() || flags.has<'h'>()) {
      addNumber(text, flags.has<'h'>());
    } else if (flags.has<'g'>()) {
      addFloat(text);
    } else if (flags.has<'M'>()) {
      const char month = monthOf(text);
      add({&month, 1});
    } else if (flags.has<'R'>()) {
      const uint64_t mixed = (hashBytes(text) ^ seed_) * 0x9E3779B97F4A7C15;
      addWord((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15);
      addText(text);
    } else if (flags.has<'V'>()) {
      scratch_.clear();
      appendVersionKey(scratch_, text);
      add(scratch_);
    } else {
      addText(text);
    }
    if (flags.has<'r'>())
      invertFrom(start);
  }
  return {buffer_.data(), size_};
}

} // namespace vshvm
