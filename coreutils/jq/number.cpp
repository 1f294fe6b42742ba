#include "coreutils/jq/number.h"

#include "text/format/floats.h"
#include "text/format/format.h"
#include "text/scan.h"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>

namespace vshvm::jq {
namespace {

// digits * 10^exponent
struct Decimal {
  bool negative = false;
  String digits; // Without leading zeros; "0" for zero.
  int64_t exponent = 0;

  int64_t pointPosition() const { return static_cast<int64_t>(digits.size()) + exponent; }
};

std::optional<Decimal> readDecimal(std::string_view text) {
  constexpr int64_t kHugeExponent = 9'999'999'999;
  chargeWork(text.size() / 2);
  Decimal decimal{.negative = text.starts_with('-')};
  text.remove_prefix(decimal.negative || text.starts_with('+'));
  if (const size_t mark = text.find_first_of("eE"); mark != kNotFound) {
    std::string_view power = text.substr(mark + 1);
    const bool isNegative = power.starts_with('-');
    power.remove_prefix(isNegative || power.starts_with('+'));
    if (power.empty() || !isAllDigits(power))
      return {};
    decimal.exponent = std::min(parseInteger(power).value_or(kHugeExponent), kHugeExponent) * (isNegative ? -1 : 1);
    text = text.substr(0, mark);
  }
  decimal.digits = text;
  if (const size_t point = text.find('.'); point != kNotFound) {
    decimal.digits.erase(point, 1);
    decimal.exponent -= static_cast<int64_t>(text.size() - point - 1);
  }
  if (decimal.digits.empty() || !isAllDigits(decimal.digits))
    return {};
  decimal.digits.erase(0, std::min(decimal.digits.find_first_not_of('0'), decimal.digits.size() - 1));
  return decimal;
}

// The "scientific string" of the General Decimal Arithmetic specification.
String canonicalText(const Decimal &decimal) {
  String text = decimal.digits;
  const int64_t point = decimal.pointPosition();
  if (decimal.exponent > 0 || point < -5) {
    text.insert(1, text.size() > 1 ? "." : "");
    append(text, point > 0 ? "E+" : "E", point - 1);
  } else if (point <= 0) {
    text = concat("0.", String(-point, '0'), text);
  } else if (decimal.exponent < 0) {
    text.insert(point, ".");
  }
  return text.insert(0, decimal.negative ? "-" : "");
}

// The fewest digits that read back as the same double.
char *formatShortest(char *out, double size) {
  char text[kLongestNumber];
  char *const end = floatToChars(text, std::end(text), size, std::chars_format::scientific).ptr;
  char *const mark = std::find(text, end, 'e');
  const int64_t point = parseInteger(textBetween(mark + 1, end)).value_or(0) + 1;
  const int64_t count = std::max<int64_t>(1, mark - text - 1);
  if (point <= -4 || point > count + 15)
    return std::copy(text, end, out);
  const auto digit = [&](int64_t index) { return index < 0 || index >= count ? '0' : text[index + (index > 0)]; };
  for (int64_t index = std::min<int64_t>(0, point - 1); index < std::max(count, point); ++index) {
    if (index == point)
      *out++ = '.';
    *out++ = digit(index);
  }
  return out;
}

} // namespace

std::optional<Value> parseNumber(std::string_view text) {
  constexpr int64_t kLargestExponent = 999'999'999;
  if (Value plain; !text.empty() && parsePlainNumber(text.begin(), text.end(), plain) == text.end())
    return plain;
  const std::string_view word = text.substr(text.starts_with('-') || text.starts_with('+'));
  if (equalsIgnoringAsciiCase(word, "nan"))
    return Value(std::nan(""));
  if (equalsIgnoringAsciiCase(word, "inf") || equalsIgnoringAsciiCase(word, "infinity"))
    return Value(text[0] == '-' ? -HUGE_VAL : HUGE_VAL);
  const std::optional<Decimal> decimal = readDecimal(text);
  if (!decimal)
    return {};
  double number = 0;
  parseFloatPrefix(text, number);
  if (std::abs(decimal->pointPosition() - 1) > kLargestExponent)
    return Value(number);
  return Value::literal(number, canonicalText(*decimal));
}

char *formatNumber(char *out, const Value &number) {
  if (std::isnan(number.number()))
    return std::copy_n("null", 4, out);
  if (std::signbit(number.number()))
    *out++ = '-';
  double size = std::min(std::fabs(number.number()), DBL_MAX);
  if (const unsigned places = number.places()) {
    uint64_t scale = 1;
    for (unsigned place = 0; place < places; ++place)
      scale *= 10;
    const auto digits = static_cast<uint64_t>(std::llrint(size * static_cast<double>(scale)));
    char *const point = formatUnsigned(out, digits / scale);
    out = formatUnsigned(point, digits % scale + scale); // The point replaces its leading 1.
    *point = '.';
    return out;
  }
  if (size < 1e15 && size == static_cast<double>(static_cast<int64_t>(size)))
    return formatUnsigned(out, static_cast<int64_t>(size));
  return formatShortest(out, size);
}

Value negateNumber(const Value &number) {
  const double negated = 0 - number.number();
  if (!number.isLiteral())
    return Value::decimal(negated, number.places());
  const std::string_view text = number.text();
  return text.starts_with('-') ? Value::literal(negated, text.substr(1))
                               : Value::literal(negated, concat('-', text.substr(text.starts_with('+'))));
}

int compareLiterals(const Value &left, const Value &right) {
  const std::optional<Decimal> first = readDecimal(left.text()), second = readDecimal(right.text());
  if (!first || !second) // YAML has other spellings.
    return 0;
  const Decimal &a = *first, &b = *second;
  const auto signOf = [](const Decimal &decimal) { return decimal.digits == "0" ? 0 : decimal.negative ? -1 : 1; };
  if (signOf(a) != signOf(b) || !signOf(a))
    return signOf(a) - signOf(b);
  if (a.pointPosition() != b.pointPosition())
    return a.pointPosition() < b.pointPosition() ? -signOf(a) : signOf(a);
  const auto significant = [](std::string_view digits) { return digits.substr(0, digits.find_last_not_of('0') + 1); };
  return std::clamp(significant(a.digits).compare(significant(b.digits)), -1, 1) * signOf(a);
}

int64_t toInteger(double number) {
  constexpr double kBound = 0x1p63;
  if (std::fabs(number) < kBound)
    return static_cast<int64_t>(number);
  return std::isnan(number) ? 0 : number < 0 ? INT64_MIN : INT64_MAX;
}

} // namespace vshvm::jq
