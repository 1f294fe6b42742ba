// A phrase is a list of items in any order: a date, a time of day, a zone, a weekday, and any number of shifts.
#include "text/time/date_tokens.h"

#include <algorithm>

namespace vshvm {
namespace {

using Kind = DateToken::Kind;

class PhraseParser {
public:
  PhraseParser(std::string_view phrase, Instant now, const TimeZone &zone)
      : tokens_(tokenizeDatePhrase(phrase, now, zone)), zone_(zone), time_(zone.toCivil(now)) {}

  std::optional<Instant> parse() {
    if (takePunctuation('@')) {
      if (!isNumber() || peek(1).kind != Kind::End)
        return {};
      return Instant{peek().value, peek().nanoseconds};
    }
    while (valid_ && peek().kind != Kind::End)
      readItem();
    if (!valid_ || std::max({dates_, times_, zones_, weekdays_}) > 1)
      return {};
    return resolve();
  }

private:
  const DateToken &peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const DateToken &take() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }
  bool is(Kind kind, size_t ahead = 0) const { return peek(ahead).kind == kind && !peek(ahead).hasFraction; }
  bool isNumber() const { return peek().kind == Kind::Unsigned || peek().kind == Kind::Signed; }
  bool isPunctuation(char c, size_t ahead = 0) const { return is(Kind::Punctuation, ahead) && peek(ahead).value == c; }
  bool takePunctuation(char c) { return isPunctuation(c) && (++next_, true); }
  const DateToken &expect(Kind kind) {
    valid_ &= is(kind);
    return take();
  }

  void readItem() {
    if ((isNumber() || is(Kind::Ordinal)) && is(Kind::Unit, 1))
      return readShift();
    if ((is(Kind::Unsigned) || is(Kind::Ordinal)) && is(Kind::Weekday, 1)) {
      weekdayOrdinal_ = take().value;
      return readWeekday();
    }
    switch (peek().kind) {
    case Kind::Unit: return readShift();
    case Kind::DayShift: return addShift(TimeUnit::Days, take().value, 1);
    case Kind::Weekday: readWeekday(); return static_cast<void>(takePunctuation(','));
    case Kind::Month: return readMonthFirst();
    case Kind::Zone:
    case Kind::SummerZone: return readZone();
    case Kind::LocalZone:
      ++zones_;
      localDst_ = take().value ? Dst::Yes : Dst::No;
      if (is(Kind::Dst))
        localDst_ = (++next_, Dst::Yes);
      return;
    default: return readNumberFirst();
    }
  }

  void readNumberFirst() {
    const bool beforeSigned = is(Kind::Signed, 1) && !is(Kind::Unit, 2);
    if (isPunctuation(':', 1) || is(Kind::Meridian, 1) || (beforeSigned && !is(Kind::Signed, 2)))
      return readTime();
    const DateToken &first = expect(Kind::Unsigned);
    if (beforeSigned) { // 2024-03-01
      setYear(first);
      const int64_t month = -take().value;
      setDate(month, -take().value);
      if (peek().separatesTime) {
        ++next_;
        valid_ &= isPunctuation(':', 1) || is(Kind::Signed, 1);
        readTime(/*allowsMeridian=*/false);
      }
    } else if (takePunctuation('/')) {
      readSlashedDate(first);
    } else if (is(Kind::Month)) { // 1 Mar, 1 Mar 2024, 1-Mar-2024
      setDate(take().value, first.value);
      if (is(Kind::Signed))
        setYear(take(), -1);
      else if (is(Kind::Unsigned))
        setYear(take());
    } else {
      interpretLoneNumber(first);
      if (is(Kind::Signed) && is(Kind::Unit, 1))
        readShift(/*allowsAgo=*/false);
    }
  }

  // 3/1, 3/1/2024, 2024/3/1
  void readSlashedDate(const DateToken &first) {
    const int64_t second = expect(Kind::Unsigned).value;
    if (!takePunctuation('/'))
      return setDate(first.value, second);
    const DateToken &third = expect(Kind::Unsigned);
    const bool yearIsFirst = first.digits >= 4;
    setYear(yearIsFirst ? first : third);
    setDate(yearIsFirst ? second : first.value, yearIsFirst ? third.value : second);
  }

