// The files that a new shell reads before its script, and a login shell after it.
#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

struct StartupChoices {
  bool isNamedSh = false;
  bool readsProfile = true, readsRcFile = true;
  std::optional<std::string_view> rcFile; // In place of ~/.bashrc.
};

void runStartupFiles(Shell &shell, const StartupChoices &choices);
// For `exit`. It does nothing in a subshell, or in a shell that is not a login shell.
void runLogoutFile(Shell &shell);

} // namespace vshvm
