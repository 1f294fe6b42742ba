// A lock that is granted in the order in which it was asked for, and that any thread may hold or give up.
#pragma once

#include "vm/fs/stat.h"

#include <llvm/ADT/simple_ilist.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace vshvm {

class TurnQueue {
public:
  struct Place : llvm::ilist_node<Place> {
    std::atomic<std::thread::id> thread; // The last one to act for it.
    std::atomic<bool> isCancelled{false};
  };

  // True if it is first, and so has the turn.
  bool join(Place &place);
  // False if the time is over, or the place is cancelled, before its turn comes.
  bool awaitTurn(Place &place, Nanoseconds timeout);
  void leave(Place &place) noexcept;
  // Whether this thread is the one that an earlier place relies on, so that waiting would never end.
  bool waitsForThisThread(const Place &place);
  bool hasWaiters() const { return size_.load(std::memory_order_relaxed) > 1; }
  void cancel(Place &place) noexcept;
  void cancelAll() noexcept;

private:
  bool isFirst(const Place &place) const { return &places_.front() == &place; }

  std::mutex mutex_;
  std::condition_variable moved_;
  llvm::simple_ilist<Place> places_;
  std::atomic<size_t> size_{0};
};

// Ends the sleep of every thread that waits for something to happen in one sandbox.
class Waker {
public:
  // Read this before looking at whatever may happen, so that no wake is missed.
  uint64_t count() const { return count_.load(std::memory_order_acquire); }
  void wake() noexcept;
  void sleep(uint64_t seenCount, Nanoseconds timeout);

private:
  std::mutex mutex_;
  std::condition_variable woken_;
  std::atomic<uint64_t> count_{0};
};

} // namespace vshvm
