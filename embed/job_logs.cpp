#include "embed/job_logs.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr size_t kTailSize = size_t{1} << 20, kEndedJobsKept = 100;

} // namespace

void JobLogs::Tail::add(std::string_view more) {
  bytes.append(more);
  if (bytes.size() > 2 * kTailSize) { // Twice, so that each byte is moved once.
    start += bytes.size() - kTailSize;
    bytes = String(std::string_view(bytes).substr(bytes.size() - kTailSize));
  }
}

void JobLogs::afterCall(const Kernel &kernel, const JobTable *table, JobStart *start) {
  if (!table && !kernel.hasJobs())
    return;
  lastCall = SandboxClock::hostElapsed();
  const std::span<const Ref<Job>> jobs = table ? table->jobs() : std::span<const Ref<Job>>();
  const Pid newest = entries.empty() ? 0 : entries.back().job->leader();
  const size_t known = entries.size();
  const auto isKnown = [&](const Ref<Job> &job) { return job->leader() <= newest; };
  for (auto job = std::partition_point(jobs.begin(), jobs.end(), isKnown); job != jobs.end(); ++job)
    entries.push_back({*job, kernel.call.number(), lastCall});
  if (entries.size() == known)
    return;
  if (start) {
    entries.back().isPrivate = true;
    entries.back().job->description = Value(start->script);
    start->pid = entries.back().job->leader();
  }
  const auto hasEnded = [](const Entry &entry) { return entry.job->hasEnded(); };
  size_t ended = std::count_if(entries.begin(), entries.end(), hasEnded);
  std::erase_if(entries, [&](const Entry &entry) { return hasEnded(entry) && ended > kEndedJobsKept && ended--; });
}

bool JobLogs::take(const Process &writer, int descriptor, std::string_view bytes) {
  if (entries.empty())
    return false;
  const auto [pid, call] = writer.kernel().processes.originOf(writer);
  if (call == writer.kernel().call.number())
    return false;
  // An orphan counts as part of the last job that its call started before it.
  const auto isEarlier = [pid = pid, call = call](const Entry &entry) {
    return std::pair(entry.call, entry.job->leader()) <= std::pair(call, pid);
  };
  const auto after = std::partition_point(entries.begin(), entries.end(), isEarlier);
  if (after == entries.begin() || after[-1].call != call)
    return false;
  after[-1].streams[descriptor - kStdout].add(bytes);
  return after[-1].isPrivate;
}

JobLogs::Entry *JobLogs::find(Pid pid) {
  const auto found =
      std::find_if(entries.begin(), entries.end(), [&](const Entry &entry) { return entry.job->leader() == pid; });
  return found == entries.end() ? nullptr : &*found;
}

JobInfo describeJob(const Job &job) {
  using State = JobInfo::State;
  const State state = job.hasEnded() ? State::Ended : job.isStopped() ? State::Stopped : State::Running;
  return {job.number, job.leader(), std::string(job.description.view()), state,
          state == State::Ended ? job.status().forShell() : 0};
}

void checkSignal(int signal) {
  if (signal < 1 || signal > kLastSignal)
    throw SandboxError("there is no signal " + std::to_string(signal));
}

} // namespace vshvm
