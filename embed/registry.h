// Everything that a sandbox can run, and the constant base that each one starts from.
#pragma once

#include "vm/fs/file_system.h"
#include "vm/kernel/command.h"

namespace vshvm {

struct ShellWorld;

struct Registry {
  Vector<const Command *> commands; // Sorted by name.
  FileSystem files;
  InodeId home;
  const ShellWorld &shell;
  Stat null{}; // Of /dev/null.
};

// Built on first use, and never changed or freed.
// search/ defines it. It is not in coreutils/ because it uses the session's embedder and volumes.
extern const Command sgrepCommand;

const Registry &registry();

} // namespace vshvm
