// Bytes that the host gives when they are first wanted. Forks share the request, so the host is asked once.
#pragma once

#include "base/ref.h"
#include "base/result.h"
#include "vm/fs/host_gate.h"

#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace vshvm {

// One asking. It is the host's, and so is not metered and may outlive the sandbox.
class LazyRequest {
public:
  // On any thread. Only the first answer counts.
  void answer(std::string bytes, Error error);

  // Once it has been answered.
  std::string_view bytes() const { return bytes_; }
  Error error() const { return error_; }

private:
  friend class LazyFile;

  std::mutex mutex_;
  std::vector<std::weak_ptr<HostReply>> waiters_;
  std::string bytes_;
  Error error_;
  bool isAnswered_ = false;
};

class LazyFile : public Counted {
public:
  using Ask = std::function<void(std::shared_ptr<LazyRequest>)>;

  LazyFile(Ask ask, bool knowsSize) : knowsSize(knowsSize), ask_(std::move(ask)) {}

  // The answered request. After a failure the next caller asks again.
  std::shared_ptr<const LazyRequest> fetch(HostGate &gate);

  const bool knowsSize;

private:
  const Ask ask_;
  std::mutex mutex_;
  std::shared_ptr<LazyRequest> request_;
};

} // namespace vshvm
