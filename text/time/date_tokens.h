// The words and numbers of a `date -d` phrase.
#pragma once

#include "text/time/time.h"

namespace vshvm {

enum class TimeUnit : uint8_t { Years, Months, Days, Hours, Minutes, Seconds };

struct DateToken {
  enum class Kind : uint8_t {
    End,
    Invalid,
    Punctuation,
    Unsigned,
    Signed,
    Meridian, // Hours to add.
    Month,
    Weekday,
    Zone,       // Minutes east.
    SummerZone, // The same, for a name that DST or an offset cannot follow.
    LocalZone,  // A Dst.
    Dst,
    Unit, // How many of `unit` one is.
    DayShift,
    Ordinal,
    Ago, // A factor.
  };

  Kind kind = Kind::End;
  int64_t value = 0; // For a number with a fraction, rounded down.
  TimeUnit unit = TimeUnit::Days;
  bool isNegative = false, hasFraction = false, separatesTime = false;
  int32_t nanoseconds = 0;
  size_t digits = 0;
};

// The last token is End. The zone's own abbreviations around `now` are LocalZone.
Vector<DateToken> tokenizeDatePhrase(std::string_view phrase, Instant now, const TimeZone &zone);

} // namespace vshvm
