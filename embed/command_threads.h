// The threads on which one sandbox's host commands run.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

namespace vshvm {

// Goes up by one in each child of the host's fork().
uint32_t forksSoFar();

class CommandThreads : public std::enable_shared_from_this<CommandThreads> {
public:
  // False if that many are running already, or the host has no thread to spare. A command that has been killed counts
  // until it returns.
  bool start(std::function<void()> body, uint64_t most);
  // So that nothing a command refers to goes while it runs. A command's own thread does not wait.
  void awaitAll();
  bool isAnyRunning();
  // The same after a fork, when the lock may be held by a thread that is gone.
  bool mayBeRunning();

private:
  std::mutex mutex_;
  std::condition_variable ended_;
  uint64_t count_ = 0;
};

} // namespace vshvm
