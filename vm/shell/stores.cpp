// The instructions that assign, and concatenation, which may append in place.
#include "base/switches.h"
#include "vm/shell/frame.h"

namespace vshvm {

constexpr size_t kWorthAppending = 128;

void Frame::onConcat(const Instruction &instruction) {
  // s="$s..." grows s in place, as += does.
  Value *first = top_ - instruction.a;
  if (const Instruction &next = (&instruction)[1];
      first->view().size() > kWorthAppending && takesQuickPaths() && (next.op == Op::Assign || next.op == Op::Store)) {
    Variable *variable = shell_.variables.findUnshared(slotAt(next.a));
    if (variable && !variable->is(~kDeclared) && variable->value.isIdenticalTo(*first)) {
      const Value more = Value::concatenation({first + 1, top_});
      dropTo(first);
      shell_.cursor_.append(variable->value, more.view());
      return push(variable->value);
    }
  }
  Value joined = Value::concatenation({first, top_});
  dropTo(first);
  push(std::move(joined));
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
  const bool stays =
      top_ == base_ || (shell_.is(ShellOption::Posix) && shell_.isPosixSpecial(shell_.slotOf(base_->text())));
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
  shell_.lastArgument.setEmpty();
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
