#include "coreutils/common/inputs.h"
#include "text/time/time.h"
#include "vm/kernel/local_time.h"

namespace vshvm {
namespace {

struct DateOptions {
  std::optional<std::string_view> format, phrase, phraseFile, reference, newTime;
  bool utc = false, resolution = false;
};

void setFormat(Process &proc, DateOptions &options, std::string_view format) {
  if (options.format)
    proc.die(1, "multiple output formats specified");
  options.format = format;
}

void useIso8601(Process &proc, DateOptions &options, std::string_view precision) {
  constexpr std::string_view kFormats[] = {"%FT%H%:z", "%FT%R%:z", "%Y-%m-%d", "%FT%T%:z", "%FT%T,%N%:z"};
  setFormat(proc, options,
            kFormats[chooseValue(proc, "--iso-8601", precision.data() ? precision : "date",
                                 {{"hours", 0}, {"minutes", 1}, {"date", 2}, {"seconds", 3}, {"ns", 4}})]);
}

void useRfc3339(Process &proc, DateOptions &options, std::string_view precision) {
  constexpr std::string_view kFormats[] = {"%Y-%m-%d", "%F %T%:z", "%F %T.%N%:z"};
  setFormat(proc, options,
            kFormats[chooseValue(proc, "--rfc-3339", precision, {{"date", 0}, {"seconds", 1}, {"ns", 2}})]);
}

void useEmailFormat(Process &proc, DateOptions &options, std::string_view /*none*/) {
  setFormat(proc, options, "%a, %d %b %Y %T %z");
}

constexpr Option kOptions[] = {
    value<&DateOptions::phrase>('d', "date", "PHRASE", "show that time, such as '2024-03-01 +2 days' or @1700000000"),
    value<&DateOptions::phraseFile>('f', "file", "FILE", "show the time of each line of FILE"),
    value<&DateOptions::reference>('r', "reference", "FILE", "show when FILE was modified"),
    flag<&DateOptions::resolution>(0, "resolution", "show the step of the clock"),
    handler<useIso8601>('I', "iso-8601", "[UNIT]", "use ISO 8601, down to date, hours, minutes, seconds or ns"),
    handler<useRfc3339>(0, "rfc-3339", "UNIT", "use RFC 3339, down to date, seconds or ns"),
    handler<useEmailFormat>('R', "rfc-email", "", "use the format of e-mail"),
    handler<useEmailFormat>(0, "rfc-2822", "", ""),
    handler<useEmailFormat>(0, "rfc-822", "", ""),
    flag<&DateOptions::utc>('u', "utc", "use UTC, whatever TZ says"),
    flag<&DateOptions::utc>(0, "universal", ""),
    value<&DateOptions::newTime>('s', "set", "PHRASE", "set the clock, which is not permitted"),
    noEffect(0, "debug", "", "explain how PHRASE is read"),
};

int runDate(Process &proc, DateOptions &options, Args operands) {
  const int sources =
      options.phrase.has_value() + options.phraseFile.has_value() + options.reference.has_value() + options.resolution;
  if (sources > 1)
    return usageError(proc, "the options to specify dates for printing are mutually exclusive");
  if (sources && options.newTime)
    return usageError(proc, "the options to print and set the time may not be used together");
  requireOperands(proc, operands, 0, 1);
  const bool hasStamp = !operands.empty() && !operands[0].starts_with('+');
  if (hasStamp && (sources || options.newTime))
    return usageError(proc, "the argument ", quoted(proc, operands[0]),
                      " lacks a leading '+';\nwhen using an option to specify date(s), any non-option\n"
                      "argument must be a format string beginning with '+'");
  if (!operands.empty() && !hasStamp)
    setFormat(proc, options, operands[0].substr(1));

  const TimeZone zone = options.utc ? TimeZone() : localTimeZone(proc);
  const Instant now = Instant::fromNanoseconds(proc.now());
  const auto show = [&](std::optional<Instant> time, std::string_view source) {
    if (!time)
      return proc.warn("invalid date ", quoted(proc, source));
    if (!isRepresentable(time->seconds))
      return proc.warn("time ", quoted(proc, concat(time->seconds)), " is out of range");
    const int status = hasStamp || options.newTime ? proc.warn("cannot set date: ", Error(EPERM).message()) : 0;
    proc.out().writeLine(
        formatTime(options.format.value_or(options.resolution ? "%s.%N" : "%a %b %e %T %Z %Y"), zone.toCivil(*time)));
    return status;
  };

  if (hasStamp)
    return show(parseTimeStamp(operands[0], now, zone, /*yearLast=*/true), operands[0]);
  if (const std::optional<std::string_view> phrase = options.phrase ? options.phrase : options.newTime)
    return show(parseDatePhrase(*phrase, now, zone), *phrase);
  if (options.reference) {
    const Result<Stat> file = proc.files().stat(*options.reference);
    return file ? show(Instant::fromNanoseconds(file->modified), {})
                : warnOfFile(proc, *options.reference, file.error());
  }
  if (!options.phraseFile)
    return show(options.resolution ? Instant{0, 1} : now, {});
  int status = 0;
  Reader phrases = openInputOrDie(proc, *options.phraseFile);
  for (std::string_view line; phrases.readLine(line);)
    status |= show(parseDatePhrase(line, now, zone), line);
  return status;
}

} // namespace

extern constexpr Command dateCommand =
    makeCommand<runDate>({.name = "date",
                          .usage = "[OPTION]... [+FORMAT]",
                          .summary = "Show a date and time. FORMAT is that of strftime, with %N for nanoseconds.",
                          .options = kOptions});

} // namespace vshvm
