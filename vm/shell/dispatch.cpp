// The dispatch loop. Rules for a handler that is written out here:
// - `pc` and `top` live in registers, and the frame's copies are stale. So it must not throw, suspend or allocate.
//   For anything that might, it goes to the instruction's method, before it has changed anything.
// - It may assume that nothing is being traced, trapped, exported wholesale or shadowed by a function. While any of
//   that is on, every instruction goes through `careful` first.
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr Attributes kNotScalar = kArray | kNameref | kComputed;
constexpr Attributes kHarmless = kDeclared | kTemporary | kTraced;

int64_t wrap(uint64_t bits) { return static_cast<int64_t>(bits); }
uint64_t bitsOf(const Value &value) { return static_cast<uint64_t>(value.integer()); }

[[gnu::always_inline]] inline const Value *scalarIn(const Shell &shell, Slot slot) {
  const Variable *variable = shell.variables.find(slot);
  return variable && !variable->is(kNotScalar) && !variable->value.isUnset() ? &variable->value : nullptr;
}

[[gnu::always_inline]] inline const Value *elementIn(const Shell &shell, Slot slot, const Value &subscript) {
  const Variable *variable = shell.variables.find(slot);
  if (!variable || variable->is(kComputed))
    return nullptr;
  if (variable->indexed && subscript.isInteger())
    return std::as_const(*variable->indexed).find(subscript.integer());
  return nullptr;
}

// Where a value can be stored with no conversion, side effect or copy.
[[gnu::always_inline]] inline Value *writableScalar(Shell &shell, Slot slot, bool isInteger) {
  Variable *variable = slot >= slots::kFirstOrdinary ? shell.variables.findUnshared(slot) : nullptr;
  return variable && !variable->is(~(kHarmless | (isInteger ? kInteger : 0))) ? &variable->value : nullptr;
}

[[gnu::always_inline]] inline Value *writableElement(Shell &shell, Slot slot, const Value &subscript, bool isInteger) {
  Variable *variable = slot >= slots::kFirstOrdinary ? shell.variables.findUnshared(slot) : nullptr;
  if (!variable || !variable->indexed || variable->indexed->isShared() || !subscript.isInteger() ||
      variable->is(~(kHarmless | kIndexed | (isInteger ? kInteger : 0))))
    return nullptr;
  return variable->indexed->find(subscript.integer());
}

