#include "vm/fs/lazy_file.h"

#include <llvm/ADT/ScopeExit.h>

namespace vshvm {

void LazyRequest::answer(std::string bytes, Error error) {
  std::vector<std::weak_ptr<HostReply>> waiters;
  {
    const std::lock_guard lock(mutex_);
    if (isAnswered_)
      return;
    isAnswered_ = true;
    bytes_ = std::move(bytes);
    error_ = error;
    waiters.swap(waiters_);
  }
  for (const std::weak_ptr<HostReply> &waiter : waiters)
    if (const std::shared_ptr<HostReply> reply = waiter.lock())
      reply->finish();
}

std::shared_ptr<const LazyRequest> LazyFile::fetch(HostGate &gate) {
  const std::shared_ptr<HostReply> reply = gate.expectReply();
  std::shared_ptr<LazyRequest> request;
  bool mustAsk = false;
  {
    const std::lock_guard lock(mutex_);
    if (request_) {
      const std::lock_guard inner(request_->mutex_);
      if (request_->isAnswered_ && !request_->error_)
        return request_;
      if (!request_->isAnswered_) {
        std::erase_if(request_->waiters_, [](const auto &waiter) { return waiter.expired(); });
        request_->waiters_.push_back(reply);
        request = request_;
      }
    }
    if (!request) {
      request = std::make_shared<LazyRequest>();
      request->waiters_.push_back(reply);
      request_ = request;
      mustAsk = true;
    }
  }
  if (mustAsk) {
    // If this process ends before the host hears of the request, others must not wait for it.
    auto failRequest = llvm::make_scope_exit([&] { request->answer({}, Error(EIO)); });
    gate.callHostUnlocked([&] {
      ask_(request);
      failRequest.release();
    });
  }
  if (!reply->isDone())
    gate.await(*reply);
  return request;
}

} // namespace vshvm
