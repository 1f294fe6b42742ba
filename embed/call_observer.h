// What a `Profiler` is to the call that it watches.
#pragma once

#include "vm/kernel/observer.h"

namespace vshvm {

class CallObserver : public Observer {
public:
  virtual ~CallObserver() = default;

  // If so, the shell is watched, and reports each command and builtin.
  virtual bool wantsLines() const = 0;
  // The script lasts until endCall().
  virtual void beginCall(std::string_view script, std::string_view name) = 0;
  virtual void endCall() noexcept = 0;
};

} // namespace vshvm
