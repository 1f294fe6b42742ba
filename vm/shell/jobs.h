#pragma once

#include "compiler/value.h"
#include "vm/kernel/process.h"

namespace vshvm {

// A pipeline's processes.
struct Job : Counted {
  static constexpr size_t kStateColumn = 24; // The width of "Running" and the like in a listing.

  Vector<Ref<Process>> processes;
  Value description;
  Value coprocName;
  int number = 0;
  uint64_t recency = 0;   // Decides which are %+ and %-.
  size_t endsCounted = 0; // Of its processes, for the CHLD trap.
  bool usesPipeFail = false;
  bool hasOwnGroup = false;
  bool wasListed = false, wasReported = false, wasAnnouncedStopped = false;

  Pid leader() const { return processes.front()->pid(); }
  bool hasEnded() const;
  bool isStopped() const;
  ExitStatus status() const;
};

// Jobs are in the order of their numbers, which is that of their pids.
class JobTable : public Counted {
public:
  void add(Ref<Job> job);
  // Its processes' statuses can still be waited for by pid.
  void remove(const Job &job);
  // A child that belongs to no job, as of a process substitution.
  void adopt(Ref<Process> process);
  void dropEndedJobs();
  // The same, and their statuses are forgotten too.
  void forgetEnded();

  std::span<const Ref<Job>> jobs() const { return jobs_; }
  std::span<const Ref<Process>> strays() const { return strays_; }
  Job *jobOf(Pid pid) const;
  Process *findProcess(Pid pid) const;
  // The current job for 0 and the previous one for 1.
  Job *mostRecent(size_t rank) const;
  // A job specification such as %1, %+ or %name. Sets `isAmbiguous` if several match.
  Job *find(std::string_view specification, bool &isAmbiguous) const;
  // '+', '-' or a space.
  char markOf(const Job &job) const;
  // As `jobs` lists it.
  String describe(const Job &job, bool withPid) const;
  void touch(Job &job) { job.recency = ++clock_; }

private:
  Vector<Ref<Job>> jobs_;
  Vector<Ref<Process>> strays_;
  uint64_t clock_ = 0;
  size_t pruneJobsAt_ = 0, pruneStraysAt_ = 0;
};

} // namespace vshvm
