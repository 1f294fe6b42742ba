#pragma once

#include "vm/fs/file_system.h"
#include "vm/fs/files.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace vshvm {

// How a FileTree gets at a sandbox.
class FileDoor {
public:
  virtual ~FileDoor() = default;

  // Runs the action with the meter current and the file system's `gate` and `policy` set, perhaps on a fiber. A door
  // that opens between calls runs FileSystem::refresh before it and FileSystem::endCall after, as a call does.
  virtual void enter(llvm::function_ref<void(Files &, FileSystem &, Caller &)> action) = 0;
};

} // namespace vshvm
