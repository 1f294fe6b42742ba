#include "coreutils/common/arguments.h"
#include "coreutils/common/lines.h"
#include "coreutils/text/float_format.h"

#include <algorithm>
#include <cmath>

namespace vshvm {
namespace {

struct SeqOptions {
  std::optional<std::string_view> format;
  std::string_view separator = "\n";
  bool padsWidth = false;
};

constexpr Option kOptions[] = {
    value<&SeqOptions::format>('f', "format", "FORMAT", "write each with a floating-point format of printf"),
    value<&SeqOptions::separator>('s', "separator", "TEXT", "what goes between them, by default a newline"),
    flag<&SeqOptions::padsWidth>('w', "equal-width", "pad with zeros to one width"),
};

// A number, and how its text suggests that the output should look.
struct Operand {
  static constexpr int64_t kFree = INT32_MAX;

  std::string_view text;
  long double value = 1;
  int64_t wholeWidth = 1; // With the sign.
  int64_t precision = 0;

  static Operand parse(Process &proc, std::string_view text) {
    Operand operand{text};
    if (const std::optional<int64_t> integer = parseInteger(text); integer && *integer != 0)
      operand.value = static_cast<long double>(*integer);
    else if (text.empty() || parseFloatPrefix(text, operand.value) != text.size())
      dieOfUsage(proc, "invalid floating point argument: ", quoted(proc, text));
    if (std::isnan(operand.value))
      dieOfUsage(proc, "invalid ", quoted(proc, "not-a-number"), " argument: ", quoted(proc, text));
    text.remove_prefix(text.find_first_not_of(" \t\n+"));
    if (text.find_first_of("xX") != kNotFound || std::isinf(operand.value)) {
      operand.precision = text.find_first_of(".pP") == kNotFound ? 0 : kFree;
      return operand;
    }
    const size_t mark = std::min(text.find_first_of("eE"), text.size()), point = std::min(text.find('.'), mark);
    const int64_t exponent =
        mark < text.size() ? std::clamp<int64_t>(parseInteger(text.substr(mark + 1)).value_or(0), -5000, 5000) : 0;
    const bool hasSign = text[0] == '-';
    operand.precision = std::max<int64_t>(static_cast<int64_t>(mark - std::min(point + 1, mark)) - exponent, 0);
    operand.wholeWidth =
        hasSign + std::max<int64_t>(static_cast<int64_t>(point) - hasSign, 1) + std::max<int64_t>(exponent, 0);
    return operand;
  }

