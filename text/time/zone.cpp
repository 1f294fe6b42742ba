#include "text/time/time.h"

#include "text/prefix.h"
#include "text/time/zone_files.h"

#include <algorithm>

namespace vshvm {
namespace {

void setName(ZoneOffset &offset, std::string_view name) {
  offset.name[name.copy(offset.name, sizeof offset.name - 1)] = 0;
}

int64_t readBigEndian(const char *bytes, size_t size) {
  uint64_t value = bytes[0] & 0x80 ? ~uint64_t{0} : 0;
  for (const char byte : std::string_view(bytes, size))
    value = value << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(value);
}

// One of the two blocks of a TZif file (RFC 8536). The files are built in, so they are trusted.
class ZoneHistory {
public:
  explicit ZoneHistory(const char *header, size_t timeSize = 8) : header_(header), timeSize_(timeSize) {}

  size_t changeCount() const { return count(3); }
  int64_t changeTime(size_t index) const { return readBigEndian(times() + index * timeSize_, timeSize_); }
  const char *end() const { return names() + count(5) + count(2) * (timeSize_ + 4) + count(1) + count(0); }

  ZoneOffset offsetAt(int64_t seconds) const {
    size_t passed = 0;
    for (size_t ahead = changeCount(); passed < ahead;) {
      const size_t middle = (passed + ahead) / 2;
      if (changeTime(middle) <= seconds)
        passed = middle + 1;
      else
        ahead = middle;
    }
    const char *type = types() + kTypeSize * (passed ? static_cast<uint8_t>(typeIndexes()[passed - 1]) : 0);
    ZoneOffset offset{static_cast<int32_t>(readBigEndian(type, 4)), type[4] != 0};
    setName(offset, names() + static_cast<uint8_t>(type[5]));
    return offset;
  }

private:
  static constexpr size_t kCountsAt = 20, kHeaderSize = 44, kTypeSize = 6;

  size_t count(size_t which) const { return readBigEndian(header_ + kCountsAt + 4 * which, 4); }
  const char *times() const { return header_ + kHeaderSize; }
  const char *typeIndexes() const { return times() + changeCount() * timeSize_; }
  const char *types() const { return typeIndexes() + changeCount(); }
  const char *names() const { return types() + count(4) * kTypeSize; }

  const char *header_;
  size_t timeSize_;
};

} // namespace

// std offset [dst [offset] [,start[/time],end[/time]]]
class PosixRuleParser {
public:
  explicit PosixRuleParser(std::string_view text) : text_(text) {}

  void parse(TimeZone &zone) {
    if (!readName(zone.standard_))
      return setName(zone.standard_, "");
    const std::optional<int32_t> west = readTime();
    zone.standard_.seconds = -west.value_or(0);
    if (!west || !readName(zone.daylight_))
      return;
    zone.daylight_.isDst = true;
    zone.daylight_.seconds = -readTime().value_or(*west - kSecondsPerHour);
    zone.dstStart_ = readChange({.month = 3, .week = 2});
    zone.dstEnd_ = readChange({.month = 11, .week = 1});
  }

private:
  using Change = TimeZone::Change;

  bool take(char c) { return takePrefix(text_, c); }

  bool readName(ZoneOffset &offset) {
    const bool bracketed = take('<');
    size_t size = 0;
    while (size < text_.size() &&
           (isAlpha(text_[size]) || (bracketed && (isDigit(text_[size]) || contains("+-", text_[size])))))
      ++size;
    setName(offset, text_.substr(0, size));
    text_.remove_prefix(size);
    return size >= 3 && (!bracketed || take('>'));
  }

  int readNumber(int most) {
    int value = 0;
    for (; !text_.empty() && isDigit(text_[0]); text_.remove_prefix(1))
      value = std::min(most, value * 10 + text_[0] - '0');
    return value;
  }

