#include "text/time/time.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr int64_t kDaysPerEra = 146097; // 400 years.
constexpr int64_t kEpochInEra = 719468; // Days from 0000-03-01. Years that start in March end with their leap day.

} // namespace

int64_t Instant::toNanoseconds() const {
  const __int128 count = static_cast<__int128>(seconds) * kNanosecondsPerSecond + nanoseconds;
  return static_cast<int64_t>(std::clamp<__int128>(count, INT64_MIN, INT64_MAX));
}

int daysInMonth(int64_t year, int64_t month) {
  return static_cast<int>(daysFromCivil(year, month + 1, 1) - daysFromCivil(year, month, 1));
}

int64_t daysFromCivil(int64_t year, int64_t month, int64_t day) {
  year += floorDivide(month - 3, 12);
  const int64_t era = floorDivide(year, 400), yearOfEra = year - era * 400;
  const int64_t dayOfYear = (153 * floorModulo(month - 3, 12) + 2) / 5 + day - 1;
  return era * kDaysPerEra + yearOfEra * 365 + yearOfEra / 4 - yearOfEra / 100 + dayOfYear - kEpochInEra;
}

int64_t wallClockSeconds(const CivilTime &time) {
  // The C library's fields are ints. Anything larger gives a time that is not representable, and cannot overflow.
  const auto bounded = [](int64_t field) { return std::clamp(field, -(int64_t{1} << 36), int64_t{1} << 36); };
  return daysFromCivil(bounded(time.year), bounded(time.month), bounded(time.day)) * kSecondsPerDay +
         bounded(time.hour) * kSecondsPerHour + bounded(time.minute) * 60 + bounded(time.second);
}

CivilTime toCivil(Instant instant, const ZoneOffset &offset) {
  const int64_t local = std::clamp(instant.seconds, INT64_MIN / 2, INT64_MAX / 2) + offset.seconds;
  const int64_t days = floorDivide(local, kSecondsPerDay), seconds = floorModulo(local, kSecondsPerDay);
  const int64_t era = floorDivide(days + kEpochInEra, kDaysPerEra), dayOfEra = days + kEpochInEra - era * kDaysPerEra;
  const int64_t yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36524 - dayOfEra / 146096) / 365;
  const int64_t dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100);
  const int64_t monthsFromMarch = (5 * dayOfYear + 2) / 153;
  const int64_t year = era * 400 + yearOfEra + (monthsFromMarch >= 10);
  return {.year = year,
          .month = (monthsFromMarch + 2) % 12 + 1,
          .day = dayOfYear - (153 * monthsFromMarch + 2) / 5 + 1,
          .hour = seconds / kSecondsPerHour,
          .minute = seconds / 60 % 60,
          .second = seconds % 60,
          .nanosecond = instant.nanoseconds,
          .weekday = weekdayOf(days),
          .yearDay = static_cast<int>(days - daysFromCivil(year, 1, 1)),
          .offset = offset};
}

std::string_view monthName(int64_t month) {
  static constexpr char kNames[][10] = {"January", "February", "March",     "April",   "May",      "June",
                                        "July",    "August",   "September", "October", "November", "December"};
  return month >= 1 && month <= 12 ? kNames[month - 1] : "?";
}

std::string_view weekdayName(int weekday) {
  static constexpr char kNames[][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
  return weekday >= 0 && weekday < 7 ? kNames[weekday] : "?";
}

std::optional<Instant> parseTimeStamp(std::string_view stamp, Instant now, const TimeZone &zone, bool yearLast) {
  const auto number = [](std::string_view digits) { return parseInteger(digits).value_or(0); };
  const size_t dot = std::min(stamp.find('.'), stamp.size());
  const std::string_view digits = stamp.substr(0, dot), seconds = dot < stamp.size() ? stamp.substr(dot + 1) : "00";
  constexpr size_t kFixedSize = 8;
  const size_t yearSize = digits.size() - kFixedSize;
  if (!isAllDigits(digits) || !isAllDigits(seconds) || seconds.size() != 2 ||
      (yearSize != 0 && yearSize != 2 && yearSize != 4))
    return {};
  const std::string_view fixed = digits.substr(yearLast ? 0 : yearSize);
  const int64_t year = number(digits.substr(yearLast ? kFixedSize : 0, yearSize));
  const bool isLeapSecond = seconds == "60";
  const CivilTime time{.year = yearSize == 0   ? zone.toCivil(now).year
                               : yearSize == 2 ? yearFromTwoDigits(year)
                                               : year,
                       .month = number(fixed.substr(0, 2)),
                       .day = number(fixed.substr(2, 2)),
                       .hour = number(fixed.substr(4, 2)),
                       .minute = number(fixed.substr(6, 2)),
                       .second = number(seconds) - isLeapSecond};
  const int64_t result = zone.toSeconds(time);
  if (!zone.toCivil({result}).readsAs(time))
    return {};
  return Instant{result + isLeapSecond};
}

} // namespace vshvm
