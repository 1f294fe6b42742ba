#include "bindings/node/bridge/model_thread.h"

namespace vshvm::js {

ModelThread::~ModelThread() {
  if (!thread_.joinable())
    return;
  std::unique_lock lock(mutex_);
  isStopping_ = true;
  lock.unlock();
  changed_.notify_one();
  thread_.join();
}

std::shared_ptr<const Embedder> ModelThread::host(const std::shared_ptr<const Embedder> &model) {
  auto hosted = std::make_shared<Embedder>(*model);
  hosted->start = [this, model](const auto &texts, const auto &reply) { add({model, texts, reply}); };
  return hosted;
}

bool ModelThread::isBusy() {
  const std::lock_guard lock(mutex_);
  return isWorking_ || !waiting_.empty();
}

void ModelThread::add(Job job) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable())
    thread_ = std::thread([this] { serve(); });
  std::erase_if(waiting_, [](const Job &old) { return old.reply.expired(); });
  ++uses_;
  waiting_.push_back(std::move(job));
  changed_.notify_one();
}

void ModelThread::serve() {
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    isWorking_ = false;
    changed_.wait(lock, [&] { return isStopping_ || !waiting_.empty(); });
    if (isStopping_)
      return;
    const Job job = std::move(waiting_.front());
    waiting_.pop_front();
    isWorking_ = true;
    lock.unlock();
    if (const std::shared_ptr<Embedder::Reply> reply = job.reply.lock()) {
      try {
        reply->vectors = job.model->embed(job.texts);
      } catch (const std::exception &error) {
        reply->failure = error.what();
      }
      reply->finish();
    }
  }
}

} // namespace vshvm::js
