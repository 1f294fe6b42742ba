// The expansions, tests and formats that builtins and instructions share.
#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

// glob.cpp
// Appends the paths that match, sorted.
void expandGlob(Shell &shell, std::string_view pattern, Vector<Value> &paths);
Value expandTilde(Shell &shell, std::string_view prefix);
inline PatternFlags patternFlags(const Shell &shell) {
  return (shell.utf8 ? kPatternUtf8 : 0) | (shell.is(ShellOption::ExtGlob) ? kPatternExtglob : 0);
}
// With `nocasematch` too.
inline PatternFlags matchFlags(const Shell &shell) {
  return patternFlags(shell) | (shell.is(ShellOption::NoCaseMatch) ? kPatternIgnoreCase : 0);
}

// prompt.cpp
String expandPrompt(Shell &shell, std::string_view prompt);
// The same for a variable such as PS4. What it runs is not traced, and leaves no status behind.
String expandPromptQuietly(Shell &shell, Slot slot);
String abbreviateHome(Shell &shell, std::string_view path);
String formatLocalTime(Shell &shell, std::string_view format, int64_t seconds);

// conditions.cpp: -o, -v and -R.
bool testShell(Shell &shell, char letter, std::string_view operand);

// timing.cpp. As `time` prints it: 1.500, or 0m1.500s.
String formatDuration(Nanoseconds duration, int precision, bool withMinutes);

} // namespace vshvm
