// It describes the sandbox, and tells nothing of the host.
#include "coreutils/common/arguments.h"
#include "coreutils/processes/process_list.h"
#include "vm/kernel/local_time.h"
#include "vm/kernel/system.h"

namespace vshvm {
namespace {

struct UptimeOptions {
  bool isPretty = false, showsStart = false;
};

constexpr Option kUptimeOptions[] = {
    flag<&UptimeOptions::isPretty>('p', "pretty", "show only how long, in words"),
    flag<&UptimeOptions::showsStart>('s', "since", "show only since when"),
};

String counted(int64_t count, std::string_view noun) { return concat(count, ' ', noun, count == 1 ? "" : "s"); }

String inWords(int64_t minutes) {
  constexpr std::pair<int64_t, std::string_view> kUnits[] = {
      {365 * 24 * 60, "year"}, {7 * 24 * 60, "week"}, {24 * 60, "day"}, {60, "hour"}, {1, "minute"}};
  String text;
  for (const auto &[length, noun] : kUnits) {
    if (minutes >= length)
      append(text, text.empty() ? "" : ", ", counted(minutes / length, noun));
    minutes %= length;
  }
  return text.empty() ? "0 minutes" : text;
}

int runUptime(Process &proc, UptimeOptions &options, Args operands) {
  requireOperands(proc, operands, 0, 0);
  const Nanoseconds running = uptime(proc);
  const int64_t minutes = running / kSecond / 60, days = minutes / 60 / 24;
  const auto clockTime = [&](std::string_view format, Nanoseconds ago) {
    return formatTime(format, localTimeZone(proc).toCivil(Instant::fromNanoseconds(proc.now() - ago)));
  };
  if (options.showsStart) {
    proc.out().writeLine(clockTime("%F %T", running));
  } else if (options.isPretty) {
    proc.out().print("up ", inWords(minutes), '\n');
  } else {
    const bool hasHours = minutes / 60 % 24 > 0;
    proc.out().print(clockTime(" %T", 0), " up ", days > 0 ? counted(days, "day") + ", " : "",
                     hasHours ? formatTime("%k:%M", toCivil({minutes * 60})) : concat(minutes % 60, " min"),
                     ",  0 user,  load average: 0.00, 0.00, 0.00\n");
  }
  return 0;
}

} // namespace

extern constexpr Command uptimeCommand =
    makeCommand<runUptime>({"uptime", "[OPTION]...", "Show how long the sandbox has been up.", kUptimeOptions, 1,
                            Syntax::Gnu, kProcpsVersion});

} // namespace vshvm
