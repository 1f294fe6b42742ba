#include "vm/kernel/process_facts.h"

#include "vm/kernel/kernel.h"

#include <algorithm>

namespace vshvm {
namespace {

ProcessFacts describeInit(Process &viewer) {
  return {.pid = kInitPid,
          .group = kInitPid,
          .session = kInitPid,
          .born = viewer.kernel().machine.bootTime,
          .credentials = Credentials(kRootOwner),
          .name = "init",
          .arguments = concat("init", '\0')};
}

ProcessFacts describe(Process &viewer, const Process &process) {
  const ProcessTable &table = viewer.kernel().processes;
  const Process &program = table.programOf(process);
  ProcessFacts facts{.pid = process.pid(),
                     .parent = process.parentPid(),
                     .group = process.group,
                     .session = table.session().pid(),
                     .niceness = process.niceness,
                     .born = process.born,
                     .credentials = process.credentials,
                     .name = processNameOf(process)};
  if (&process == &viewer)
    facts.state = 'R';
  else if (process.state() == Process::State::Stopped)
    facts.state = 'T';
  for (const std::string_view word : program.commandLine)
    append(facts.arguments, word, '\0');
  if (facts.arguments.empty())
    append(facts.arguments, program.name, '\0');
  chargeWork(16 + facts.arguments.size() / Meter::kBytesPerWork);
  return facts;
}

} // namespace

String ProcessFacts::commandLine() const { return printableInLine({arguments.data(), arguments.size() - 1}); }

String printableInLine(std::string_view text) {
  String line(text);
  for (char &c : line) {
    if (c == '\0' || c == '\n')
      c = ' ';
    else if (static_cast<unsigned char>(c) < ' ' || c == '\177')
      c = '?';
  }
  return line;
}

String processNameOf(const Process &process) {
  const Process &program = process.kernel().processes.programOf(process);
  const std::string_view title = program.script.empty() ? program.name : program.script;
  return String(title.substr(title.rfind('/') + 1, kLongestProcessName));
}

bool mayLookInto(const Process &viewer, const Process &process) {
  if (&process == &viewer || viewer.credentials.isRoot())
    return true;
  const Owner own = viewer.credentials.effective;
  return process.credentials.real == own && process.credentials.effective == own;
}

Process *findProcess(Process &viewer, Pid pid) {
  if (pid == viewer.pid())
    return &viewer;
  const std::span<Process *const> all = viewer.kernel().processes.all();
  chargeWork(all.size());
  const auto found = std::find_if(all.begin(), all.end(), [&](const Process *each) { return each->pid() == pid; });
  return found == all.end() ? nullptr : *found;
}

std::optional<ProcessFacts> describeProcess(Process &viewer, Pid pid) {
  if (pid == kInitPid)
    return describeInit(viewer);
  const Process *process = findProcess(viewer, pid);
  return process ? std::optional(describe(viewer, *process)) : std::nullopt;
}

Vector<ProcessFacts> describeProcesses(Process &viewer) {
  viewer.yield(); // A job that was just started has not become its command yet.
  Vector<ProcessFacts> all{describeInit(viewer)};
  for (const Process *each : viewer.kernel().processes.all())
    all.push_back(describe(viewer, *each));
  std::sort(all.begin(), all.end(),
            [](const ProcessFacts &left, const ProcessFacts &right) { return left.pid < right.pid; });
  return all;
}

} // namespace vshvm
