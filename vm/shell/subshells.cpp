// Subshells, pipelines, jobs and substitutions. Only those that overlap with their parent get a fiber.
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr int kHighestSubstitution = 63;

int runBody(Shell &shell, const LinkedProgram &code, uint32_t body, int lineOffset) {
  {
    Frame frame(shell, code, body, lineOffset);
    frame.endsProcess = true;
    frame.run();
  }
  return shell.finish();
}

class SubshellTask final : public Task {
public:
  SubshellTask(Process &child, Shell &parent, Shell::Child kind, const LinkedProgram &code, uint32_t body,
               int lineOffset)
      : shell(child, parent, kind, true), code_(Ref<LinkedProgram>::share(const_cast<LinkedProgram *>(&code))),
        body_(body), lineOffset_(lineOffset) {}

  int run(Process &) override { return runBody(shell, *code_, body_, lineOffset_); }

  Shell shell;

private:
  Ref<LinkedProgram> code_;
  uint32_t body_;
  int lineOffset_;
};

// Bash counts down from 63, so that these stay out of a script's way.
int highDescriptor(Process &proc, int highest = kHighestSubstitution) {
  for (int number = highest; number > kStderr; --number)
    if (!proc.descriptor(number))
      return number;
  return proc.freeDescriptor(kHighestSubstitution);
}

// Only a simple command keeps its text.
void describeStage(Job &job, const Instruction &instruction, std::string_view command) {
  const bool isFirst = job.processes.size() == 1;
  job.description = Value(concat(isFirst ? "" : job.description.view(), isFirst ? "" : " | ",
                                 instruction.c & kStageIsSimple ? command : "{ ...; }"));
}

} // namespace

Shell::Shell(Process &proc, Shell &parent, Child kind, bool overlaps)
    : ShellState(parent), proc(proc), world(parent.world), inheritedCalls_(parent.inheritedCalls_),
      jobs_(kind == Child::Parentheses ? nullptr : parent.jobs_), ownsJobs_(false),
      runningTraps_(parent.runningTraps_) {
  isSubshell = hasInheritedTraps = true;
  isRandomSeeded = false;
  wasStartedInText_ = parent.wasStartedInText_ || parent.textDepth_ > 0;
  stageDepth_ = kind == Child::SimpleStage ? functionDepth + 1 : 0;
  subshellLevel += kind != Child::SimpleStage;
  if (kind != Child::Substitution)
    loopDepth = kind == Child::SimpleStage ? loopDepth : 0;
  if (kind == Child::Substitution) {
    proc.meter().check(Limit::SubstitutionDepth, ++substitutionDepth);
    ++traceLevel;
    textDepth_ = 1;
    options.set(ShellOption::ErrExit, is(ShellOption::ErrExit) && is(ShellOption::InheritErrExit));
  }
  if (!is(ShellOption::ErrTrace) || kind == Child::SimpleStage)
    traps.error = {};
  if (!is(ShellOption::FuncTrace) || kind == Child::SimpleStage)
    traps.debug = traps.functionReturn = {};
  if (isCareful)
    updateCareful();
  hasRedirectedInput = parent.isInputRedirected();
  if (!overlaps) {
    call_ = parent.call_;
    commandInTrap_ = parent.commandInTrap_;
    return;
  }
  startLine_ = parent.line();
  if (!argumentStore && !arguments.empty()) {
    parent.setArguments(parent.arguments);
    argumentStore = parent.argumentStore;
    arguments = parent.arguments;
  }
  if (parent.call_) {
    inheritedCalls_ = makeRef<CallSites>();
    inheritedCalls_->innermostFirst = parent.callSites();
  }
}

bool Shell::isInputRedirected() const {
  return hasRedirectedInput || std::any_of(savedDescriptors_.begin(), savedDescriptors_.end(),
                                           [](const SavedDescriptor &saved) { return saved.number == kStdin; });
}

JobTable &Shell::ownJobs() {
  if (!std::exchange(ownsJobs_, true) || !jobs_)
    jobs_ = makeRef<JobTable>();
  return *jobs_;
}

void Shell::reap(Job &job) {
  if (!job.hasEnded() || std::exchange(job.wasReported, true))
    return;
  reportDeath(*job.processes.back(), job.description.view());
  const Slot pid = job.coprocName.isUnset() ? 0 : slotOf(concat(job.coprocName.view(), "_PID"));
  if (!pid || parseInteger(textOf(pid)) != job.leader())
    return;
  const Slot descriptors = slotOf(job.coprocName.view());
  for (const int64_t end : {0, 1})
    if (int64_t number = 0; get({descriptors, Target::Kind::Element, Value(end)}).toInteger(number) &&
                            number > kStderr && number < kDescriptorLimit)
      proc.setDescriptor(static_cast<int>(number), nullptr);
  unset({descriptors});
  unset({pid});
}

