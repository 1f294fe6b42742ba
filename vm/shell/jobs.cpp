#include "vm/shell/jobs.h"

#include "base/check.h"
#include "text/format/padding.h"

#include <algorithm>

namespace vshvm {
namespace {

// How many ended children are remembered, at least, for a later `wait`.
constexpr size_t kRemembered = 32768;

// Drops the oldest ended items beyond that number, and returns the size at which to look again.
template <class Items> size_t prune(Items &items) {
  const auto hasEnded = [](const auto &item) { return item->hasEnded(); };
  size_t ended = std::count_if(items.begin(), items.end(), hasEnded);
  std::erase_if(items, [&](const auto &item) {
    if (ended <= kRemembered || !hasEnded(item))
      return false;
    --ended;
    return true;
  });
  return items.size() + kRemembered;
}

} // namespace

bool Job::hasEnded() const {
  return std::all_of(processes.begin(), processes.end(), [](const Ref<Process> &each) { return each->hasEnded(); });
}

bool Job::isStopped() const {
  return !hasEnded() && std::none_of(processes.begin(), processes.end(),
                                     [](const Ref<Process> &each) { return each->state() == Process::State::Running; });
}

ExitStatus Job::status() const {
  ExitStatus result = processes.back()->exitStatus();
  for (const Ref<Process> &process : processes)
    if ((usesPipeFail || !process->hasEnded()) && process->exitStatus().forShell() != 0)
      result = process->exitStatus();
  return result;
}

void JobTable::add(Ref<Job> job) {
  CHECK(!job->processes.empty() && job->number == 0);
  job->number = jobs_.empty() ? 1 : jobs_.back()->number + 1;
  touch(*job);
  if (jobs_.size() >= pruneJobsAt_)
    pruneJobsAt_ = prune(jobs_);
  jobs_.push_back(std::move(job));
}

void JobTable::adopt(Ref<Process> process) {
  if (strays_.size() >= pruneStraysAt_)
    pruneStraysAt_ = prune(strays_);
  strays_.push_back(std::move(process));
}

void JobTable::remove(const Job &job) {
  if (job.hasEnded())
    for (const Ref<Process> &process : job.processes)
      adopt(process);
  chargeWork(jobs_.size() / 8);
  std::erase_if(jobs_, [&](const Ref<Job> &each) { return each.get() == &job; });
}

void JobTable::dropEndedJobs() {
  for (const Ref<Job> &job : jobs_)
    if (job->hasEnded())
      for (const Ref<Process> &process : job->processes)
        adopt(process);
  std::erase_if(jobs_, [](const Ref<Job> &job) { return job->hasEnded(); });
}

void JobTable::forgetEnded() {
  std::erase_if(jobs_, [](const Ref<Job> &job) { return job->hasEnded(); });
  std::erase_if(strays_, [](const Ref<Process> &process) { return process->hasEnded(); });
}

Job *JobTable::jobOf(Pid pid) const {
  const auto after =
      std::partition_point(jobs_.begin(), jobs_.end(), [&](const Ref<Job> &job) { return job->leader() <= pid; });
  if (after != jobs_.begin())
    for (const Ref<Process> &process : after[-1]->processes)
      if (process->pid() == pid)
        return after[-1].get();
  return nullptr;
}

Process *JobTable::findProcess(Pid pid) const {
  const Job *job = jobOf(pid);
  chargeWork(job ? 1 : strays_.size());
  for (const Ref<Process> &process : job ? job->processes : strays_)
    if (process->pid() == pid)
      return process.get();
  return nullptr;
}

Job *JobTable::mostRecent(size_t rank) const {
  const auto precedence = [](const Job *job) {
    return job ? std::pair(job->isStopped(), job->recency) : std::pair(false, uint64_t{0});
  };
  Job *first = nullptr, *second = nullptr;
  chargeWork(jobs_.size());
  for (const Ref<Job> &job : jobs_) {
    if (precedence(job.get()) > precedence(first)) {
      second = first;
      first = job.get();
    } else if (precedence(job.get()) > precedence(second)) {
      second = job.get();
    }
  }
  return rank == 0 || !second ? first : second;
}

Job *JobTable::find(std::string_view specification, bool &isAmbiguous) const {
  if (specification.starts_with('%'))
    specification.remove_prefix(1);
  if (specification.empty() || specification == "%" || specification == "+" || specification == "-")
    return mostRecent(specification == "-");
  const auto matches = [&](const Job &job) {
    if (isAllDigits(specification))
      return parseInteger(specification) == job.number;
    const std::string_view text = job.description.view();
    return specification[0] == '?' ? contains(text, specification.substr(1)) : text.starts_with(specification);
  };
  Job *found = nullptr;
  for (const Ref<Job> &job : jobs_) {
    if (matches(*job)) {
      isAmbiguous = found != nullptr;
      found = job.get();
    }
  }
  return isAmbiguous ? nullptr : found;
}

char JobTable::markOf(const Job &job) const {
  if (mostRecent(0) == &job)
    return '+';
  return mostRecent(1) == &job ? '-' : ' ';
}

String JobTable::describe(const Job &job, bool withPid) const {
  const ExitStatus ending = job.status();
  const bool isRunning = !job.hasEnded() && !job.isStopped();
  String state = "Done";
  if (isRunning)
    state = "Running";
  else if (job.isStopped() && !withPid)
    state = "Stopped";
  else if (ending.signal)
    state = signalDescription(ending.signal);
  else if (ending.code)
    state = concat("Exit ", ending.code);
  state.resize(std::max(state.size(), Job::kStateColumn), ' ');
  return concat('[', job.number, ']', markOf(job), ' ', withPid ? alignRight(job.leader(), 5) : String(), ' ', state,
                job.description.view(), isRunning ? " &\n" : "\n");
}

} // namespace vshvm
