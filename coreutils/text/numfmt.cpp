#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/text/field_list.h"
#include "coreutils/text/float_format.h"
#include "text/utf8.h"

#include <algorithm>
#include <cmath>

namespace vshvm {
namespace {

enum class Scale : uint8_t { None, Auto, Si, Iec, IecI };
enum class Rounding : uint8_t { Up, Down, FromZero, TowardsZero, Nearest };
enum class OnInvalid : uint8_t { Abort, Fail, Warn, Ignore };
constexpr std::string_view kUnits = "KMGTPEZY";

struct NumfmtOptions {
  Scale from = Scale::None, to = Scale::None;
  Rounding rounding = Rounding::FromZero;
  OnInvalid onInvalid = OnInvalid::Abort;
  uint64_t fromUnit = 1, toUnit = 1, headerLines = 0;
  int64_t padding = 0;
  std::string_view suffix;
  std::optional<std::string_view> format, delimiter, fields;
  bool groups = false;
  char terminator = '\n';
};

void setFrom(Process &proc, NumfmtOptions &options, std::string_view word) {
  options.from = choose<Scale>(
      proc, "--from", word,
      {{"none", Scale::None}, {"auto", Scale::Auto}, {"si", Scale::Si}, {"iec", Scale::Iec}, {"iec-i", Scale::IecI}});
}
void setTo(Process &proc, NumfmtOptions &options, std::string_view word) {
  options.to = choose<Scale>(proc, "--to", word,
                             {{"none", Scale::None}, {"si", Scale::Si}, {"iec", Scale::Iec}, {"iec-i", Scale::IecI}});
}
void setRounding(Process &proc, NumfmtOptions &options, std::string_view word) {
  options.rounding = choose<Rounding>(proc, "--round", word,
                                      {{"up", Rounding::Up},
                                       {"down", Rounding::Down},
                                       {"from-zero", Rounding::FromZero},
                                       {"towards-zero", Rounding::TowardsZero},
                                       {"nearest", Rounding::Nearest}});
}
void setOnInvalid(Process &proc, NumfmtOptions &options, std::string_view word) {
  options.onInvalid = choose<OnInvalid>(proc, "--invalid", word,
                                        {{"abort", OnInvalid::Abort},
                                         {"fail", OnInvalid::Fail},
                                         {"warn", OnInvalid::Warn},
                                         {"ignore", OnInvalid::Ignore}});
}

template <uint64_t NumfmtOptions::*kMember> void setUnit(Process &proc, NumfmtOptions &options, std::string_view text) {
  const ParsedSize size = parseSize(concat(text, text.empty() || isDigit(text.back()) ? "" : "B"), kUnits);
  if (!size.isValid() || size.value == 0)
    proc.die(1, "invalid unit size: ", quoted(proc, text));
  options.*kMember = size.value;
}

void setHeader(Process &proc, NumfmtOptions &options, std::string_view text) {
  const ParsedSize count = parseSize(text.data() ? text : "1");
  if (!count.isValid() || count.value == 0)
    proc.die(1, "invalid header value ", quoted(proc, text));
  options.headerLines = count.value;
}

void setPadding(Process &proc, NumfmtOptions &options, std::string_view text) {
  if (options.padding = parseInteger(text).value_or(0); options.padding == 0 || options.padding == INT64_MIN)
    proc.die(1, "invalid padding value ", quoted(proc, text));
}

void setFields(Process &proc, NumfmtOptions &options, std::string_view list) {
  if (std::exchange(options.fields, list))
    proc.die(1, "multiple field specifications");
}

constexpr Option kOptions[] = {
    value<&NumfmtOptions::delimiter>('d', "delimiter", "CHAR", "fields end at CHAR, not at blanks"),
    handler<setFields>(0, "field", "LIST", "convert these fields, by default the first"),
    value<&NumfmtOptions::format>(0, "format", "FORMAT", "write numbers with a %f format"),
    handler<setFrom>(0, "from", "SCALE", "read suffixes as none, auto, si, iec or iec-i"),
    handler<setUnit<&NumfmtOptions::fromUnit>>(0, "from-unit", "N", "the input counts units of N"),
    flag<&NumfmtOptions::groups>(0, "grouping", "group digits as the locale does, which none here do"),
    handler<setHeader>(0, "header", "[N]", "pass on the first N lines, by default 1"),
    handler<setOnInvalid>(0, "invalid", "MODE", "at a bad number: abort, fail, warn or ignore"),
    handler<setPadding>(0, "padding", "N", "pad to N columns; on the right if N is negative"),
    handler<setRounding>(0, "round", "METHOD", "up, down, from-zero, towards-zero or nearest"),
    value<&NumfmtOptions::suffix>(0, "suffix", "TEXT", "add TEXT to each number, and accept it after one"),
    handler<setTo>(0, "to", "SCALE", "write suffixes as none, si, iec or iec-i"),
    handler<setUnit<&NumfmtOptions::toUnit>>(0, "to-unit", "N", "the output counts units of N"),
    flag<&NumfmtOptions::terminator, '\0'>('z', "zero-terminated", "lines end with NUL"),
};

long double powerOf(long double base, size_t exponent) {
  long double power = 1;
  for (size_t i = 0; i < std::min<size_t>(exponent, 5000); ++i)
    power *= base;
  return power;
}

class Converter {
public:
  Converter(Process &proc, const NumfmtOptions &options)
      : proc_(proc), out_(proc.out()), options_(options),
        fields_(parseFieldList(proc, options.fields.value_or("1"), ListOf::FieldsOrDash)), padding_(options.padding) {
    if (!options.format)
      return;
    format_ = FloatFormat::parse(proc, *options.format);
    Conversion &conversion = format_.conversion;
    if (conversion.letter != 'f')
      proc.die(1, "invalid format ", quoted(proc, *options.format), ", directive must be %[0]['][-][N][.][N]f");
    conversion.spaceSign = false;
    if (conversion.width > 0 && (conversion.leftAlign || !conversion.zeroPad))
      padding_ = (conversion.leftAlign ? -1 : 1) * int64_t{std::exchange(conversion.width, Conversion::kAbsent)};
  }

