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
  place.next = nullptr;
  place.thread.store(std::this_thread::get_id(), std::memory_order_relaxed);
  const std::lock_guard lock(mutex_);
  if (first_)
    last_->next = &place;
  else
    first_ = &place;
  last_ = &place;
  size_.store(size_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  return first_ == &place;
}

bool TurnQueue::awaitTurn(Place &place, Nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  moved_.wait_for(lock, bounded(timeout), [&] { return first_ == &place || place.isCancelled; });
  return first_ == &place;
}

void TurnQueue::leave(Place &place) noexcept {
  const std::lock_guard lock(mutex_);
  Place *previous = nullptr;
  for (Place *each = first_; each != &place; each = each->next)
    previous = each;
  if (previous)
    previous->next = place.next;
  else
    first_ = place.next;
  if (last_ == &place)
    last_ = previous;
  size_.store(size_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
  if (first_)
    moved_.notify_all();
}

bool TurnQueue::waitsForThisThread(const Place &place) {
  const std::lock_guard lock(mutex_);
  for (const Place *each = first_; each != &place; each = each->next)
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
  for (Place *each = first_; each; each = each->next)
    each->isCancelled = true;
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
