#include "embed/command_threads.h"

#include <atomic>
#include <pthread.h>
#include <thread>

namespace vshvm {
namespace {

constinit thread_local const CommandThreads *owner = nullptr;
constinit std::atomic<uint32_t> forks = 0;

} // namespace

uint32_t forksSoFar() {
#if !defined(__wasm__)
  [[maybe_unused]] static const int kWatching = pthread_atfork(nullptr, nullptr, [] { ++forks; });
#endif
  return forks.load(std::memory_order_relaxed);
}

bool CommandThreads::start(std::function<void()> body, uint64_t most) {
  const std::lock_guard lock(mutex_);
  if (count_ >= most)
    return false;
  try {
    std::thread([self = shared_from_this(), body = std::move(body)]() mutable {
      owner = self.get();
      body();
      body = nullptr;
      const std::lock_guard ending(self->mutex_);
      --self->count_;
      self->ended_.notify_all();
    }).detach();
  } catch (const std::system_error &) {
    return false;
  }
  ++count_;
  return true;
}

void CommandThreads::awaitAll() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return count_ == 0 || owner == this; });
}

bool CommandThreads::mayBeRunning() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return !lock || count_ > 0;
}

bool CommandThreads::isAnyRunning() {
  const std::lock_guard lock(mutex_);
  return count_ > 0;
}

} // namespace vshvm
