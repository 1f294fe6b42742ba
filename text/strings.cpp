#include "text/strings.h"

#include <cstring>

#include "base/pacer.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace vshvm {

constexpr auto kIsNameChar = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 256; ++c)
    table[c] = isNameChar(c);
  return table;
}();

size_t nameLength(std::string_view text) {
  if (text.empty() || !isNameStart(text[0]))
    return 0;
  size_t length = 1;
  while (length < text.size() && kIsNameChar[static_cast<unsigned char>(text[length])])
    ++length;
  return length;
}

bool isAllDigits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) { return isDigit(c); });
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && isSpace(text.front()))
    text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back()))
    text.remove_suffix(1);
  return text;
}

Vector<std::string_view> split(std::string_view text, char separator) {
  Vector<std::string_view> parts;
  Pacer pacer;
  for (size_t end; (end = text.find(separator)) != kNotFound; text.remove_prefix(end + 1), pacer.step())
    parts.push_back(text.substr(0, end));
  parts.push_back(text);
  return parts;
}

std::optional<int64_t> parseInteger(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && isDigit(text[1]))
    text.remove_prefix(1);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end())
    return std::nullopt;
  return value;
}

char *formatInteger(char *out, int64_t value) { return std::to_chars(out, out + kIntegerDigits, value).ptr; }
char *formatUnsigned(char *out, uint64_t value) { return std::to_chars(out, out + kIntegerDigits, value).ptr; }

void appendPieces(String &out, Pieces pieces) {
  for (const Piece &piece : pieces)
    out += piece.view();
}

} // namespace vshvm
