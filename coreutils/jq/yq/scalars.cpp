#include "coreutils/jq/yq/scalars.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "text/prefix.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace vshvm::jq {
namespace {

std::string_view withoutSign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+'));
}

int baseOf(std::string_view text) {
  text = withoutSign(text);
  if (text.size() < 3 || text[0] != '0')
    return 10;
  switch (toLower(text[1])) {
  case 'x': return 16;
  case 'o': return 8;
  case 'b': return 2;
  default: return 10;
  }
}

// As jq would have it.
std::optional<Value> readNumber(std::string_view text) {
  const std::string_view size = withoutSign(text);
  if (size == ".inf" || size == ".Inf" || size == ".INF")
    return Value(text[0] == '-' ? -HUGE_VAL : HUGE_VAL);
  if (text == ".nan" || text == ".NaN" || text == ".NAN")
    return Value(std::nan(""));
  if (size.empty() || !(isDigit(size[0]) || size[0] == '.'))
    return {};
  String digits(text);
  std::erase(digits, '_');
  if (const int base = baseOf(digits); base != 10) {
    const std::string_view rest = withoutSign(digits).substr(2);
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number, base);
    if (end != rest.end() || error != std::errc())
      return {};
    digits = concat(text[0] == '-' ? "-" : "", number);
  }
  std::optional<Value> number = parseNumber(digits);
  if (number && !std::isfinite(number->number()))
    return {};
  return number;
}

// `usual` is in small letters.
std::optional<Casing> casingOf(std::string_view text, std::string_view usual) {
  if (!equalsIgnoringAsciiCase(text, usual))
    return {};
  if (text.substr(1) == usual.substr(1))
    return text == usual ? Casing::Usual : Casing::Capitalized;
  return std::none_of(text.begin(), text.end(), isLower) ? std::optional(Casing::Capitals) : std::nullopt;
}

// Takes from `fewest` to `most` digits.
bool takeDigits(std::string_view &text, size_t fewest, size_t most) {
  const size_t count = std::find_if_not(text.begin(), text.end(), isDigit) - text.begin();
  text.remove_prefix(count);
  return count >= fewest && count <= most;
}

std::optional<int64_t> exactInteger(const Value &value) {
  if (!value.isNumber() || standardTag(value) != "!!int")
    return {};
  return parseInteger(toText(withoutSpelling(value)).text());
}

std::optional<int64_t> calculateExactly(Operator operation, int64_t left, int64_t right) {
  int64_t result = 0;
  bool fails = true;
  switch (operation) {
  case Operator::Add: fails = __builtin_add_overflow(left, right, &result); break;
  case Operator::Subtract: fails = __builtin_sub_overflow(left, right, &result); break;
  case Operator::Multiply: fails = __builtin_mul_overflow(left, right, &result); break;
  case Operator::Modulo: return right > 0 ? std::optional(left % right) : std::nullopt;
  default: break;
  }
  return fails ? std::nullopt : std::optional(result);
}

} // namespace

Value resolveScalar(std::string_view text) {
  if (text.empty() || text == "~")
    return Value::cased({}, text.empty() ? Casing::Empty : Casing::Tilde);
  if (const std::optional<Casing> casing = casingOf(text, "null"))
    return Value::cased({}, *casing);
  for (const bool truth : {false, true})
    if (const std::optional<Casing> casing = casingOf(text, truth ? "true" : "false"))
      return Value::cased(Value(truth), *casing);
  const std::optional<Value> number = readNumber(text);
  if (!number)
    return Value::fromBytes(text);
  return toText(*number).text() == text ? *number : Value::literal(number->number(), text);
}

bool readsAsString(std::string_view text) {
  const bool isWord = !text.empty() && isAlpha(text[0]);
  if (isWord && text.size() != std::size("true") - 1 && text.size() != std::size("false") - 1)
    return true;
  return resolveScalar(text).isString() && !looksLikeTimestamp(text) && text != "<<";
}

Value withoutSpelling(const Value &number) {
  return number.isLiteral() ? readNumber(number.text()).value_or(number) : number;
}

bool looksLikeTimestamp(std::string_view text) {
  if (!takeDigits(text, 4, 4) || !takePrefix(text, '-') || !takeDigits(text, 1, 2) || !takePrefix(text, '-') ||
      !takeDigits(text, 1, 2))
    return false;
  if (text.empty())
    return true;
  if (!takePrefix(text, 'T') && !takePrefix(text, 't') && !takePrefix(text, ' '))
    return false;
  return takeDigits(text, 1, 2) && takePrefix(text, ':') && takeDigits(text, 1, 2) && takePrefix(text, ':') &&
         takeDigits(text, 1, 2) && text.find_first_not_of("0123456789.:+-Z") == kNotFound;
}

bool isOldBoolean(std::string_view text) {
  String lower;
  appendLowerCase(lower, text.substr(0, 4), false);
  return lower == "y" || lower == "n" || lower == "yes" || lower == "no" || lower == "on" || lower == "off";
}

std::string_view standardTag(const Value &value) {
  constexpr std::string_view kTags[] = {"!!null", "!!bool", "!!bool", "!!int", "!!str", "!!seq", "!!map"};
  if (value.isNumber() &&
      (value.isLiteral() ? baseOf(value.text()) == 10 && value.text().find_first_of(".eE") != kNotFound
                         : value.places() || std::floor(value.number()) != value.number()))
    return "!!float";
  return kTags[static_cast<size_t>(value.kind())];
}

Value calculate(Operator operation, const Value &left, const Value &right) {
  const std::optional<int64_t> first = exactInteger(left), second = exactInteger(right);
  const std::optional<int64_t> result = first && second ? calculateExactly(operation, *first, *second) : std::nullopt;
  if (!result)
    return apply(operation, left, right);
  const int base = left.isLiteral() ? baseOf(left.text()) : 10;
  if ((base != 16 && base != 8) || *result < 0)
    return resolveScalar(concat(*result));
  char digits[kLongestNumber];
  char *const end = std::to_chars(digits, std::end(digits), *result, base).ptr;
  std::transform(digits, end, digits, toUpper);
  return resolveScalar(concat(base == 16 ? "0x" : "0o", textBetween(digits, end)));
}

} // namespace vshvm::jq
