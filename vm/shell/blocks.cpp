// The instructions that open and close loops and scopes, and redirect within them.
#include "vm/shell/frame.h"

namespace vshvm {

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

void Frame::onBeginScope(const Instruction &instruction) {
  const bool isWholeStage =
      shell_.stageDepth_ > 0 && shell_.blocks_.empty() && shell_.functionDepth < shell_.stageDepth_;
  const bool redirectsCall = instruction.op == Op::BeginScope && instruction.c && !isWholeStage;
  shell_.blocks_.push_back(
      {.kind = Block::Kind::Scope, .redirectsCall = redirectsCall, .first = shell_.savedDescriptors_.size()});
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
  if (shell_.redirect(static_cast<syntax::RedirectKind>(instruction.c), instruction.a, variable.view(), word,
                      spelling)) {
    // These are the process's own, so it lets go of what they replaced: `$(job >/dev/null &)` must not wait for the
    // job.
    if (instruction.flags & Instruction::kIsLast)
      for (Shell::SavedDescriptor &saved : shell_.savedDescriptors_)
        saved.file = Ref<OpenFile>::share(shell_.proc.descriptor(saved.number));
    return;
  }
  shell_.setStatus(1);
  const std::optional<Slot> name = top_ != base_ ? shell_.world.names.find(base_->text()) : std::nullopt;
  if (name && shell_.isPosixSpecial(*name))
    throw ShellError{{}, ShellError::Kind::Failure};
  dropTo(base_);
  jump(instruction);
}

} // namespace vshvm
