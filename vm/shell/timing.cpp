// The `time` keyword. A sandbox makes no system calls of its own, so all of its CPU time counts as user time.
#include "vm/shell/frame.h"

namespace vshvm {

String formatDuration(Nanoseconds duration, int precision, bool withMinutes) {
  const int64_t seconds = duration / kSecond;
  String text = withMinutes ? concat(seconds / 60, 'm', seconds % 60) : concat(seconds);
  if (precision > 0)
    append(text, '.', concat(kSecond + duration % kSecond).substr(1, precision));
  return text.append(withMinutes, 's');
}

// Where size_t has 32 bits it wraps, and differences are still right.
static size_t cpuMicroseconds(Process &proc) { return static_cast<size_t>(proc.cpuTime() / 1000); }

void Frame::onBeginTiming(const Instruction &) {
  shell_.blocks_.push_back(
      {.kind = Block::Kind::Timing, .second = cpuMicroseconds(shell_.proc), .held = Value(shell_.proc.now())});
}

void Frame::onEndTiming(const Instruction &instruction) {
  const Nanoseconds real = shell_.proc.now() - shell_.blocks_.back().held.integer();
  const size_t used = cpuMicroseconds(shell_.proc) - shell_.blocks_.back().second;
  const Nanoseconds user = std::clamp<Nanoseconds>(1000 * static_cast<Nanoseconds>(used), 0, real);
  popBlock();
  const String format = instruction.c ? String("real %2R\nuser %2U\nsys %2S")
                                      : shell_.textOf(slots::kTimeFormat, "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS");
  String report;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%' || i + 1 == format.size() || format[++i] == '%') {
      report += format[i];
    } else if (format[i] == 'P') {
      report += formatDuration(
          real ? static_cast<Nanoseconds>(100.0 * kSecond * static_cast<double>(user) / static_cast<double>(real)) : 0,
          2, false);
    } else {
      const int precision = isDigit(format[i]) ? std::min(format[i++] - '0', 3) : 3;
      const bool withMinutes = format[i] == 'l';
      const char letter = format[i += withMinutes];
      if (!letter || !contains("REUS", letter))
        return void(shell_.report("", {"TIMEFORMAT: `", letter, "': invalid format character"}));
      report += formatDuration(letter == 'S' ? 0 : letter == 'U' ? user : real, precision, withMinutes);
    }
  }
  if (!format.empty())
    shell_.proc.printError(report, '\n');
}

} // namespace vshvm
