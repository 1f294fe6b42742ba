#include "servers/job_runner.h"

#include <sys/resource.h>
#include <unistd.h>

namespace vshvm::servers {
namespace {

using namespace std::chrono_literals;

constexpr auto kSlice = 2ms;
constexpr std::chrono::nanoseconds kLongestDelay = 1h, kDelayInCompany = 20ms;
// A job can keep a thread beyond its slice, as in one long search, so there are more threads than cores.
constexpr size_t kMostWorkers = 16;
constexpr int kNiceness = 5; // Requests come first.

} // namespace

void JobRunner::stop() {
  {
    const std::lock_guard lock(mutex_);
    isStopping_ = true;
  }
  changed_.notify_all();
  for (std::thread &worker : workers_)
    worker.join();
  workers_.clear();
}

void JobRunner::attend(const std::shared_ptr<BusySession> &session) {
  if (session->jobs.hasProcesses())
    schedule(session, 0ns);
}

void JobRunner::schedule(const std::shared_ptr<BusySession> &session, std::chrono::nanoseconds delay) {
  const auto due =
      std::chrono::steady_clock::now() + std::min(delay, session->hasCompany ? kDelayInCompany : kLongestDelay);
  const std::lock_guard lock(mutex_);
  session->hasJobs = true;
  if (session->place_ && (*session->place_)->first <= due)
    return;
  if (session->place_)
    queue_.erase(*session->place_);
  session->place_ = queue_.emplace(due, session);
  addWorker();
  if (*session->place_ == queue_.begin())
    changed_.notify_one();
}

void JobRunner::addWorker() {
  if (idle_ > 0 || workers_.size() == kMostWorkers || isStopping_)
    return;
  workers_.emplace_back([this] { work(); });
  ++idle_;
}

void JobRunner::work() {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kNiceness);
  for (std::unique_lock lock(mutex_); !isStopping_;) {
    const auto now = std::chrono::steady_clock::now();
    if (const auto due = queue_.empty() ? now + kLongestDelay : queue_.begin()->first; due > now) {
      changed_.wait_until(lock, due);
      continue;
    }
    std::shared_ptr<BusySession> session = queue_.extract(queue_.begin()).mapped().lock();
    if (!session)
      continue;
    session->place_.reset();
    --idle_;
    if (!queue_.empty()) {
      addWorker();
      changed_.notify_one();
    }
    lock.unlock();
    if (session->terminals == 0 && !session->isGone) {
      const uint64_t workBefore = session->jobs.workDone();
      const std::optional<std::chrono::nanoseconds> delay = session->jobs.run(kSlice);
      session->changes += session->jobs.workDone() != workBefore;
      delay ? schedule(session, *delay) : void(session->hasJobs = false);
    }
    session.reset();
    lock.lock();
    ++idle_;
  }
}

} // namespace vshvm::servers