  std::optional<int32_t> readTime(int mostHours = 24) {
    const bool negative = !take('+') && take('-');
    if (text_.empty() || !isDigit(text_[0]))
      return {};
    int32_t seconds = readNumber(mostHours) * kSecondsPerHour;
    if (take(':'))
      seconds += readNumber(59) * 60;
    if (take(':'))
      seconds += readNumber(59);
    return negative ? -seconds : seconds;
  }

  Change readChange(Change change) {
    if (!take(','))
      return change;
    if (take('M')) {
      change.month = readNumber(12);
      change.week = take('.') ? readNumber(5) : 1;
      change.day = take('.') ? readNumber(6) : 0;
    } else {
      change.kind = take('J') ? Change::Kind::JulianDay : Change::Kind::DayOfYear;
      change.day = readNumber(365);
    }
    if (take('/'))
      change.seconds = readTime(167).value_or(change.seconds);
    return change;
  }

  std::string_view text_;
};

int64_t TimeZone::Change::localSecondsIn(int64_t year) const {
  int64_t days = 0;
  if (kind == Kind::WeekdayOfMonth) {
    const int64_t first = daysFromCivil(year, month, 1);
    days = first + floorModulo(day - weekdayOf(first), 7) + int64_t{7} * (week - 1);
    if (days >= first + daysInMonth(year, month))
      days -= 7;
  } else {
    constexpr int kFirstOfMarch = 60;
    days = daysFromCivil(year, 1, day) + (kind == Kind::DayOfYear || (isLeapYear(year) && day >= kFirstOfMarch));
  }
  return days * kSecondsPerDay + seconds;
}

void TimeZone::load(std::string_view tz) {
  for (const std::string_view prefix : {":", "/usr/share/zoneinfo/"})
    takePrefix(tz, prefix);
  if (tz.empty() || tz == "UTC" || tz == "/etc/localtime")
    return;
  if (const ZoneFile *found = findZoneFile(tz)) {
    const std::string_view file = found->bytes();
    const char *header = ZoneHistory(file.data(), 4).end();
    history_ = textBetween(header, ZoneHistory(header).end());
    tz = trim(textBetween(history_.end(), file.end()));
  }
  PosixRuleParser(tz).parse(*this);
}

ZoneOffset TimeZone::ruleOffsetAt(int64_t seconds) const {
  if (!daylight_.isDst || !isRepresentable(seconds))
    return standard_;
  const int64_t year = vshvm::toCivil({seconds}).year;
  const int64_t start = dstStart_.localSecondsIn(year) - standard_.seconds;
  const int64_t end = dstEnd_.localSecondsIn(year) - daylight_.seconds;
  const bool isSummer = start <= end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
  return isSummer ? daylight_ : standard_;
}

ZoneOffset TimeZone::offsetAt(int64_t seconds) const {
  if (!history_.empty()) {
    const ZoneHistory history(history_.data());
    if (!history.changeCount() || seconds < history.changeTime(history.changeCount() - 1))
      return history.offsetAt(seconds);
  }
  return ruleOffsetAt(seconds);
}

int64_t TimeZone::toSeconds(const CivilTime &time, Dst dst) const {
  const int64_t wall = wallClockSeconds(time);
  const int64_t guess = wall - offsetAt(wall).seconds;
  int64_t seconds = wall - offsetAt(guess).seconds;
  if (seconds + offsetAt(seconds).seconds != wall) // The clocks skipped this reading.
    seconds = std::max(seconds, guess);
  if (dst == Dst::Unknown)
    return seconds;
  // The caller says which kind of time it is, so use the nearest offset of that kind.
  const bool wantsDst = dst == Dst::Yes;
  for (int64_t days = 0; days <= 366; days += 7)
    for (const int64_t side : {-kSecondsPerDay, kSecondsPerDay})
      if (const ZoneOffset offset = offsetAt(seconds + side * days); offset.isDst == wantsDst)
        return wall - offset.seconds;
  return seconds + (wantsDst ? -kSecondsPerHour : kSecondsPerHour);
}

} // namespace vshvm
