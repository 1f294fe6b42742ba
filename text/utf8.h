// Characters as the C.UTF-8 locale has them. A byte that is not part of a valid sequence counts as one character.
#pragma once

#include "base/containers.h"

#include <optional>

namespace vshvm {

inline constexpr char32_t kLastCodePoint = 0x10FFFF;
inline constexpr char32_t kReplacementCharacter = 0xFFFD;
// An invalid byte B decodes to kInvalidBase + B, which is in no class and encodes back to B.
inline constexpr char32_t kInvalidBase = 0x110000;
inline constexpr size_t kLongestCharacter = 4;

struct Character {
  char32_t code;
  uint32_t length;

  bool isValid() const { return code < kInvalidBase; }
};

constexpr bool isAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr bool isContinuationByte(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

Character decodeMultibyte(std::string_view text, size_t offset);
// The character at `offset`, which is inside the text.
inline Character decodeUtf8(std::string_view text, size_t offset = 0) {
  return isAscii(text[offset]) ? Character{static_cast<char32_t>(text[offset]), 1} : decodeMultibyte(text, offset);
}
// The same if `utf8`, and otherwise one byte, which is invalid unless it is ASCII.
inline Character decodeCharacter(std::string_view text, size_t offset, bool utf8) {
  if (utf8 || isAscii(text[offset]))
    return decodeUtf8(text, offset);
  return {kInvalidBase + static_cast<unsigned char>(text[offset]), 1};
}
// The character that ends at `offset`, which is above zero.
Character decodeUtf8Before(std::string_view text, size_t offset);
// How many bytes at the end are the start of a character that more input could complete.
size_t incompleteSuffixLength(std::string_view text);

// Writes at most kLongestCharacter bytes and returns their end.
char *encodeUtf8(char *out, char32_t code);
void appendUtf8(String &out, char32_t code);

size_t asciiPrefixLength(std::string_view text);
inline bool isAscii(std::string_view text) { return asciiPrefixLength(text) == text.size(); }
size_t validUtf8PrefixLength(std::string_view text);
inline bool isValidUtf8(std::string_view text) { return validUtf8PrefixLength(text) == text.size(); }

size_t countCharacters(std::string_view text);
// The byte offset of character number `index`, from 0; the size of the text if it is shorter.
size_t characterOffset(std::string_view text, size_t index);

char32_t lowerCase(char32_t code);
char32_t upperCase(char32_t code);
// Without `utf8`, only ASCII letters change.
void appendLowerCase(String &out, std::string_view text, bool utf8);
void appendUpperCase(String &out, std::string_view text, bool utf8);

enum class CharClass : uint8_t {
  Alnum,
  Alpha,
  Blank,
  Cntrl,
  Digit,
  Graph,
  Lower,
  Print,
  Punct,
  Space,
  Upper,
  Xdigit,
  Word,
  Ascii
};
// By its name in [[:name:]].
std::optional<CharClass> findCharClass(std::string_view name);
bool isInClass(char32_t code, CharClass charClass);

// Terminal columns, as wcwidth: -1 for a character that is not printable.
int displayWidth(char32_t code);
// Unprintable characters take no columns, and invalid bytes one.
size_t displayWidth(std::string_view text);

} // namespace vshvm