// The result is valid only until this fiber next gives up its turn.
Shell &Frame::startSubshell(Process &child, const Instruction &instruction, Shell::Child kind) {
  Ref<SubshellTask> task = makeRef<SubshellTask>(child, shell_, kind, linked_, instruction.a, lineOffset_);
  Shell &subshell = task->shell;
  subshell.ignoresErrors = subshell.ignoresErrors || isTested(instruction);
  shell_.proc.startChild(child, std::move(task));
  return subshell;
}

ExitStatus Frame::runSubshell(Process &child, const Instruction &instruction, Shell::Child kind) {
  shell_.environment(); // Built here, it serves later subshells too.
  return shell_.proc.runChild(child, [&](Process &self) {
    Shell subshell(self, shell_, kind, false);
    subshell.ignoresErrors = subshell.ignoresErrors || isTested(instruction);
    subshell.hasRedirectedInput = subshell.hasRedirectedInput || instruction.op == Op::FinishPipeline;
    return runBody(subshell, linked_, instruction.a, lineOffset_);
  });
}

void Frame::onSubshell(const Instruction &instruction) {
  const Ref<Process> child = shell_.proc.fork();
  if (shell_.controlsJobs()) [[unlikely]] {
    startSubshell(*child, instruction, Shell::Child::Parentheses);
    const Override described(shell_.commandInTrap_, std::string_view("( ... )"));
    return shell_.setStatus(shell_.waitInForeground(child));
  }
  shell_.setStatus(runSubshell(*child, instruction, Shell::Child::Parentheses).forShell());
  shell_.reportDeath(*child);
}

void Frame::onSubstitute(const Instruction &instruction) {
  Process &proc = shell_.proc;
  // The child runs to its end before anything is read, so the pipe has no bound but the memory limit.
  PipeEnds pipe = proc.makePipe(SIZE_MAX);
  const Ref<Process> child = proc.fork();
  child->setDescriptor(kStdout, std::move(pipe.writing));
  shell_.status = shell_.substitutionStatus_ = runSubshell(*child, instruction, Shell::Child::Substitution).forShell();
  Chunk output = Reader(proc, std::move(pipe.reading)).readAll();
  if (contains(output.view(), '\0')) [[unlikely]] {
    shell_.report("", {"warning: command substitution: ignored null byte in input"});
    String kept(output.view());
    std::erase(kept, '\0');
    output = Chunk::copyOf(kept);
  }
  output.removeSuffix(output.size() - (output.view().find_last_not_of('\n') + 1));
  push(output.size() <= Value::kMostInline ? Value::parsed(output.view()) : Value(output));
}

void Frame::onCopyInput(const Instruction &) {
  Process &proc = shell_.proc;
  while (const Chunk chunk = proc.in().next())
    proc.out().write(chunk);
  proc.releaseStreams();
  shell_.setStatus(0);
}

void Frame::onSubstituteProcess(const Instruction &instruction) {
  Process &proc = shell_.proc;
  const bool isInput = instruction.c == '<';
  PipeEnds pipe = proc.makePipe();
  Ref<Process> child = proc.fork();
  child->setDescriptor(isInput ? kStdout : kStdin, std::move(isInput ? pipe.writing : pipe.reading));
  Shell &subshell = startSubshell(*child, instruction, Shell::Child::Substitution);
  subshell.options = shell_.options;
  subshell.hasRedirectedInput = subshell.hasRedirectedInput || !isInput;
  shell_.lastBackgroundPid = child->pid();
  shell_.ownJobs().adopt(std::move(child));
  const int number = highDescriptor(proc);
  shell_.replaceDescriptor(number, std::move(isInput ? pipe.reading : pipe.writing), true);
  push(Value(concat("/dev/fd/", number)));
}

Ref<Process> Frame::forkStage() {
  if (!job_) {
    job_ = makeRef<Job>();
    job_->processes.reserve(4);
    job_->usesPipeFail = shell_.is(ShellOption::PipeFail);
    job_->hasOwnGroup = shell_.is(ShellOption::Monitor) && !shell_.isSubshell;
    shell_.environment(); // Built once, for all the stages to share.
  }
  Ref<Process> child = shell_.proc.fork();
  job_->processes.push_back(child);
  if (job_->hasOwnGroup)
    child->group = job_->leader();
  if (nextInput_)
    child->setDescriptor(kStdin, std::move(nextInput_));
  return child;
}

