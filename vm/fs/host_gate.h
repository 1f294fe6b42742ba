// How the file system reaches the embedder's code, which never runs on a fiber's stack.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <atomic>
#include <memory>

namespace vshvm {

class HelperThreads;
class Waker;

// Something that the host will finish later, on any thread. It may outlive its sandbox.
class HostReply {
public:
  explicit HostReply(std::shared_ptr<Waker> waker) : waker_(std::move(waker)) {}

  // What was written before this is visible to whoever then sees isDone().
  void finish();
  bool isDone() const { return isDone_.load(std::memory_order_acquire); }

private:
  std::shared_ptr<Waker> waker_;
  std::atomic<bool> isDone_{false};
};

class HostGate {
public:
  // Runs the callback on the host's stack, with no meter current. Nothing else touches the sandbox meanwhile, so the
  // callback must not use it. What it throws ends the call, and is thrown again to the host.
  virtual void callHost(llvm::function_ref<void()> callback) = 0;
  // The same, but other sessions and the callback itself may change the files meanwhile.
  virtual void callHostUnlocked(llvm::function_ref<void()> callback) = 0;
  virtual std::shared_ptr<HostReply> expectReply() = 0;
  // Lets everything else run until the reply, which any gate of this sandbox may have made, is done. Throws if the
  // caller is killed or a limit is spent first.
  virtual void await(const HostReply &reply) = 0;
  // Null unless the sandbox has been lent more threads.
  virtual HelperThreads *helpers() const = 0;

protected:
  ~HostGate() = default;
};

} // namespace vshvm
