// For commands that also spell --help and --version as letters, and that answer a mistake with their help.
#pragma once

#include "vm/kernel/command.h"

namespace vshvm {

// Apart from the template below, in which GCC 14 fails to compile the making of a span.
inline void runAndExit(Process &proc, const Command &command, std::string_view word) {
  proc.exit(command.main(proc, command, Args(&word, 1)));
}

template <const Command &kCommand, bool kIsHelp> void answerAndExit(Process &proc, void *, std::string_view) {
  runAndExit(proc, kCommand, kIsHelp ? "--help" : "--version");
}

template <const Command &kCommand> constexpr Option helpLetter(char letter = 'h') {
  return {letter, "", "", "show this help and exit", answerAndExit<kCommand, true>};
}

template <const Command &kCommand> constexpr Option versionLetter(char letter = 'V') {
  return {letter, "", "", "show the version and exit", answerAndExit<kCommand, false>};
}

// For those that name themselves without their directory.
void shortenName(Process &proc);
// The problem, if there is one, and then the help.
[[noreturn]] void dieWithHelp(Process &proc, const Command &command, std::string_view problem = {});

} // namespace vshvm
