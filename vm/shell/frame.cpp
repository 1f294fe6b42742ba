// A frame's stack, its unwinding, and the instructions for loops, scopes and calls.
#include "vm/shell/frame.h"

#include <memory>

namespace vshvm {

using StatementKind = Program::Statement::Kind;

constexpr size_t kWorthAppending = 128;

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

std::string_view Frame::command() const {
  const Program::Statement *statement = program_.statementAt(pc_);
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
      return dispatch();
    } catch (ShellError &caught) {
      error = std::move(caught);
    }
    if (!recover(*error))
      return;
  }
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
  const bool isFatal = error.kind == ShellError::Kind::Fatal || shell_.is(ShellOption::Posix);
  const bool isCommandString = !shell_.isSubshell && shell_.settings->inputLetter == 'c';
  shell_.setStatus(isFatal && isCommandString && !shell_.is(ShellOption::ErrExit) ? 127 : 1);
  shell_.unwind =
      isFatal || shell_.isSubshell ||
              (error.kind == ShellError::Kind::Failure && shell_.is(ShellOption::ErrExit) && !shell_.ignoresErrors) ||
              (isCommandString && error.kind == ShellError::Kind::Everything)
          ? Unwind::Exit
          : Unwind::Abandon;
  return resumeAfterUnwind();
}

// After a command: traps, `set -e` and unwinding. Moves on to what runs next, or returns false to leave the frame.
bool Frame::settle(bool checks) {
  const int32_t distance = std::exchange(jump_, 1);
  if (shell_.proc.pendingSignals && shell_.unwind != Unwind::Exit)
    shell_.runPendingTraps();
  if (checks && shell_.status != 0 && shell_.unwind == Unwind::None)
    shell_.commandFailed();
  if (shell_.unwind != Unwind::None)
    return resumeAfterUnwind();
  pc_ += distance;
  return true;
}

