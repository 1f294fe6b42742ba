// The list of earlier commands, and the variables that say what goes into it.
#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

// For `set -o history`: gives HISTSIZE its default, and reads HISTFILE into an empty list.
void startHistory(Shell &shell);
// Its lines, from the one at index `first`.
Error readHistory(Shell &shell, std::string_view path, size_t first = 0);
// Unless HISTCONTROL or HISTIGNORE keeps it out. Returns whether it went in.
bool addToHistory(Shell &shell, std::string_view entry);
// The same for a command that is about to run.
void noteCommandInHistory(Shell &shell, std::string_view command);
// Whether the last entry is the command that is running.
bool isCommandInHistory(const Shell &shell);

} // namespace vshvm
