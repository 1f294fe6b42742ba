// Runs the background jobs of many sessions between their requests, a slice at a time, on a few threads.
#pragma once

#include <vshvm/jobs.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace vshvm::servers {

// The part of a session that the runner needs.
struct BusySession {
  BusySession(const Session &session, std::chrono::nanoseconds jobLifetime) : jobs(session, jobLifetime) {}

  const JobBoard jobs;
  std::atomic<int> terminals{0};    // They run the jobs themselves.
  std::atomic<uint64_t> changes{1}; // Goes up after anything that may have changed it.
  std::atomic<bool> hasJobs{false}, isGone{false};
  std::atomic<bool> hasCompany{false}; // Another shell may wake its jobs, as by a socket.

private:
  friend class JobRunner;
  using Queue = std::multimap<std::chrono::steady_clock::time_point, std::weak_ptr<BusySession>>;
  std::optional<Queue::iterator> place_;
};

class JobRunner {
public:
  ~JobRunner() { stop(); }

  void stop();
  // After anything that may have started or woken a job.
  void attend(const std::shared_ptr<BusySession> &session);

private:
  void schedule(const std::shared_ptr<BusySession> &session, std::chrono::nanoseconds delay);
  void addWorker();
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  BusySession::Queue queue_;
  std::vector<std::thread> workers_;
  size_t idle_ = 0;
  bool isStopping_ = false;
};

} // namespace vshvm::servers