  void convertLine(std::string_view line) {
    const char delimiter = !options_.delimiter ? ' ' : options_.delimiter->empty() ? '\0' : options_.delimiter->front();
    const auto isGap = [](char c) { return isBlank(c) || c == '\n'; };
    for (uint64_t number = 1;; ++number) {
      proc_.work(32 + fields_.size());
      const char *end = options_.delimiter
                            ? std::find(line.begin(), line.end(), delimiter)
                            : std::find_if(std::find_if_not(line.begin(), line.end(), isGap), line.end(), isGap);
      const std::string_view field = textBetween(line.begin(), end);
      const bool isChosen = std::any_of(fields_.begin(), fields_.end(), [&](FieldRange range) {
        return range.first <= number && number <= range.last;
      });
      if (!isChosen || !convert(field, number))
        out_.write(field);
      if (end == line.end())
        return;
      out_.put(delimiter);
      line.remove_prefix(field.size() + 1);
    }
  }

  int status() const { return hasFailed_ && options_.onInvalid == OnInvalid::Fail ? 2 : 0; }

private:
  template <class... Parts> bool reject(const Parts &...parts) {
    if (options_.onInvalid != OnInvalid::Ignore)
      proc_.warn(parts...);
    if (options_.onInvalid == OnInvalid::Abort)
      proc_.exit(2);
    hasFailed_ = true;
    return false;
  }

  bool parse(std::string_view text, long double &value, size_t &precision) {
    size_t offset = text.starts_with('-');
    const auto takeDigits = [&](long double &number) {
      const size_t start = offset;
      for (; offset < text.size() && isDigit(text[offset]); ++offset)
        number = number * 10 + (text[offset] - '0');
      return offset - start;
    };
    bool isValid = takeDigits(value) > 0;
    if (value >= 1e27L)
      return reject("value too large to be converted: ", quoted(proc_, text));
    if (long double fraction = 0; text.substr(offset, 1) == ".") {
      ++offset;
      isValid = (precision = takeDigits(fraction)) > 0;
      value += fraction / powerOf(10, precision);
    }
    if (!isValid)
      return reject("invalid number: ", quoted(proc_, text));
    value = text[0] == '-' ? -value : value;
    long double base = options_.from == Scale::Iec || options_.from == Scale::IecI ? 1024 : 1000;
    if (offset < text.size()) {
      offset = std::min(text.find_first_not_of(" \t", offset), text.size() - 1);
      const size_t power = kUnits.find(text[offset++]) + 1;
      if (power == 0)
        return reject("invalid suffix in input: ", quoted(proc_, text));
      if (options_.from == Scale::None)
        return reject("rejecting suffix in input: ", quoted(proc_, text), " (consider using --from)");
      if (options_.from == Scale::Auto && text.substr(offset, 1) == "i") {
        base = 1024;
        ++offset;
      }
      value *= powerOf(base, power);
      precision = 0;
    }
    if (options_.from == Scale::IecI && text.substr(offset++, 1) != "i")
      return reject("missing 'i' suffix in input: ", quoted(proc_, text), " (e.g Ki/Mi/Gi)");
    return offset == text.size() ||
           reject("invalid suffix in input ", quoted(proc_, text), ": ", quoted(proc_, text.substr(offset)));
  }