  bool isSmallInteger() const {
    return precision == 0 && std::fabs(value) < 0x1p62L && !(value == 0 && std::signbit(value));
  }
};

// Counts up in decimal text, so that numbers of any length work and none is converted.
void countInText(Writer &out, String number, std::string_view last, unsigned step, std::string_view separator) {
  const auto isPast = [&] {
    return !last.empty() && (number.size() != last.size() ? number.size() > last.size() : number > last);
  };
  if (isPast())
    return;
  while (!out.error()) {
    out.write(number);
    unsigned carry = step;
    for (size_t i = number.size(); carry > 0 && i-- > 0; carry /= 10) {
      carry += number[i] - '0';
      number[i] = static_cast<char>('0' + carry % 10);
    }
    if (carry > 0)
      number.insert(0, concat(carry));
    if (isPast())
      break;
    out.write(separator);
  }
  out.put('\n');
}

void countIntegers(Writer &out, int64_t number, int64_t step, int64_t last, std::string_view separator) {
  const auto isPast = [&] { return step > 0 ? number > last : number < last; };
  if (isPast())
    return;
  const bool goesByTens = step == 1 && separator.size() == 1;
  while (!out.error()) {
    // Ten numbers in a row differ only in their last digit.
    constexpr size_t kRoom = 32;
    while (goesByTens && number > 0 && number % 10 == 0 && last - number >= 10 && !out.error()) {
      char text[kRoom] = {};
      const size_t length = formatInteger(text, number) - text;
      text[length] = separator[0];
      char *cursor = out.reserve(10 * kRoom);
      for (char digit = '0'; digit <= '9'; ++digit, cursor += length + 1) {
        std::memcpy(cursor, text, kRoom);
        cursor[length - 1] = digit;
      }
      out.commit(cursor);
      number += 10;
    }
    out.commit(formatInteger(out.reserve(kIntegerDigits), number));
    if (number += step; isPast())
      break;
    out.write(separator);
  }
  out.put('\n');
}

// Counts in units of the last decimal place, if they are few enough to be exact. Otherwise returns false.
bool countFixedPoint(Writer &out, const Operand (&operands)[3], int64_t precision, int64_t wholeWidth,
                     std::string_view separator) {
  const auto &[first, step, last] = operands;
  constexpr int64_t kMostPlaces = 6;
  constexpr long double kLargest = 1e9L;
  // Below zero, rounding may give -0.0, which should look as it does in GNU seq.
  if (std::max(precision, last.precision) > kMostPlaces || last.precision > precision || std::signbit(first.value) ||
      step.value < 0 || std::max({first.value, step.value, std::fabs(last.value)}) > kLargest)
    return false;
  int64_t scale = 1;
  for (int64_t i = 0; i < precision; ++i)
    scale *= 10;
  const auto units = [&](const Operand &operand) {
    return std::llround(operand.value * static_cast<long double>(scale));
  };
  const int64_t increment = units(step), end = units(last);
  for (int64_t number = units(first); number <= end && !out.error();) {
    writeRightAligned(out, number / scale, wholeWidth, '0');
    if (precision > 0) {
      out.put('.');
      writeRightAligned(out, number % scale, precision, '0');
    }
    writeShort(out, (number += increment) <= end ? separator : "\n");
  }
  return true;
}

void countFloats(Process &proc, const FloatFormat &format, const Operand (&operands)[3], std::string_view separator) {
  const long double first = operands[0].value, step = operands[1].value, last = operands[2].value;
  String text, previous;
  uint64_t index = 0;
  for (bool isPast = false; !isPast && !proc.out().error(); ++index) {
    proc.work(64);
    const long double number = index == 0 ? first : first + static_cast<long double>(index) * step;
    isPast = step < 0 ? number < last : number > last;
    std::swap(text, previous);
    text.clear();
    appendFloat(text, format.conversion, number);
    // Rounding may have carried it just past the end, when it prints as the end itself.
    if (long double shown = 0;
        isPast && (index == 0 || !parseFloatPrefix(text, shown) || shown != last || text == previous))
      break;
    proc.out().print(index == 0 ? "" : separator, format.prefix, text, format.suffix);
  }
  if (index > 0)
    proc.out().put('\n');
}

FloatFormat parseFormat(Process &proc, std::string_view text) {
  FloatFormat format = FloatFormat::parse(proc, text);
  if (!contains("aefgAEFG", format.conversion.letter))
    proc.die(1, "format ", quoted(proc, text), " has unknown %", format.conversion.letter, " directive");
  return format;
}

int runSeq(Process &proc, SeqOptions &options, Args words) {
  requireOperands(proc, words, 1, 3);
  FloatFormat format = options.format ? parseFormat(proc, *options.format) : FloatFormat();
  if (options.format && options.padsWidth)
    return usageError(proc, "format string may not be specified when printing equal width strings");
  Operand operands[3] = {{"1"}, {"1"}, {}};
  auto &[first, step, last] = operands;
  if (words.size() > 1)
    first = Operand::parse(proc, words[0]);
  if (words.size() > 2 && (step = Operand::parse(proc, words[1])).value == 0)
    return usageError(proc, "invalid Zero increment value: ", quoted(proc, words[1]));
  last = Operand::parse(proc, words.back());

  const bool isPlain = !options.format && !options.padsWidth;
  if (isPlain && first.isSmallInteger() && step.isSmallInteger() && last.isSmallInteger()) {
    countIntegers(proc.out(), static_cast<int64_t>(first.value), static_cast<int64_t>(step.value),
                  static_cast<int64_t>(last.value), options.separator);
    return 0;
  }
  const auto significant = [](std::string_view digits) {
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  };
  if (isPlain && isAllDigits(first.text) && isAllDigits(step.text) && step.value <= 200 &&
      (isAllDigits(last.text) || (std::isinf(last.value) && last.value > 0))) {
    countInText(proc.out(), String(significant(first.text)), isAllDigits(last.text) ? significant(last.text) : "",
                static_cast<unsigned>(step.value), options.separator);
    return 0;
  }
  if (!options.format) {
    const int64_t precision = std::max(first.precision, step.precision);
    const int64_t wholeWidth = std::max(first.wholeWidth, last.wholeWidth);
    if (countFixedPoint(proc.out(), operands, precision, options.padsWidth ? wholeWidth : 0, options.separator))
      return 0;
    format.conversion.letter = precision == Operand::kFree || last.precision == Operand::kFree ? 'g' : 'f';
    if (format.conversion.letter == 'f')
      format.conversion.setPrecision(precision);
    if (format.conversion.letter == 'f' && options.padsWidth) {
      format.conversion.setWidth(wholeWidth + (precision > 0) + precision);
      format.conversion.zeroPad = true;
    }
  }
  countFloats(proc, format, operands, options.separator);
  return 0;
}

} // namespace

extern constexpr Command seqCommand = makeCommand<runSeq>({.name = "seq",
                                                           .usage = "[OPTION]... [FIRST [STEP]] LAST",
                                                           .summary = "Write the numbers from FIRST to LAST.",
                                                           .options = kOptions,
                                                           .syntax = Syntax::Numbers});

} // namespace vshvm
