// printf and sprintf, and numbers as text.
#include "base/sizes.h"
#include "coreutils/awk/machine.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <cmath>

namespace vshvm::awk {
namespace {

void appendNotFinite(String &out, Conversion conversion, double value) {
  const bool upper = isUpper(conversion.letter);
  conversion.precision = Conversion::kAbsent;
  appendText(
      out, conversion,
      concat(std::signbit(value) ? '-' : '+', std::isnan(value) ? (upper ? "NAN" : "nan") : (upper ? "INF" : "inf")));
}

// The N of "N$" at `offset`, which it passes; or 0.
size_t takePosition(std::string_view format, size_t &offset) {
  size_t end = offset;
  while (end < format.size() && isDigit(format[end]))
    ++end;
  if (end == offset || end == format.size() || format[end] != '$')
    return 0;
  const int64_t position = parseInteger(format.substr(offset, end - offset)).value_or(INT64_MAX);
  offset = end + 1;
  return toSize(position);
}

} // namespace

void Machine::appendNumber(String &out, double value, Special which) {
  if (!std::isfinite(value))
    return appendNotFinite(out, {}, value);
  if (value == std::trunc(value))
    return appendFloat(out, {.precision = 0, .letter = 'f'}, value);
  const std::string_view format = slots_[which].isText() ? slots_[which].text() : "%.6g";
  const size_t percent = format.find('%');
  Conversion conversion;
  const size_t end = percent == kNotFound ? format.size() : parseConversion(format, percent + 1, conversion);
  if (end == format.size()) {
    out += format;
    return;
  }
  conversion.letter = contains("diouxXaAeEfFgG", format[end]) ? format[end] : 'g';
  out += format.substr(0, percent);
  appendConversion(out, conversion, value);
  out += format.substr(end + 1);
}

void Machine::appendWholeNumber(String &out, Conversion conversion, double value) {
  const bool isSigned = conversion.letter == 'd' || conversion.letter == 'i';
  if (value >= -0x1p63 && value < 0x1p63)
    return appendInteger(out, conversion, static_cast<int64_t>(value));
  if (!isSigned && value > 0 && value < 0x1p64)
    return appendInteger(out, conversion, static_cast<int64_t>(static_cast<uint64_t>(value)));
  conversion.letter = isSigned ? 'f' : 'g';
  conversion.precision = isSigned ? 0 : conversion.precision;
  appendFloat(out, conversion, value);
}

void Machine::appendConversion(String &out, Conversion conversion, const Value &argument) {
  if (conversion.letter == 's')
    return appendText(out, conversion, text(argument),
                      (conversion.width > 0 || conversion.precision >= 0) && countsCharacters(argument));
  if (conversion.letter == 'c') {
    char bytes[kLongestCharacter] = {};
    std::string_view character(bytes, 1);
    if (const std::optional<double> numeric = asNumeric(argument)) {
      const int64_t code = truncated(*numeric);
      const bool isCharacter = utf8_ && code >= 0 && code <= kLastCodePoint;
      character = textBetween(bytes, encodeUtf8(bytes, isCharacter ? code : kInvalidBase + (code & 0xFF)));
    } else if (!argument.text().empty()) {
      character = argument.text().substr(0, decodeCharacter(argument.text(), 0, utf8_).length);
    }
    conversion.precision = Conversion::kAbsent;
    return appendText(out, conversion, character, utf8_);
  }
  const double value = number(argument);
  const char letter = toLower(conversion.letter);
  if (!std::isfinite(value))
    appendNotFinite(out, conversion, value);
  else if (letter == 'a' || (letter >= 'e' && letter <= 'g'))
    appendFloat(out, conversion, value);
  else
    appendWholeNumber(out, conversion, value);
}

void Machine::appendFormatted(String &out, Operands arguments, std::string_view function) {
  static constexpr ByteSet kLetters("diouxXaAeEfFgGcs"), kModifiers("hjlLtz");
  if (arguments.size() == 0)
    fail(concat(function, ": no arguments"));
  const std::string_view format = (arguments[0].isText() ? arguments[0] : (tail_ = asText(arguments[0]))).text();
  proc_.work(format.size());
  size_t next = 1, offset = 0;
  const auto take = [&](size_t position) -> const Value & {
    position = position ? position : next++;
    if (position >= arguments.size())
      fail(concat("not enough arguments to satisfy format string\n\t`", format, "'\n\t", String(offset, ' '),
                  "^ ran out for this one"));
    return arguments[position];
  };
  while (offset < format.size()) {
    if (format[offset] != '%') {
      out += format[offset++];
      continue;
    }
    const size_t start = offset++, position = takePosition(format, offset);
    Conversion conversion;
    for (offset = parseConversion(format, offset, conversion);
         offset < format.size() && kModifiers.has(format[offset]);)
      ++offset;
    conversion.letter = offset < format.size() ? format[offset] : '\0';
    if (kLetters.has(conversion.letter)) {
      if (conversion.width == Conversion::kFromArgument)
        conversion.setWidth(integer(take(0)));
      if (conversion.precision == Conversion::kFromArgument)
        conversion.setPrecision(integer(take(0)));
      appendConversion(out, conversion, take(position));
    } else {
      out += conversion.letter == '%' ? "%" : format.substr(start, offset + 1 - start);
    }
    ++offset;
  }
}

void Machine::callSprintf(Value &result, Operands arguments) {
  scratch_.clear();
  appendFormatted(scratch_, arguments, "sprintf");
  result = Value::copyOf(scratch_);
}

} // namespace vshvm::awk
