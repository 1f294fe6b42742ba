// What the command on this thread has been granted of its sandbox's memory. It asks for more in large steps, since each
// request waits for the sandbox. In a metered plugin, malloc draws on it.
#pragma once

#include <vshvm/vshvm.h>

namespace vshvm::plugin {

class Allowance {
public:
  explicit Allowance(vshvm_context *context);
  Allowance(const Allowance &) = delete;
  ~Allowance();

  // Null on a thread that runs no command.
  static Allowance *current();

  vshvm_context *context() const { return context_; }
  // These two return false once the command has been ended, which going over a limit does.
  bool take(size_t bytes);
  bool work(uint64_t units);
  void giveBack(size_t bytes);

private:
  bool settle(size_t granted);

  vshvm_context *context_;
  size_t used_ = 0, granted_ = 0;
  uint64_t unpaidWork_ = 0;
};

} // namespace vshvm::plugin
