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
  return shell.ending.finish();
}

class SubshellTask final : public Task {
public:
  SubshellTask(Process &child, Shell &parent, Subshell kind, const LinkedProgram &code, uint32_t body, int lineOffset)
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

Subshell kindOfStage(const Instruction &instruction) {
  return instruction.c & kStageIsSimple ? Subshell::SimpleStage : Subshell::Stage;
}

// Only a simple command keeps its text.
void describeStage(Job &job, const Instruction &instruction, std::string_view command) {
  const std::string_view stage = instruction.c & kStageIsSimple ? command : "{ ...; }";
  job.description = job.processes.size() == 1 ? Value(stage) : Value(concat(job.description.view(), " | ", stage));
}

} // namespace

// The result is valid only until this fiber next gives up its turn.
Shell &Frame::startSubshell(Process &child, const Instruction &instruction, Subshell kind) {
  Ref<SubshellTask> task = makeRef<SubshellTask>(child, shell_, kind, linked_, instruction.a, lineOffset_);
  Shell &subshell = task->shell;
  subshell.ignoresErrors = subshell.ignoresErrors || isTested(instruction);
  shell_.proc.startChild(child, std::move(task));
  return subshell;
}

ExitStatus Frame::runSubshell(Process &child, const Instruction &instruction, Subshell kind) {
  shell_.variables.environment(); // Built here, it serves later subshells too.
  return shell_.proc.runChild(child, [&](Process &self) {
    Shell subshell(self, shell_, kind, false);
    subshell.ignoresErrors = subshell.ignoresErrors || isTested(instruction);
    if (instruction.op == Op::FinishPipeline)
      subshell.redirections.noteInputRedirected();
    return runBody(subshell, linked_, instruction.a, lineOffset_);
  });
}

void Frame::onSubshell(const Instruction &instruction) {
  const Ref<Process> child = shell_.proc.fork();
  if (shell_.jobs.controlsTerminal()) [[unlikely]] {
    startSubshell(*child, instruction, Subshell::Parentheses);
    const auto described = shell_.calls.pinCommand("( ... )");
    return shell_.setStatus(shell_.jobs.waitInForeground(child));
  }
  shell_.setStatus(runSubshell(*child, instruction, Subshell::Parentheses).forShell());
  shell_.jobs.reportDeath(*child);
}

