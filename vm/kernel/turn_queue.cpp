#include "vm/kernel/turn_queue.h"

#include "vm/fs/host_gate.h"

namespace vshvm {
namespace {

// The library adds a timeout to the present, which "for ever" would overflow.
std::chrono::nanoseconds bounded(Nanoseconds timeout) {
  return std::chrono::nanoseconds(std::min(timeout, INT64_MAX / 4));
}

} // namespace

bool TurnQueue::join(Place &place) {
  place.thread.store(std::this_thread::get_id(), std::memory_order_relaxed);
  const std::lock_guard lock(mutex_);
  places_.push_back(place);
  size_.store(size_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  return isFirst(place);
}

bool TurnQueue::awaitTurn(Place &place, Nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  moved_.wait_for(lock, bounded(timeout), [&] { return isFirst(place) || place.isCancelled; });
  return isFirst(place);
}

void TurnQueue::leave(Place &place) noexcept {
  const std::lock_guard lock(mutex_);
  places_.remove(place);
  size_.store(size_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
  if (!places_.empty())
    moved_.notify_all();
}

bool TurnQueue::waitsForThisThread(const Place &place) {
  const std::lock_guard lock(mutex_);
  for (auto each = places_.begin(); &*each != &place; ++each)
    if (each->thread.load(std::memory_order_relaxed) == std::this_thread::get_id())
      return true;
  return false;
}

void TurnQueue::cancel(Place &place) noexcept {
  const std::lock_guard lock(mutex_);
  place.isCancelled = true;
  moved_.notify_all();
}

void TurnQueue::cancelAll() noexcept {
  const std::lock_guard lock(mutex_);
  for (Place &each : places_)
    each.isCancelled = true;
  moved_.notify_all();
}

void Waker::wake() noexcept {
  {
    const std::lock_guard lock(mutex_);
    count_.fetch_add(1, std::memory_order_release);
  }
  woken_.notify_all();
}

void Waker::sleep(uint64_t seenCount, Nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  woken_.wait_for(lock, bounded(timeout), [&] { return count() != seenCount; });
}

void HostReply::finish() {
  const std::shared_ptr<Waker> waker = waker_; // Whoever waits may free this reply at once.
  isDone_.store(true, std::memory_order_release);
  waker->wake();
}

} // namespace vshvm
