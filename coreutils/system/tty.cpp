#include "coreutils/common/arguments.h"

namespace vshvm {
namespace {

struct TtyOptions {
  bool isSilent = false;
};

constexpr Option kOptions[] = {
    flag<&TtyOptions::isSilent>('s', "silent", "give only the status"),
    flag<&TtyOptions::isSilent>(0, "quiet", ""),
};

int runTty(Process &proc, TtyOptions &options, Args operands) {
  if (!operands.empty())
    return 2 * usageError(proc, "extra operand ", quoted(proc, operands[0]));
  const bool isTerminal = proc.descriptor(kStdin) && proc.descriptor(kStdin)->isTerminal();
  if (!options.isSilent)
    proc.out().writeLine(isTerminal ? "/dev/tty" : "not a tty");
  if (const Error error = proc.releaseStreams())
    proc.die(3, "write error: ", error.message());
  return !isTerminal;
}

} // namespace

extern constexpr Command ttyCommand = makeCommand<runTty>({.name = "tty",
                                                           .usage = "[OPTION]...",
                                                           .summary = "Name the terminal on standard input.",
                                                           .options = kOptions,
                                                           .usageStatus = 2});

} // namespace vshvm
