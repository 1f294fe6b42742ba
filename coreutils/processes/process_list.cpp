#include "coreutils/processes/process_list.h"

#include "vm/kernel/kernel.h"

#include <algorithm>

namespace vshvm {

Vector<ProcessEntry> listProcesses(Process &proc) {
  constexpr size_t kLongestName = 15;
  proc.yield(); // A job that was just started has not become its command yet.
  Vector<ProcessEntry> entries;
  for (const Process *each : proc.kernel().processes.all()) {
    const char state = each == &proc ? 'R' : each->state() == Process::State::Stopped ? 'T' : 'S';
    String line;
    for (const std::string_view word : each->commandLine)
      append(line, line.empty() ? "" : " ", word);
    entries.push_back({each->pid(), each->parentPid(), each->group, state, each->startTime,
                       String(each->name.substr(each->name.rfind('/') + 1, kLongestName)),
                       line.empty() ? String(each->name) : line});
  }
  std::sort(entries.begin(), entries.end(),
            [](const ProcessEntry &left, const ProcessEntry &right) { return left.pid < right.pid; });
  proc.work(16 * entries.size());
  return entries;
}

bool listHas(std::string_view list, int64_t number) {
  for (const std::string_view part : split(list, ','))
    for (const std::string_view item : split(part, ' '))
      if (parseInteger(item) == number)
        return true;
  return false;
}

Vector<String> spellOutSignal(Process &, Args arguments) {
  if (!arguments[0].starts_with('-') || !parseSignal(arguments[0].substr(1)))
    return {};
  Vector<String> words(arguments.begin(), arguments.end());
  words[0] = concat("--signal=", arguments[0].substr(1));
  return words;
}

} // namespace vshvm
