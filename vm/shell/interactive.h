// What a shell does only when a person is at its terminal. Each line that is typed is one call of the session.
#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

// What Shell::resetAfterCall() drops, and an interactive shell keeps.
struct CallLocals {
  explicit CallLocals(const Shell &shell);
  void restore(Shell &shell) const;

  ShellOptions options;
  Traps::Actions traps;
  Positionals arguments;
  Ref<ValueList> pipeStatus;
  int status, simpleStatus;
  SignalSet ignoredSignals;
};

// Sets COLUMNS and LINES. It needs a terminal.
void noteTerminalSize(Shell &shell);
// If so, the first `exit` is refused.
bool hasStoppedJobs(Shell &shell);
// Returns true if the shell is to exit.
bool runTyped(Shell &shell, const Source &source);

} // namespace vshvm
