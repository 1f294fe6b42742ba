#include "text/json.h"

#include "text/utf8.h"

#include <cstring>

namespace vshvm {
namespace {

constexpr char32_t kHighSurrogates = 0xD800, kLowSurrogates = 0xDC00, kAfterSurrogates = 0xE000;
constexpr char32_t kFirstPaired = 0x10000;
constexpr ptrdiff_t kCodeEscapeSize = 6;

char *writeCodeEscape(char *out, char32_t code) {
  *out++ = '\\';
  *out++ = 'u';
  for (int shift = 12; shift >= 0; shift -= 4)
    *out++ = "0123456789abcdef"[(code >> shift) & 15];
  return out;
}

char escapeLetter(char c) {
  switch (c) {
  case '"':
  case '\\': return c;
  case '\n': return 'n';
  case '\t': return 't';
  case '\r': return 'r';
  case '\b': return 'b';
  case '\f': return 'f';
  default: return 0;
  }
}

std::optional<char32_t> readCode(const char *digits) {
  char32_t code = 0;
  for (const char digit : std::string_view(digits, 4)) {
    if (hexValue(digit) < 0)
      return {};
    code = code * 16 + hexValue(digit);
  }
  return code;
}

JsonEscapeError decodeCodeEscape(const char *&cursor, const char *end, char *&out) {
  if (end - cursor < kCodeEscapeSize)
    return JsonEscapeError::ShortCode;
  const std::optional<char32_t> first = readCode(cursor + 2);
  if (!first)
    return JsonEscapeError::BadCode;
  cursor += kCodeEscapeSize;
  char32_t code = *first;
  if (code >= kHighSurrogates && code < kLowSurrogates) {
    const bool escapeFollows = end - cursor >= kCodeEscapeSize && cursor[0] == '\\' && cursor[1] == 'u';
    const char32_t second = escapeFollows ? readCode(cursor + 2).value_or(0) : 0;
    if (second < kLowSurrogates || second >= kAfterSurrogates)
      return JsonEscapeError::BrokenPair;
    code = kFirstPaired + ((code - kHighSurrogates) << 10) + (second - kLowSurrogates);
    cursor += kCodeEscapeSize;
  }
  out = encodeUtf8(out, code >= kHighSurrogates && code < kAfterSurrogates ? kReplacementCharacter : code);
  return JsonEscapeError::None;
}

} // namespace

char *escapeJson(char *out, std::string_view text, bool asciiOnly) {
  const char *cursor = text.data();
  const char *const end = cursor + text.size();
  while (cursor < end) {
    const char *special = skipPlainJson(cursor, end);
    std::memcpy(out, cursor, special - cursor);
    out += special - cursor;
    if (special == end)
      break;
    cursor = special + 1;
    if (const char letter = escapeLetter(*special)) {
      *out++ = '\\';
      *out++ = letter;
    } else if (isAscii(*special)) {
      out = writeCodeEscape(out, *special);
    } else if (!asciiOnly) {
      for (*out++ = *special; cursor < end && !isAscii(*cursor);)
        *out++ = *cursor++;
    } else {
      const Character character = decodeUtf8(text, special - text.data());
      cursor = special + character.length;
      char32_t code = character.isValid() ? character.code : kReplacementCharacter;
      if (code >= kFirstPaired) {
        out = writeCodeEscape(out, kHighSurrogates + ((code - kFirstPaired) >> 10));
        code = kLowSurrogates + (code & 0x3FF);
      }
      out = writeCodeEscape(out, code);
    }
  }
  return out;
}

JsonEscapeError decodeJsonEscape(const char *&cursor, const char *end, char *&out) {
  if (end - cursor < 2)
    return JsonEscapeError::Truncated;
  switch (cursor[1]) {
  case '"':
  case '\\':
  case '/': *out++ = cursor[1]; break;
  case 'n': *out++ = '\n'; break;
  case 't': *out++ = '\t'; break;
  case 'r': *out++ = '\r'; break;
  case 'b': *out++ = '\b'; break;
  case 'f': *out++ = '\f'; break;
  case 'u': return decodeCodeEscape(cursor, end, out);
  default: return JsonEscapeError::UnknownLetter;
  }
  cursor += 2;
  return JsonEscapeError::None;
}

} // namespace vshvm
