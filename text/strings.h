// Small helpers for byte strings. None depends on the C library's locale.
#pragma once

#include "base/containers.h"
#include "base/hash.h"

#include <concepts>
#include <initializer_list>
#include <optional>

namespace vshvm {

inline constexpr size_t kNotFound = std::string_view::npos;

constexpr bool isDigit(int c) { return c >= '0' && c <= '9'; }
constexpr bool isOctalDigit(int c) { return c >= '0' && c <= '7'; }
constexpr bool isLower(int c) { return c >= 'a' && c <= 'z'; }
constexpr bool isUpper(int c) { return c >= 'A' && c <= 'Z'; }
constexpr bool isAlpha(int c) { return isLower(c) || isUpper(c); }
constexpr bool isAlnum(int c) { return isAlpha(c) || isDigit(c); }
constexpr bool isBlank(int c) { return c == ' ' || c == '\t'; }
constexpr bool isSpace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool isPrintable(int c) { return c >= ' ' && c <= '~'; }
constexpr bool isNameStart(int c) { return isAlpha(c) || c == '_'; }
constexpr bool isNameChar(int c) { return isAlnum(c) || c == '_'; }
constexpr char toLower(char c) { return isUpper(c) ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr char toUpper(char c) { return isLower(c) ? static_cast<char>(c - ('a' - 'A')) : c; }
// The value of a hexadecimal digit, or -1.
constexpr int hexValue(char c) {
  if (isDigit(c))
    return c - '0';
  return toLower(c) >= 'a' && toLower(c) <= 'f' ? toLower(c) - 'a' + 10 : -1;
}
constexpr bool contains(std::string_view text, char c) { return text.find(c) != kNotFound; }
constexpr bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNotFound; }

// Emscripten's C++ library has no such constructor.
constexpr std::string_view textBetween(const char *first, const char *last) {
  return {first, static_cast<size_t>(last - first)};
}

// The length of the identifier that `text` starts with.
size_t nameLength(std::string_view text);
inline bool isName(std::string_view text) { return !text.empty() && nameLength(text) == text.size(); }
bool isAllDigits(std::string_view text);
std::string_view trim(std::string_view text);
Vector<std::string_view> split(std::string_view text, char separator);

// An optional sign and decimal digits, with nothing around them. Empty on overflow.
std::optional<int64_t> parseInteger(std::string_view text);

inline constexpr size_t kIntegerDigits = 20;
// Writes at most kIntegerDigits bytes and returns their end.
char *formatInteger(char *out, int64_t value);
char *formatUnsigned(char *out, uint64_t value);

// One part of a message: text, a character or an integer. It only lives as an argument.
class Piece {
public:
  Piece(std::string_view text) : text_(text) {}
  Piece(const char *text) : text_(text) {}
  template <class A> Piece(const std::basic_string<char, std::char_traits<char>, A> &text) : text_(text) {}
  Piece(char c) : digits_{c}, text_(digits_, 1) {}
  template <std::signed_integral T> Piece(T value) : text_(textBetween(digits_, formatInteger(digits_, value))) {}
  template <std::unsigned_integral T> Piece(T value) : text_(textBetween(digits_, formatUnsigned(digits_, value))) {}
  Piece(const Piece &) = delete;

  std::string_view view() const { return text_; }

private:
  char digits_[kIntegerDigits];
  std::string_view text_;
};

using Pieces = std::initializer_list<Piece>;
void appendPieces(String &out, Pieces pieces);

template <class... Parts> void append(String &out, const Parts &...parts) { appendPieces(out, {parts...}); }
template <class... Parts> String concat(const Parts &...parts) {
  String out;
  appendPieces(out, {parts...});
  return out;
}

} // namespace vshvm
