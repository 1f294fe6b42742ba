// The one place that switches stacks. Sanitizers and other platforms replace only this.
#pragma once

#include "base/meter.h"

namespace vshvm {

// A guarded stack from a pool, and the code that runs on it.
class Context {
public:
  using Entry = void (*)(void *argument) noexcept;

  // Throws LimitExceeded when the host has no stack to spare.
  Context(Entry entry, void *argument);
  // Only once it has finished.
  ~Context();
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  // From the host's stack: runs until it suspends or its entry returns.
  void resume();
  // From its own stack: goes back to the host.
  void suspend();
  bool hasFinished() const { return finished_; }

  Meter::StackBounds bounds;

private:
  struct Platform; // Each way of switching stacks defines its own.

  Entry entry_;
  void *argument_;
  char *stack_ = nullptr;
  Platform *platform_ = nullptr;
  bool finished_ = false;
};

} // namespace vshvm
