#include "vm/shell/jobs.h"

#include <algorithm>

namespace vshvm {
namespace {

// How many ended children are remembered, at least, for a later `wait`.
constexpr size_t kRemembered = 32768;

// Drops the oldest ended items beyond that number, and returns the size at which to look again.
template <class Items> size_t prune(Items &items) {
  const auto hasEnded = [](const auto &item) { return item->hasEnded(); };
  size_t ended = std::count_if(items.begin(), items.end(), hasEnded);
  std::erase_if(items, [&](const auto &item) { return hasEnded(item) && ended > kRemembered && ended--; });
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
  // Jobs are in the order of their pids.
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
    if (precedence(job.get()) > precedence(first))
      second = std::exchange(first, job.get());
    else if (precedence(job.get()) > precedence(second))
      second = job.get();
  }
  return rank == 0 || !second ? first : second;
}

Job *JobTable::find(std::string_view specification, bool &isAmbiguous) const {
  specification.remove_prefix(specification.starts_with('%'));
  if (specification.empty() || specification == "%" || specification == "+" || specification == "-")
    return mostRecent(specification == "-");
  Job *found = nullptr;
  for (const Ref<Job> &job : jobs_) {
    const std::string_view text = job->description.view();
    const bool matches = isAllDigits(specification) ? parseInteger(specification) == job->number
                         : specification[0] == '?'  ? contains(text, specification.substr(1))
                                                    : text.starts_with(specification);
    if (matches)
      isAmbiguous = std::exchange(found, job.get()) || isAmbiguous;
  }
  return isAmbiguous ? nullptr : found;
}

} // namespace vshvm
