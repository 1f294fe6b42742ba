// What a shell does only when a person is at its terminal.
#include "text/format/padding.h"
#include "vm/kernel/terminal.h"
#include "vm/shell/shell.h"

namespace vshvm {

bool Shell::controlsJobs() const { return is(ShellOption::Monitor) && !isSubshell && proc.kernel().terminal; }

String Shell::describeJob(const JobTable &table, const Job &job, bool withPid) const {
  constexpr size_t kStateColumn = 24;
  const ExitStatus ending = job.status();
  const bool isRunning = !job.hasEnded() && !job.isStopped();
  String state = isRunning                     ? "Running"
                 : job.isStopped() && !withPid ? "Stopped"
                 : ending.signal               ? signalDescription(ending.signal)
                 : ending.code                 ? concat("Exit ", ending.code)
                                               : "Done";
  state.resize(std::max(state.size(), kStateColumn), ' ');
  return concat('[', job.number, ']', table.markOf(job), ' ', withPid ? alignRight(job.leader(), 5) : String(), ' ',
                state, job.description.view(), isRunning ? " &\n" : "\n");
}

void Shell::giveTerminalTo(Pid group) {
  if (TerminalDevice *terminal = proc.kernel().terminal) {
    terminal->foreground = group;
    terminal->isAwaited = false;
  }
}

int Shell::waitInForeground(const Ref<Job> &job) {
  giveTerminalTo(job->leader());
  while (!job->hasEnded() && !job->isStopped())
    proc.block(&proc.childChanged, "a job to end");
  giveTerminalTo(0);
  if (job->isStopped()) {
    job->wasAnnouncedStopped = false;
    job->number ? ownJobs().touch(*job) : ownJobs().add(job);
  } else if (job->status().signal == kSigInt && controlsJobs()) { // The rest of the line is interrupted too.
    ownJobs().remove(*job);
    proc.kill(proc.pid(), kSigInt);
  }
  return job->status().forShell();
}

int Shell::waitInForeground(Ref<Process> child) {
  const Ref<Job> job = makeRef<Job>();
  child->group = child->pid();
  job->processes.push_back(std::move(child));
  job->description = Value(currentCommand());
  job->hasOwnGroup = true;
  const int result = waitInForeground(job);
  if (job->hasEnded())
    reportDeath(*job->processes[0]);
  return result;
}

void Shell::announceJobs() {
  proc.yield();
  JobTable &table = ownJobs();
  const Vector<Ref<Job>> all(table.jobs().begin(), table.jobs().end());
  for (const Ref<Job> &job : all)
    if (job->hasEnded() || (job->isStopped() && !std::exchange(job->wasAnnouncedStopped, true)))
      proc.printError(job->hasEnded() ? "" : "\n", describeJob(table, *job, false));
  for (const Ref<Job> &job : all)
    if (job->hasEnded())
      table.remove(*job);
}

Shell::CallLocals Shell::saveCallLocals() const {
  return {options, traps, settings->signalTraps, argumentStore, pipeStatus, status, simpleStatus, proc.ignoredSignals};
}

void Shell::restoreCallLocals(const CallLocals &saved) {
  for (const ShellOptionInfo &info : setOptions())
    setOption(info.option, saved.options[info.option]);
  traps = saved.traps;
  settings.edit().signalTraps = saved.signalTraps;
  setArguments(saved.arguments ? std::span<const Value>(saved.arguments->items) : std::span<const Value>());
  pipeStatus = saved.pipeStatus;
  status = saved.status;
  simpleStatus = saved.simpleStatus;
  proc.ignoredSignals = saved.ignoredSignals;
  updateCaughtSignals();
  updateCareful();
}

bool Shell::runTyped(const Source &source) {
  runSource(source);
  if (proc.pendingSignals && unwind != Unwind::Exit)
    runPendingTraps();
  // With an EXIT trap the interrupt is caught, and starts to end the shell. Here it ends only the line.
  if (fatalSignal_ == kSigInt)
    throw ProcessEnded{{0, std::exchange(fatalSignal_, 0)}};
  return std::exchange(unwind, Unwind::None) == Unwind::Exit;
}

} // namespace vshvm
