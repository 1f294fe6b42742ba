#include "embed/running_call.h"

#include "base/overdraft.h"
#include "embed/call_observer.h"
#include "embed/command_threads.h"
#include "embed/limits.h"
#include "embed/memory_reserve.h"
#include "embed/registry.h"
#include "vm/shell/environment.h"

#include <vshvm/profiler.h>

namespace vshvm {
namespace {

// How soon an event loop must come back for what other threads do, since they cannot wake it.
constexpr Nanoseconds kThreadInterval = 1'000'000;

bool doesJobHoldOutput(const ProcessTable &processes) {
  for (const Process *process : processes.all())
    for (int number = 0; process != &processes.session() && number < kDescriptorLimit; ++number)
      if (const OpenFile *file = process->descriptor(number); file && SessionOutput::descriptorOf(*file))
        return true;
  return false;
}

// Its directory may have gone since.
void reenterDirectory(Shell &shell) {
  if (shell.proc.files().changeDirectory(shell.directory.view()))
    enterDirectory(shell, shell.proc.files(), "/");
}

// A process that runs commands must have one. It is what /proc shows as the one that it started with.
void keepFirstEnvironment(Shell &shell) {
  if (!shell.proc.environment)
    shell.proc.environment = shell.variables.environment();
}

} // namespace

class RunningCall::MainTask final : public Task {
public:
  explicit MainTask(RunningCall &call) : call_(call) {}

