// Dates and times. Nothing here uses the C library's time zone or reads the host's files.
#pragma once

#include "text/strings.h"

#include <compare>

namespace vshvm {

inline constexpr int32_t kSecondsPerHour = 3600, kSecondsPerDay = 24 * kSecondsPerHour;

// For a positive divisor.
constexpr int64_t floorDivide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }
constexpr int64_t floorModulo(int64_t value, int64_t divisor) { return (value % divisor + divisor) % divisor; }

// Counted from the Unix epoch.
struct Instant {
  static constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

  int64_t seconds = 0;
  int32_t nanoseconds = 0; // Never negative.

  static constexpr Instant fromNanoseconds(int64_t count) {
    return {floorDivide(count, kNanosecondsPerSecond), static_cast<int32_t>(floorModulo(count, kNanosecondsPerSecond))};
  }
  // Saturates outside the years 1678 to 2262.
  int64_t toNanoseconds() const;
  auto operator<=>(const Instant &) const = default;
};

// What the clocks of a zone show for a stretch of time.
struct ZoneOffset {
  int32_t seconds = 0; // East of Greenwich.
  bool isDst = false;
  char name[19] = "UTC"; // As "CEST". Ends with NUL.
};

// A reading of a wall clock.
struct CivilTime {
  int64_t year = 1970;
  int64_t month = 1, day = 1; // From 1.
  int64_t hour = 0, minute = 0, second = 0;
  int32_t nanosecond = 0;
  int weekday = 4; // Sunday is 0.
  int yearDay = 0; // From 0.
  ZoneOffset offset;

  bool readsAs(const CivilTime &other) const {
    return year == other.year && month == other.month && day == other.day && hour == other.hour &&
           minute == other.minute && second == other.second;
  }
};

CivilTime toCivil(Instant instant, const ZoneOffset &offset = {});
// As timegm: it reads `year` to `second` as UTC, and a field out of its range carries into the next.
int64_t wallClockSeconds(const CivilTime &time);

// Whether a wall-clock reading is daylight saving time, as tm_isdst says.
enum class Dst : int8_t { Unknown = -1, No, Yes };

// A small value that owns no memory.
class TimeZone {
public:
  TimeZone() = default; // UTC.
  // From the value of TZ, as `TimeZone(proc.getenv("TZ"))`: a name of the tz database, which is built in, or a POSIX
  // rule such as "EST5EDT,M3.2.0,M11.1.0". Anything else is UTC.
  explicit TimeZone(std::optional<std::string_view> tz) {
    if (tz && !tz->empty())
      load(*tz);
  }

  ZoneOffset offsetAt(int64_t seconds) const;
  CivilTime toCivil(Instant instant) const { return vshvm::toCivil(instant, offsetAt(instant.seconds)); }
  // As mktime: wallClockSeconds() for a reading in this zone.
  int64_t toSeconds(const CivilTime &time, Dst dst = Dst::Unknown) const;

private:
  friend class PosixRuleParser;
  // When in each year a POSIX rule changes the clocks.
  struct Change {
    enum class Kind : uint8_t { DayOfYear, JulianDay, WeekdayOfMonth } kind = Kind::WeekdayOfMonth;
    int month = 0, week = 0, day = 0;
    int32_t seconds = 2 * kSecondsPerHour;

    int64_t localSecondsIn(int64_t year) const;
  };

  void load(std::string_view tz);
  ZoneOffset ruleOffsetAt(int64_t seconds) const;

  std::string_view history_; // Changes up to the time when the rule takes over, in the TZif format.
  ZoneOffset standard_, daylight_;
  Change dstStart_, dstEnd_;
};

// Whether toCivil is meaningful: the year fits in an int, as the C library requires.
constexpr bool isRepresentable(int64_t seconds) { return seconds > -67768040609740800 && seconds < 67768036191676800; }

constexpr bool isLeapYear(int64_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }
int daysInMonth(int64_t year, int64_t month);
// The number of a day, counted from 1970-01-01. The month and day may be out of range.
int64_t daysFromCivil(int64_t year, int64_t month, int64_t day);
constexpr int weekdayOf(int64_t days) { return static_cast<int>(floorModulo(days + 4, 7)); }
constexpr int64_t yearFromTwoDigits(int64_t digits) { return digits + (digits < 69 ? 2000 : 1900); }
std::string_view monthName(int64_t month); // From 1.
std::string_view weekdayName(int weekday);

enum class TimeDialect : uint8_t {
  Date, // GNU date, ls and stat.
  Libc, // bash, awk and jq, which lack %N, %q, %:z and the + flag.
};

// As strftime in the C locale.
void appendTime(String &out, std::string_view format, const CivilTime &time, TimeDialect dialect = TimeDialect::Date);
inline String formatTime(std::string_view format, const CivilTime &time, TimeDialect dialect = TimeDialect::Date) {
  String out;
  appendTime(out, format, time, dialect);
  return out;
}

// A phrase of `date -d`, such as "2024-03-01 12:00 +0100", "@1700000000" or "last friday 2 hours ago".
std::optional<Instant> parseDatePhrase(std::string_view phrase, Instant now, const TimeZone &zone);

// A stamp of `touch -t`, [[CC]YY]MMDDhhmm[.ss]; with `yearLast`, date's MMDDhhmm[[CC]YY][.ss].
std::optional<Instant> parseTimeStamp(std::string_view stamp, Instant now, const TimeZone &zone, bool yearLast = false);

} // namespace vshvm
