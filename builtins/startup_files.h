// The files that a new shell reads before its script.
#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

struct StartupChoices {
  bool isNamedSh = false;
  bool readsProfile = true, readsRcFile = true;
  std::optional<std::string_view> rcFile; // In place of ~/.bashrc.
};

void runStartupFiles(Shell &shell, const StartupChoices &choices);

} // namespace vshvm
