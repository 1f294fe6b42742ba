#include "vm/shell/frame.h"
#include "vm/shell/interactive.h"

namespace vshvm {

ShellEnding::ShellEnding(Shell &shell, const Shell &parent, Subshell kind)
    : wasStartedInText_(parent.ending.wasStartedInText_ || parent.ending.text_.depth > 0), shell_(shell) {
  if (kind == Subshell::SimpleStage)
    stageDepth_ = parent.calls.functionDepth() + 1;
  if (kind == Subshell::Substitution)
    text_.depth = 1;
}

void ShellEnding::reset() noexcept {
  CHECK(text_.depth == 0 && !text_.caller);
  trapTime_ = TrapTime::AtEnd;
  fatalSignal_ = 0;
  lastCommand_ = {};
}

void ShellEnding::begin(ExitCause cause) {
  shell_.unwind = Unwind::Exit;
  if (!shell_.traps.isExitDue())
    return;
  const bool leavesText = text_.caller && cause != ExitCause::AtOnce && !shell_.calls.isCommandPinned();
  noteLastCommand(leavesText ? text_.caller->command() : shell_.calls.command());
  if (cause == ExitCause::Builtin && shell_.isAtPrompt() && !shell_.isSubshell && hasStoppedJobs(shell_))
    return; // The trap waits for finish(), which a refused exit never reaches.
  switch (cause) {
  case ExitCause::AtOnce: trapTime_ = TrapTime::Now; break;
  case ExitCause::Builtin: trapTime_ = shell_.calls.functionDepth() > 0 ? TrapTime::Now : afterText(); break;
  case ExitCause::Misuse: trapTime_ = afterText(); break;
  case ExitCause::Expansion: trapTime_ = text_.depth > 0 || wasStartedInText_ ? afterText() : TrapTime::AtEnd; break;
  case ExitCause::FailedSimpleCommand:
    if (shell_.blocks.hasRedirectedCall())
      trapTime_ = TrapTime::AfterRedirectedCall;
    else
      planAfterFailure();
    break;
  case ExitCause::FailedCommand: planAfterFailure(); break;
  }
}

void ShellEnding::beginBySignal(int signal) {
  fatalSignal_ = signal;
  begin(ExitCause::AtOnce);
}

// After `set -e` the trap sees the functions' names and arguments. Only in a plain subshell does it see their locals.
void ShellEnding::planAfterFailure() {
  const bool isInFunction = shell_.calls.functionDepth() > 0;
  if (isInFunction && (!shell_.isSubshell || text_.depth > 0 || stageDepth_ > 0))
    shell_.variables.dropLocals();
  trapTime_ = isInFunction && text_.depth <= 1 ? TrapTime::Now : afterText();
}

Override<ShellEnding::Text> ShellEnding::enterSource(bool isText) {
  return {text_, {isText ? text_.depth + 1 : text_.depth, text_.caller ? text_.caller : shell_.calls.frame()}};
}

void ShellEnding::noteTextEnding() {
  if (trapTime_ == TrapTime::AfterText && text_.depth == 1)
    runTrap();
}

// A function that is all of a job or of a stage never returns: its process ends inside it.
void ShellEnding::noteFunctionEnding() {
  if (shell_.calls.functionDepth() == stageDepth_ && text_.depth == 0)
    runTrap();
}

void ShellEnding::noteFrameEnding() {
  if (trapTime_ == TrapTime::Now)
    runTrap();
}

void ShellEnding::noteRedirectedCallLeft() {
  if (trapTime_ == TrapTime::AfterRedirectedCall)
    planAfterFailure();
  noteFrameEnding();
}

bool ShellEnding::isBeforeStageCall() const { return shell_.calls.functionDepth() < stageDepth_; }

void ShellEnding::runTrap() {
  if (!shell_.traps.isExitDue())
    return;
  trapTime_ = TrapTime::AtEnd;
  const Value command = std::move(lastCommand_);
  const auto pinned = shell_.calls.pinCommand(command.view());
  const auto noLoops = shell_.blocks.hideLoops();
  const Override checking(shell_.ignoresErrors, false);
  const int before = shell_.status;
  shell_.traps.runExit();
  if (shell_.unwind == Unwind::Return)
    shell_.status = before;
  shell_.unwind = Unwind::Exit;
}

int ShellEnding::finish() {
  CHECK(!shell_.calls.frame() && shell_.blocks.size() == 0);
  if (shell_.proc.pendingSignals)
    shell_.traps.runPending();
  if (shell_.traps.isExitDue()) {
    shell_.unwind = Unwind::None;
    runTrap();
  }
  shell_.unwind = Unwind::None;
  if (fatalSignal_)
    dieIfEndedBy(fatalSignal_);
  return shell_.status;
}

void ShellEnding::dieIfEndedBy(int signal) {
  if (fatalSignal_ != signal)
    return;
  fatalSignal_ = 0;
  throw ProcessEnded{{0, signal}};
}

} // namespace vshvm
