#include "text/time/time.h"

#include <algorithm>

namespace vshvm {
namespace {

// What follows a `%`.
struct Directive {
  char pad = 0; // One of _ - 0 +
  bool upperCase = false, swapCase = false;
  int width = -1;
  char modifier = 0; // E or O
  int colons = 0;
  char letter = 0;
};

struct IsoWeek {
  int64_t year, number;
};

// A week belongs to the year of its Thursday.
IsoWeek isoWeekOf(const CivilTime &time) {
  int64_t year = time.year;
  int64_t thursday = time.yearDay - floorModulo(time.weekday - 1, 7) + 3;
  if (thursday < 0)
    thursday += 365 + isLeapYear(--year);
  else if (thursday >= 365 + isLeapYear(year))
    thursday -= 365 + isLeapYear(year++);
  return {year, thursday / 7 + 1};
}

class TimeFormatter {
public:
  TimeFormatter(String &out, const CivilTime &time, TimeDialect dialect)
      : out_(out), time_(time), isDate_(dialect == TimeDialect::Date) {}

  void format(std::string_view format) {
    chargeWork(format.size());
    for (size_t percent = 0; (percent = format.find('%')) != kNotFound;) {
      out_ += format.substr(0, percent);
      format.remove_prefix(percent);
      const size_t size = readDirective(format);
      if (!acceptsModifier() || !convert())
        text(format.substr(0, size));
      format.remove_prefix(size);
    }
    out_ += format;
  }

private:
  size_t readDirective(std::string_view format) {
    size_t offset = 1;
    const auto next = [&] { return offset < format.size() ? format[offset] : '\0'; };
    directive_ = {};
    for (; contains(isDate_ ? "_-0^#+" : "_-0^#", next()); ++offset) {
      directive_.upperCase |= next() == '^';
      directive_.swapCase |= next() == '#';
      if (next() != '^' && next() != '#')
        directive_.pad = next();
    }
    for (; isDigit(next()); ++offset)
      directive_.width =
          static_cast<int>(std::min<int64_t>(INT32_MAX, std::max(directive_.width, 0) * int64_t{10} + next() - '0'));
    if (next() == 'E' || next() == 'O')
      directive_.modifier = format[offset++];
    if (const size_t end = format.find_first_not_of(':', offset); isDate_ && end != kNotFound && format[end] == 'z') {
      directive_.colons = static_cast<int>(std::min<size_t>(end - offset, 4));
      offset = end;
    }
    directive_.letter = next();
    return std::min(offset + 1, format.size());
  }

  bool acceptsModifier() const {
    return !directive_.modifier ||
           !contains(directive_.modifier == 'E' ? "aAbBdDeFgGhHIjklmMNSUVwW" : "aAcDFxXY", directive_.letter);
  }

  bool convert() {
    const int64_t hourOf12 = floorModulo(time_.hour - 1, 12) + 1;
    switch (directive_.letter) {
    case '%': return text("%");
    case 'n': return text("\n");
    case 't': return text("\t");
    case 'a': return name(weekdayName(time_.weekday).substr(0, 3));
    case 'A': return name(weekdayName(time_.weekday));
    case 'b':
    case 'h': return name(monthName(time_.month).substr(0, 3));
    case 'B': return name(monthName(time_.month));
    case 'p': return capitals(time_.hour < 12 ? "AM" : "PM");
    case 'P': directive_.upperCase = false; return text(time_.hour < 12 ? "am" : "pm");
    case 'Z': return capitals(time_.offset.name);
    case 'c': return compound("%a %b %e %H:%M:%S %Y");
    case 'D':
    case 'x': return compound("%m/%d/%y");
    case 'r': return compound("%I:%M:%S %p");
    case 'R': return compound("%H:%M");
    case 'T':
    case 'X': return compound("%H:%M:%S");
    case 'F': return isoDate();
    case 'd': return number(time_.day, 2);
    case 'e': return number(time_.day, 2, '_');
    case 'H': return number(time_.hour, 2);
    case 'k': return number(time_.hour, 2, '_');
    case 'I': return number(hourOf12, 2);
    case 'l': return number(hourOf12, 2, '_');
    case 'j': return number(time_.yearDay + 1, 3);
    case 'm': return number(time_.month, 2);
    case 'M': return number(time_.minute, 2);
    case 'S': return number(time_.second, 2);
    case 's': return number(wallClockSeconds(time_) - time_.offset.seconds, 1, isDate_ ? '0' : '_');
    case 'u': return number(floorModulo(time_.weekday - 1, 7) + 1, 1);
    case 'w': return number(time_.weekday, 1);
    case 'U': return number((time_.yearDay - time_.weekday + 7) / 7, 2);
    case 'W': return number((time_.yearDay - floorModulo(time_.weekday - 1, 7) + 7) / 7, 2);
    case 'V': return number(isoWeekOf(time_).number, 2);
    case 'Y': return year(time_.year, isDate_ ? 4 : 1);
    case 'G': return year(isoWeekOf(time_).year, isDate_ ? 4 : 1);
    case 'C': return year(floorDivide(time_.year, 100), 2);
    case 'y': return year(floorModulo(time_.year, 100), 2);
    case 'g': return year(floorModulo(isoWeekOf(time_).year, 100), 2);
    case 'q': return isDate_ && number((time_.month + 2) / 3, 1);
    case 'N': return isDate_ && fraction();
    case 'z': return zoneOffset();
    default: return false;
    }
  }

