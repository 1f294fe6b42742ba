// A frame's stack, its errors and its unwinding.
#include "vm/shell/frame.h"

#include "vm/kernel/kernel.h"
#include "vm/kernel/observer.h"

#include <memory>

namespace vshvm {

using StatementKind = Program::Statement::Kind;

namespace {

// For an instruction that applies `set -e`.
bool checksSimpleCommand(const Instruction *instruction) {
  const Op op = instruction->op == Op::CheckStatus ? instruction[-1].op : instruction->op;
  return op == Op::Call || op == Op::Test || op == Op::DeclareLocals || op == Op::EndScope || op == Op::EndAssigning;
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
  while (shell_.blocks_.size() > firstBlock_)
    popBlock();
}

Value *Frame::findMark() {
  Value *mark = top_ - 1;
  while (mark->tag() != Value::Tag::Mark)
    --mark;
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

void Frame::run() {
  const Override running(shell_.frame_, this);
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
  if (shell_.hasExitTrap()) [[unlikely]]
    keepLastCommand();
}

void Frame::keepLastCommand() {
  if (lastCommand_ && shell_.unwind != Unwind::Exit && !shell_.commandInTrap_.data())
    shell_.lastCommand_ = Value(commandAt(lastCommand_));
}

void Frame::checkSyntax() {
  for (; pc_->op != Op::Return; ++pc_) {
    if (pc_->op == Op::SyntaxError)
      return dispatch();
    if (pc_->op == Op::Warn && constant(pc_->a).view().starts_with("warning"))
      onWarn(*pc_);
  }
}

// False if the frame has nowhere to go on from.
bool Frame::recover(ShellError &error) {
  dropTo(base_);
  shell_.field_ = {};
  jump_ = 1;
  const auto address = static_cast<uint32_t>(pc_ - program_.code.data());
  for (const Program::Recovery &recovery : program_.recoveries) {
    if (error.kind == ShellError::Kind::Arithmetic && address >= recovery.start && address < recovery.end) {
      if (!error.message.empty())
        shell_.report("", {recovery.prefix, error.message});
      push(Value(int64_t{0}));
      pc_ = &program_.code[recovery.resume];
      return true;
    }
  }
  if (!error.message.empty())
    shell_.report("", {error.message});
  const bool isFatal = (error.kind == ShellError::Kind::Fatal || shell_.is(ShellOption::Posix)) && !shell_.isAtPrompt();
  const bool isCommandString = !shell_.isSubshell && shell_.settings->inputLetter == 'c';
  shell_.setStatus(isFatal && isCommandString && !shell_.is(ShellOption::ErrExit) ? 127 : 1);
  const bool stopsAtErrors = shell_.is(ShellOption::ErrExit);
  if (stopsAtErrors && (isFatal || (error.kind == ShellError::Kind::Failure && !shell_.ignoresErrors)))
    shell_.beginExit(ExitCause::AtOnce);
  else if (isFatal || shell_.isSubshell || (isCommandString && error.kind == ShellError::Kind::Everything))
    shell_.beginExit(ExitCause::Expansion);
  else
    shell_.unwind = Unwind::Abandon;
  return resumeAfterUnwind();
}

// After a command: traps, `set -e` and unwinding. Moves on to what runs next, or returns false to leave the frame.
bool Frame::settle(bool checks) {
  int32_t distance = std::exchange(jump_, 1);
  if (shell_.proc.pendingSignals && shell_.unwind != Unwind::Exit) {
    if (pc_->flags & Instruction::kHasScope) { // A trap must not run under the command's redirections.
      popBlock();
      distance = 2;
    }
    shell_.runPendingTraps();
  }
  if (checks && shell_.status != 0 && shell_.unwind == Unwind::None)
    shell_.commandFailed(checksSimpleCommand(pc_));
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
  for (; shell_.blocks_.size() > firstBlock_; popBlock()) {
    Block &block = shell_.blocks_.back();
    if (leavesLoops && block.kind == Block::Kind::Loop && --shell_.unwindLoops == 0) {
      block.status = shell_.status;
      pc_ = std::exchange(shell_.unwind, Unwind::None) == Unwind::Break ? block.end : block.next;
      return true;
    }
  }
  if (shell_.unwind != Unwind::Abandon || !source)
    return false;
  shell_.unwind = Unwind::None;
  while (pc_->op != Op::NextCommand && pc_->op != Op::Return)
    ++pc_;
  return true;
}

void Frame::leaveForExit() {
  shell_.runExitTrapAt(Shell::ExitTrapTime::Now);
  while (shell_.blocks_.size() > firstBlock_) {
    const bool redirectsCall = shell_.blocks_.back().redirectsCall;
    popBlock();
    if (redirectsCall) {
      shell_.noteRedirectedCallLeft();
      shell_.runExitTrapAt(Shell::ExitTrapTime::Now);
    }
  }
}

// Counting, traps and tracing. False if the instruction is not to run.
bool Frame::beforeInstruction(const Instruction &instruction) {
  if (instruction.op == Op::Repeat)
    shell_.proc.meter().check(Limit::LoopIterations, ++shell_.blocks_.back().second);
  if (instruction.flags & Instruction::kStartsCommand) {
    shell_.runPendingTraps();
    if (shell_.unwind != Unwind::None)
      return false;
    const bool endsLoop =
        instruction.op == Op::NextWord && shell_.blocks_.back().first == shell_.blocks_.back().held.list().items.size();
    const Program::Statement &statement = *program_.statementAt(&instruction);
    const std::string_view text = program_.textOf(statement.text);
    if (endsLoop)
      return true;
    if (Observer *observer = shell_.proc.kernel().observer)
      observer->onCommand(shell_.proc, shell_.currentSource(), statement.line + lineOffset_, text);
    if (statement.kind != StatementKind::Heading)
      shell_.proc.kernel().countCommand();
    if (shell_.is(ShellOption::XTrace) && statement.kind == StatementKind::Heading)
      shell_.trace(trim(text));
    const bool skips = !shell_.traps.debug.isUnset() && !shell_.runDebugTrap();
    if (shell_.unwind != Unwind::None)
      return false;
    if (skips && statement.end > statement.start) {
      pc_ = &program_.code[statement.end - 1];
      shell_.status = 0;
      return false;
    }
    if (shell_.is(ShellOption::XTrace) && statement.kind == StatementKind::Arithmetic)
      shell_.trace(concat("(( ", text.substr(2, text.size() - 4), " ))"));
  }
  if (instruction.flags & Instruction::kTracesArguments && shell_.is(ShellOption::XTrace) && top_ != base_)
    shell_.traceWords(stack());
  return true;
}

void Frame::onWarn(const Instruction &instruction) {
  shell_.report("", {constant(instruction.a).view()}, instruction.b + lineOffset_);
}

void Frame::onFail(const Instruction &instruction) {
  shell_.fail(instruction.c ? ShellError::Kind::Arithmetic : ShellError::Kind::Ordinary,
              constant(instruction.a).view());
}

} // namespace vshvm