  int run(Process &proc) override {
    try {
      if (call_.request_.terminal) {
        const Overdraft overdraft(proc.meter()); // With its memory full, the shell must still prompt.
        keepFirstEnvironment(call_.session_.shell());
      }
      if (call_.request_.action) {
        call_.request_.action();
        return 0;
      }
      if (call_.request_.restarts)
        reenterDirectory(call_.session_.shell());
      const bool runsInCopy = call_.options_.cwd || !call_.options_.env.empty();
      return runsInCopy ? call_.runInCopy(proc) : call_.runScript(call_.session_.shell());
    } catch (const SandboxError &) {
      call_.error_ = std::current_exception();
      return 1;
    }
  }

private:
  RunningCall &call_;
};

RunningCall::RunningCall(SessionState &session, const Request &request, const ExecOptions &options)
    : session_(session), request_(request), options_(options) {
  for (const auto &[name, value] : options.env)
    checkVariable(name, value);
  isFirst_ = session_.calls.join(place_);
  place_.thread.store({}, std::memory_order_relaxed);
}

RunningCall::~RunningCall() {
  if (phase_ == Phase::Ended)
    return;
  if (session_.world->hasLostThreads()) { // Ending its processes could wait for those threads.
    session_.calls.leave(place_);
    return;
  }
  cancel();
  runFor(kForever);
}

void RunningCall::cancel() noexcept {
  session_.calls.cancel(place_);
  session_.world->machine.waker->wake();
}

int RunningCall::runScript(Shell &shell) {
  shell.begin(options_.name, options_.arguments, options_.isFile ? '\0' : 'c', options_.isFile);
  keepFirstEnvironment(shell);
  if (!options_.isFile) {
    const Override anyLength(shell.proc.meter().limits[Limit::StringLength], LimitTable::kUnlimited);
    shell.settings.edit().executionString = Value(request_.script);
  }
  shell.runSource({.text = request_.script, .label = options_.isFile ? "" : "-c", .compiled = request_.compiled});
  return shell.ending.finish();
}

int RunningCall::runInCopy(Process &proc) {
  const Ref<Process> child = proc.fork();
  const auto body = [&](Process &self) {
    Shell copy(self, session_.shell().world,
               request_.hasNewShell ? *registry().shell.initial : session_.shell().state());
    if (options_.cwd)
      enterDirectory(copy, self.files(), *options_.cwd);
    for (const auto &[name, value] : options_.env)
      importVariable(copy, name, value);
    const int status = runScript(copy);
    noteEnding(copy);
    return status;
  };
  return proc.runChild(*child, body).forShell();
}

void RunningCall::noteEnding(Shell &shell) {
  result_.cwd = shell.directory.view();
  if (options_.wantsEnvironment)
    result_.environment = variablesOf(*shell.variables.environment());
}

void RunningCall::noteLimit(Limit limit) {
  result_.limit = limitName(limit);
  result_.status = statusForLimit(limit);
}

void RunningCall::begin() {
  if (request_.keepsRestartPoint)
    session_.keepRestartPoint();
  if (request_.restarts)
    session_.restartShell();
  Kernel &kernel = session_.kernel;
  const LimitTable limits = tableOf(options_.limits ? *options_.limits : session_.limits);
  CallObserver *recorder = options_.profiler ? options_.profiler->recorder_.get() : nullptr;
  session_.shell().world.isWatched =
      (recorder && recorder->wantsLines()) || limits[Limit::Commands] != LimitTable::kUnlimited ||
      limits[Limit::LoopIterations] != LimitTable::kUnlimited || (kernel.guard && kernel.guard->checksBuiltins());
  session_.input().begin(options_);
  session_.output.begin(options_, result_, limits[Limit::Output]);
  session_.openStreams();
  Ref<Task> task = request_.polls ? nullptr : makeRef<MainTask>(*this);
  kernel.beginCall(limits, place_.isCancelled);
  World &world = *session_.world;
  const uint64_t listRoom = roomToList(kernel.fileSystem.fileCount(), session_.shell().variables.table().end());
  world.hasMetMemoryLimit = needsReserve(kernel, listRoom, world.hasMetMemoryLimit);
  grantReserve(kernel, world.hasMetMemoryLimit ? listRoom : 0);
  kernel.observer = recorder;
  if (recorder)
    recorder->beginCall(request_.script, options_.name);
  kernel.terminal = request_.terminal;
  kernel.fileSystem.refresh();
  ++session_.world->runningCalls;
  session_.isInCall = true;
  phase_ = task ? Phase::Script : Phase::Jobs;
  if (task)
    kernel.startTask(std::move(task));
  else
    pollsUntil_ = laterBy(SandboxClock::hostElapsed(), std::min(*request_.polls, kernel.timeLimit()));
}

// False if it is to be resumed.
bool RunningCall::advance(Nanoseconds pauseAt) {
  Kernel &kernel = session_.kernel;
  if (phase_ == Phase::Script) {
    const Progress progress = kernel.driver.run([&] { return !kernel.isTaskRunning(); }, pauseAt, pace_);
    if (progress == Progress::Paused)
      return false;
    if (progress == Progress::Stuck)
      kernel.reportDeadlock();
    result_.status = session_.process().exitStatus().forShell();
    session_.shell().resetAfterCall();
    if (!options_.finishJobs)
      return true;
    const Overdraft overdraft(kernel);
    session_.closeDescriptors();
    phase_ = Phase::Jobs;
  }
  const auto isDone = [&] {
    if (request_.awaitsOutput)
      return !doesJobHoldOutput(kernel.processes);
    return request_.polls ? !kernel.hasJobs() || (request_.endsPoll && request_.endsPoll()) : !session_.output.isOpen();
  };
  if (kernel.driver.run(isDone, std::min(pauseAt, pollsUntil_), pace_) == Progress::Paused && pauseAt < pollsUntil_)
    return false;
  if (options_.finishJobs)
    kernel.endAllJobs();
  return true;
}

void RunningCall::end() {
  Kernel &kernel = session_.kernel;
  result_.usage = {std::chrono::nanoseconds(kernel.call.elapsed()), kernel.workDone(),
                   static_cast<uint64_t>(std::max<int64_t>(kernel.memoryUsed, 0)), kernel.call.processesStarted};
  // A poll that runs for all the time there is has not run out of it.
  const std::optional<Limit> limit = kernel.call.spentLimit();
  if (limit && !(request_.polls && (limit == Limit::Time || limit == Limit::Sleep))) {
    noteLimit(*limit);
    session_.world->hasMetMemoryLimit |= limit == Limit::Memory;
    limitMessage_ = "vshvm: " + describeSpentLimit(*limit, kernel.limits, kernel.call.endingReport) + '\n';
  }
  if (kernel.observer)
    options_.profiler->recorder_->endCall();
  kernel.observer = nullptr;
  result_.missing = std::move(session_.notes.missing);
  result_.unsupported = std::move(session_.notes.unsupported);
  result_.isPaged = session_.notes.hasPaged;
  result_.usedHostPrograms = session_.notes.usedHostPrograms;
  session_.notes = {};
  kernel.endCall();
  if (JobLogs *logs = session_.output.jobLogs) {
    logs->hasProcesses = kernel.hasJobs();
    if (!request_.polls)
      logs->afterCall(kernel, session_.shell().jobs.visible(), request_.privateJob);
    if (!request_.polls && kernel.hasJobs())
      session_.world->machine.waker->wake(); // A terminal at its prompt runs them.
  }
  inputPosition_ = session_.input().end();
  --session_.world->runningCalls;
  session_.isInCall = false;
  session_.workOfEndedCalls += result_.usage.work;
  if (kernel.call.hostError)
    error_ = std::exchange(kernel.call.hostError, nullptr);
  try {
    kernel.fileSystem.endCall();
  } catch (const LimitExceeded &) { // How the kernel reports what a back end threw.
    error_ = std::exchange(kernel.call.hostError, nullptr);
  }
  if (result_.cwd.empty())
    noteEnding(session_.shell());
}

// False if the time is over first.
bool RunningCall::awaitTurn(Nanoseconds duration) {
  if (!isFirst_ && session_.calls.waitsForThisThread(place_)) {
    error_ = std::make_exception_ptr(SandboxError("a callback cannot wait for the session that called it"));
    place_.isCancelled = true;
  }
  isFirst_ = isFirst_ || session_.calls.awaitTurn(place_, duration);
  return isFirst_ || place_.isCancelled;
}

bool RunningCall::runFor(Nanoseconds duration) {
  if (phase_ == Phase::Ended)
    return true;
  if (session_.world->hasLostThreads()) {
    error_ = std::make_exception_ptr(SandboxError(
        "a plugin or host command of this sandbox was running when the process forked, so the child cannot use it"));
    return true;
  }
  session_.world->usedAfterForks.store(forksSoFar(), std::memory_order_relaxed);
  const Nanoseconds pauseAt = duration == kForever ? kForever : laterBy(SandboxClock::hostElapsed(), duration);
  if (phase_ == Phase::Queued && !awaitTurn(pace_ == Pace::Blocking ? duration : 0))
    return false;
  place_.thread.store(std::this_thread::get_id(), std::memory_order_relaxed);
  try {
    if (phase_ == Phase::Queued && place_.isCancelled) {
      noteLimit(Limit::Cancelled);
    } else {
      {
        const Tenant::Turn turn(session_.kernel);
        if (phase_ == Phase::Queued)
          begin();
        if (!advance(pauseAt)) {
          const bool hasThreads = session_.world->threads && session_.world->threads->isAnyRunning();
          idleFor_ = std::min(session_.kernel.driver.idleFor(), hasThreads ? kThreadInterval : kForever);
          place_.thread.store({}, std::memory_order_relaxed);
          return false;
        }
        end();
      }
      if (inputPosition_)
        options_.inputStream->seek(*inputPosition_);
      if (!error_)
        session_.output.finish(limitMessage_);
      result_.hasLostOutput = session_.output.hasLostOutput();
    }
  } catch (const LimitExceeded &exceeded) { // The host itself has no memory left.
    noteLimit(exceeded.limit);
  } catch (...) {
    error_ = std::current_exception();
  }
  if (options_.writesBehind && isFirst_)
    session_.output.finishLateWrite();
  phase_ = Phase::Ended;
  session_.calls.leave(place_);
  return true;
}

std::optional<Nanoseconds> RunningCall::step(Nanoseconds duration) {
  const Override stepping(pace_, Pace::Stepping);
  idleFor_ = kThreadInterval; // If it is still behind another call.
  return runFor(duration) ? std::nullopt : std::optional(idleFor_);
}

ExecResult RunningCall::finish() {
  runFor(kForever);
  if (error_)
    std::rethrow_exception(error_);
  return std::move(result_);
}

} // namespace vshvm