bool Frame::resumeAfterUnwind() {
  dropTo(base_);
  job_ = nullptr;
  nextInput_ = nullptr;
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

// The DEBUG trap and tracing. False if the instruction is not to run.
bool Frame::beforeInstruction(const Instruction &instruction) {
  if (instruction.flags & Instruction::kStartsCommand) {
    const bool endsLoop =
        instruction.op == Op::NextWord && shell_.blocks_.back().first == shell_.blocks_.back().held.list().items.size();
    const Program::Statement &statement = *program_.statementAt(&instruction);
    const std::string_view text = program_.textOf(statement.text);
    if (endsLoop)
      return true;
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

void Frame::popBlock() noexcept {
  const Block &block = shell_.blocks_.back();
  if (block.kind == Block::Kind::Loop) {
    --shell_.loopDepth;
  } else if (block.kind == Block::Kind::Scope) {
    shell_.restoreDescriptors(block.first);
    if (block.scope)
      shell_.leaveScope(block.scope, block.second);
  }
  shell_.blocks_.pop_back();
}

void Frame::onConcat(const Instruction &instruction) {
  // s="$s..." grows s in place, as += does.
  Value *first = top_ - instruction.a;
  if (const Instruction &next = (&instruction)[1];
      first->view().size() > kWorthAppending && (next.op == Op::Assign || next.op == Op::Store)) {
    Variable *variable = shell_.variables.findUnshared(slotAt(next.a));
    if (variable && !variable->is(~kDeclared) && variable->value.isIdenticalTo(*first)) {
      const Value more = Value::concatenation({first + 1, top_});
      dropTo(first);
      variable->value.append(more.view());
      return push(variable->value);
    }
  }
  Value joined = Value::concatenation({first, top_});
  dropTo(first);
  push(std::move(joined));
}

void Frame::onWarn(const Instruction &instruction) {
  shell_.report("", {constant(instruction.a).view()}, instruction.b + lineOffset_);
}

void Frame::onFail(const Instruction &instruction) {
  shell_.fail(instruction.c ? ShellError::Kind::Arithmetic : ShellError::Kind::Ordinary,
              constant(instruction.a).view());
}

void Frame::onBeginLoop(const Instruction &instruction) {
  shell_.blocks_.push_back(
      {.kind = Block::Kind::Loop, .next = &instruction + instruction.a, .end = &instruction + instruction.b});
  ++shell_.loopDepth;
}

void Frame::onBeginFor(const Instruction &instruction) {
  Ref<ValueList> words = makeRef<ValueList>();
  words->items.assign(std::make_move_iterator(base_), std::make_move_iterator(top_));
  top_ = base_;
  onBeginLoop(instruction);
  shell_.blocks_.back().held = Value(Value::Tag::Each, std::move(words));
}

void Frame::onNextWord(const Instruction &instruction) {
  Block &loop = shell_.blocks_.back();
  Vector<Value> &words = loop.held.list().items;
  if (loop.first == words.size())
    return jump(instruction);
  Value word = std::move(words[loop.first++]);
  const Slot slot = slotAt(instruction.a);
  if (shell_.stored(slot).is(kNameref)) {
    word.text();
    shell_.edit(slot).value = std::move(word);
  } else if (!shell_.assign(slot, std::move(word))) {
    shell_.blocks_.back().status = 1;
    jump(instruction);
  }
}

void Frame::onEndLoop(const Instruction &) {
  shell_.status = shell_.blocks_.back().status;
  popBlock();
}

void Frame::onHold(const Instruction &) { shell_.blocks_.back().held = pop(); }

void Frame::onPushHeld(const Instruction &instruction) {
  shell_.blocks_.back().status |= instruction.c;
  push(shell_.blocks_.back().held);
}

void Frame::onNoMatch(const Instruction &instruction) {
  pop();
  if (!instruction.c || !shell_.blocks_.back().status)
    shell_.status = 0;
}

void Frame::onBeginScope(const Instruction &) {
  shell_.blocks_.push_back({.kind = Block::Kind::Scope, .first = shell_.savedDescriptors_.size()});
}

void Frame::onEndScope(const Instruction &) { popBlock(); }

void Frame::onExpectOneField(const Instruction &instruction) {
  Value *mark = findMark();
  if (top_ - mark == 2) {
    *mark = pop();
    return;
  }
  shell_.setStatus(shell_.report("", {*ValueText(constant(instruction.a)), ": ambiguous redirect"}));
  dropTo(base_);
  jump(instruction);
}

void Frame::onRedirect(const Instruction &instruction) {
  const Value variable = instruction.a < 0 ? pop() : Value();
  Value word = pop();
  const Instruction &previous = (&instruction)[-1];
  const std::string_view spelling = previous.op == Op::ExpectOneField ? constant(previous.a).view() : "";
  if (shell_.redirect(static_cast<syntax::RedirectKind>(instruction.c), instruction.a, variable.view(), word, spelling))
    return;
  shell_.setStatus(1);
  const std::optional<Slot> name = top_ != base_ ? shell_.world.names.find(base_->text()) : std::nullopt;
  if (shell_.is(ShellOption::Posix) && name && shell_.builtin(*name) && shell_.builtin(*name)->isSpecial)
    throw ShellError{{}, ShellError::Kind::Failure};
  dropTo(base_);
  jump(instruction);
}

void Frame::onCall(const Instruction &instruction) {
  if (shell_.isCareful && shell_.is(ShellOption::Keyword)) [[unlikely]]
    return callWithKeywords(instruction);
  call(instruction);
}

void Frame::call(const Instruction &instruction) {
  if (top_ == base_)
    return shell_.setStatus(shell_.substitutionStatus_);
  const Override ignoring(shell_.ignoresErrors, shell_.ignoresErrors || isTested(instruction));
  const CommandLookup lookup{.mayReplaceProcess = endsProcess && instruction.flags & Instruction::kIsLast};
  shell_.setStatus(instruction.a < 0 ? shell_.invoke(stack(), lookup)
                                     : shell_.invoke(stack(), slotAt(instruction.a), lookup));
  shell_.lastArgument = pop();
  dropTo(base_);
}

// With `set -k`, an assignment counts wherever it stands among the words.
void Frame::callWithKeywords(const Instruction &instruction) {
  onBeginScope(instruction);
  Value *kept = base_ + (top_ != base_);
  for (Value *word = kept; word != top_; ++word) {
    const std::string_view text = word->view();
    const size_t length = nameLength(text);
    if (length && text.substr(length).starts_with('='))
      assignTemporary(shell_.slotOf(text.substr(0, length)), Value(text.substr(length + 1)), false);
    else
      *kept++ = std::move(*word);
  }
  dropTo(kept);
  call(instruction);
  popBlock();
}

// For an inlined command that has to be called after all.
void Frame::callInlined(const Instruction &instruction) {
  push(Value(program_.name(instruction.a)));
  std::rotate(base_, top_ - 1, top_);
  if (shell_.is(ShellOption::XTrace))
    shell_.traceWords(stack());
  call(instruction);
}

void Frame::onTest(const Instruction &instruction) {
  if (instruction.b)
    push(Value("]"));
  callInlined(instruction);
}

void Frame::onDeclareLocals(const Instruction &instruction) {
  const Slot *names = &linked_.slots[instruction.a + 1];
  bool isSimple = !shell_.isCareful && shell_.functionScope != 0;
  for (int32_t i = 0; i < instruction.b; ++i)
    isSimple = isSimple && !shell_.stored(names[i]).is(kReadonly | kNameref | kArray);
  if (!isSimple) {
    for (int32_t i = 0; i < instruction.b; ++i) {
      const std::string_view name = shell_.nameOf(names[i]);
      base_[i] = base_[i].isUnset() ? Value(name) : Value(concat(name, '=', *ValueText(base_[i])));
    }
    return callInlined(instruction);
  }
  for (int32_t i = 0; i < instruction.b; ++i) {
    shell_.declareLocal(names[i]);
    if (!base_[i].isUnset())
      shell_.assign(names[i], std::move(base_[i]));
  }
  top_ = base_;
  shell_.setStatus(0);
}

void Frame::onDefineFunction(const Instruction &instruction) {
  const Program::Function &definition = program_.functions[instruction.a];
  const std::string_view name = program_.name(definition.name);
  const Slot slot = slotAt(static_cast<int32_t>(definition.name));
  const Function *old = shell_.function(slot);
  if (shell_.is(ShellOption::Posix) && (!isName(name) || (shell_.builtin(slot) && shell_.builtin(slot)->isSpecial))) {
    shell_.report("", {'`', name, isName(name) ? "': is a special builtin" : "': not a valid identifier"});
    shell_.unwind = Unwind::Exit;
    return shell_.setStatus(2);
  }
  if (!definition.hasValidName)
    return shell_.setStatus(shell_.report("", {'`', name, "': not a valid identifier"}));
  if (old && old->attributes & kReadonly)
    return shell_.setStatus(shell_.report("", {name, ": readonly function"}));
  Ref<Function> function = makeRef<Function>();
  function->code = Ref<LinkedProgram>::share(const_cast<LinkedProgram *>(&linked_));
  function->definition = &definition;
  function->name = Value(name);
  const std::string_view file = shell_.currentSource();
  function->source = Value(!file.empty() ? file : shell_.settings->inputLetter == 's' ? "main" : "environment");
  function->lineOffset = lineOffset_;
  function->attributes = (old ? old->attributes : 0) | (shell_.is(ShellOption::AllExport) ? kExported : 0);
  shell_.setFunction(slot, std::move(function));
  shell_.status = 0;
}

void Frame::assignTemporary(Slot slot, Value value, bool appends) {
  Block &block = shell_.blocks_.back();
  if (!block.scope) {
    block.scope = ++shell_.scope;
    block.second = shell_.bindings_.size();
  }
  shell_.assignTemporary(slot, std::move(value), appends);
}

void Frame::onStoreTemporary(const Instruction &instruction) {
  Value value = pop();
  const Slot slot = slotAt(instruction.a);
  if (shell_.isCareful)
    shell_.traceAssignment(shell_.nameOf(slot), instruction.c, value);
  // They stay if the words came to nothing, and in POSIX mode after a special builtin.
  bool stays = top_ == base_;
  if (!stays && shell_.is(ShellOption::Posix)) {
    const Builtin *builtin = shell_.builtin(shell_.slotOf(base_->text()));
    stays = builtin && builtin->isSpecial;
  }
  if (!stays)
    return assignTemporary(slot, std::move(value), instruction.c);
  store({slot}, std::move(value), instruction.c);
  if (top_ != base_)
    shell_.changed(slot, shell_.edit(slot).attributes |= kExported);
}

void Frame::onStore(const Instruction &instruction) {
  if (shell_.isCareful)
    shell_.traceAssignment(program_.name(instruction.a), false, top());
  store({slotAt(instruction.a)}, pop());
}

void Frame::onAssign(const Instruction &instruction) {
  onStore(instruction);
  shell_.setStatus(0);
}

void Frame::onAppend(const Instruction &instruction) {
  if (shell_.isCareful)
    shell_.traceAssignment(program_.name(instruction.a), true, top());
  store({slotAt(instruction.a)}, pop(), true);
}

void Frame::onStoreElement(const Instruction &instruction) {
  const Target target{slotAt(instruction.a), Target::Kind::Element, pop()};
  if (shell_.isCareful)
    shell_.traceAssignment(constant(instruction.b).view(), instruction.c, top());
  store(target, pop(), instruction.c);
}

void Frame::onStoreArray(const Instruction &instruction) {
  Value *mark = findMark();
  if (shell_.is(ShellOption::XTrace))
    shell_.trace(constant(instruction.b).view());
  if (!shell_.assignArray(slotAt(instruction.a), {mark + 1, top_}, instruction.c))
    throw ShellError{{}, ShellError::Kind::Failure};
  dropTo(mark);
}

void Frame::onMakeCompound(const Instruction &) {
  Value *mark = findMark();
  Ref<ValueList> list = makeRef<ValueList>();
  list->items.assign(std::make_move_iterator(mark + 1), std::make_move_iterator(top_));
  top_ = mark;
  push(Value(Value::Tag::Compound, std::move(list)));
}

void Frame::store(const Target &target, Value value, bool appends) {
  if (!shell_.assign(target, std::move(value), appends))
    throw ShellError{{}, ShellError::Kind::Failure};
}

} // namespace vshvm
