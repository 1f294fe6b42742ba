// Threads that a sandbox may be lent, and the jobs that they do for it.
//
// - A job takes a few milliseconds at most, and touches only what its owner has set aside for it until it is finished.
// - It runs once, on any thread or stack, with no meter current. Its owner charges for its memory and its work.
// - It must not fork, since a fork waits for the jobs that are running.
// - Only speed depends on who runs it. The owner charges the same work, at the same point, with helpers or without.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstddef>
#include <thread>

namespace vshvm {

class HelperThreads;

// Only its owner calls these.
class SideJobBase {
public:
  SideJobBase() = default;
  SideJobBase(const SideJobBase &) = delete;

  // With no helpers, it is left for finish().
  void start(HelperThreads *helpers);
  // Runs it here, unless a helper has taken it. Nothing happens if it is not started.
  void finish() noexcept;
  // The same, but it is dropped if nobody has taken it.
  void cancel() noexcept;
  // From start() until finish() or cancel().
  bool isStarted() const { return isStarted_; }

protected:
  ~SideJobBase() = default;

private:
  friend class HelperThreads;
  virtual void perform() noexcept = 0;
  void runOnce() noexcept;
  bool takeBack() noexcept;

  HelperThreads *helpers_ = nullptr;
  std::atomic<SideJobBase *> *place_ = nullptr; // Where it was queued, if it was.
  std::atomic<bool> isDone_ = false;
  bool isStarted_ = false;
};

// Work has the job's data, and `void run()`.
template <class Work> class SideJob final : public Work, public SideJobBase {
public:
  using Work::Work;
  ~SideJob() { cancel(); }

private:
  void perform() noexcept override { Work::run(); }
};

// No thread exists before the first job. It must outlive the jobs.
class HelperThreads {
public:
  static constexpr size_t kMost = 15;

  explicit HelperThreads(size_t count);
  HelperThreads(const HelperThreads &) = delete;
  ~HelperThreads();

  size_t count() const { return count_; }

private:
  friend class SideJobBase;
  static constexpr size_t kQueueSize = 64;

  // Null if the queue is full.
  std::atomic<SideJobBase *> *post(SideJobBase &job);
  void addThread();
  bool runOldest() noexcept;
  void serve() noexcept;

  const size_t count_;
  // There is no lock, so none can be held when the host forks. The child has no helpers, and owners run its jobs.
  std::atomic<SideJobBase *> queue_[kQueueSize] = {};
  std::atomic<size_t> posted_ = 0, seeking_ = 0, sleeping_ = 0, started_ = 0;
  std::atomic<bool> isEnding_ = false;
  sem_t wakes_;
  std::thread threads_[kMost];
  int process_; // The host's, in which the threads are.
};

} // namespace vshvm
