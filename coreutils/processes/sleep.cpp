#include "coreutils/processes/launch.h"
#include "vm/kernel/clock.h"

namespace vshvm {
namespace {

int runSleep(Process &proc, NoOptions &, Args operands) {
  requireOperands(proc, operands, 1);
  Nanoseconds total = 0;
  for (const std::string_view operand : operands) {
    const std::optional<Nanoseconds> duration = parseDuration(operand);
    if (!duration)
      return usageError(proc, "invalid time interval ", quoted(proc, operand));
    total = laterBy(total, *duration);
  }
  proc.sleep(total);
  return 0;
}

} // namespace

extern constexpr Command sleepCommand =
    makeCommand<runSleep>({.name = "sleep",
                           .usage = "NUMBER[s|m|h|d]...",
                           .summary = "Wait for the sum of the times, which are seconds by default."});

} // namespace vshvm
