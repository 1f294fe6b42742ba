// The `time` keyword. A sandbox makes no system calls of its own, so all of its CPU time counts as user time.
#include "vm/shell/expansion.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

// By TIMEFORMAT's rules.
void printTimes(Shell &shell, const String &format, Nanoseconds real, Nanoseconds user) {
  String text;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%' || i + 1 == format.size()) {
      text += format[i];
      continue;
    }
    ++i;
    if (format[i] == '%') {
      text += '%';
      continue;
    }
    if (format[i] == 'P') {
      const double share = real ? static_cast<double>(user) / static_cast<double>(real) : 0;
      text += formatDuration(static_cast<Nanoseconds>(100.0 * kSecond * share), 2, false);
      continue;
    }
    int precision = 3;
    if (isDigit(format[i])) {
      precision = std::min(format[i] - '0', precision);
      ++i;
    }
    const bool withMinutes = format[i] == 'l';
    if (withMinutes)
      ++i;
    switch (format[i]) { // At the end it is NUL.
    case 'R':
    case 'E': text += formatDuration(real, precision, withMinutes); break;
    case 'U': text += formatDuration(user, precision, withMinutes); break;
    case 'S': text += formatDuration(0, precision, withMinutes); break;
    default: shell.report("TIMEFORMAT: `", format[i], "': invalid format character"); return;
    }
  }
  if (!format.empty())
    shell.proc.printError(text, '\n');
}

} // namespace

String formatDuration(Nanoseconds duration, int precision, bool withMinutes) {
  const int64_t seconds = duration / kSecond;
  String text = withMinutes ? concat(seconds / 60, 'm', seconds % 60) : concat(seconds);
  if (precision > 0)
    append(text, '.', concat(kSecond + duration % kSecond).substr(1, precision));
  if (withMinutes)
    text += 's';
  return text;
}

void Frame::onBeginTiming(const Instruction &) {
  OpenBlock &timing = shell_.blocks.open(OpenBlock::Kind::Timing);
  timing.counter = shell_.proc.cpuTime();
  timing.held = Value(shell_.proc.now());
}

void Frame::onEndTiming(const Instruction &instruction) {
  const OpenBlock &start = shell_.blocks.top(OpenBlock::Kind::Timing);
  const Nanoseconds real = std::max<Nanoseconds>(shell_.proc.now() - start.held.integer(), 0);
  const Nanoseconds user = std::clamp<Nanoseconds>(shell_.proc.cpuTime() - start.counter, 0, real);
  shell_.blocks.close();
  const String format = instruction.c
                            ? String("real %2R\nuser %2U\nsys %2S")
                            : shell_.variables.textOf(slots::kTimeFormat, "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS");
  printTimes(shell_, format, real, user);
}

} // namespace vshvm