  long double rounded(long double value, size_t places) const {
    const long double factor = powerOf(10, places);
    value *= factor;
    const bool isPositive = value > 0;
    switch (options_.rounding) {
    case Rounding::Nearest: value = std::round(value); break;
    case Rounding::TowardsZero: value = std::trunc(value); break;
    default:
      value = options_.rounding == Rounding::Up || (options_.rounding == Rounding::FromZero && isPositive)
                  ? std::ceil(value)
                  : std::floor(value);
    }
    return value / factor + 0.0L;
  }

  String show(long double value, size_t precision) const {
    Conversion conversion = format_.conversion;
    conversion.letter = 'f';
    const bool hasPrecision = conversion.precision >= 0;
    const long double base = options_.to == Scale::Si ? 1000 : 1024;
    size_t power = 0;
    if (options_.to == Scale::None) {
      value = rounded(value, precision);
    } else {
      for (; std::fabs(value) >= base; value /= base)
        ++power;
      value = rounded(value, hasPrecision ? std::min(3 * power, precision) : std::fabs(value) < 10);
      if (std::fabs(value) >= base) {
        value /= base;
        ++power;
      }
      precision = hasPrecision ? precision : value != 0 && std::fabs(value) < 10 && power > 0;
    }
    conversion.setPrecision(static_cast<int64_t>(precision));
    String text;
    // A double is much faster to write, and enough for the digits of a scaled number.
    if (std::fabs(value) < 1e9L && precision <= 4 && (options_.to == Scale::None || !hasPrecision) && power > 0)
      appendFloat(text, conversion, static_cast<double>(value));
    else
      appendFloat(text, conversion, value);
    if (power > 0)
      append(text, kUnits[std::min(power, kUnits.size()) - 1], options_.to == Scale::IecI ? "i" : "");
    return text += options_.suffix;
  }

  bool convert(std::string_view field, uint64_t number) {
    std::string_view text = field;
    text.remove_suffix(text.size() > options_.suffix.size() && text.ends_with(options_.suffix) ? options_.suffix.size()
                                                                                               : 0);
    const size_t lead = std::min(text.find_first_not_of(" \t"), text.size());
    // Without a width, a field keeps the one that it had.
    const int64_t padding =
        padding_ == 0 && !options_.delimiter && (lead > 0 || number > 1) ? static_cast<int64_t>(text.size()) : padding_;
    long double value = 0;
    size_t precision = 0;
    if (!parse(text.substr(lead), value, precision))
      return false;
    value = value * static_cast<long double>(options_.fromUnit) / static_cast<long double>(options_.toUnit);
    precision = format_.conversion.precision >= 0 ? format_.conversion.precision : precision;
    if (std::fabs(value) >= 1e27L ||
        (options_.to == Scale::None && std::max(std::fabs(value), 1.0L) * powerOf(10, precision) >= 1e19L)) {
      String shown;
      appendFloat(shown, {.letter = 'g'}, value);
      if (options_.to != Scale::None)
        return reject("value too large to be printed: '", shown, "' (cannot handle values > 999Y)");
      return reject(precision ? "value/precision" : "value", " too large to be printed: '", shown,
                    precision ? concat('/', precision) : "", "' (consider using --to)");
    }
    const String shown = show(value, precision);
    const size_t spare = std::max<int64_t>(std::abs(padding) - static_cast<int64_t>(displayWidth(shown)), 0);
    out_.write(format_.prefix);
    out_.fill(' ', padding > 0 ? spare : 0);
    out_.write(shown);
    out_.fill(' ', padding < 0 ? spare : 0);
    out_.write(format_.suffix);
    return true;
  }

  Process &proc_;
  Writer &out_;
  const NumfmtOptions &options_;
  const Vector<FieldRange> fields_;
  FloatFormat format_;
  int64_t padding_;
  bool hasFailed_ = false;
};

int runNumfmt(Process &proc, NumfmtOptions &options, Args numbers) {
  if (options.delimiter && options.delimiter->size() > 1)
    return proc.warn("the delimiter must be a single character");
  if (options.groups && options.format)
    return proc.warn("--grouping cannot be combined with --format");
  if (options.groups && options.to != Scale::None)
    return proc.warn("grouping cannot be combined with --to");
  Converter converter(proc, options);
  for (const std::string_view number : numbers) {
    converter.convertLine(number);
    proc.out().put(options.terminator);
  }
  uint64_t count = 0;
  for (std::string_view line; numbers.empty() && proc.in().readLine(line, options.terminator);) {
    if (++count <= options.headerLines)
      proc.out().write(line);
    else
      converter.convertLine(line);
    proc.out().fill(options.terminator, !proc.in().lastLineWasUnterminated());
  }
  return converter.status();
}

} // namespace

extern constexpr Command numfmtCommand =
    makeCommand<runNumfmt>({.name = "numfmt",
                            .usage = "[OPTION]... [NUMBER]...",
                            .summary = "Convert numbers to and from forms such as 1.5K.",
                            .options = kOptions});

} // namespace vshvm