  // Mar 1; Mar 1, 2024; Mar-1-2024
  void readMonthFirst() {
    const int64_t month = take().value;
    if (is(Kind::Signed)) {
      setDate(month, -take().value);
      return setYear(expect(Kind::Signed), -1);
    }
    setDate(month, expect(Kind::Unsigned).value);
    if (takePunctuation(','))
      setYear(expect(Kind::Unsigned));
  }

  // A year, YYYYMMDD, HHMM or HH.
  void interpretLoneNumber(const DateToken &number) {
    if (dates_ && !hasYear_ && !hasShift_ && (times_ || number.digits > 2)) {
      setYear(number);
    } else if (number.digits > 4) {
      setYear({.value = number.value / 10000, .digits = number.digits - 4});
      setDate(number.value / 100 % 100, number.value % 100);
    } else {
      setTime(number.digits > 2 ? number.value / 100 : number.value);
      time_.minute = number.digits > 2 ? number.value % 100 : 0;
    }
  }

  // HH[:MM[:SS[.fraction]]] [am | pm | offset]
  void readTime(bool allowsMeridian = true) {
    setTime(expect(Kind::Unsigned).value);
    if (takePunctuation(':'))
      time_.minute = expect(Kind::Unsigned).value;
    if (takePunctuation(':')) {
      valid_ &= peek().kind == Kind::Unsigned;
      time_.nanosecond = peek().nanoseconds;
      time_.second = take().value;
    }
    if (allowsMeridian && is(Kind::Meridian)) {
      valid_ &= time_.hour >= 1 && time_.hour <= 12;
      time_.hour = time_.hour % 12 + take().value;
    } else if (is(Kind::Signed)) {
      ++zones_;
      offset_ = readOffset();
    }
  }

  // +HH, +HHMM or +HH:MM, in seconds.
  int64_t readOffset() {
    constexpr int64_t kTooLarge = 10000;
    const DateToken &number = take();
    const int64_t size = std::min(std::abs(number.value), kTooLarge);
    int64_t minutes = number.digits <= 2 ? size * 60 : size / 100 * 60 + size % 100;
    if (takePunctuation(':'))
      minutes = size * 60 + std::min(expect(Kind::Unsigned).value, kTooLarge);
    valid_ &= minutes * 60 <= kSecondsPerDay;
    return minutes * (number.isNegative ? -60 : 60);
  }

  void readZone() {
    ++zones_;
    const DateToken &name = take();
    offset_ = name.value * 60;
    if (name.kind == Kind::SummerZone)
      return;
    if (is(Kind::Signed) && is(Kind::Unit, 1))
      readShift(/*allowsAgo=*/false);
    else if (is(Kind::Signed))
      *offset_ += readOffset();
    else if (is(Kind::Dst))
      *offset_ += (++next_, kSecondsPerHour);
  }

  void readWeekday() {
    ++weekdays_;
    weekday_ = take().value;
  }

  // [count] unit [ago]
  void readShift(bool allowsAgo = true) {
    const DateToken count = is(Kind::Unit) ? DateToken{.value = 1} : take();
    const DateToken &unit = take();
    const int64_t direction = allowsAgo && is(Kind::Ago) ? take().value : 1;
    valid_ &= !count.hasFraction || unit.unit == TimeUnit::Seconds;
    addShift(unit.unit, count.value, unit.value * direction);
    shiftNanoseconds_ += count.nanoseconds * direction;
  }

  void addShift(TimeUnit unit, int64_t count, int64_t factor) {
    hasShift_ = true;
    int64_t &total = shifts_[static_cast<size_t>(unit)];
    valid_ &= !__builtin_mul_overflow(count, factor, &count) && !__builtin_add_overflow(total, count, &total);
    if (unit <= TimeUnit::Days)
      valid_ &= total == static_cast<int32_t>(total);
  }
  int64_t shift(TimeUnit unit) const { return shifts_[static_cast<size_t>(unit)]; }

