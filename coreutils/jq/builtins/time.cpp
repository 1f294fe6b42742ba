// Natives for dates. A broken-down time is [year, month from 0, day, hour, minute, second, weekday, day of the year].
#include "coreutils/jq/builtins/builtins.h"

#include "coreutils/jq/builtins/strptime.h"
#include "coreutils/jq/number.h"
#include "vm/kernel/process.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

template <bool kIsLocal> TimeZone zoneOf(NativeCall call) { return kIsLocal ? call.host.clock.zone() : TimeZone(); }
Value outOfRange() { return raise("error converting number of seconds since epoch to datetime"); }

Value toBrokenDown(const CivilTime &time, double fraction = 0) {
  return Value::arrayOf(time.year, time.month - 1, time.day, time.hour, time.minute,
                        static_cast<double>(time.second) + fraction, time.weekday, time.yearDay);
}

std::optional<CivilTime> fromBrokenDown(const Value &fields) {
  if (!fields.isArray())
    return {};
  int64_t numbers[8] = {1900};
  for (size_t position = 0; position < std::min(fields.size(), std::size(numbers)); ++position) {
    if (!fields[position].isNumber() || std::isnan(fields[position].number()))
      return {};
    numbers[position] = std::clamp<int64_t>(toInteger(fields[position].number()), INT32_MIN, INT32_MAX);
  }
  return CivilTime{numbers[0], numbers[1] + 1, numbers[2], numbers[3], numbers[4], numbers[5]};
}

template <bool kIsLocal> Value breakDown(NativeCall call) {
  if (!call.input.isNumber())
    return raise(kIsLocal ? "localtime" : "gmtime", "() requires numeric inputs");
  const double seconds = call.input.number();
  if (std::isnan(seconds) || !isRepresentable(toInteger(seconds)))
    return outOfRange();
  return toBrokenDown(zoneOf<kIsLocal>(call).toCivil({toInteger(seconds)}), seconds - std::floor(seconds));
}

Value makeTime(NativeCall call) {
  const std::optional<CivilTime> time = fromBrokenDown(call.input);
  return time ? Value(wallClockSeconds(*time))
              : raise(call.input.isArray() ? "mktime requires parsed datetime inputs" : "mktime requires array inputs");
}

template <bool kIsLocal> Value formatDate(NativeCall call) {
  const std::string_view name = kIsLocal ? "strflocaltime/1" : "strftime/1";
  const TimeZone zone = zoneOf<kIsLocal>(call);
  const std::optional<CivilTime> fields = fromBrokenDown(call.input);
  if (!call.argument().isString() && (call.input.isNumber() || call.input.isArray()))
    return raise(name, " requires a string format");
  if (!fields && !call.input.isNumber())
    return raise(name, " requires parsed datetime inputs");
  const int64_t seconds = fields ? zone.toSeconds(*fields) : toInteger(call.input.number());
  if (!isRepresentable(seconds))
    return outOfRange();
  const CivilTime time = kIsLocal ? zone.toCivil({seconds}) : toCivil({seconds}, {.name = "GMT"});
  return Value::fromBytes(formatTime(call.argument().text(), time, TimeDialect::Libc));
}

Value parseDate(NativeCall call) {
  if (!call.input.isString() || !call.argument().isString())
    return raise("strptime/1 requires string inputs and arguments");
  std::string_view rest = call.input.text();
  const std::optional<CivilTime> time = parseTime(rest, call.argument().text(), zoneOf<true>(call));
  if (!time || (!rest.empty() && !isSpace(rest[0])))
    return raise("date \"", call.input.text(), "\" does not match format \"", call.argument().text(), '"');
  Value fields = toBrokenDown(*time);
  if (!rest.empty())
    fields.push(Value(rest));
  return fields;
}

Value now(NativeCall call) {
  constexpr Nanoseconds kMicrosecond = 1000;
  const int64_t microseconds = call.host.proc.now() / kMicrosecond;
  return Value(static_cast<double>(microseconds) / 1e6);
}

constexpr Native kNatives[] = {
    {"gmtime", 0, breakDown<false>},
    {"localtime", 0, breakDown<true>},
    {"mktime", 0, makeTime},
    {"strftime", 1, formatDate<false>},
    {"strflocaltime", 1, formatDate<true>},
    {"strptime", 1, parseDate},
    {"now", 0, now},
};

} // namespace

std::span<const Native> timeNatives() { return kNatives; }

} // namespace vshvm::jq
