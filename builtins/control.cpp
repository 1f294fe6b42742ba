// The builtins that only set a status or start an unwind.
#include "builtins/arguments.h"
#include "builtins/startup_files.h"

namespace vshvm {
namespace {

// The one optional operand. Empty after a message if it is not a number.
std::optional<int64_t> numberOperand(Shell &shell, Words words, int64_t fallback) {
  words = withoutDashes(words);
  if (words.empty())
    return fallback;
  const std::optional<int64_t> number = toNumber(words[0]);
  if (!number) {
    shell.warn(words[0].text(), ": numeric argument required");
  } else if (words.size() > 1) {
    shell.warn("too many arguments");
    throw ShellError{{}, ShellError::Kind::Everything};
  }
  return number;
}

int runTrue(Shell &, Words) { return 0; }
int runFalse(Shell &, Words) { return 1; }

int runExit(Shell &shell, Words words) {
  const int usual = shell.traps.hasExitStarted() ? shell.traps.statusBeforeTrap().value_or(shell.status) : shell.status;
  const int64_t status = numberOperand(shell, words, usual).value_or(kUsageStatus);
  runLogoutFile(shell);
  if (shell.unwind != Unwind::None) // That file has ended the shell itself.
    return shell.status;
  shell.ending.begin(ExitCause::Builtin);
  return static_cast<int>(status & 0xff);
}

int runLogout(Shell &shell, Words words) {
  return shell.is(ShellOption::LoginShell) ? runExit(shell, words) : shell.warn("not login shell: use `exit'");
}

int runReturn(Shell &shell, Words words) {
  const int64_t status =
      numberOperand(shell, words, shell.traps.statusBeforeTrap().value_or(shell.status)).value_or(kUsageStatus);
  if (!shell.calls.canReturn()) {
    shell.warn("can only `return' from a function or sourced script");
    return endIfPosix(shell, kUsageStatus);
  }
  shell.unwind = Unwind::Return;
  return static_cast<int>(status & 0xff);
}

template <Unwind kUnwind> int leaveLoops(Shell &shell, Words words) {
  if (shell.blocks.loopDepth() == 0) {
    if (!shell.is(ShellOption::Posix))
      shell.warn("only meaningful in a `for', `while', or `until' loop");
    return 0;
  }
  const std::optional<int64_t> count = numberOperand(shell, words, 1);
  if (!count) {
    shell.ending.begin(ExitCause::Expansion);
    return shell.status | 128;
  }
  if (*count <= 0) {
    shell.unwind = Unwind::Break;
    shell.unwindLoops = shell.blocks.loopDepth();
    return shell.warn(*count, ": loop count out of range");
  }
  shell.unwind = kUnwind;
  shell.unwindLoops = std::min<int64_t>(*count, shell.blocks.loopDepth());
  return 0;
}

int runShift(Shell &shell, Words words) {
  const std::optional<int64_t> count = numberOperand(shell, words, 1);
  if (!count)
    return 1;
  if (*count >= 0 && *count <= std::ssize(shell.arguments.all())) {
    shell.arguments.shift(*count);
    return 0;
  }
  if (*count < 0 || shell.is(ShellOption::ShiftVerbose))
    shell.warn(words.empty() ? String() : concat(*count, ": "), "shift count out of range");
  return 1;
}

} // namespace

extern constexpr Builtin colonBuiltin{":", runTrue, ":", "Do nothing, and succeed.", true};
extern constexpr Builtin trueBuiltin{"true", runTrue, "true", "Succeed."};
extern constexpr Builtin falseBuiltin{"false", runFalse, "false", "Fail."};
extern constexpr Builtin exitBuiltin{"exit", runExit, "exit [n]", "End the shell with status N, or the last one.",
                                     true};
extern constexpr Builtin logoutBuiltin{"logout", runLogout, "logout [n]", "End a login shell."};
extern constexpr Builtin returnBuiltin{"return", runReturn, "return [n]", "Leave a function or a sourced file.", true};
extern constexpr Builtin breakBuiltin{"break", leaveLoops<Unwind::Break>, "break [n]", "Leave N loops.", true};
extern constexpr Builtin continueBuiltin{"continue", leaveLoops<Unwind::Continue>, "continue [n]",
                                         "Go on with the next pass of the Nth loop out.", true};
extern constexpr Builtin shiftBuiltin{"shift", runShift, "shift [n]", "Drop the first N positional parameters.", true};

} // namespace vshvm
