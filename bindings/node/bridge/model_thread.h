// Runs a native embedding model away from the event loop, which it would hold for milliseconds with each text.
#pragma once

#include <vshvm/search.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace vshvm::js {

class ModelThread {
public:
  ModelThread() = default;
  ModelThread(const ModelThread &) = delete;
  ~ModelThread();

  // The same model, but it answers later. This object must outlast its use.
  std::shared_ptr<const Embedder> host(const std::shared_ptr<const Embedder> &model);
  bool isBusy();
  uint64_t uses() const { return uses_; }

private:
  struct Job {
    std::shared_ptr<const Embedder> model;
    std::vector<std::string> texts;
    std::weak_ptr<Embedder::Reply> reply;
  };

  void add(Job job);
  void serve();

  uint64_t uses_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> waiting_;
  bool isWorking_ = false, isStopping_ = false;
  std::thread thread_; // Started on first use.
};

} // namespace vshvm::js
