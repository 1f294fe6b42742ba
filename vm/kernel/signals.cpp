#include "vm/kernel/signals.h"

#include "text/strings.h"

namespace vshvm {
namespace {

struct SignalInfo {
  char name[7];
  char description[25];
};

constexpr SignalInfo kSignals[] = {
    {"HUP", "Hangup"},
    {"INT", "Interrupt"},
    {"QUIT", "Quit"},
    {"ILL", "Illegal instruction"},
    {"TRAP", "Trace/breakpoint trap"},
    {"ABRT", "Aborted"},
    {"BUS", "Bus error"},
    {"FPE", "Floating point exception"},
    {"KILL", "Killed"},
    {"USR1", "User defined signal 1"},
    {"SEGV", "Segmentation fault"},
    {"USR2", "User defined signal 2"},
    {"PIPE", "Broken pipe"},
    {"ALRM", "Alarm clock"},
    {"TERM", "Terminated"},
    {"STKFLT", "Stack fault"},
    {"CHLD", "Child exited"},
    {"CONT", "Continued"},
    {"STOP", "Stopped (signal)"},
    {"TSTP", "Stopped"},
    {"TTIN", "Stopped (tty input)"},
    {"TTOU", "Stopped (tty output)"},
    {"URG", "Urgent I/O condition"},
    {"XCPU", "CPU time limit exceeded"},
    {"XFSZ", "File size limit exceeded"},
    {"VTALRM", "Virtual timer expired"},
    {"PROF", "Profiling timer expired"},
    {"WINCH", "Window changed"},
    {"IO", "I/O possible"},
    {"PWR", "Power failure"},
    {"SYS", "Bad system call"},
};
constexpr int kLastNamed = std::size(kSignals);
constexpr int kFirstRealTime = 34;

} // namespace

String signalName(int signal) {
  if (signal >= 1 && signal <= kLastNamed)
    return kSignals[signal - 1].name;
  if (signal < kFirstRealTime || signal > kLastSignal)
    return {};
  if (signal == kFirstRealTime || signal == kLastSignal)
    return signal == kLastSignal ? "RTMAX" : "RTMIN";
  const int above = signal - kFirstRealTime, below = kLastSignal - signal;
  return above <= below ? concat("RTMIN+", above) : concat("RTMAX-", below);
}

String signalDescription(int signal) {
  if (signal >= 1 && signal <= kLastNamed)
    return kSignals[signal - 1].description;
  return signal >= kFirstRealTime ? concat("Real-time signal ", signal - kFirstRealTime)
                                  : concat("Unknown signal ", signal);
}

String signalTable() {
  String table;
  int count = 0;
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    const String name = signalName(signal);
    if (name.empty())
      continue;
    ++count;
    append(table, signal < 10 ? " " : "", signal, ") SIG", name, count % 5 == 0 ? '\n' : '\t');
  }
  table += '\n';
  return table;
}

std::optional<int> parseSignal(std::string_view text) {
  if (const std::optional<int64_t> number = parseInteger(trim(text)))
    return *number >= 0 && *number <= kLastSignal ? std::optional(static_cast<int>(*number)) : std::nullopt;
  String upper(text);
  for (char &c : upper)
    c = toUpper(c);
  const std::string_view name = std::string_view(upper).substr(upper.starts_with("SIG") ? 3 : 0);
  for (int signal = 1; signal <= kLastSignal && !name.empty(); ++signal)
    if (signalName(signal) == name)
      return signal;
  return std::nullopt;
}

} // namespace vshvm
