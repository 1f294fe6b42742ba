// The character encodings that iconv and rg know.
#pragma once

#include "text/utf8.h"
#include "vm/kernel/process.h"

namespace vshvm {

enum class EncodingForm : uint8_t { Utf8, Ascii, Bytes, Utf16, Ucs2, Utf32 };

struct Encoding {
  std::string_view names;
  EncodingForm form;
  bool isBigEndian = false, hasMark = false;
  // For one byte a character: where it differs from Latin-1. A space marks a byte with no meaning.
  unsigned firstChanged = 0;
  std::u32string_view changed = {};
};

std::span<const Encoding> allEncodings();
// Case, punctuation and what follows a slash do not matter.
std::optional<Encoding> findEncoding(std::string_view name);
// A file that reads as `source` in UTF-8, with U+FFFD for what is not valid.
Ref<OpenFile> transcodeToUtf8(Reader &source, const Encoding &encoding);

constexpr bool isSurrogate(char32_t code) { return code >= 0xD800 && code < 0xE000; }
inline size_t unitSize(const Encoding &encoding) {
  return encoding.form == EncodingForm::Utf32 ? 4 : encoding.form >= EncodingForm::Utf16 ? 2 : 1;
}

// A length of 0 means that more input is needed.
inline Character decode(const Encoding &encoding, std::string_view text) {
  if (encoding.form == EncodingForm::Utf8)
    return text.size() < kLongestCharacter && incompleteSuffixLength(text) == text.size() ? Character{0, 0}
                                                                                          : decodeUtf8(text);
  const auto size = static_cast<uint32_t>(unitSize(encoding));
  const auto unitAt = [&](size_t offset) {
    char32_t unit = 0;
    for (size_t i = 0; i < size; ++i)
      unit = unit << 8 | static_cast<unsigned char>(text[offset + (encoding.isBigEndian ? i : size - 1 - i)]);
    return unit;
  };
  if (text.size() < size)
    return {0, 0};
  const char32_t code = unitAt(0);
  if (const size_t index = code - encoding.firstChanged; index < encoding.changed.size())
    return {encoding.changed[index] == ' ' ? kInvalidBase : encoding.changed[index], 1};
  if (encoding.form == EncodingForm::Utf16 && code >= 0xD800 && code < 0xDC00) {
    if (text.size() < 4)
      return {0, 0};
    if (const char32_t low = unitAt(2); low >= 0xDC00 && low < 0xE000)
      return {0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00), 4};
  }
  return {isSurrogate(code) || code > (encoding.form == EncodingForm::Ascii ? 0x7F : kLastCodePoint) ? kInvalidBase
                                                                                                     : code,
          size};
}

} // namespace vshvm
