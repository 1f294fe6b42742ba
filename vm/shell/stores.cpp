// The instructions that assign, and concatenation, which may append in place.
#include "base/switches.h"
#include "vm/shell/frame.h"
#include "vm/shell/trace.h"

namespace vshvm {

constexpr size_t kWorthAppending = 128;

void Frame::onConcat(const Instruction &instruction) {
  Value *const first = top_ - instruction.a;
  if (!first->isImmediate() && appendsInPlace(instruction))
    return;
  Value joined = Value::concatenation({first, top_});
  dropTo(first);
  push(std::move(joined));
}

// s="$s..." grows s in place, as += does.
[[gnu::noinline]] bool Frame::appendsInPlace(const Instruction &instruction) {
  Value *const first = top_ - instruction.a;
  const Instruction &next = (&instruction)[1];
  if (first->view().size() <= kWorthAppending || !takesQuickPaths() || (next.op != Op::Assign && next.op != Op::Store))
    return false;
  Variable *variable = shell_.variables.findPlain(slotAt(next.a), 0);
  if (!variable || !variable->value.isIdenticalTo(*first))
    return false;
  const Value more = Value::concatenation({first + 1, top_});
  dropTo(first);
  shell_.cursor.append(variable->value, more.view());
  push(variable->value);
  return true;
}

bool Frame::assignTemporary(Slot slot, Value value, bool appends) {
  OpenBlock &block = shell_.blocks.top(OpenBlock::Kind::Scope);
  if (!block.temporaries.number)
    block.temporaries = shell_.variables.openScope();
  return shell_.variables.assignTemporary(slot, std::move(value), appends);
}

void Frame::onStoreTemporary(const Instruction &instruction) {
  Value value = pop();
  const Slot slot = slotAt(instruction.a);
  if (shell_.isCareful())
    traceAssignment(shell_, shell_.nameOf(slot), instruction.c, value);
  // They stay if the words came to nothing, and in POSIX mode after a special builtin.
  const bool stays =
      top_ == base_ || (shell_.is(ShellOption::Posix) && shell_.commands.isPosixSpecial(shell_.slotOf(base_->text())));
  if (!stays) {
    if (!assignTemporary(slot, std::move(value), instruction.c) && shell_.is(ShellOption::Posix))
      throw ShellError{{}, ShellError::Kind::Mild};
    return;
  }
  store({slot}, std::move(value), instruction.c);
  if (top_ != base_)
    shell_.variables.changeAttributes(slot, kExported | (shell_.variables.stored(slot).is(kTemporary) ? kStays : 0));
}

void Frame::onHideTemporaries(const Instruction &) {
  OpenBlock &block = shell_.blocks.top(OpenBlock::Kind::Scope);
  if (!block.temporaries.number)
    return;
  block.held = shell_.variables.takeTemporaries(block.temporaries);
  block.temporaries = {};
}

void Frame::onShowTemporaries(const Instruction &) {
  const Value held = std::move(shell_.blocks.top(OpenBlock::Kind::Scope).held);
  for (size_t i = 0; held.isList() && i < held.list().items.size(); i += 2)
    assignTemporary(static_cast<Slot>(held.list().items[i].integer()), std::move(held.list().items[i + 1]), false);
}

void Frame::onStore(const Instruction &instruction) {
  if (shell_.isCareful())
    traceAssignment(shell_, program_.name(instruction.a), false, top());
  store({slotAt(instruction.a)}, pop());
}

void Frame::onAssign(const Instruction &instruction) {
  onStore(instruction);
  shell_.lastArgument.setEmpty();
  shell_.setStatus(0);
}

void Frame::onAppend(const Instruction &instruction) {
  if (Variable *plain = shell_.isCareful() ? nullptr : shell_.variables.findPlain(slotAt(instruction.a), 0))
    return shell_.cursor.append(plain->value, pop().text());
  if (shell_.isCareful())
    traceAssignment(shell_, program_.name(instruction.a), true, top());
  store({slotAt(instruction.a)}, pop(), true);
}

void Frame::onStoreElement(const Instruction &instruction) {
  const Attributes allowed = top_[-2].isInteger() ? kInteger : 0;
  if (Value *place = instruction.c ? nullptr : shell_.variables.plainElement(slotAt(instruction.a), top(), allowed)) {
    pop();
    *place = pop();
    return;
  }
  const Target target{slotAt(instruction.a), Target::Kind::Element, pop()};
  if (shell_.isCareful())
    traceAssignment(shell_, constant(instruction.b).view(), instruction.c, top());
  store(target, pop(), instruction.c);
}

void Frame::onStoreArray(const Instruction &instruction) {
  Value *mark = findMark();
  if (shell_.is(ShellOption::XTrace))
    trace(shell_, constant(instruction.b).view());
  if (!shell_.variables.assignArray(slotAt(instruction.a), {mark + 1, top_}, instruction.c))
    throw ShellError{{}, ShellError::Kind::Failure};
  dropTo(mark);
}

void Frame::onExpandPairs(const Instruction &instruction) {
  Vector<Value> pairs = shell_.expand(constant(instruction.a).view(), Fragment::Pairs);
  pushFields(pairs);
}

void Frame::onMakeCompound(const Instruction &) {
  Value *mark = findMark();
  Ref<ValueList> list = popList(mark + 1);
  dropTo(mark);
  push(Value(Value::Tag::Compound, std::move(list)));
}

void Frame::store(const Target &target, Value value, bool appends) {
  if (!shell_.variables.assign(target, std::move(value), appends))
    throw ShellError{{}, ShellError::Kind::Failure};
}

} // namespace vshvm