  void fill(char c, int64_t count) {
    if (count > 0)
      out_.append(count, c);
  }

  bool text(std::string_view text) {
    if (directive_.pad != '-' || !isDate_)
      fill(contains("0+", directive_.pad) ? '0' : ' ', directive_.width - static_cast<int64_t>(text.size()));
    for (const char c : text)
      out_ += directive_.upperCase ? toUpper(c) : c;
    return true;
  }

  bool name(std::string_view name) {
    directive_.upperCase |= directive_.swapCase;
    return text(name);
  }

  bool capitals(std::string_view word) {
    const size_t start = out_.size();
    text(word);
    for (size_t index = start; directive_.swapCase && index < out_.size(); ++index)
      out_[index] = toLower(out_[index]);
    return true;
  }

  bool compound(std::string_view format) {
    return text(formatTime(format, time_, isDate_ ? TimeDialect::Date : TimeDialect::Libc));
  }

  // In date, the flags and the width go to the year.
  bool isoDate() {
    if (!isDate_)
      return compound("%Y-%m-%d");
    constexpr int kMonthAndDaySize = 6;
    if (!directive_.pad && directive_.width < 0)
      directive_.pad = '+';
    else
      directive_.width = std::max(directive_.width - kMonthAndDaySize, 0);
    year(time_.year, 4);
    format("-%m-%d");
    return true;
  }

  bool padNumber(std::string_view sign, std::string_view digits, int usualWidth, char usualPad) {
    const char pad = directive_.pad ? directive_.pad : usualPad;
    int width = directive_.width < 0 ? usualWidth : directive_.width;
    if (pad == '-')
      width = isDate_ ? 0 : directive_.width;
    else if (!isDate_)
      width = std::max(width, usualWidth);
    const int64_t missing = width - static_cast<int64_t>(sign.size() + digits.size());
    const bool withZeros = pad == '0' || pad == '+';
    fill(' ', withZeros ? 0 : missing);
    out_ += sign;
    fill('0', withZeros ? missing : 0);
    out_ += digits;
    return true;
  }

  bool number(int64_t value, int usualWidth, char usualPad = '0', std::string_view plus = {}) {
    return padNumber(value < 0 ? "-" : plus, Piece(std::abs(value)).view(), usualWidth, usualPad);
  }

  bool year(int64_t value, int usualWidth) {
    const bool isLong = value > (usualWidth == 2 ? 99 : 9999) || directive_.width > usualWidth;
    return number(value, usualWidth, '0', directive_.pad == '+' && isLong ? "+" : "");
  }

  bool fraction() {
    constexpr int kDigits = 9;
    const int width = directive_.width > 0 ? directive_.width : kDigits;
    const Piece withLeadingOne(Instant::kNanosecondsPerSecond + time_.nanosecond);
    std::string_view digits = withLeadingOne.view().substr(1, width);
    while (digits.size() > 1 && digits.ends_with('0'))
      digits.remove_suffix(1);
    out_ += digits;
    if (directive_.pad != '-' || directive_.width < 0)
      fill(directive_.pad == '_' ? ' ' : '0', width - static_cast<int64_t>(digits.size()));
    return true;
  }

  bool zoneOffset() {
    const int total = std::abs(time_.offset.seconds);
    const int hours = total / kSecondsPerHour, minutes = total / 60 % 60, seconds = total % 60;
    const std::string_view sign = time_.offset.seconds < 0 || time_.offset.name == std::string_view("-00") ? "-" : "+";
    if (directive_.colons == 0)
      return padNumber(sign, Piece(hours * 100 + minutes).view(), 5, '0');
    if (directive_.colons > 3)
      return false;
    const int colons = directive_.colons < 3 ? directive_.colons : seconds ? 2 : minutes != 0;
    const int parts[] = {minutes, seconds};
    String digits = concat(hours);
    for (int index = 0; index < colons; ++index)
      append(digits, ':', parts[index] / 10, parts[index] % 10);
    return padNumber(sign, digits, 3 + 3 * colons, '0');
  }

  String &out_;
  const CivilTime &time_;
  bool isDate_;
  Directive directive_;
};

} // namespace

void appendTime(String &out, std::string_view format, const CivilTime &time, TimeDialect dialect) {
  TimeFormatter(out, time, dialect).format(format);
}

} // namespace vshvm
