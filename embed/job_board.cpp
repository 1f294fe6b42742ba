#include "embed/running_call.h"

#include <vshvm/jobs.h>

namespace vshvm {
namespace {

constexpr Nanoseconds kRetryDelay = 10'000'000;

std::string startingScript(std::string_view script) {
  std::string text = "builtin eval -- '";
  for (const char c : script)
    c == '\'' ? text += R"('\'')" : text += c;
  return text + "' &";
}

JobLog::Stream partOf(const JobLogs::Tail &tail, uint64_t offset) {
  const uint64_t start = std::clamp(offset, tail.start, tail.start + tail.bytes.size());
  return {std::string(std::string_view(tail.bytes).substr(start - tail.start)), start};
}

void signalJob(Kernel &kernel, const Job &job, int signal) {
  for (const Ref<Process> &process : job.processes)
    kernel.processes.signalWithDescendants(*process, signal);
}

// Returns how long it is until the next one is too old.
Nanoseconds killOldJobs(Kernel &kernel, JobLogs &logs, Nanoseconds lifetime) {
  const Nanoseconds now = SandboxClock::hostElapsed();
  Nanoseconds end = laterBy(logs.lastCall, lifetime);
  for (JobLogs::Entry &entry : logs.entries) {
    if (entry.job->hasEnded())
      continue;
    if (const Nanoseconds own = laterBy(entry.startTime, lifetime); own > now) {
      end = std::min(end, own);
    } else {
      signalJob(kernel, *entry.job, kSigKill);
      entry.streams[1].add("vshvm: the job has run for longer than this host lets one, and is killed\n");
    }
  }
  return std::max<Nanoseconds>(end - now, 0);
}

} // namespace

JobBoard::JobBoard(const Session &session, std::chrono::nanoseconds lifetime)
    : state_(session.state_), lifetime_(lifetime) {
  state_->asHostWithoutLimits([&] {
    if (!state_->jobLogs())
      state_->output.jobLogs = &state_->jobLogs().emplace();
  });
}

JobInfo JobBoard::start(std::string_view script) const {
  JobStart start{script};
  const std::string text = startingScript(script);
  const ExecResult result = RunningCall(*state_, {.script = text, .privateJob = &start}, {}).finish();
  std::optional<JobInfo> job;
  state_->asHostWithoutLimits([&] {
    if (JobLogs::Entry *entry = state_->jobLogs()->find(start.pid)) {
      entry->streams[0].bytes.insert(0, result.out);
      entry->streams[1].bytes.insert(0, result.err);
      job = describeJob(*entry->job);
    }
  });
  if (!job)
    throw SandboxError("the job did not start: " + std::string(trim(result.err)));
  return *job;
}

std::vector<JobInfo> JobBoard::list() const {
  std::vector<JobInfo> jobs;
  state_->asHostWithoutLimits([&] {
    for (const JobLogs::Entry &entry : state_->jobLogs()->entries)
      jobs.push_back(describeJob(*entry.job));
  });
  return jobs;
}

std::optional<JobLog> JobBoard::read(int pid, uint64_t outOffset, uint64_t errOffset) const {
  std::optional<JobLog> log;
  state_->asHostWithoutLimits([&] {
    if (const JobLogs::Entry *entry = state_->jobLogs()->find(pid))
      log = {describeJob(*entry->job), partOf(entry->streams[0], outOffset), partOf(entry->streams[1], errOffset)};
  });
  return log;
}

bool JobBoard::signal(int pid, int signal) const {
  checkSignal(signal);
  const JobLogs::Entry *entry = nullptr;
  state_->asHostWithoutLimits([&] {
    if ((entry = state_->jobLogs()->find(pid)))
      signalJob(state_->kernel, *entry->job, signal);
  });
  state_->world->machine.waker->wake();
  return entry;
}

bool JobBoard::hasProcesses() const { return state_->jobLogs()->hasProcesses; }

uint64_t JobBoard::workDone() const { return Session(state_).workDone(); }

void JobBoard::killAll() const {
  state_->asHostWithoutLimits([&] { state_->kernel.processes.killBackground(); });
  state_->world->machine.waker->wake();
}

std::optional<std::chrono::nanoseconds> JobBoard::run(std::chrono::nanoseconds duration) const {
  Kernel &kernel = state_->kernel;
  const auto isIdle = [&] { return kernel.driver.untilDue() > 0; };
  const OutputStream discard = [](std::string_view) { return true; }; // The logs have it.
  const ExecOptions options{.onStdout = discard, .onStderr = discard};
  RunningCall poll(*state_, {.polls = duration.count(), .endsPoll = isIdle}, options);
  if (!poll.isFirst())
    return std::chrono::nanoseconds(kRetryDelay);

  Nanoseconds untilTooOld = 0;
  std::vector<Pid> running;
  state_->asHostWithoutLimits([&] {
    untilTooOld = killOldJobs(kernel, *state_->jobLogs(), lifetime_.count());
    if (untilTooOld == 0) // Processes that belong to no job have had as long.
      kernel.processes.killBackground();
    for (const JobLogs::Entry &entry : state_->jobLogs()->entries)
      if (!entry.job->hasEnded())
        running.push_back(entry.job->leader());
  });
  const ExecResult result = poll.finish();

  std::optional<std::chrono::nanoseconds> delay;
  state_->asHostWithoutLimits([&] {
    for (const Pid pid : result.limit.empty() ? std::vector<Pid>() : running)
      if (JobLogs::Entry *entry = state_->jobLogs()->find(pid); entry && entry->job->hasEnded())
        entry->streams[1].add(poll.limitMessage());
    if (kernel.hasJobs())
      delay.emplace(std::min(kernel.driver.untilDue(), untilTooOld));
  });
  return delay;
}

} // namespace vshvm
