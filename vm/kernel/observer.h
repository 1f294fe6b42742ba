// Is told what a session's processes do, for profiles and timelines. It changes nothing and is not metered.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

class Observer {
public:
  // `parent` may be null.
  virtual void onStart(const Process &process, const Process *parent) noexcept = 0;
  virtual void onEnd(const Process &process) noexcept = 0;
  virtual void onResume(const Process &process) noexcept = 0;
  // `waitsFor` is null if it has ended or could go on.
  virtual void onSuspend(const Process &process, const char *waitsFor) noexcept = 0;
  virtual void onProgram(const Process &process, std::string_view name, Args arguments) noexcept = 0;
  virtual void onPipe(const Process &process, InodeId pipe, size_t bytes, bool isWrite) noexcept = 0;
  // These two come only from a shell that is watched.
  virtual void onCommand(const Process &process, std::string_view source, int line, std::string_view text) noexcept = 0;
  virtual void onBuiltin(const Process &process, std::string_view name) noexcept = 0;

protected:
  ~Observer() = default;
};

} // namespace vshvm
