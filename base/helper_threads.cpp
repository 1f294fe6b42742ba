#include "base/helper_threads.h"

#include "base/meter.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <system_error>
#include <utility>

namespace vshvm {
namespace {

// Waking a thread takes longer than the shortest jobs, so one that has nothing to do stays awake for a moment.
class Patience {
public:
  bool lasts() const { return std::chrono::steady_clock::now() < end_; }

private:
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
};

// A child of the host's fork() could never finish a job that another thread had begun. So a fork waits for those that
// have been taken from a queue, and meanwhile no more are taken.
std::atomic<size_t> forksUnderWay = 0, takenJobs = 0;

void holdForksDuringJobs() {
  const auto before = [] {
    for (++forksUnderWay; takenJobs > 0;)
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  };
  const auto inParent = [] { --forksUnderWay; };
  const auto inChild = [] { forksUnderWay = takenJobs = 0; };
  [[maybe_unused]] static const int kRegistered = pthread_atfork(before, inParent, inChild);
}

} // namespace

void SideJobBase::start(HelperThreads *helpers) {
  CHECK(!isStarted_);
  isStarted_ = true;
  isDone_.store(false, std::memory_order_relaxed);
  helpers_ = helpers;
  place_ = helpers ? helpers->post(*this) : nullptr;
}

void SideJobBase::runOnce() noexcept {
  const Meter::Scope unmetered(nullptr);
  perform();
  isDone_.store(true, std::memory_order_release); // From here on, the owner may destroy it.
}

// True if it has not run. Otherwise it has ended.
bool SideJobBase::takeBack() noexcept {
  if (isDone_.load(std::memory_order_acquire))
    return false;
  if (SideJobBase *queued = this; !place_ || place_->compare_exchange_strong(queued, nullptr))
    return true;
  // It does not yield, which on a busy machine would give away the rest of its time slice.
  for (const Patience patience; !isDone_.load(std::memory_order_acquire);)
    if (!helpers_->runOldest() && !patience.lasts())
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  return false;
}

void SideJobBase::finish() noexcept {
  if (std::exchange(isStarted_, false) && takeBack())
    runOnce();
}

void SideJobBase::cancel() noexcept {
  if (std::exchange(isStarted_, false))
    takeBack();
}

HelperThreads::HelperThreads(size_t count) : count_(std::min(count, kMost)), process_(getpid()) {
  sem_init(&wakes_, 0, 0);
}

HelperThreads::~HelperThreads() {
  isEnding_ = true;
  for (size_t i = 0; i < count_; ++i)
    sem_post(&wakes_);
  for (std::thread &thread : threads_) {
    if (thread.joinable() && getpid() == process_)
      thread.join();
    else
      new (&thread) std::thread; // In a child of fork(), it stands for a thread that is not there.
  }
  sem_destroy(&wakes_);
}

std::atomic<SideJobBase *> *HelperThreads::post(SideJobBase &job) {
  std::atomic<SideJobBase *> &place = queue_[posted_++ % kQueueSize];
  if (SideJobBase *none = nullptr; !place.compare_exchange_strong(none, &job))
    return nullptr;
  if (seeking_ > 0)
    return &place;
  if (size_t asleep = sleeping_; asleep > 0 && sleeping_.compare_exchange_strong(asleep, asleep - 1))
    sem_post(&wakes_);
  else if (started_ < count_)
    addThread();
  return &place;
}

void HelperThreads::addThread() {
  const size_t number = started_++;
  if (number >= count_ || getpid() != process_)
    return;
  holdForksDuringJobs();
  // The host's signals are for its own threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    threads_[number] = std::thread([this] { serve(); });
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): owners then run their own jobs.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool HelperThreads::runOldest() noexcept {
  const size_t oldest = posted_;
  for (size_t i = 0; i < kQueueSize; ++i) {
    std::atomic<SideJobBase *> &place = queue_[(oldest + i) % kQueueSize];
    if (!place.load())
      continue;
    ++takenJobs;
    SideJobBase *job = forksUnderWay == 0 ? place.exchange(nullptr) : nullptr;
    if (job)
      job->runOnce();
    --takenJobs;
    if (job)
      return true;
  }
  return false;
}

// A job that is posted just as this falls asleep is left to its owner.
void HelperThreads::serve() noexcept {
  while (!isEnding_) {
    const size_t seen = posted_;
    if (runOldest())
      continue;
    ++seeking_;
    for (const Patience patience; posted_ == seen && !isEnding_ && patience.lasts();)
      std::this_thread::yield();
    --seeking_;
    if (posted_ == seen) {
      ++sleeping_;
      sem_wait(&wakes_);
    }
  }
}

} // namespace vshvm
