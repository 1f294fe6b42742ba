#include "vm/shell/interactive.h"

#include "vm/kernel/terminal.h"

namespace vshvm {

CallLocals::CallLocals(const Shell &shell)
    : options(shell.options), traps(shell.traps.actions()), arguments(shell.arguments), pipeStatus(shell.pipeStatus),
      status(shell.status), simpleStatus(shell.simpleStatus), ignoredSignals(shell.proc.ignoredSignals) {
  CHECK(!shell.calls.hasCalls()); // So the arguments are not borrowed.
}

void CallLocals::restore(Shell &shell) const {
  for (const ShellOptionInfo &info : setOptions())
    shell.setOption(info.option, options[info.option]);
  shell.setOption(ShellOption::Restricted, options[ShellOption::Restricted]);
  shell.arguments = arguments;
  shell.pipeStatus = pipeStatus;
  shell.status = status;
  shell.simpleStatus = simpleStatus;
  shell.proc.ignoredSignals = ignoredSignals;
  shell.traps.replaceAll(traps);
}

void noteTerminalSize(Shell &shell) {
  const TerminalSize size = shell.proc.kernel().terminal->size();
  for (const auto &[name, amount] : {std::pair("COLUMNS", size.columns), std::pair("LINES", size.rows)})
    if (const Slot slot = shell.slotOf(name); !shell.variables.stored(slot).is(kReadonly))
      shell.variables.assign(slot, Value(int64_t{amount}));
}

bool hasStoppedJobs(Shell &shell) {
  const std::span<const Ref<Job>> jobs = shell.jobs.own().jobs();
  return std::any_of(jobs.begin(), jobs.end(), [](const Ref<Job> &job) { return job->isStopped(); });
}

bool runTyped(Shell &shell, const Source &source) {
  shell.runSource(source);
  shell.traps.runPending();
  // With an EXIT trap the interrupt is caught, and starts to end the shell. Here it ends only the line.
  shell.ending.dieIfEndedBy(kSigInt);
  const bool exits = shell.unwind == Unwind::Exit;
  shell.unwind = Unwind::None;
  return exits;
}

} // namespace vshvm
