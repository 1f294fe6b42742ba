// Ending a shell. Bash runs the EXIT trap with as much of the call stack as happens to be left, and scripts rely on
// that: `trap 'rm -rf "$dir"' EXIT` must see the local of the function that exits. So each way of ending says how far
// the frames unwind before the trap runs.
#include "vm/shell/frame.h"

namespace vshvm {

void Shell::beginExit(ExitCause cause) {
  unwind = Unwind::Exit;
  if (!hasExitTrap())
    return;
  const bool leavesText = textCaller_ && cause != ExitCause::AtOnce && !commandInTrap_.data();
  lastCommand_ = Value(leavesText ? textCaller_->command() : currentCommand());
  const bool isInFunction = functionDepth > 0;
  switch (cause) {
  case ExitCause::AtOnce: exitTrapTime_ = ExitTrapTime::Now; break;
  case ExitCause::Builtin: exitTrapTime_ = isInFunction ? ExitTrapTime::Now : afterText(); break;
  case ExitCause::Misuse: exitTrapTime_ = afterText(); break;
  case ExitCause::Expansion:
    exitTrapTime_ = textDepth_ > 0 || wasStartedInText_ ? afterText() : ExitTrapTime::AtEnd;
    break;
  case ExitCause::FailedSimpleCommand:
    if (std::any_of(blocks_.begin(), blocks_.end(), [](const Block &block) { return block.redirectsCall; })) {
      exitTrapTime_ = ExitTrapTime::AfterRedirectedCall;
      break;
    }
    [[fallthrough]];
  case ExitCause::FailedCommand: planTrapAfterFailure(); break;
  }
}

Shell::ExitTrapTime Shell::afterText() const { return textDepth_ > 0 ? ExitTrapTime::AfterText : ExitTrapTime::Now; }

// After `set -e` the trap sees the functions' names and arguments. Only in a plain subshell does it see their locals.
void Shell::planTrapAfterFailure() {
  const bool isInFunction = functionDepth > 0;
  if (isInFunction && (!isSubshell || textDepth_ > 0 || stageDepth_ > 0))
    dropLocals();
  exitTrapTime_ = isInFunction && textDepth_ <= 1 ? ExitTrapTime::Now : afterText();
}

void Shell::noteRedirectedCallLeft() {
  if (exitTrapTime_ == ExitTrapTime::AfterRedirectedCall)
    planTrapAfterFailure();
}

// A function that is all of a job or of a stage never returns: its process ends inside it.
void Shell::noteFunctionEnding() {
  if (functionDepth == stageDepth_ && textDepth_ == 0)
    runExitTrap();
}

void Shell::runExitTrapAt(ExitTrapTime time) {
  if (exitTrapTime_ == time)
    runExitTrap();
}

void Shell::runExitTrap() {
  if (!hasExitTrap())
    return;
  exitTrapTime_ = ExitTrapTime::Past;
  Value action = std::exchange(traps.exit, {});
  updateCaughtSignals();
  const Value command = std::exchange(lastCommand_, {});
  const Override described(commandInTrap_, command.view());
  const Override checking(ignoresErrors, false);
  const Override noLoops(loopDepth, 0);
  const int before = status;
  runTrap(std::move(action), "exit trap", false);
  if (unwind == Unwind::Return)
    status = before;
  unwind = Unwind::Exit;
}

int Shell::finish() {
  if (proc.pendingSignals && unwind != Unwind::Exit)
    runPendingTraps();
  unwind = Unwind::None;
  runExitTrap();
  unwind = Unwind::None;
  if (fatalSignal_)
    throw ProcessEnded{{0, std::exchange(fatalSignal_, 0)}};
  return status;
}

} // namespace vshvm
