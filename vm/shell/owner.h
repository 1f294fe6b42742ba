#pragma once

#include "vm/kernel/kernel.h"

namespace vshvm {

struct ShellWorld;

// A session in which `bash` can be started as a program.
class ShellOwner : public KernelOwner {
public:
  virtual ShellWorld &shellWorld() = 0;

protected:
  ~ShellOwner() = default;
};

} // namespace vshvm
