#include "text/format/format.h"

#include "base/switches.h"
#include "text/format/floats.h"
#include "text/format/short_fields.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <llvm/ADT/bit.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>
#include <cstring>
#include <limits>

namespace vshvm {
namespace {

using Wide = unsigned __int128;

constexpr uint64_t powerOfTen(int exponent) { return exponent == 0 ? 1 : 10 * powerOfTen(exponent - 1); }
constexpr int kLargestPower = 19;
struct PowersOfTen {
  uint64_t values[kLargestPower + 1] = {};
  constexpr PowersOfTen() {
    for (int exponent = 0; exponent <= kLargestPower; ++exponent)
      values[exponent] = powerOfTen(exponent);
  }
};
constexpr PowersOfTen kPowersOfTen;

size_t shortfall(int wanted, size_t size) {
  return wanted > 0 && static_cast<size_t>(wanted) > size ? wanted - size : 0;
}

// Lays out blanks, the sign or prefix, zeros and the body.
void appendField(String &out, const Conversion &conversion, std::string_view prefix, size_t zeros,
                 std::string_view body, size_t blanks) {
  const size_t start = out.size();
  if (blanks + zeros + prefix.size() == 0) {
    out += body;
    return;
  }
  out.append(blanks + prefix.size() + zeros + body.size(), ' ');
  char *cursor = out.data() + start + (conversion.leftAlign ? 0 : blanks);
  for (const char c : prefix)
    *cursor++ = c;
  if (zeros)
    std::memset(cursor, '0', zeros);
  body.copy(cursor + zeros, body.size());
}

void appendNumber(String &out, const Conversion &conversion, std::string_view prefix, size_t zeros,
                  std::string_view digits, bool mayPadWithZeros) {
  const size_t padding = shortfall(conversion.width, prefix.size() + zeros + digits.size());
  const bool withZeros = mayPadWithZeros && conversion.zeroPad && !conversion.leftAlign;
  appendField(out, conversion, prefix, zeros + (withZeros ? padding : 0), digits, withZeros ? 0 : padding);
}

std::string_view signFor(const Conversion &conversion, bool negative) {
  return negative ? "-" : conversion.plusSign ? "+" : conversion.spaceSign ? " " : "";
}

// value * 10^decimals, rounded to even, if 128-bit arithmetic gives it exactly and it fits.
template <class Float> std::optional<uint64_t> scaleExactly(Float value, int decimals) {
  if (std::numeric_limits<Float>::digits > 64 || decimals > kLargestPower || decimals < 0 || !(value < 1e18))
    return std::nullopt;
  int exponent = 0;
  uint64_t mantissa = 0;
  if constexpr (sizeof value == sizeof mantissa) {
    const auto bits = llvm::bit_cast<uint64_t>(value);
    exponent = static_cast<int>(bits >> 52) - 1022;
    mantissa = bits << 11 | uint64_t{1} << 63;
  } else {
    mantissa = static_cast<uint64_t>(std::frexp(value, &exponent) * Float(0x1p64));
  }
  const int shift = 64 - exponent;
  if (shift >= 128)
    return value == 0 ? std::optional<uint64_t>(0) : std::nullopt;
  const Wide product = Wide{mantissa} * kPowersOfTen.values[decimals];
  const Wide half = Wide{1} << (shift - 1), rest = product & (2 * half - 1);
  Wide scaled = product >> shift;
  scaled += rest > half || (rest == half && (scaled & 1));
  return scaled >> 64 ? std::nullopt : std::optional<uint64_t>(scaled);
}

// The digits of a finite, non-negative number.
template <class Float> class FloatDigits {
public:
  FloatDigits(Float value, const Conversion &conversion) : value_(value) {
    const int precision = conversion.precision < 0 ? 6 : conversion.precision;
    switch (toLower(conversion.letter)) {
    case 'f': writeFixed(precision); break;
    case 'e': write(std::chars_format::scientific, precision); break;
    case 'a': write(std::chars_format::hex, conversion.precision); break;
    default: writeGeneral(std::max(precision, 1), conversion.alternate); break;
    }
    if (conversion.alternate && !contains(text_, '.')) {
      const size_t point = mantissaSize(toLower(conversion.letter) == 'a');
      text_ = spill_ = concat(text_.substr(0, point), '.', text_.substr(point));
    }
    if (isUpper(conversion.letter))
      std::transform(text_.begin(), text_.end(), const_cast<char *>(text_.data()), toUpper);
  }
  std::string_view text() const { return text_; }

private:
  size_t mantissaSize(bool hex) const { return std::min(text_.find(hex ? 'p' : 'e'), text_.size()); }

  void write(std::chars_format format, int precision) {
    constexpr int kMostSignificant = 17000; // No value has a digit other than zero further out.
    const int computed = std::min(precision, kMostSignificant);
    const auto convert = [&](char *first, size_t size) {
      const auto [end, error] = floatToChars(first, first + size, value_, format, computed);
      text_ = textBetween(first, end);
      return error == std::errc{};
    };
    if (convert(buffer_, sizeof buffer_))
      return;
    spill_.resize(std::numeric_limits<Float>::max_exponent10 + computed + 16);
    chargeWork(4 * spill_.size());
    convert(spill_.data(), spill_.size());
    spill_.resize(text_.size());
    text_ = spill_.insert(mantissaSize(format == std::chars_format::hex), precision - computed, '0');
  }

  void writeFixed(int decimals) {
    if (const std::optional<uint64_t> scaled = scaleExactly(value_, decimals))
      writeScaled(*scaled, decimals);
    else
      write(std::chars_format::fixed, decimals);
  }

  void writeScaled(uint64_t scaled, int decimals) {
    char *const end = std::end(buffer_), *start = end;
    for (int place = 0; place < decimals; ++place, scaled /= 10)
      *--start = static_cast<char>('0' + scaled % 10);
    if (decimals > 0)
      *--start = '.';
    if (scaled == 0)
      *--start = '0';
    text_ = textBetween(writeDigitsBefore<10>(start, scaled), end);
  }

  // The usual case of %g: fixed notation, with rounding that adds no digit.
  bool writeGeneralQuickly(int significant) {
    if (significant >= kLargestPower || value_ < 1 || value_ >= static_cast<Float>(kPowersOfTen.values[significant]))
      return false;
    int wholeDigits = 1;
    for (const auto whole = static_cast<uint64_t>(value_); whole >= kPowersOfTen.values[wholeDigits];)
      ++wholeDigits;
    const std::optional<uint64_t> scaled = scaleExactly(value_, significant - wholeDigits);
    if (!scaled || *scaled >= kPowersOfTen.values[significant])
      return false;
    writeScaled(*scaled, significant - wholeDigits);
    return true;
  }

  void writeGeneral(int significant, bool keepZeros) {
    if (!takesQuickPaths() || !writeGeneralQuickly(significant)) {
      write(std::chars_format::scientific, significant - 1);
      const int64_t exponent = parseInteger(text_.substr(mantissaSize(false) + 1)).value_or(0);
      if (exponent >= -4 && exponent < significant)
        writeFixed(static_cast<int>(std::min<int64_t>(significant - 1 - exponent, INT_MAX)));
    }
    if (keepZeros || !contains(text_, '.'))
      return;
    const std::string_view exponent = text_.substr(mantissaSize(false));
    size_t kept = text_.substr(0, text_.size() - exponent.size()).find_last_not_of('0');
    kept += text_[kept] != '.';
    std::memmove(const_cast<char *>(text_.data()) + kept, exponent.data(), exponent.size());
    text_ = text_.substr(0, kept + exponent.size());
  }

  Float value_;
  char buffer_[96];
  String spill_;
  std::string_view text_; // In one of the two above.
};

template <class Float> void appendAnyFloat(String &out, const Conversion &conversion, Float value) {
  const std::string_view sign = signFor(conversion, std::signbit(value));
  const bool upper = isUpper(conversion.letter);
  if (!std::isfinite(value))
    return appendNumber(out, conversion, sign, 0, std::isnan(value) ? (upper ? "NAN" : "nan") : (upper ? "INF" : "inf"),
                        false);
  const FloatDigits<Float> digits(std::abs(value), conversion);
  if (toLower(conversion.letter) == 'a')
    appendNumber(out, conversion, concat(sign, upper ? "0X" : "0x"), 0, digits.text(), true);
  else
    appendNumber(out, conversion, sign, 0, digits.text(), true);
}

// Digits with at most a point, few enough that one exact division gives the nearest value. Returns 0 for anything else.
template <class Float> size_t parsePlainDecimal(std::string_view text, Float &value) {
  constexpr size_t kMostDigits = std::min(std::numeric_limits<Float>::digits10, kLargestPower - 1);
  uint64_t mantissa = 0;
  size_t offset = 0, point = kNotFound;
  for (; offset < text.size() && offset <= kMostDigits; ++offset) {
    if (isDigit(text[offset]))
      mantissa = 10 * mantissa + (text[offset] - '0');
    else if (text[offset] == '.' && point == kNotFound)
      point = offset;
    else
      break;
  }
  if (offset > kMostDigits || offset == (point != kNotFound) ||
      (offset < text.size() && (toLower(text[offset]) == 'e' || toLower(text[offset]) == 'x')))
    return 0;
  value = static_cast<Float>(static_cast<int64_t>(mantissa));
  if (point != kNotFound)
    value /= static_cast<Float>(static_cast<int64_t>(kPowersOfTen.values[offset - point - 1]));
  return offset;
}

template <class Float> size_t parseUnsignedFloat(std::string_view text, Float &value) {
  if (const size_t length = parsePlainDecimal(text, value))
    return length;
  if (text.empty() || text[0] == '-')
    return 0;
  String terminated; // For a long double, libstdc++ 12 reads on until it meets a NUL.
  if constexpr (std::is_same_v<Float, long double>)
    text = terminated.assign(text.begin(), std::find_if(text.begin(), text.end(), [](char c) {
                               return !isNameChar(c) && !contains(".+-()", c);
                             }));
  const bool hex = text.size() > 2 && text[0] == '0' && toLower(text[1]) == 'x' &&
                   (hexValue(text[2]) >= 0 || (text[2] == '.' && text.size() > 3 && hexValue(text[3]) >= 0));
  const auto [end, error] =
      floatFromChars(text.substr(hex ? 2 : 0), value, hex ? std::chars_format::hex : std::chars_format::general);
  if (error == std::errc::invalid_argument)
    return 0;
  const std::string_view number = textBetween(text.begin(), end);
  chargeScan(number.size());
  if (error == std::errc::result_out_of_range) {
    const bool tiny = contains(number, '-') || (number.find_first_of("eEpP") == kNotFound &&
                                                number.find('.') < number.find_first_of("123456789"));
    value = tiny ? 0 : std::numeric_limits<Float>::infinity();
  }
  return number.size();
}

template <class Float> size_t parseAnyFloat(std::string_view text, Float &value) {
  size_t start = 0;
  while (start < text.size() && isSpace(text[start]))
    ++start;
  const bool negative = start < text.size() && text[start] == '-';
  start += negative || (start < text.size() && text[start] == '+');
  value = 0;
  const size_t length = parseUnsignedFloat(text.substr(start), value);
  if (length == 0)
    return 0;
  if (negative)
    value = -value;
  return start + length;
}

int takeCount(std::string_view format, size_t &offset, int absent) {
  if (offset < format.size() && format[offset] == '*') {
    ++offset;
    return Conversion::kFromArgument;
  }
  if (offset == format.size() || !isDigit(format[offset]))
    return absent;
  int64_t count = 0;
  for (; offset < format.size() && isDigit(format[offset]); ++offset)
    count = std::min<int64_t>(10 * count + (format[offset] - '0'), INT_MAX);
  return static_cast<int>(count);
}

} // namespace

void Conversion::setWidth(int64_t value) {
  leftAlign |= value < 0;
  width = static_cast<int>(std::abs(std::clamp<int64_t>(value, -INT_MAX, INT_MAX)));
}

void Conversion::setPrecision(int64_t value) {
  precision = static_cast<int>(std::clamp<int64_t>(value, kAbsent, INT_MAX));
}

size_t parseConversion(std::string_view format, size_t offset, Conversion &conversion) {
  static constexpr ByteSet kFlags("-0+ #'");
  for (; offset < format.size() && kFlags.has(format[offset]); ++offset) {
    conversion.leftAlign |= format[offset] == '-';
    conversion.zeroPad |= format[offset] == '0';
    conversion.plusSign |= format[offset] == '+';
    conversion.spaceSign |= format[offset] == ' ';
    conversion.alternate |= format[offset] == '#';
  }
  conversion.width = takeCount(format, offset, Conversion::kAbsent);
  if (offset < format.size() && format[offset] == '.')
    conversion.precision = takeCount(format, ++offset, 0);
  return offset;
}

void appendInteger(String &out, const Conversion &conversion, int64_t value) {
  char buffer[24];
  char *const end = std::end(buffer), *start;
  const auto bits = static_cast<uint64_t>(value);
  std::string_view prefix;
  switch (conversion.letter) {
  case 'u': start = writeDigitsBefore<10>(end, bits); break;
  case 'o': start = writeDigitsBefore<8>(end, bits); break;
  case 'x':
  case 'X':
    start = writeDigitsBefore<16>(end, bits, conversion.letter == 'x' ? "0123456789abcdef" : "0123456789ABCDEF");
    if (conversion.alternate && value)
      prefix = conversion.letter == 'x' ? "0x" : "0X";
    break;
  default:
    start = writeDigitsBefore<10>(end, value < 0 ? 0 - bits : bits);
    prefix = signFor(conversion, value < 0);
    break;
  }
  if ((value == 0 && conversion.precision != 0) || (conversion.alternate && conversion.letter == 'o'))
    *--start = '0';
  appendNumber(out, conversion, prefix, shortfall(conversion.precision, end - start), textBetween(start, end),
               conversion.precision < 0);
}

void appendFloat(String &out, const Conversion &conversion, double value) { appendAnyFloat(out, conversion, value); }
void appendFloat(String &out, const Conversion &conversion, long double value) {
  appendAnyFloat(out, conversion, value);
}

void appendText(String &out, const Conversion &conversion, std::string_view text, bool inCharacters) {
  if (conversion.precision >= 0)
    text = text.substr(0, inCharacters ? characterOffset(text, conversion.precision) : conversion.precision);
  const size_t size = inCharacters && conversion.width > 0 ? countCharacters(text) : text.size();
  appendField(out, conversion, {}, 0, text, shortfall(conversion.width, size));
}

size_t parseFloatPrefix(std::string_view text, double &value) { return parseAnyFloat(text, value); }
size_t parseFloatPrefix(std::string_view text, long double &value) { return parseAnyFloat(text, value); }

} // namespace vshvm