void Frame::onSubstitute(const Instruction &instruction) {
  Process &proc = shell_.proc;
  // The child runs to its end before anything is read, so the pipe has no bound but the memory limit.
  PipeEnds pipe = proc.makePipe(SIZE_MAX);
  const Ref<Process> child = proc.fork();
  child->setDescriptor(kStdout, std::move(pipe.writing));
  shell_.substitutionStatus = runSubshell(*child, instruction, Subshell::Substitution).forShell();
  shell_.status = shell_.substitutionStatus;
  Chunk output = Reader(proc, std::move(pipe.reading)).readAll();
  if (contains(output.view(), '\0')) [[unlikely]] {
    shell_.report("warning: command substitution: ignored null byte in input");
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
  Shell &subshell = startSubshell(*child, instruction, Subshell::Substitution);
  subshell.options = shell_.options;
  if (!isInput)
    subshell.redirections.noteInputRedirected();
  shell_.jobs.addSubstitution(std::move(child));
  const int number = highDescriptor(proc);
  shell_.redirections.replace(number, std::move(isInput ? pipe.reading : pipe.writing), true);
  push(Value(concat("/dev/fd/", number)));
}

Ref<Process> Frame::forkStage() {
  if (!job_) {
    job_ = makeRef<Job>();
    job_->processes.reserve(4);
    job_->usesPipeFail = shell_.is(ShellOption::PipeFail);
    job_->hasOwnGroup = shell_.jobs.isMonitoring();
    shell_.variables.environment(); // Built once, for all the stages to share.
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
    if (isFirst && !shell_.redirections.isInputRedirected())
      child->setDescriptor(kStdin, std::move(*shell_.proc.open("/dev/null", kOpenRead)));
  }
  if (job_->hasOwnGroup && !(instruction.c & kStageInBackground)) {
    shell_.jobs.giveTerminalTo(job_->leader());
    describeStage(*job_, instruction, command());
  }
  Shell &subshell = startSubshell(*child, instruction, kindOfStage(instruction));
  if (!isFirst)
    subshell.redirections.noteInputRedirected();
}

int Frame::runLastStageHere(const Instruction &instruction) {
  onBeginScope(instruction);
  shell_.redirections.replace(kStdin, std::move(nextInput_));
  {
    const auto ignoring = ignoreErrorsIfTested(instruction);
    Frame(shell_, linked_, instruction.a, lineOffset_).run();
  }
  shell_.blocks.close();
  return shell_.status;
}

void Frame::onFinishPipeline(const Instruction &instruction) {
  std::optional<int> ownStatus;
  const Subshell kind = kindOfStage(instruction);
  const bool isControlled = job_->hasOwnGroup && shell_.jobs.controlsTerminal();
  if (shell_.is(ShellOption::LastPipe) && !job_->hasOwnGroup)
    ownStatus = runLastStageHere(instruction);
  else if (isControlled)
    startSubshell(*forkStage(), instruction, kind).redirections.noteInputRedirected();
  else
    runSubshell(*forkStage(), instruction, kind);
  const Ref<Job> job = std::move(job_);
  if (isControlled) [[unlikely]] {
    describeStage(*job, instruction, command());
    const int status = shell_.jobs.waitInForeground(job);
    if (!job->hasEnded())
      return shell_.setStatus(status);
  }
  Ref<ValueList> statuses = makeRef<ValueList>();
  statuses->items.reserve(job->processes.size() + 1);
  for (const Ref<Process> &process : job->processes)
    statuses->items.emplace_back(int64_t{shell_.proc.wait(*process).forShell()});
  if (ownStatus)
    statuses->items.emplace_back(int64_t{*ownStatus});
  else
    shell_.jobs.reportDeath(*job->processes.back());
  shell_.status = ownStatus && (*ownStatus || !job->usesPipeFail) ? *ownStatus : job->status().forShell();
  shell_.simpleStatus = -1;
  shell_.pipeStatus = std::move(statuses);
}

void Frame::detachJob(Value description) {
  job_->description = std::move(description);
  const Ref<Job> job = std::move(job_);
  shell_.jobs.addJob(job);
  shell_.status = 0;
}

void Frame::onDetachJob(const Instruction &instruction) { detachJob(constant(instruction.a)); }

void Frame::onStartCoproc(const Instruction &instruction) {
  Process &proc = shell_.proc;
  const std::string_view name = constant(instruction.b).view();
  if (!isName(name))
    return shell_.setStatus(shell_.report('`', name, "': not a valid identifier"));
  PipeEnds toChild = proc.makePipe(), fromChild = proc.makePipe();
  nextInput_ = std::move(toChild.reading);
  const Ref<Process> child = forkStage();
  child->setDescriptor(kStdout, std::move(fromChild.writing));
  startSubshell(*child, instruction, Subshell::Stage).redirections.noteInputRedirected();
  const int reading = highDescriptor(proc), writing = highDescriptor(proc, reading - 3);
  proc.setDescriptor(reading, std::move(fromChild.reading));
  proc.setDescriptor(writing, std::move(toChild.writing));
  Value numbers[] = {Value(int64_t{reading}), Value(int64_t{writing})};
  shell_.variables.assignArray(shell_.slotOf(name), numbers);
  shell_.variables.assignNamed(concat(name, "_PID"), Value(int64_t{child->pid()}));
  job_->coprocName = Value(name);
  detachJob(Value(command()));
}

} // namespace vshvm
