#include "text/utf8.h"

#include "text/byte_vector.h"
#include "text/strings.h"

#include <utf8proc.h>

namespace vshvm {
namespace {

constexpr size_t sequenceLength(unsigned char lead) {
  return lead < 0xC2 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 1;
}

utf8proc_category_t categoryOf(char32_t code) { return utf8proc_category(static_cast<utf8proc_int32_t>(code)); }

bool isAsciiInClass(int c, CharClass charClass) {
  switch (charClass) {
  case CharClass::Alnum: return isAlnum(c);
  case CharClass::Alpha: return isAlpha(c);
  case CharClass::Blank: return isBlank(c);
  case CharClass::Cntrl: return !isPrintable(c);
  case CharClass::Digit: return isDigit(c);
  case CharClass::Graph: return isPrintable(c) && c != ' ';
  case CharClass::Lower: return isLower(c);
  case CharClass::Print: return isPrintable(c);
  case CharClass::Punct: return isPrintable(c) && c != ' ' && !isAlnum(c);
  case CharClass::Space: return isSpace(c);
  case CharClass::Upper: return isUpper(c);
  case CharClass::Xdigit: return hexValue(static_cast<char>(c)) >= 0;
  case CharClass::Word: return isNameChar(c);
  case CharClass::Ascii: return true;
  }
  return false;
}

template <char32_t (*kConvert)(char32_t), char (*kConvertAscii)(char)>
void appendConverted(String &out, std::string_view text, bool utf8) {
  chargeScan(text.size());
  while (!text.empty()) {
    size_t length = utf8 ? asciiPrefixLength(text) : text.size();
    const size_t start = out.size();
    out.append(text.data(), length);
    for (char &c : std::span(out).subspan(start))
      c = kConvertAscii(c);
    while (length < text.size() && !isAscii(text[length])) {
      const Character character = decodeMultibyte(text, length);
      appendUtf8(out, kConvert(character.code));
      length += character.length;
      chargeWork(2);
    }
    text.remove_prefix(length);
  }
}

// Of sixteen. Without the instruction for it, std::popcount is a call.
constexpr size_t countBits(uint32_t bits) {
  bits -= bits >> 1 & 0x5555;
  bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
  bits = (bits + (bits >> 4)) & 0x0F0F;
  return (bits + (bits >> 8)) & 0x1F;
}

using WordVector = uint16_t __attribute__((vector_size(kVectorSize)));

struct Stretch {
  size_t bytes = 0, characters = 0;
};

// Whole, valid characters from `start` on, sixteen bytes at a time. With kCounts it counts them, and takes at most
// `most`; without, it stops at ASCII, for which there is a quicker loop.
template <bool kCounts> Stretch validStretchAt(std::string_view text, size_t start, size_t most) {
  size_t offset = start, characters = 0;
  uint32_t owed = 0; // The bytes at the start of this block that must continue a character.
  for (; offset + kVectorSize <= text.size() && characters + kVectorSize <= most; offset += kVectorSize) {
    const ByteVector bytes = loadBytes(text.data() + offset);
    // Shifting brings each of a byte's top bits to where highBits sees it.
    const auto withBit = [&](int shift) { return highBits(reinterpret_cast<WordVector>(bytes) << shift); };
    const uint32_t high = withBit(0), leads = high & withBit(1), longLeads = leads & withBit(2),
                   longestLeads = longLeads & withBit(3);
    const uint32_t expected = owed | leads << 1 | longLeads << 2 | longestLeads << 3;
    if ((expected & 0xFFFF) != (high ^ leads) || (!kCounts && !high))
      break;
    // Only after these leads can a well-formed sequence be overlong, a surrogate or too large.
    uint32_t doubtful = longestLeads | highBits(((bytes | 1) == '\xC1') | (bytes == '\xE0') | (bytes == '\xED'));
    while (doubtful && decodeMultibyte(text, offset + std::countr_zero(doubtful)).isValid())
      doubtful &= doubtful - 1;
    if (doubtful)
      break;
    owed = expected >> kVectorSize;
    characters += kCounts ? kVectorSize - countBits(high ^ leads) : 0;
  }
  while (owed && isContinuationByte(text[--offset])) {
  }
  return {offset - start, characters - (kCounts && owed)};
}

// Passes over up to `count` characters, and lowers `count` by how many there were.
size_t skipCharacters(std::string_view text, size_t &count) {
  size_t offset = asciiPrefixLength(text.substr(0, count));
  for (count -= offset; offset < text.size() && count > 0;) {
    Stretch stretch = count >= kVectorSize && offset + kVectorSize <= text.size()
                          ? validStretchAt<true>(text, offset, count)
                          : Stretch{};
    if (stretch.bytes == 0)
      stretch = {decodeUtf8(text, offset).length, 1};
    offset += stretch.bytes;
    count -= stretch.characters;
  }
  return offset;
}

} // namespace

Character decodeMultibyte(std::string_view text, size_t offset) {
  const auto *bytes = reinterpret_cast<const unsigned char *>(text.data() + offset);
  const size_t left = text.size() - offset;
  const unsigned lead = bytes[0];
  const auto tail = [&](size_t index) { return bytes[index] ^ 0x80U; };
  if (lead < 0xE0) {
    if (lead >= 0xC2 && left >= 2 && tail(1) < 0x40)
      return {(lead & 0x1F) << 6 | tail(1), 2};
  } else if (lead < 0xF0) {
    if (left >= 3 && (tail(1) | tail(2)) < 0x40) {
      const char32_t code = (lead & 0x0F) << 12 | tail(1) << 6 | tail(2);
      if (code >= 0x800 && (code < 0xD800 || code > 0xDFFF))
        return {code, 3};
    }
  } else if (lead < 0xF5 && left >= 4 && (tail(1) | tail(2) | tail(3)) < 0x40) {
    const char32_t code = (lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3);
    if (code >= 0x10000 && code <= kLastCodePoint)
      return {code, 4};
  }
  return {kInvalidBase + lead, 1};
}

Character decodeUtf8Before(std::string_view text, size_t offset) {
  size_t start = offset - 1;
  while (start > 0 && offset - start < kLongestCharacter && isContinuationByte(text[start]))
    --start;
  text = text.substr(0, offset);
  const Character character = decodeUtf8(text, start);
  return start + character.length == offset ? character : decodeUtf8(text, offset - 1);
}

size_t incompleteSuffixLength(std::string_view text) {
  for (size_t length = 1; length < kLongestCharacter && length <= text.size(); ++length)
    if (const char byte = text[text.size() - length]; !isContinuationByte(byte))
      return sequenceLength(byte) > length ? length : 0;
  return 0;
}

char *encodeUtf8(char *out, char32_t code) {
  if (code < 0x80 || code >= kInvalidBase) {
    *out = static_cast<char>(code);
    return out + 1;
  }
  const int tailLength = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(0xFF80 >> tailLength | code >> (6 * tailLength));
  for (int shift = 6 * (tailLength - 1); shift >= 0; shift -= 6)
    *out++ = static_cast<char>(0x80 | ((code >> shift) & 0x3F));
  return out;
}

void appendUtf8(String &out, char32_t code) {
  char bytes[kLongestCharacter];
  out.append(bytes, encodeUtf8(bytes, code) - bytes);
}

size_t asciiPrefixLength(std::string_view text) {
  const char *data = text.data();
  size_t offset = 0;
  for (; offset + 4 * kVectorSize <= text.size(); offset += 4 * kVectorSize)
    if (highBits(loadBytes(data + offset) | loadBytes(data + offset + kVectorSize) |
                 loadBytes(data + offset + 2 * kVectorSize) | loadBytes(data + offset + 3 * kVectorSize)))
      break;
  for (; offset + kVectorSize <= text.size(); offset += kVectorSize)
    if (const uint32_t high = highBits(loadBytes(data + offset)))
      return offset + std::countr_zero(high);
  while (offset < text.size() && isAscii(data[offset]))
    ++offset;
  return offset;
}

size_t validUtf8PrefixLength(std::string_view text) {
  size_t offset = 0;
  while ((offset += asciiPrefixLength(text.substr(offset))) < text.size()) {
    const Character character = decodeMultibyte(text, offset);
    if (!character.isValid())
      break;
    offset += character.length;
    offset += validStretchAt<false>(text, offset, kNotFound).bytes;
  }
  return offset;
}

size_t countCharacters(std::string_view text) {
  size_t left = text.size();
  skipCharacters(text, left);
  return text.size() - left;
}

size_t characterOffset(std::string_view text, size_t index) { return skipCharacters(text, index); }

char32_t lowerCase(char32_t code) {
  if (code < 0x80)
    return toLower(static_cast<char>(code));
  return code > kLastCodePoint ? code : utf8proc_tolower(static_cast<utf8proc_int32_t>(code));
}

char32_t upperCase(char32_t code) {
  if (code < 0x80)
    return toUpper(static_cast<char>(code));
  // utf8proc gives the sharp s a capital that the C library does not.
  return code > kLastCodePoint || code == U'ß' ? code : utf8proc_toupper(static_cast<utf8proc_int32_t>(code));
}

void appendLowerCase(String &out, std::string_view text, bool utf8) {
  appendConverted<lowerCase, toLower>(out, text, utf8);
}
void appendUpperCase(String &out, std::string_view text, bool utf8) {
  appendConverted<upperCase, toUpper>(out, text, utf8);
}

std::optional<CharClass> findCharClass(std::string_view name) {
  static constexpr std::string_view kNames[] = {"alnum", "alpha", "blank", "cntrl", "digit",  "graph", "lower",
                                                "print", "punct", "space", "upper", "xdigit", "word",  "ascii"};
  for (size_t i = 0; i < std::size(kNames); ++i)
    if (kNames[i] == name)
      return static_cast<CharClass>(i);
  return std::nullopt;
}

bool isInClass(char32_t code, CharClass charClass) {
  if (code < 0x80)
    return isAsciiInClass(static_cast<int>(code), charClass);
  if (code > kLastCodePoint)
    return false;
  const utf8proc_category_t category = categoryOf(code);
  const bool separator = category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
  const bool control = category == UTF8PROC_CATEGORY_CC || separator;
  const bool printable = !control && category != UTF8PROC_CATEGORY_CN && category != UTF8PROC_CATEGORY_CS;
  const bool blank = category == UTF8PROC_CATEGORY_ZS && code != 0xA0 && code != 0x2007 && code != 0x202F;
  const bool letter = (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
                      category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ND ||
                      category == UTF8PROC_CATEGORY_NL;
  switch (charClass) {
  case CharClass::Alnum:
  case CharClass::Alpha:
  case CharClass::Word: return letter;
  case CharClass::Blank: return blank;
  case CharClass::Cntrl: return control;
  case CharClass::Graph: return printable && !blank;
  case CharClass::Lower: return category == UTF8PROC_CATEGORY_LL || upperCase(code) != code;
  case CharClass::Print: return printable;
  case CharClass::Punct: return printable && !blank && !letter;
  case CharClass::Space: return blank || separator;
  case CharClass::Upper: return category == UTF8PROC_CATEGORY_LU || lowerCase(code) != code;
  default: return false;
  }
}

int displayWidth(char32_t code) {
  if (!isInClass(code, CharClass::Print))
    return code == 0 ? 0 : -1;
  return code < 0x300 ? 1 : utf8proc_charwidth(static_cast<utf8proc_int32_t>(code));
}

size_t displayWidth(std::string_view text) {
  size_t width = 0;
  for (size_t offset = 0; offset < text.size();) {
    if (isPrintable(text[offset])) {
      ++width;
      ++offset;
      continue;
    }
    chargeWork(2);
    const Character character = decodeUtf8(text, offset);
    width += character.isValid() ? std::max(displayWidth(character.code), 0) : 1;
    offset += character.length;
  }
  return width;
}

} // namespace vshvm
