// Civil time, zones and strftime against the C library, and date phrases against strftime.
#include "text/time/time.h"

#include <ctime>
#include <gtest/gtest.h>
#include <random>

namespace vshvm {
namespace {

TEST(Time, AgreesWithTheCLibraryInEachKindOfZone) {
  constexpr const char *kFormat = "%a %b %F %T %j %U %W %V %G %u %z %Z %s %-d %_H %I%p";
  std::mt19937_64 random(1);
  for (const char *name :
       {"UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Tehran", "CET-1CEST,M3.5.0,M10.5.0/3"}) {
    setenv("TZ", name, 1);
    tzset();
    const TimeZone zone(name);
    for (int round = 0; round < 3000; ++round) {
      const auto seconds = static_cast<time_t>(random() % 6'000'000'000);
      tm fields{};
      char expected[128];
      std::strftime(expected, sizeof expected, kFormat, localtime_r(&seconds, &fields));
      const CivilTime time = zone.toCivil({seconds});
      ASSERT_STREQ(formatTime(kFormat, time, TimeDialect::Libc).c_str(), expected) << name;
      ASSERT_TRUE(zone.toCivil({zone.toSeconds(time)}).readsAs(time)) << name << ' ' << expected;
    }
  }
  unsetenv("TZ");
}

TEST(Time, ReadsBackWhatItWrites) {
  std::mt19937_64 random(2);
  const TimeZone zone("IST-5:30");
  for (int round = 0; round < 3000; ++round) {
    const Instant instant = Instant::fromNanoseconds(static_cast<int64_t>(random()));
    for (const char *format : {"%FT%T.%N%:z", "%a, %d %b %Y %T.%N %z"}) {
      const String text = formatTime(format, zone.toCivil(instant));
      ASSERT_TRUE(parseDatePhrase(text, {}, {}) == instant) << text.c_str();
    }
  }
}

} // namespace
} // namespace vshvm