void Frame::onStartStage(const Instruction &instruction) {
  const bool isFirst = !job_;
  const Ref<Process> child = forkStage();
  if (!(instruction.c & kStageIsLast)) {
    PipeEnds pipe = shell_.proc.makePipe();
    child->setDescriptor(kStdout, std::move(pipe.writing));
    nextInput_ = std::move(pipe.reading);
  }
  if (instruction.c & kStageInBackground && !job_->hasOwnGroup) {
    child->ignoredSignals |= signalBit(kSigInt) | signalBit(kSigQuit);
    if (isFirst && !shell_.isInputRedirected())
      child->setDescriptor(kStdin, std::move(*shell_.proc.open("/dev/null", kOpenRead)));
  }
  if (job_->hasOwnGroup && !(instruction.c & kStageInBackground)) {
    shell_.giveTerminalTo(job_->leader());
    describeStage(*job_, instruction, command());
  }
  const bool isSimple = instruction.c & kStageIsSimple;
  Shell &subshell = startSubshell(*child, instruction, isSimple ? Shell::Child::SimpleStage : Shell::Child::Stage);
  subshell.hasRedirectedInput = subshell.hasRedirectedInput || !isFirst;
}

int Frame::runLastStageHere(const Instruction &instruction) {
  onBeginScope(instruction);
  shell_.replaceDescriptor(kStdin, std::move(nextInput_));
  {
    const Override ignoring(shell_.ignoresErrors, shell_.ignoresErrors || isTested(instruction));
    Frame(shell_, linked_, instruction.a, lineOffset_).run();
  }
  popBlock();
  return shell_.status;
}

void Frame::onFinishPipeline(const Instruction &instruction) {
  std::optional<int> ownStatus;
  const Shell::Child kind = instruction.c & kStageIsSimple ? Shell::Child::SimpleStage : Shell::Child::Stage;
  const bool isControlled = job_->hasOwnGroup && shell_.controlsJobs();
  if (shell_.is(ShellOption::LastPipe) && !job_->hasOwnGroup)
    ownStatus = runLastStageHere(instruction);
  else if (isControlled)
    startSubshell(*forkStage(), instruction, kind).hasRedirectedInput = true;
  else
    runSubshell(*forkStage(), instruction, kind);
  const Ref<Job> job = std::move(job_);
  if (isControlled) [[unlikely]] {
    describeStage(*job, instruction, command());
    if (const int status = shell_.waitInForeground(job); !job->hasEnded())
      return shell_.setStatus(status);
  }
  Ref<ValueList> statuses = makeRef<ValueList>();
  statuses->items.reserve(job->processes.size() + 1);
  for (const Ref<Process> &process : job->processes)
    statuses->items.emplace_back(int64_t{shell_.proc.wait(*process).forShell()});
  if (ownStatus)
    statuses->items.emplace_back(int64_t{*ownStatus});
  else
    shell_.reportDeath(*job->processes.back());
  shell_.status = ownStatus && (*ownStatus || !job->usesPipeFail) ? *ownStatus : job->status().forShell();
  shell_.simpleStatus = -1;
  shell_.pipeStatus = std::move(statuses);
}

void Frame::detachJob(Value description) {
  job_->description = std::move(description);
  shell_.lastBackgroundPid = job_->processes.back()->pid();
  const Ref<Job> job = std::move(job_);
  shell_.ownJobs().add(job);
  if (shell_.settings->isInteractive && shell_.controlsJobs())
    shell_.proc.printError('[', job->number, "] ", shell_.lastBackgroundPid, '\n');
  shell_.status = 0;
}

void Frame::onDetachJob(const Instruction &instruction) { detachJob(constant(instruction.a)); }

void Frame::onStartCoproc(const Instruction &instruction) {
  Process &proc = shell_.proc;
  const std::string_view name = constant(instruction.b).view();
  if (!isName(name))
    return shell_.setStatus(shell_.report("", {'`', name, "': not a valid identifier"}));
  PipeEnds toChild = proc.makePipe(), fromChild = proc.makePipe();
  nextInput_ = std::move(toChild.reading);
  const Ref<Process> child = forkStage();
  child->setDescriptor(kStdout, std::move(fromChild.writing));
  startSubshell(*child, instruction, Shell::Child::Stage).hasRedirectedInput = true;
  const int reading = highDescriptor(proc), writing = highDescriptor(proc, reading - 3);
  proc.setDescriptor(reading, std::move(fromChild.reading));
  proc.setDescriptor(writing, std::move(toChild.writing));
  Value numbers[] = {Value(int64_t{reading}), Value(int64_t{writing})};
  shell_.assignArray(shell_.slotOf(name), numbers);
  shell_.assignNamed(concat(name, "_PID"), Value(int64_t{child->pid()}));
  job_->coprocName = Value(name);
  detachJob(Value(command()));
}

} // namespace vshvm
