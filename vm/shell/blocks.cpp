// Blocks, and the instructions that open and close loops and scopes, and redirect within them.
#include "vm/shell/frame.h"

namespace vshvm {

using Kind = OpenBlock::Kind;

bool Blocks::hasRedirectedCall() const {
  return std::any_of(open_.begin(), open_.end(), [](const OpenBlock &block) { return block.redirectsCall; });
}

void Blocks::close() noexcept {
  const OpenBlock &block = top();
  if (block.kind == Kind::Loop) {
    CHECK(loopDepth_ > 0);
    --loopDepth_;
  } else if (block.kind == Kind::Scope) {
    if (shell_.redirections.mark() != block.firstRedirection)
      shell_.redirections.undo(block.firstRedirection);
    if (block.temporaries.number)
      shell_.variables.closeScope(block.temporaries);
  }
  open_.pop_back();
}

void Frame::onBeginLoop(const Instruction &instruction) {
  shell_.variables.prepareForRepeats();
  OpenBlock &loop = shell_.blocks.open(Kind::Loop);
  loop.next = &instruction + instruction.a;
  loop.end = &instruction + instruction.b;
}

void Frame::onBeginFor(const Instruction &instruction) {
  Ref<ValueList> words = popList(base_);
  onBeginLoop(instruction);
  shell_.blocks.top().held = Value(Value::Tag::Each, std::move(words));
}

// For when its variable cannot be set.
void Frame::failLoop(const Instruction &instruction) {
  shell_.blocks.top(Kind::Loop).status = 1;
  jump(instruction);
}

void Frame::onNextWord(const Instruction &instruction) {
  OpenBlock &loop = shell_.blocks.top(Kind::Loop);
  Vector<Value> &words = loop.held.list().items;
  if (loop.nextWord == words.size())
    return jump(instruction);
  Value &word = words[loop.nextWord];
  ++loop.nextWord;
  const Slot slot = slotAt(instruction.a);
  if (!shell_.variables.stored(slot).is(kNameref)) {
    if (!shell_.variables.assign(slot, std::move(word)))
      failLoop(instruction);
  } else if (!word.text().empty() && referenceLength(word.view()) == word.view().size()) {
    shell_.variables.overwrite(slot, word); // It refers to each word in turn.
  } else {
    shell_.report('`', word.view(), "': not a valid identifier");
    failLoop(instruction);
  }
}

void Frame::onEndLoop(const Instruction &) {
  CHECK(shell_.blocks.size() > firstBlock_);
  shell_.status = shell_.blocks.top(Kind::Loop).status;
  shell_.blocks.close();
}

void Frame::onHold(const Instruction &) { shell_.blocks.top(Kind::Scope).held = pop(); }

void Frame::onPushHeld(const Instruction &instruction) {
  OpenBlock &scope = shell_.blocks.top(Kind::Scope);
  scope.status |= instruction.c;
  push(scope.held);
}

void Frame::onNoMatch(const Instruction &instruction) {
  pop();
  if (!instruction.c || !shell_.blocks.top(Kind::Scope).status)
    shell_.status = 0;
}

void Frame::onBeginScope(const Instruction &instruction) {
  const bool isWholeStage = shell_.blocks.size() == 0 && shell_.ending.isBeforeStageCall();
  OpenBlock &scope = shell_.blocks.open(Kind::Scope);
  scope.redirectsCall = instruction.op == Op::BeginScope && instruction.c && !isWholeStage;
  scope.firstRedirection = shell_.redirections.mark();
}

void Frame::onEndScope(const Instruction &) {
  CHECK(shell_.blocks.size() > firstBlock_ && shell_.blocks.top().kind == Kind::Scope);
  shell_.blocks.close();
}

// Only the command's own stay: not those of a group around it. Under `builtin`, bash keeps none.
void Frame::keepRedirections() {
  if (pc_->flags & Instruction::kHasScope && base_->view() != "builtin")
    shell_.redirections.keep(shell_.blocks.top(Kind::Scope).firstRedirection);
}

void Frame::undoRedirections() {
  if (pc_->flags & Instruction::kHasScope)
    shell_.redirections.undo(shell_.blocks.top(Kind::Scope).firstRedirection);
}

void Frame::onExpectOneField(const Instruction &instruction) {
  Value *mark = findMark();
  if (top_ - mark == 2) {
    *mark = pop();
    return;
  }
  shell_.setStatus(shell_.report(*ValueText(constant(instruction.a)), ": ambiguous redirect"));
  dropTo(base_);
  jump(instruction);
}

void Frame::onRedirect(const Instruction &instruction) {
  CHECK(shell_.blocks.top().kind == Kind::Scope);
  const Value variable = instruction.a < 0 ? pop() : Value();
  Value word = pop();
  const Instruction &previous = (&instruction)[-1];
  const std::string_view spelling = previous.op == Op::ExpectOneField ? constant(previous.a).view() : "";
  const auto kind = static_cast<syntax::RedirectKind>(instruction.c);
  if (shell_.redirections.apply({kind, instruction.a, variable.view(), word.text(), spelling})) {
    if (instruction.flags & Instruction::kIsLast && endsProcess)
      shell_.redirections.releaseReplaced();
    return;
  }
  shell_.setStatus(1);
  const std::optional<Slot> name = top_ != base_ ? shell_.world.names.find(base_->text()) : std::nullopt;
  if (name && shell_.commands.isPosixSpecial(*name))
    throw ShellError{{}, ShellError::Kind::Failure};
  dropTo(base_);
  jump(instruction);
}

} // namespace vshvm