  void setYear(const DateToken &number, int sign = 1) {
    hasYear_ = true;
    time_.year = number.value * sign;
    if (number.digits == 2 && time_.year >= 0)
      time_.year = yearFromTwoDigits(time_.year);
  }
  void setDate(int64_t month, int64_t day) {
    ++dates_;
    time_.month = month;
    time_.day = day;
  }
  void setTime(int64_t hour) {
    ++times_;
    time_.hour = hour;
    time_.minute = time_.second = time_.nanosecond = 0;
  }

  std::optional<Instant> resolve() {
    Dst dst = time_.offset.isDst ? Dst::Yes : Dst::No;
    if (dates_ || weekdays_ || times_ || !hasShift_)
      dst = Dst::Unknown;
    if (dst == Dst::Unknown && !times_)
      setTime(0);
    dst = localDst_.value_or(dst);

    const TimeZone zone = offset_ ? TimeZone() : zone_;
    if (offset_)
      dst = Dst::Unknown;
    int64_t seconds = zone.toSeconds(time_, dst);
    const CivilTime exact = zone.toCivil({seconds});
    if (!isRepresentable(seconds) || !exact.readsAs(time_))
      return {};
    if (weekdays_ && !dates_) {
      if (weekdayOrdinal_ != static_cast<int32_t>(weekdayOrdinal_))
        return {};
      const int64_t ahead = floorModulo(weekday_ - exact.weekday, 7);
      time_.day += ahead + 7 * (weekdayOrdinal_ - (weekdayOrdinal_ > 0 && ahead));
      seconds = zone.toSeconds(time_);
      const int32_t nanosecond = time_.nanosecond;
      time_ = zone.toCivil({seconds, nanosecond});
    }
    if (shift(TimeUnit::Years) || shift(TimeUnit::Months) || shift(TimeUnit::Days)) {
      time_.year += shift(TimeUnit::Years);
      time_.month += shift(TimeUnit::Months);
      time_.day += shift(TimeUnit::Days);
      seconds = zone.toSeconds(time_, dst);
    }
    const Instant fraction = Instant::fromNanoseconds(time_.nanosecond + shiftNanoseconds_);
    const __int128 total = static_cast<__int128>(shift(TimeUnit::Hours)) * kSecondsPerHour +
                           static_cast<__int128>(shift(TimeUnit::Minutes)) * 60 + shift(TimeUnit::Seconds) + seconds -
                           offset_.value_or(0) + fraction.seconds;
    if (!isRepresentable(seconds) || total != static_cast<int64_t>(total))
      return {};
    return Instant{static_cast<int64_t>(total), fraction.nanoseconds};
  }

  Vector<DateToken> tokens_;
  size_t next_ = 0;
  bool valid_ = true;

  const TimeZone &zone_;
  CivilTime time_;
  size_t dates_ = 0, times_ = 0, zones_ = 0, weekdays_ = 0; // How many items of each kind.
  bool hasYear_ = false, hasShift_ = false;
  std::optional<int64_t> offset_;
  std::optional<Dst> localDst_;
  int64_t weekday_ = 0, weekdayOrdinal_ = 0;
  int64_t shifts_[static_cast<size_t>(TimeUnit::Seconds) + 1] = {};
  int64_t shiftNanoseconds_ = 0;
};

} // namespace

std::optional<Instant> parseDatePhrase(std::string_view phrase, Instant now, const TimeZone &zone) {
  constexpr std::string_view kZonePrefix = "TZ=\"";
  phrase = trim(phrase);
  if (const size_t end = phrase.find('"', kZonePrefix.size()); phrase.starts_with(kZonePrefix) && end != kNotFound) {
    const TimeZone named(phrase.substr(kZonePrefix.size(), end - kZonePrefix.size()));
    return PhraseParser(phrase.substr(end + 1), now, named).parse();
  }
  return PhraseParser(phrase, now, zone).parse();
}

} // namespace vshvm
