#include "coreutils/jq/builtins/strptime.h"

#include "text/prefix.h"
#include "text/scan.h"

namespace vshvm::jq {
namespace {

class TimeReader {
public:
  TimeReader(std::string_view &text, const TimeZone &zone) : text_(text), zone_(zone) {}

  bool read(std::string_view format) {
    chargeWork(format.size() + text_.size());
    for (; !format.empty(); format.remove_prefix(1)) {
      if (isSpace(format[0])) {
        skipSpace();
      } else if (format[0] != '%') {
        if (!take(format[0]))
          return false;
      } else {
        format.remove_prefix(std::min(format.find_first_not_of("_-^#0123456789EO", 1), format.size()));
        if (format.empty() || !convert(format[0]))
          return false;
      }
    }
    return true;
  }

  CivilTime finish() {
    if (isTwelveHour_)
      time_.hour = time_.hour % 12 + (isAfternoon_ ? 12 : 0);
    if (century_ >= 0)
      time_.year = century_ * 100 + (hasShortYear_ ? time_.year % 100 : 0);
    if (yearDay_ && hasDate_ && !time_.day) {
      const CivilTime date = toCivil({daysFromCivil(time_.year, 1, yearDay_) * kSecondsPerDay});
      time_.month = date.month;
      time_.day = date.day;
    }
    const int64_t days = daysFromCivil(time_.year, time_.month, time_.day);
    if (hasDate_ || yearDay_)
      time_.yearDay = static_cast<int>(yearDay_ ? yearDay_ - 1 : days - daysFromCivil(time_.year, 1, 1));
    if (hasDate_ || weekday_ >= 0)
      time_.weekday = weekday_ >= 0 ? static_cast<int>(weekday_ % 7) : weekdayOf(days);
    return time_;
  }

private:
  bool convert(char letter) {
    int64_t ignored = 0;
    hasDate_ |= contains("bBhCdemYy", letter);
    switch (letter) {
    case '%': return take('%');
    case 'n':
    case 't': skipSpace(); return true;
    case 'a':
    case 'A': return readName(weekday_, 0, 6, [](int64_t day) { return weekdayName(static_cast<int>(day)); });
    case 'b':
    case 'B':
    case 'h': return readName(time_.month, 1, 12, monthName);
    case 'p': isAfternoon_ = takeWord("PM"); return isAfternoon_ || takeWord("AM");
    case 'c': return read("%a %b %e %T %Y");
    case 'D':
    case 'x': return read("%m/%d/%y");
    case 'F': return read("%Y-%m-%d");
    case 'r': return read("%I:%M:%S %p");
    case 'R': return read("%H:%M");
    case 'T':
    case 'X': return read("%H:%M:%S");
    case 'C': return readNumber(century_, 0, 99);
    case 'd':
    case 'e': return readNumber(time_.day, 1, 31);
    case 'H':
    case 'k': isTwelveHour_ = false; return readNumber(time_.hour, 0, 23);
    case 'I':
    case 'l': isTwelveHour_ = true; return readNumber(time_.hour, 1, 12);
    case 'j': return readNumber(yearDay_, 1, 366);
    case 'm': return readNumber(time_.month, 1, 12);
    case 'M': return readNumber(time_.minute, 0, 59);
    case 'S': return readNumber(time_.second, 0, 61);
    case 'u': return readNumber(weekday_, 1, 7);
    case 'w': return readNumber(weekday_, 0, 6);
    case 'Y': return readNumber(time_.year, 0, 9999);
    case 'y':
      hasShortYear_ = readNumber(time_.year, 0, 99);
      time_.year = yearFromTwoDigits(time_.year);
      return hasShortYear_;
    case 'g':
    case 'U':
    case 'V':
    case 'W': return readNumber(ignored, 0, 99);
    case 'G': return readNumber(ignored, 0, 9999);
    case 's':
      if (!readNumber(ignored, 0, kLatestSeconds))
        return false;
      time_ = zone_.toCivil({ignored});
      return true;
    case 'z': return skipOffset();
    case 'Z':
      for (skipSpace(); !text_.empty() && !isSpace(text_[0]);)
        text_.remove_prefix(1);
      return true;
    default: return false;
    }
  }

  void skipSpace() {
    while (!text_.empty() && isSpace(text_[0]))
      text_.remove_prefix(1);
  }
  bool take(char c) { return takePrefix(text_, c); }
  bool takeWord(std::string_view word) {
    return equalsIgnoringAsciiCase(text_.substr(0, word.size()), word) && (text_.remove_prefix(word.size()), true);
  }

  bool readName(int64_t &field, int64_t first, int64_t last, std::string_view (*nameOf)(int64_t)) {
    for (field = first; field <= last; ++field)
      if (takeWord(nameOf(field)) || takeWord(nameOf(field).substr(0, 3)))
        return true;
    return false;
  }

  // It stops where another digit would be too much, so that fields need nothing between them.
  bool readNumber(int64_t &field, int64_t least, int64_t most) {
    skipSpace();
    const size_t before = text_.size();
    field = 0;
    for (int64_t room = most; room && !text_.empty() && isDigit(text_[0]) && field * 10 <= most; room /= 10) {
      field = field * 10 + text_[0] - '0';
      text_.remove_prefix(1);
    }
    return text_.size() < before && field >= least && field <= most;
  }

  bool skipOffset() {
    int64_t ignored = 0;
    skipSpace();
    if (take('Z'))
      return true;
    if (!(take('+') || take('-')) || !readNumber(ignored, 0, 99))
      return false;
    return (!take(':') && (text_.empty() || !isDigit(text_[0]))) || readNumber(ignored, 0, 59);
  }

  static constexpr int64_t kLatestSeconds = 9'999'999'999'999'999;

  std::string_view &text_;
  const TimeZone &zone_;
  CivilTime time_{.year = 1900, .day = 0, .weekday = 8, .yearDay = 367};
  int64_t century_ = -1, weekday_ = -1, yearDay_ = 0;
  bool hasDate_ = false, hasShortYear_ = false, isTwelveHour_ = false, isAfternoon_ = false;
};

} // namespace

std::optional<CivilTime> parseTime(std::string_view &text, std::string_view format, const TimeZone &zone) {
  TimeReader reader(text, zone);
  return reader.read(format) ? std::optional(reader.finish()) : std::nullopt;
}

} // namespace vshvm::jq