// Processors divide 32-bit numbers faster.
bool areSmall(int64_t left, int64_t right) { return static_cast<uint64_t>(left | right) >> 32 == 0; }
int64_t quotient(int64_t left, int64_t right) {
  return areSmall(left, right) ? static_cast<uint32_t>(left) / static_cast<uint32_t>(right) : left / right;
}
int64_t remainder(int64_t left, int64_t right) {
  return areSmall(left, right) ? static_cast<uint32_t>(left) % static_cast<uint32_t>(right) : left % right;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DISPATCH() goto *handlers[static_cast<size_t>(pc->op)]
#define MOVE_ON(distance)                                                                                              \
  do {                                                                                                                 \
    pc += distance;                                                                                                    \
    DISPATCH();                                                                                                        \
  } while (false)
#define NEXT() MOVE_ON(1)
#define JUMP_IF(condition)                                                                                             \
  do {                                                                                                                 \
    if (condition)                                                                                                     \
      MOVE_ON(pc->b);                                                                                                  \
    NEXT();                                                                                                            \
  } while (false)
#define PUSH(...) new (top++) Value(__VA_ARGS__)
#define SAVE() (pc_ = pc, top_ = top)
#define BINARY(result)                                                                                                 \
  --top;                                                                                                               \
  top[-1].replaceInteger(result);                                                                                      \
  NEXT()
#define UNARY(result)                                                                                                  \
  top[-1].replaceInteger(result);                                                                                      \
  NEXT()
// NOLINTEND(bugprone-macro-parentheses)

void Frame::dispatch() {
  static const void *const kQuick[] = {
#define OP(name, ...) &&on##name,
#include "compiler/opcodes.def"
  };
  static const void *const kCareful[] = {
#define OP(name, ...) &&careful,
#include "compiler/opcodes.def"
  };
  Shell &shell = shell_;
  const Slot *const slotOf = linked_.slots.data();
  const void *const *handlers = shell.isCareful ? kCareful : kQuick;
  const Instruction *pc = pc_;
  Value *top = top_;
  int64_t left = 0, right = 0;
  DISPATCH();

careful:
  SAVE();
  if (!beforeInstruction(*pc)) {
    pc = pc_;
    goto afterCommand;
  }
  switch (pc->op) {
  case Op::Store: goto slowStore;
  case Op::Assign: goto slowAssign;
  case Op::StoreElement: goto slowStoreElement;
  case Op::StoreNumber: goto slowStoreNumber;
  case Op::Increment: goto slowIncrement;
  case Op::Test: goto slowTest;
  case Op::TestNumbers: goto slowTestNumbers;
  case Op::Evaluate: goto slowEvaluate;
  case Op::RequireInteger:
    if (shell.is(ShellOption::XTrace))
      MOVE_ON(pc->b);
    [[fallthrough]];
  default: goto *kQuick[static_cast<size_t>(pc->op)];
  }

#define RUN_METHOD(name)                                                                                               \
  SAVE();                                                                                                              \
  on##name(*pc);                                                                                                       \
  top = top_;
#define SLOW(name) on##name : RUN_METHOD(name) MOVE_ON(std::exchange(jump_, 1));
#define FALLBACK(name) slow##name : RUN_METHOD(name) MOVE_ON(std::exchange(jump_, 1));
#define WAITING(name)                                                                                                  \
  on##name : RUN_METHOD(name) if (shell.proc.pendingSignals) handlers = kCareful;                                      \
  NEXT();
#define RUN_COMMAND(name)                                                                                              \
  lastCommand_ = pc;                                                                                                   \
  RUN_METHOD(name) goto afterCommand;
#define COMMAND(name) on##name : RUN_COMMAND(name)
#define COMMAND_FALLBACK(name) slow##name : RUN_COMMAND(name)
#include "vm/shell/slow_instructions.def"

afterCommand:
  if (shell.unwind != Unwind::None || shell.proc.pendingSignals || (shell.status && pc->flags & Instruction::kChecks))
    goto attend;
  handlers = shell.isCareful ? kCareful : kQuick;
  MOVE_ON(std::exchange(jump_, 1));

afterQuickCommand:
  lastCommand_ = pc;
  shell.setStatus(static_cast<int>(left));
  if (!left || !(pc->flags & Instruction::kChecks))
    NEXT();
onCheckStatus:
  if (!shell.status || (!shell.is(ShellOption::ErrExit) && shell.traps.error.isUnset()))
    NEXT();
attend:
  SAVE();
  if (!settle(pc->op == Op::CheckStatus || pc->flags & Instruction::kChecks))
    return;
  pc = pc_;
  top = top_;
  handlers = shell.isCareful ? kCareful : kQuick;
  DISPATCH();

  // The stack.
onPushConstant:
  if (program_.constants[pc->a].isHuge()) [[unlikely]]
    shell.proc.meter().fuel -= static_cast<int64_t>(workToUse(program_.constants[pc->a]));
  PUSH(program_.constants[pc->a]);
  NEXT();
onPushInteger:
  PUSH(int64_t{pc->a});
  NEXT();
onPushTag:
  PUSH(static_cast<Value::Tag>(pc->a));
  NEXT();
onPop:
  (--top)->~Value();
  NEXT();
onPick:
  new (top) Value(top[-1 - pc->a]);
  ++top;
  NEXT();
onSlide:
  top[-1 - pc->a] = std::move(top[-1]);
  for (int32_t count = pc->a; count > 0; --count)
    (--top)->~Value();
  NEXT();

  // Control.
onJump:
  MOVE_ON(pc->b);
onJumpIfFailed:
  JUMP_IF(shell.status != 0);
onJumpIfSucceeded:
  JUMP_IF(shell.status == 0);
onReturn:
  SAVE();
  return;
onNextCommand:
  if (parseEpoch_ == shell.parseEpoch_)
    NEXT();
  SAVE();
  restart = {static_cast<size_t>(pc->a), pc->b};
  return;
onSyntaxError:
  SAVE();
  shell.reportSyntaxError(source ? source->label : "command substitution", constant(pc->a).view(), pc->b + lineOffset_);
  hitSyntaxError = true;
  return shell.setStatus(pc->c && source && source->label != "eval" ? shell.status : 2);
onSetStatus:
  shell.status = pc->a;
  NEXT();
onInvertStatus:
  shell.status = !shell.status;
  if (pc->c)
    shell.simpleStatus = shell.status;
  NEXT();
onRepeat:
  shell.blocks_.back().status = shell.status;
  // Straight-line code counts no work of its own, so a pass is charged by its length.
  if ((shell.proc.meter().fuel += pc->b >> 2) >= 0) [[likely]]
    MOVE_ON(pc->b);
  SAVE();
  shell.proc.endTimeSlice();
  jump(*pc);
  goto afterCommand;
onBeginAssigning:
  shell.substitutionStatus_ = 0;
  NEXT();
onEndAssigning:
  shell.setStatus(pc->c ? shell.substitutionStatus_ : 0);
  shell.lastArgument.setEmpty();
  lastCommand_ = pc;
  NEXT();

  // Parameters and assignment.
onLoadVariable:
  if (const Value *value = scalarIn(shell, slotOf[pc->a]); value && !value->isHuge()) [[likely]] {
    PUSH(*value);
    NEXT();
  }
  goto onLoad;
onLoadElement:
  if (const Value *value = elementIn(shell, slotOf[pc->a], top[-1]); value && !value->isHuge()) [[likely]] {
    new (top - 1) Value(*value);
    NEXT();
  }
  goto onLoad;
onLoadPositional:
  if (static_cast<size_t>(pc->a) - 1 >= shell.arguments.size() || shell.arguments[pc->a - 1].isHuge()) [[unlikely]]
    goto onLoad;
  PUSH(shell.arguments[pc->a - 1]);
  NEXT();
onJumpIfVacant:
  if (top[-1].isUnset()) {
    top[-1] = Value::emptyText();
    MOVE_ON(pc->b);
  }
  JUMP_IF(top[-1].isList() ? top[-1].list().items.empty() : pc->c && top[-1].isEmpty());
onSplitWord:
  if (top[-1].isInteger() && shell.separators_.leavesIntegers(shell.stored(slots::kIfs))) [[likely]]
    NEXT();
  goto slowSplitWord;
onStore:
  if (Value *place = writableScalar(shell, slotOf[pc->a], top[-1].isInteger())) [[likely]] {
    place->~Value();
    new (place) Value(std::move(*--top));
    NEXT();
  }
  goto slowStore;
onAssign:
  lastCommand_ = pc;
  if (Value *place = writableScalar(shell, slotOf[pc->a], top[-1].isInteger())) [[likely]] {
    place->~Value();
    new (place) Value(std::move(*--top));
    shell.setStatus(0);
    shell.lastArgument.setEmpty();
    NEXT();
  }
  goto slowAssign;
onStoreElement:
  if (Value *place = pc->c ? nullptr : writableElement(shell, slotOf[pc->a], top[-1], top[-2].isInteger())) [[likely]] {
    place->~Value();
    new (place) Value(std::move(*(top -= 2)));
    NEXT();
  }
  goto slowStoreElement;

  // Tests.
onTest:
  if (pc->c < kSameText) [[likely]] {
    if (top - base_ != 3 || !top[-3].toInteger(left) || !top[-1].toInteger(right)) [[unlikely]]
      goto slowTest;
    left = !holds(pc->c, left, right);
  } else if (pc->c < kEmptyText) {
    left = top[-3].hasSameText(top[-1]) == (pc->c == kDifferentText);
  } else {
    left = top[-1].isEmpty() == (pc->c == kSomeText);
  }
  if (pc->b)
    shell.lastArgument.setBracket();
  else
    shell.lastArgument.set(std::move(top[-1]));
  while (top != base_)
    (--top)->~Value();
  goto afterQuickCommand;
onTestNumbers:
  if (!top[-1].isInteger() || !top[-2].isInteger()) [[unlikely]]
    goto slowTestNumbers;
  goto onCompare;
onConditionStatus:
  left = (--top)->integer() < 0 ? 2 : top->integer() == 0;
  goto afterQuickCommand;
onArithmeticStatus:
  left = (--top)->integer() == 0;
  goto afterQuickCommand;

  // Arithmetic.
onEvaluate:
  if (top[-1].isInteger()) [[likely]]
    NEXT();
  goto slowEvaluate;
onRequireInteger:
  if (!top[-1 - pc->a].toInteger(left)) [[unlikely]]
    MOVE_ON(pc->b);
  top[-1 - pc->a] = Value(left);
  NEXT();
onJumpIfAssociative:
  if (shell.stored(slotOf[pc->a]).is(kAssociative | kNameref)) [[unlikely]]
    goto slowJumpIfAssociative;
  NEXT();
onLoadNumber:
  if (const Variable *variable = shell.variables.find(slotOf[pc->a]);
      variable && !variable->is(kNotScalar) && variable->value.toInteger(left)) [[likely]] {
    PUSH(left);
    NEXT();
  }
  goto slowLoadNumber;
onLoadNumberAt:
  if (const Value *value = elementIn(shell, slotOf[pc->a], top[-1]); value && value->toInteger(left)) [[likely]] {
    UNARY(left);
  }
  goto slowLoadNumberAt;
onStoreNumber:
  if (Value *place = writableScalar(shell, slotOf[pc->a], true)) [[likely]] {
    *place = Value(top[-1].integer());
    NEXT();
  }
  goto slowStoreNumber;
onStoreNumberAt:
  if (Value *place = writableElement(shell, slotOf[pc->a], top[-2], true)) [[likely]] {
    *place = Value(top[-1].integer());
    BINARY(top->integer());
  }
  goto slowStoreNumberAt;
onIncrement:
  if (Value *place = writableScalar(shell, slotOf[pc->a], true); place && place->isInteger()) [[likely]] {
    left = place->integer();
    place->replaceInteger(wrap(bitsOf(*place) + pc->b));
    PUSH(pc->c ? left : place->integer());
    NEXT();
  }
  goto slowIncrement;
onAdd:
  BINARY(wrap(bitsOf(top[-1]) + bitsOf(*top)));
onSubtract:
  BINARY(wrap(bitsOf(top[-1]) - bitsOf(*top)));
onMultiply:
  BINARY(wrap(bitsOf(top[-1]) * bitsOf(*top)));
onDivide:
  if (top[-1].integer() <= 0) [[unlikely]]
    goto slowDivide;
  BINARY(quotient(top[-1].integer(), top->integer()));
onRemainder:
  if (top[-1].integer() <= 0) [[unlikely]]
    goto slowRemainder;
  BINARY(remainder(top[-1].integer(), top->integer()));
onShiftLeft:
  BINARY(wrap(bitsOf(top[-1]) << (bitsOf(*top) & 63)));
onShiftRight:
  BINARY(top[-1].integer() >> (bitsOf(*top) & 63));
onBitAnd:
  BINARY(wrap(bitsOf(top[-1]) & bitsOf(*top)));
onBitOr:
  BINARY(wrap(bitsOf(top[-1]) | bitsOf(*top)));
onBitXor:
  BINARY(wrap(bitsOf(top[-1]) ^ bitsOf(*top)));
onCompare:
  BINARY(holds(pc->c, top[-1].integer(), top->integer()));
onAddInteger:
  UNARY(wrap(bitsOf(top[-1]) + pc->a));
onMultiplyInteger:
  UNARY(wrap(bitsOf(top[-1]) * pc->a));
onDivideInteger:
  UNARY(quotient(top[-1].integer(), pc->a));
onRemainderInteger:
  UNARY(remainder(top[-1].integer(), pc->a));
onCompareInteger:
  UNARY(holds(pc->c, top[-1].integer(), pc->a));
onJumpIfZero:
  JUMP_IF((--top)->integer() == 0);
onAndThen:
  if (top[-1].integer() != 1)
    MOVE_ON(pc->b);
  --top;
  NEXT();
onOrElse:
  if (top[-1].integer() == 1)
    MOVE_ON(pc->b);
  --top;
  NEXT();
}

} // namespace vshvm
