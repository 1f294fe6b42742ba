#include "text/format/padding.h"
#include "vm/kernel/terminal.h"
#include "vm/shell/interactive.h"

namespace vshvm {

JobTable &JobControl::own() {
  if (!ownsTable_ || !table_)
    table_ = makeRef<JobTable>();
  ownsTable_ = true;
  return *table_;
}

bool JobControl::isMonitoring() const { return shell_.is(ShellOption::Monitor) && !shell_.isSubshell; }

bool JobControl::controlsTerminal() const { return isMonitoring() && shell_.proc.kernel().terminal; }

void JobControl::addJob(const Ref<Job> &job) {
  lastBackgroundPid_ = job->processes.back()->pid();
  own().add(job);
  if (shell_.settings->isInteractive && controlsTerminal())
    shell_.proc.printError('[', job->number, "] ", lastBackgroundPid_, '\n');
}

void JobControl::addSubstitution(Ref<Process> child) {
  lastBackgroundPid_ = child->pid();
  own().adopt(std::move(child));
}

int JobControl::waitUntil(llvm::function_ref<bool()> done) {
  Process &proc = shell_.proc;
  while (!done()) {
    if (const SignalSet interrupting = proc.pendingSignals & ~signalBit(kSigChild))
      return std::countr_zero(interrupting) + 1;
    proc.block(&proc.childChanged, "a job to end");
  }
  if (proc.pendingSignals & signalBit(kSigChild))
    countEnds(); // While they are still in the table.
  return 0;
}

void JobControl::countEnds() {
  if (!ownsTable_ || !table_)
    return;
  for (const Ref<Job> &job : table_->jobs()) {
    chargeWork(job->processes.size());
    const size_t ended = std::count_if(job->processes.begin(), job->processes.end(),
                                       [](const Ref<Process> &process) { return process->hasEnded(); });
    endCount_ += ended - std::exchange(job->endsCounted, ended);
  }
}

size_t JobControl::takeEndCount() {
  countEnds();
  return std::exchange(endCount_, 0);
}

void JobControl::reap(Job &job) {
  CHECK(ownsTable_);
  if (!job.hasEnded() || job.wasReported)
    return;
  job.wasReported = true;
  // A script is not told of a job that TERM has ended, since that is how it ends its own.
  if (job.processes.back()->exitStatus().signal != kSigTerm || controlsTerminal())
    reportDeath(*job.processes.back(), job.description.view());
  if (!job.coprocName.isUnset())
    closeCoprocess(job);
}

// Unless a later one has taken its name.
void JobControl::closeCoprocess(const Job &job) {
  const Slot pid = shell_.slotOf(concat(job.coprocName.view(), "_PID"));
  if (parseInteger(shell_.variables.textOf(pid)) != job.leader())
    return;
  const Slot descriptors = shell_.slotOf(job.coprocName.view());
  for (const int64_t end : {0, 1}) {
    const Value element = shell_.variables.get({descriptors, Target::Kind::Element, Value(end)});
    int64_t number = 0;
    if (element.toInteger(number) && number > kStderr && number < kDescriptorLimit)
      shell_.proc.setDescriptor(static_cast<int>(number), nullptr);
  }
  shell_.variables.unset({descriptors});
  shell_.variables.unset({pid});
}

void JobControl::reportDeath(const Process &process, std::string_view description) {
  const int signal = process.exitStatus().signal;
  if (!signal || signal == kSigInt || signal == kSigPipe)
    return;
  String name = signalDescription(signal);
  if (signal == kSigTerm || shell_.proc.caughtSignals & signalBit(signal) || controlsTerminal())
    return shell_.proc.printError(name, '\n');
  name.resize(std::max(name.size(), Job::kStateColumn), ' ');
  shell_.report(alignRight(process.pid(), 5), ' ', name, description.empty() ? shell_.calls.command() : description);
}

void JobControl::giveTerminalTo(Pid group) {
  if (TerminalDevice *terminal = shell_.proc.kernel().terminal) {
    terminal->foreground = group;
    terminal->isAwaited = false;
    terminal->abandonLine();
  }
}

int JobControl::waitInForeground(const Ref<Job> &job) {
  Process &proc = shell_.proc;
  const TerminalDevice *terminal = shell_.settings->isInteractive ? proc.kernel().terminal : nullptr;
  const TerminalSize size = terminal ? terminal->size() : TerminalSize();
  giveTerminalTo(job->leader());
  while (!job->hasEnded() && !job->isStopped())
    proc.block(&proc.childChanged, "a job to end");
  giveTerminalTo(0);
  if (terminal && terminal == proc.kernel().terminal && terminal->size() != size)
    noteTerminalSize(shell_);
  if (job->isStopped()) {
    // As in bash, Ctrl-Z also leaves the loops around the job, or each pass would start another.
    if (job->status().signal == kSigTerminalStop && shell_.blocks.loopDepth() > 0) {
      shell_.unwind = Unwind::Break;
      shell_.unwindLoops = shell_.blocks.loopDepth();
    }
    job->wasAnnouncedStopped = false;
    if (job->number)
      own().touch(*job);
    else
      own().add(job);
  } else if (job->status().signal == kSigInt && controlsTerminal()) { // The rest of the line is interrupted too.
    own().remove(*job);
    proc.kill(proc.pid(), kSigInt);
  }
  return job->status().forShell();
}

int JobControl::waitInForeground(Ref<Process> child) {
  const Ref<Job> job = makeRef<Job>();
  child->group = child->pid();
  job->processes.push_back(std::move(child));
  job->description = Value(shell_.calls.command());
  job->hasOwnGroup = true;
  const int result = waitInForeground(job);
  if (job->hasEnded())
    reportDeath(*job->processes[0]);
  return result;
}

void JobControl::announce() {
  shell_.proc.yield();
  JobTable &table = own();
  const Vector<Ref<Job>> all(table.jobs().begin(), table.jobs().end());
  for (const Ref<Job> &job : all) {
    if (job->hasEnded()) {
      shell_.proc.printError(table.describe(*job, false));
    } else if (job->isStopped() && !job->wasAnnouncedStopped) {
      job->wasAnnouncedStopped = true;
      shell_.proc.printError('\n', table.describe(*job, false));
    }
  }
  for (const Ref<Job> &job : all)
    if (job->hasEnded())
      table.remove(*job);
}

} // namespace vshvm
