// A frame's stack, its errors and its unwinding, and what happens between commands.
#include "vm/shell/frame.h"

#include "vm/kernel/kernel.h"
#include "vm/kernel/observer.h"
#include "vm/shell/trace.h"

#include <memory>

namespace vshvm {

using StatementKind = Program::Statement::Kind;

namespace {

// For an instruction that applies `set -e`.
bool checksSimpleCommand(const Instruction *instruction) {
  const Op op = instruction->op == Op::CheckStatus ? instruction[-1].op : instruction->op;
  return runsSimpleCommand(op) || op == Op::EndScope || op == Op::EndAssigning;
}

// The parent runs the DEBUG and ERR traps for such a command. Those of the subshell are for the code that it calls.
bool isSimpleStage(const Frame &frame, const Shell &shell) {
  return frame.endsProcess && shell.ending.isBeforeStageCall();
}

} // namespace

void Frame::grow(size_t count) {
  const size_t used = top_ - base_, capacity = std::max(2 * used, used + count + headroom_);
  Value *grown = Allocator<Value>().allocate(capacity);
  std::uninitialized_move(base_, top_, grown);
  if (base_ != inlineStack())
    Allocator<Value>().deallocate(base_, limit_ - base_);
  base_ = grown;
  top_ = grown + used;
  limit_ = grown + capacity;
}

void Frame::release() noexcept {
  dropTo(base_);
  if (base_ != inlineStack())
    Allocator<Value>().deallocate(base_, limit_ - base_);
  while (shell_.blocks.size() > firstBlock_)
    shell_.blocks.close();
}

Value *Frame::findMark() {
  Value *mark = top_ - 1;
  while (mark->tag() != Value::Tag::Mark) {
    CHECK(mark != base_);
    --mark;
  }
  return mark;
}

int Frame::line() const {
  const Program::Statement *statement = program_.statementAt(pc_);
  return (statement ? statement->line : 1) + lineOffset_;
}

std::string_view Frame::commandAt(const Instruction *instruction) const {
  const Program::Statement *statement = program_.statementAt(instruction);
  while (statement && statement != program_.statements.data() && statement->text.size == 0)
    --statement;
  return statement ? program_.textOf(statement->text) : "";
}

bool Frame::isAtFirstCommand() const {
  const Program::Statement *statement = program_.statementAt(pc_);
  return statement && std::any_of(program_.bodies.begin(), program_.bodies.end(),
                                  [&](const Program::Body &body) { return body.entry == statement->start; });
}

void Frame::run() {
  const auto running = shell_.calls.enter(*this);
  shell_.proc.work(size_);
  while (true) {
    std::optional<ShellError> error;
    try {
      dispatch();
    } catch (ShellError &caught) {
      error = std::move(caught);
    }
    if (!error || !recover(*error))
      break;
  }
  CHECK(top_ == base_ && shell_.blocks.size() == firstBlock_);
  if (shell_.traps.isExitDue()) [[unlikely]]
    keepLastCommand();
}

void Frame::keepLastCommand() {
  if (lastCommand_ && shell_.unwind != Unwind::Exit && !shell_.calls.isCommandPinned())
    shell_.ending.noteLastCommand(commandAt(lastCommand_));
}

void Frame::checkSyntax() {
  for (; pc_->op != Op::Return; ++pc_) {
    if (pc_->op == Op::SyntaxError)
      return dispatch();
    if (pc_->op == Op::Warn && constant(pc_->a).view().starts_with("warning"))
      onWarn(*pc_);
  }
}

void Frame::stopAtSyntaxError(SyntaxErrorEffect effect) {
  const bool skipsLine = effect == SyntaxErrorEffect::SkipsLine && !shell_.is(ShellOption::ErrExit);
  hitSyntaxError = !skipsLine || shell_.is(ShellOption::Posix);
  if (effect == SyntaxErrorEffect::KeepsStatus && source && source->label != "eval")
    shell_.setStatus(shell_.status);
  else
    shell_.setStatus(skipsLine ? 1 : 2);
}

// False if the frame has nowhere to go on from.
bool Frame::recover(ShellError &error) {
  dropTo(base_);
  shell_.field = {};
  jump_ = 1;
  const auto address = static_cast<uint32_t>(pc_ - program_.code.data());
  for (const Program::Recovery &recovery : program_.recoveries) {
    if (error.kind == ShellError::Kind::Arithmetic && address >= recovery.start && address < recovery.end) {
      if (!error.message.empty())
        shell_.report(recovery.prefix, error.message);
      push(Value(int64_t{0}));
      pc_ = &program_.code[recovery.resume];
      return true;
    }
  }
  for (const Program::Bounds &bounds : program_.bounds)
    if (error.kind == ShellError::Kind::Arithmetic && address >= bounds.start && address < bounds.end &&
        !error.message.empty())
      error.message = concat(program_.textOf(bounds.name), ": ", error.message);
  if (!error.message.empty())
    shell_.report(error.message);
  const bool isFatal = (error.kind == ShellError::Kind::Fatal ||
                        (shell_.is(ShellOption::Posix) && error.kind != ShellError::Kind::Mild)) &&
                       !shell_.isAtPrompt();
  const bool isCommandString = !shell_.isSubshell && shell_.settings->inputLetter == 'c';
  const bool isFailure = error.kind == ShellError::Kind::Failure || error.kind == ShellError::Kind::Mild;
  const bool stopsAtErrors = shell_.is(ShellOption::ErrExit);
  shell_.setStatus(isFatal && isCommandString && !stopsAtErrors ? 127 : 1);
  if (stopsAtErrors && (isFatal || (isFailure && !shell_.ignoresErrors)))
    shell_.ending.begin(ExitCause::AtOnce);
  else if (isFatal || shell_.isSubshell || (isCommandString && error.kind == ShellError::Kind::Everything))
    shell_.ending.begin(ExitCause::Expansion);
  else
    shell_.unwind = Unwind::Abandon;
  return resumeAfterUnwind();
}

// After a command: traps, `set -e` and unwinding. Moves on to what runs next, or returns false to leave the frame.
bool Frame::settle(bool checks) {
  int32_t distance = takeJump();
  if (shell_.proc.pendingSignals && shell_.unwind != Unwind::Exit) {
    if (pc_->flags & Instruction::kHasScope) { // A trap must not run under the command's redirections.
      shell_.blocks.close();
      distance = 2;
    }
    shell_.traps.runPending();
  }
  if (checks && shell_.status != 0 && shell_.unwind == Unwind::None && !shell_.ignoresErrors) {
    if (!isSimpleStage(*this, shell_))
      shell_.traps.runError();
    if (shell_.is(ShellOption::ErrExit) && shell_.unwind == Unwind::None)
      shell_.ending.begin(checksSimpleCommand(pc_) ? ExitCause::FailedSimpleCommand : ExitCause::FailedCommand);
  }
  if (shell_.unwind != Unwind::None)
    return resumeAfterUnwind();
  pc_ += distance;
  return true;
}

bool Frame::resumeAfterUnwind() {
  dropTo(base_);
  job_ = nullptr;
  nextInput_ = nullptr;
  if (shell_.unwind == Unwind::Exit) {
    leaveForExit();
    return false;
  }
  const bool leavesLoops = shell_.unwind == Unwind::Break || shell_.unwind == Unwind::Continue;
  CHECK(!leavesLoops || (shell_.unwindLoops > 0 && shell_.unwindLoops <= shell_.blocks.loopDepth()));
  while (shell_.blocks.size() > firstBlock_) {
    OpenBlock &block = shell_.blocks.top();
    if (leavesLoops && block.kind == OpenBlock::Kind::Loop) {
      --shell_.unwindLoops;
      if (shell_.unwindLoops == 0) {
        block.status = shell_.status;
        pc_ = shell_.unwind == Unwind::Break ? block.end : block.next;
        shell_.unwind = Unwind::None;
        return true;
      }
    }
    shell_.blocks.close();
  }
  if (shell_.unwind != Unwind::Abandon || !source)
    return false;
  shell_.unwind = Unwind::None;
  while (pc_->op != Op::NextCommand && pc_->op != Op::Return)
    ++pc_;
  return true;
}

void Frame::leaveForExit() {
  shell_.ending.noteFrameEnding();
  while (shell_.blocks.size() > firstBlock_) {
    const bool redirectsCall = shell_.blocks.top().redirectsCall;
    shell_.blocks.close();
    if (redirectsCall)
      shell_.ending.noteRedirectedCallLeft();
  }
}

// Counting, traps and tracing. False if the instruction is not to run.
bool Frame::beforeInstruction(const Instruction &instruction) {
  if (instruction.op == Op::Repeat) {
    int64_t &passes = shell_.blocks.top(OpenBlock::Kind::Loop).counter;
    ++passes;
    shell_.proc.meter().check(Limit::LoopIterations, passes);
  }
  if (instruction.flags & Instruction::kStartsCommand && !beforeCommand(instruction))
    return false;
  if (instruction.flags & Instruction::kTracesArguments && shell_.is(ShellOption::XTrace) && top_ != base_)
    traceWords(shell_, stack());
  return true;
}

// With `set -k`, an assignment counts wherever it stands among the words. False if none stands after the first.
bool Frame::runWithKeywords(const Instruction &instruction, const Program::Statement &statement) {
  const String command = withAssignmentsFirst(program_.textOf(statement.text), shell_.parseSettings());
  if (command.empty())
    return false;
  const auto ignoring = ignoreErrorsIfTested(instruction);
  shell_.runSource({.text = command, .lineOffset = statement.line + lineOffset_ - 1, .isCached = true});
  pc_ = &program_.code[statement.end - 1];
  return true;
}

bool Frame::beforeCommand(const Instruction &instruction) {
  shell_.traps.runPending();
  if (shell_.unwind != Unwind::None)
    return false;
  if (instruction.op == Op::NextWord && shell_.blocks.top().nextWord == shell_.blocks.top().held.list().items.size())
    return true;
  const Program::Statement &statement = *program_.statementAt(&instruction);
  if (shell_.is(ShellOption::Keyword) && statement.end > statement.start && runWithKeywords(instruction, statement))
    return false;
  const std::string_view text = program_.textOf(statement.text);
  if (Observer *observer = shell_.proc.kernel().observer)
    observer->onCommand(shell_.proc, shell_.calls.source(), statement.line + lineOffset_, text);
  if (statement.kind != StatementKind::Heading)
    shell_.proc.kernel().countCommand();
  if (shell_.is(ShellOption::XTrace) && statement.kind == StatementKind::Heading)
    trace(shell_, trim(text));
  const bool skips = shell_.traps.hasDebug() && !isSimpleStage(*this, shell_) && !shell_.traps.runDebug();
  if (shell_.unwind != Unwind::None)
    return false;
  if (skips && statement.end > statement.start) {
    pc_ = &program_.code[statement.end - 1];
    shell_.status = 0;
    return false;
  }
  if (shell_.is(ShellOption::XTrace) && statement.kind == StatementKind::Arithmetic)
    trace(shell_, concat("(( ", text.substr(2, text.size() - 4), " ))"));
  return true;
}

void Frame::onWarn(const Instruction &instruction) {
  shell_.reportAs("", {constant(instruction.a).view()}, instruction.b + lineOffset_);
}

void Frame::onFail(const Instruction &instruction) {
  if (instruction.b) {
    shell_.reportSyntaxError("command substitution", constant(instruction.a).view(), instruction.b + lineOffset_);
    throw ShellError{};
  }
  shell_.fail(instruction.c ? ShellError::Kind::Arithmetic : ShellError::Kind::Ordinary,
              constant(instruction.a).view());
}

} // namespace vshvm
