// The general forms of the arithmetic instructions.
#include "frontend/arithmetic.h"

#include "vm/shell/frame.h"
#include "vm/shell/trace.h"

namespace vshvm {

int64_t Frame::numberIn(const Target &target) {
  const Value value = shell_.variables.get(target);
  if (value.isUnset() && shell_.is(ShellOption::NoUnset) && !shell_.variables.stored(target.slot).hasValue())
    shell_.fail(ShellError::Kind::Fatal, shell_.nameOf(target.slot), ": unbound variable");
  if (value.isList())
    return 0;
  constexpr uint32_t kMostDepth = 1023; // Of variables whose values name others.
  if (shell_.arithmeticDepth > kMostDepth) {
    const ValueText text(value);
    throw ShellError{describeArithmeticError(*text, "expression recursion level exceeded", *text),
                     ShellError::Kind::Arithmetic};
  }
  const Override nested(shell_.arithmeticDepth, shell_.arithmeticDepth + 1);
  return shell_.evaluate(value);
}

void Frame::storeNumber(const Target &target, int64_t number) {
  if (!shell_.variables.assign(target, Value(number)))
    throw ShellError{{}, ShellError::Kind::Arithmetic};
}

void Frame::onEvaluate(const Instruction &instruction) {
  if (instruction.c && shell_.is(ShellOption::XTrace))
    trace(shell_, concat("(( ", *ValueText(top()), " ))"));
  top() = Value(shell_.evaluate(top()));
}

void Frame::onJumpIfAssociative(const Instruction &instruction) {
  const Variable &variable = shell_.variables.stored(slotAt(instruction.a));
  if (variable.is(kAssociative))
    return jump(instruction);
  if (!variable.is(kNameref))
    return;
  const std::optional<Target> target = shell_.variables.resolve({slotAt(instruction.a)});
  if (target && shell_.variables.current(*target).is(kAssociative))
    jump(instruction);
}

void Frame::onExpandSubscript(const Instruction &) { top() = shell_.expandToText(top().text(), Fragment::Word); }

void Frame::onResolveSubscript(const Instruction &instruction) {
  if (top().isInteger() || shell_.variables.stored(slotAt(instruction.a)).associative)
    return;
  const std::optional<Target> target = shell_.variables.resolve({slotAt(instruction.a)});
  if (target && !shell_.variables.current(*target).is(kAssociative))
    top() = Value(shell_.evaluate(top()));
}

void Frame::onLoadNumber(const Instruction &instruction) { push(Value(numberIn({slotAt(instruction.a)}))); }

void Frame::onLoadNumberAt(const Instruction &instruction) {
  const Variable &array = shell_.variables.stored(slotAt(instruction.a));
  const bool hasKey = array.associative && !top().text().empty();
  const bool hasIndex = array.indexed && top().isInteger() && top().integer() >= 0;
  if ((hasKey || hasIndex) && !array.is(kComputed) && !shell_.isCareful()) {
    const Value *found = hasKey ? array.associative->find(top()) : std::as_const(*array.indexed).find(top().integer());
    if (!found || found->isInteger()) {
      top() = Value(found ? found->integer() : 0);
      return;
    }
  }
  const Target target{slotAt(instruction.a), Target::Kind::Element, pop()};
  push(Value(numberIn(target)));
}

void Frame::onStoreNumber(const Instruction &instruction) { storeNumber({slotAt(instruction.a)}, top().integer()); }

void Frame::onStoreNumberAt(const Instruction &instruction) {
  const int64_t number = pop().integer();
  Value subscript = pop();
  if (Value *place = shell_.variables.plainElement(slotAt(instruction.a), subscript, kInteger))
    *place = Value(number);
  else
    storeNumber({slotAt(instruction.a), Target::Kind::Element, std::move(subscript)}, number);
  push(Value(number));
}

void Frame::onIncrement(const Instruction &instruction) {
  const Target target{slotAt(instruction.a)};
  const int64_t before = numberIn(target);
  const auto after = static_cast<int64_t>(static_cast<uint64_t>(before) + instruction.b);
  storeNumber(target, after);
  push(Value(instruction.c ? before : after));
}

void Frame::failOperation(const Instruction &instruction) {
  const std::string_view pattern = constant(instruction.a).view();
  String message;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == kHole && instruction.b >= 0) {
      top_[-1 - instruction.b + holeAt(pattern, i)].appendTo(message);
      ++i;
    } else {
      message += pattern[i];
    }
  }
  throw ShellError{std::move(message), ShellError::Kind::Arithmetic};
}

void Frame::onDivide(const Instruction &instruction) {
  if (top().integer() == 0)
    failOperation(instruction);
  const int64_t divisor = pop().integer(), dividend = top().integer();
  top().replaceInteger(divisor == -1 ? static_cast<int64_t>(-static_cast<uint64_t>(dividend)) : dividend / divisor);
}

void Frame::onRemainder(const Instruction &instruction) {
  if (top().integer() == 0)
    failOperation(instruction);
  const int64_t divisor = pop().integer();
  top().replaceInteger(divisor == -1 ? 0 : top().integer() % divisor);
}

void Frame::onPower(const Instruction &instruction) {
  if (top().integer() < 0)
    failOperation(instruction);
  int64_t exponent = pop().integer();
  uint64_t result = 1;
  for (auto base = static_cast<uint64_t>(top().integer()); exponent > 0; exponent >>= 1) {
    if (exponent & 1)
      result *= base;
    base *= base;
  }
  top().replaceInteger(static_cast<int64_t>(result));
}

} // namespace vshvm
