// For commands that also spell --help and --version as letters.
#pragma once

#include "vm/kernel/command.h"

namespace vshvm {

template <const Command &kCommand, bool kIsHelp> void answerAndExit(Process &proc, void *, std::string_view) {
  const std::string_view word = kIsHelp ? "--help" : "--version";
  proc.exit(kCommand.main(proc, kCommand, Args(&word, 1)));
}

template <const Command &kCommand> constexpr Option helpLetter(char letter = 'h') {
  return {letter, "", "", "show this help and exit", answerAndExit<kCommand, true>};
}

template <const Command &kCommand> constexpr Option versionLetter(char letter = 'V') {
  return {letter, "", "", "show the version and exit", answerAndExit<kCommand, false>};
}

} // namespace vshvm
