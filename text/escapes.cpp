#include "text/escapes.h"

#include "text/utf8.h"

#include <cstdio>

namespace vshvm {
namespace {

using enum EscapeDialect;

constexpr std::string_view kControlLetters = "abtnvfr"; // From 7 up.

// Reads up to `most` digits.
uint32_t takeDigits(std::string_view text, size_t &offset, int base, size_t most) {
  uint32_t value = 0;
  for (; most > 0 && offset < text.size() && hexValue(text[offset]) >= 0 && hexValue(text[offset]) < base; --most)
    value = value * base + hexValue(text[offset++]);
  return value;
}

void appendCodePoint(String &out, uint32_t code, bool utf8) {
  if (code < 0x80 || (utf8 && code <= kLastCodePoint))
    return appendUtf8(out, code);
  if (!utf8) {
    char spelled[16];
    out.append(spelled, std::snprintf(spelled, sizeof spelled, code > 0xFFFF ? "\\U%08X" : "\\u%04X", code));
  } else if (code < 0x80000000) { // Bash goes on with the obsolete longer forms.
    const int tailLength = code < 0x200000 ? 3 : code < 0x4000000 ? 4 : 5;
    out += static_cast<char>(0xFF80 >> tailLength | code >> (6 * tailLength));
    for (int shift = 6 * (tailLength - 1); shift >= 0; shift -= 6)
      out += static_cast<char>(0x80 | ((code >> shift) & 0x3F));
  }
}

Escape keepBackslash(String &out, size_t offset, std::string_view problem = {}) {
  out += '\\';
  return {offset + 1, false, problem};
}

Escape appendHexEscape(String &out, std::string_view text, size_t offset, EscapeDialect dialect, bool utf8) {
  const char letter = text[offset + 1];
  size_t end = offset + 2;
  if (dialect == AnsiC && letter == 'x' && text.substr(end).starts_with('{')) {
    out += static_cast<char>(takeDigits(text, ++end, 16, kNotFound));
    return {end + text.substr(end).starts_with('}')};
  }
  const size_t most = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
  const uint32_t value = takeDigits(text, end, 16, most);
  const size_t digits = end - offset - 2;
  if ((dialect == GnuFormat || dialect == GnuArgument) && digits < (letter == 'x' ? 1 : most))
    return {end, true, "missing hexadecimal number in escape"};
  if (digits == 0)
    return keepBackslash(out, offset,
                         dialect != BashFormat && dialect != BashArgument ? ""
                         : letter == 'x'                                  ? "missing hex digit for \\x"
                         : letter == 'u'                                  ? "missing unicode digit for \\u"
                                                                          : "missing unicode digit for \\U");
  if (letter == 'x')
    out += static_cast<char>(value);
  else
    appendCodePoint(out, value, utf8);
  return {end};
}

} // namespace

char controlForLetter(char letter) {
  const size_t index = kControlLetters.find(letter);
  return static_cast<char>(index == kNotFound ? 0 : '\a' + index);
}

char letterForControl(char control) {
  return control >= '\a' && control <= '\r' ? kControlLetters[control - '\a'] : '\0';
}

Escape appendEscape(String &out, std::string_view text, size_t offset, EscapeDialect dialect, bool utf8) {
  if (offset + 1 == text.size())
    return keepBackslash(out, offset);
  const char letter = text[offset + 1];
  const bool isGnu = dialect >= GnuEcho, isSource = dialect == AnsiC || dialect == BashFormat;
  const auto just = [&](int byte, size_t length = 2) {
    out += static_cast<char>(byte);
    return Escape{offset + length};
  };
  if (const char control = controlForLetter(letter))
    return just(control);
  if (letter == 'e' || (letter == 'E' && !isGnu))
    return just('\033');
  if (letter == '\\' || (isSource && contains("'\"?", letter)) || (letter == '"' && dialect > GnuEcho))
    return just(letter);
  if (isOctalDigit(letter) && (letter == '0' || dialect != BashEcho)) {
    size_t end = offset + 1 + (letter == '0' && !isSource && dialect != GnuFormat);
    out += static_cast<char>(takeDigits(text, end, 8, 3));
    return {end};
  }
  if (letter == 'x' || (toLower(letter) == 'u' && dialect != GnuEcho))
    return appendHexEscape(out, text, offset, dialect, utf8);
  if (letter == 'c' && !isSource)
    return {offset + 2, true};
  if (letter == 'c' && dialect == AnsiC && offset + 2 < text.size()) {
    const char key = text[offset + 2];
    return just(key == '?' ? 0x7F : toUpper(key) & 0x1F, text.substr(offset + 2).starts_with("\\\\") ? 4 : 3);
  }
  if (dialect != GnuFormat)
    return keepBackslash(out, offset);
  out += '\\';
  return just(letter);
}

bool appendUnescaped(String &out, std::string_view text, EscapeDialect dialect, bool utf8) {
  size_t done = 0;
  for (size_t at; (at = text.find('\\', done)) != kNotFound;) {
    chargeWork(4);
    out += text.substr(done, at - done);
    const Escape escape = appendEscape(out, text, at, dialect, utf8);
    if (escape.stopsOutput)
      return false;
    done = escape.end;
  }
  out += text.substr(done);
  return true;
}

} // namespace vshvm
