// The ways to make a call, and to look after the jobs that calls leave behind.
#include "embed/running_call.h"
#include "embed/script.h"

namespace vshvm {
namespace {

Nanoseconds bounded(std::chrono::nanoseconds duration) { return std::max<Nanoseconds>(duration.count(), 0); }

// Options that point to nothing but this.
struct OwnedOptions : ExecOptions {
  explicit OwnedOptions(const ExecOptions &given)
      : ExecOptions(given), ownInput(input.value_or("")), ownName(name),
        ownArguments(arguments.begin(), arguments.end()) {
    if (input)
      input = ownInput;
    name = ownName;
    arguments.assign(ownArguments.begin(), ownArguments.end());
  }
  OwnedOptions(const OwnedOptions &) = delete;

  const std::string ownInput, ownName;
  const std::vector<std::string> ownArguments;
};

} // namespace

struct Call::Owned {
  Owned(std::shared_ptr<SessionState> state, std::string_view text, std::shared_ptr<const CompiledSource> source,
        const ExecOptions &given, const RunningCall::Request &request = {})
      : session(std::move(state)), script(text), compiled(std::move(source)), options(given),
        call(*session, withScript(request), options) {}

  RunningCall::Request withScript(RunningCall::Request request) const {
    request.script = script;
    request.compiled = compiled.get();
    return request;
  }

  const std::shared_ptr<SessionState> session;
  const std::string script;
  const std::shared_ptr<const CompiledSource> compiled;
  const OwnedOptions options;
  RunningCall call;
};

Call::Call(std::unique_ptr<Owned> owned) : owned_(std::move(owned)) {}
Call::Call(Call &&) noexcept = default;
Call &Call::operator=(Call &&) noexcept = default;
Call::~Call() = default;

bool Call::runFor(std::chrono::nanoseconds duration) { return owned_->call.runFor(bounded(duration)); }

std::optional<std::chrono::nanoseconds> Call::step(std::chrono::nanoseconds duration) {
  const std::optional<Nanoseconds> idleFor = owned_->call.step(bounded(duration));
  return idleFor ? std::optional(std::chrono::nanoseconds(*idleFor)) : std::nullopt;
}

ExecResult Call::finish() { return owned_->call.finish(); }
void Call::cancel() noexcept { owned_->call.cancel(); }

ExecResult Session::exec(std::string_view script, const ExecOptions &options) {
  return RunningCall(*state_, {script}, options).finish();
}

ExecResult Session::exec(const Script &script, const ExecOptions &options) {
  return RunningCall(*state_, {script.text(), &*script.compiled_->source}, options).finish();
}

Call Session::start(std::string_view script, const ExecOptions &options) {
  return Call(std::make_unique<Call::Owned>(state_, script, nullptr, options));
}

Call Session::start(const Script &script, const ExecOptions &options) {
  std::shared_ptr<const CompiledSource> source(script.compiled_, &*script.compiled_->source);
  return Call(std::make_unique<Call::Owned>(state_, script.text(), std::move(source), options));
}

Call Session::startInNewShell(std::string_view script, const ExecOptions &options) {
  return Call(
      std::make_unique<Call::Owned>(state_, script, nullptr, options, RunningCall::Request{.hasNewShell = true}));
}

Call Session::startForTool(std::string_view script, const ExecOptions &options, bool restarts) {
  const RunningCall::Request request{.keepsRestartPoint = true, .restarts = restarts};
  return Call(std::make_unique<Call::Owned>(state_, script, nullptr, options, request));
}

Call Session::awaitOutput() {
  const RunningCall::Request request{.polls = kForever, .awaitsOutput = true};
  constexpr uint64_t kMostSleep = 3600; // Or a server that wakes now and then would use up the whole time limit.
  ExecOptions options{.limits = state_->limits};
  options.limits->sleep = std::min(options.limits->sleep, kMostSleep);
  return Call(std::make_unique<Call::Owned>(state_, "", nullptr, options, request));
}

void Session::cancel() noexcept {
  state_->calls.cancelAll();
  state_->world->machine.waker->wake();
}

bool Session::isBusy() const {
  TurnQueue::Place place;
  const bool isFirst = state_->calls.join(place);
  state_->calls.leave(place);
  return !isFirst;
}

std::vector<JobInfo> Session::jobs() const {
  std::vector<JobInfo> all;
  state_->asHost([&] {
    if (const JobTable *table = state_->shell().jobs.visible())
      for (const Ref<Job> &job : table->jobs())
        all.push_back(describeJob(*job));
  });
  return all;
}

bool Session::hasJobs() const {
  bool hasAny = false;
  state_->asHost([&] { hasAny = state_->kernel.hasJobs(); });
  return hasAny;
}

ExecResult Session::poll(std::chrono::nanoseconds duration, const ExecOptions &options) {
  return RunningCall(*state_, {.polls = bounded(duration)}, options).finish();
}

ExecResult Session::kill(int job, int signal) {
  checkSignal(signal);
  state_->betweenCalls([&](HostTenant &) {
    const JobTable *table = state_->shell().jobs.visible();
    for (const Ref<Job> &each : table ? table->jobs() : std::span<const Ref<Job>>()) {
      if (each->number != job)
        continue;
      for (const Ref<Process> &process : each->processes)
        state_->kernel.processes.signalWithDescendants(*process, signal);
      return;
    }
    throw SandboxError("there is no job " + std::to_string(job));
  });
  return poll();
}

} // namespace vshvm
