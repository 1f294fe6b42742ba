// The dispatch loop. Rules for a handler that is written out here:
// - `pc` and `top` live in registers, and the frame's copies are stale. So it must not throw, suspend or allocate.
//   For anything that might, it goes to the instruction's method, before it has changed anything.
// - It may assume that nothing is being traced, trapped, exported wholesale or shadowed by a function. While any of
//   that is on, every instruction goes through `careful` first.
// - It may assume what verify() has checked of the operands, and that the arithmetic instructions get integers, which
//   need no destructor.
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr Attributes kNotScalar = kArray | kNameref | kComputed;

int64_t wrap(uint64_t bits) { return static_cast<int64_t>(bits); }
uint64_t bitsOf(const Value &value) { return static_cast<uint64_t>(value.integer()); }

// Each of these four is null where the quick path does not apply.
[[gnu::always_inline]] inline const Value *scalarIn(const Shell &shell, Slot slot) {
  const Variable *variable = shell.variables.table().find(slot);
  return variable && !variable->is(kNotScalar) ? &variable->value : nullptr;
}

[[gnu::always_inline]] inline const Value *elementIn(const Shell &shell, Slot slot, const Value &subscript) {
  const Variable *variable = shell.variables.table().find(slot);
  if (!variable || variable->is(kComputed) || !variable->indexed || !subscript.isInteger())
    return nullptr;
  return std::as_const(*variable->indexed).find(subscript.integer());
}

[[gnu::always_inline]] inline Value *writableScalar(Shell &shell, Slot slot, bool isInteger) {
  Variable *variable = shell.variables.findPlain(slot, isInteger ? kInteger : 0);
  return variable ? &variable->value : nullptr;
}

[[gnu::always_inline]] inline Value *writableElement(Shell &shell, Slot slot, const Value &subscript, bool isInteger) {
  Variable *variable = shell.variables.findPlain(slot, isInteger ? kIndexed | kInteger : kIndexed);
  if (!variable || !variable->indexed || variable->indexed->isShared() || !subscript.isInteger())
    return nullptr;
  return variable->indexed->find(subscript.integer());
}

// A value that is moved from needs no destructor, so the stack just shrinks over it.
[[gnu::always_inline]] inline void moveInto(Value *place, Value &value) {
  place->~Value();
  new (place) Value(std::move(value));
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
#define DISPATCH()                                                                                                     \
  do {                                                                                                                 \
    CHECK(fitsStack(top));                                                                                             \
    goto *handlers[static_cast<size_t>(pc->op)];                                                                       \
  } while (false)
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
#define PUSH_IF_IMMEDIATE(value)                                                                                       \
  do {                                                                                                                 \
    if ((value).isImmediate()) [[likely]] {                                                                            \
      PUSH(value);                                                                                                     \
      NEXT();                                                                                                          \
    }                                                                                                                  \
  } while (false)
#define SAVE()                                                                                                         \
  do {                                                                                                                 \
    pc_ = pc;                                                                                                          \
    top_ = top;                                                                                                        \
  } while (false)
#define BINARY(result)                                                                                                 \
  --top;                                                                                                               \
  CHECK(top->isInteger());                                                                                             \
  UNARY(result)
#define UNARY(result)                                                                                                  \
  CHECK(top[-1].isInteger());                                                                                          \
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
  const void *const *handlers = shell.isCareful() ? kCareful : kQuick;
  const Instruction *pc = pc_;
  Value *top = top_;
  int64_t left = 0, right = 0;
  const Value *found = nullptr;
  Value *place = nullptr;
  int status = 0; // For afterQuickCommand.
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
#define SLOW(name) on##name : RUN_METHOD(name) MOVE_ON(takeJump());
#define FALLBACK(name) slow##name : RUN_METHOD(name) MOVE_ON(takeJump());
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
  handlers = shell.isCareful() ? kCareful : kQuick;
  MOVE_ON(takeJump());

afterQuickCommand:
  lastCommand_ = pc;
  shell.setStatus(status);
  if (!status || !(pc->flags & Instruction::kChecks))
    NEXT();
onCheckStatus:
  if (!shell.status || (!shell.is(ShellOption::ErrExit) && !shell.traps.hasError()))
    NEXT();
attend:
  SAVE();
  if (!settle(pc->op == Op::CheckStatus || pc->flags & Instruction::kChecks))
    return;
  pc = pc_;
  top = top_;
  handlers = shell.isCareful() ? kCareful : kQuick;
  DISPATCH();

  // The stack.
onPushConstant:
  found = &program_.constants[pc->a];
  PUSH_IF_IMMEDIATE(*found);
  if (found->isHuge()) [[unlikely]]
    shell.proc.meter().fuel -= static_cast<int64_t>(workToUse(*found));
  PUSH(*found);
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
  CHECK(pc->a < top - base_);
  new (top) Value(top[-1 - pc->a]);
  ++top;
  NEXT();
onSlide:
  CHECK(pc->a < top - base_);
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
  CHECK(shell.blocks.size() == firstBlock_);
  SAVE();
  return;
onNextCommand:
  CHECK(top == base_ && shell.blocks.size() == firstBlock_);
  if (parseEpoch_ == shell.parseEpoch())
    NEXT();
  SAVE();
  restart = {static_cast<size_t>(pc->a), pc->b};
  return;
onSyntaxError:
  SAVE();
  shell.reportSyntaxError(source ? source->label : "command substitution", constant(pc->a).view(), pc->b + lineOffset_);
  stopAtSyntaxError(static_cast<SyntaxErrorEffect>(pc->c));
  return;
onSetStatus:
  shell.status = pc->a;
  NEXT();
onInvertStatus:
  shell.status = !shell.status;
  if (pc->c)
    shell.simpleStatus = shell.status;
  NEXT();
onRepeat:
  CHECK(top == base_);
  shell.blocks.top(OpenBlock::Kind::Loop).status = shell.status;
  // Straight-line code counts no work of its own, so a pass is charged by its length. The distance is negative.
  shell.proc.meter().fuel += pc->b >> 2;
  if (shell.proc.meter().fuel >= 0) [[likely]]
    MOVE_ON(pc->b);
  SAVE();
  shell.proc.endTimeSlice();
  jump(*pc);
  goto afterCommand;
onBeginAssigning:
  shell.substitutionStatus = 0;
  NEXT();
onEndAssigning:
  shell.setStatus(pc->c ? shell.substitutionStatus : 0);
  shell.lastArgument.setEmpty();
  lastCommand_ = pc;
  NEXT();

  // Parameters and assignment.
onLoadVariable:
  found = scalarIn(shell, slotOf[pc->a]);
  if (!found) [[unlikely]]
    goto onLoad;
  PUSH_IF_IMMEDIATE(*found);
  if (found->isUnset() || found->isHuge()) [[unlikely]]
    goto onLoad;
  PUSH(*found);
  NEXT();
onLoadElement:
  found = elementIn(shell, slotOf[pc->a], top[-1]);
  if (!found || found->isHuge()) [[unlikely]]
    goto onLoad;
  new (top - 1) Value(*found);
  NEXT();
onLoadPositional:
  if (static_cast<size_t>(pc->a) - 1 >= shell.arguments.size()) [[unlikely]]
    goto onLoad;
  found = &shell.arguments.all()[pc->a - 1];
  PUSH_IF_IMMEDIATE(*found);
  if (found->isHuge()) [[unlikely]]
    goto onLoad;
  PUSH(*found);
  NEXT();
onJumpIfVacant:
  if (top[-1].isUnset()) {
    top[-1] = Value::emptyText();
    MOVE_ON(pc->b);
  }
  JUMP_IF(top[-1].isList() ? top[-1].list().items.empty() : pc->c && top[-1].isEmpty());
onSplitWord:
  if (top[-1].isInteger() && shell.variables.leavesIntegersWhole()) [[likely]]
    NEXT();
  goto slowSplitWord;
onStore:
  place = writableScalar(shell, slotOf[pc->a], top[-1].isInteger());
  if (!place) [[unlikely]]
    goto slowStore;
  moveInto(place, top[-1]);
  --top;
  NEXT();
onAssign:
  lastCommand_ = pc;
  place = writableScalar(shell, slotOf[pc->a], top[-1].isInteger());
  if (!place) [[unlikely]]
    goto slowAssign;
  moveInto(place, top[-1]);
  --top;
  shell.setStatus(0);
  shell.lastArgument.setEmpty();
  NEXT();
onStoreElement:
  place = pc->c ? nullptr : writableElement(shell, slotOf[pc->a], top[-1], top[-2].isInteger());
  if (!place) [[unlikely]]
    goto slowStoreElement;
  moveInto(place, top[-2]);
  top -= 2;
  NEXT();

  // Tests.
onTest:
  if (pc->c < kSameText && pc->b && top == base_ + 3 && top[-3].isInteger() && top[-1].isInteger()) [[likely]] {
    CHECK(top[-2].isImmediate()); // The operator.
    status = !holds(pc->c, top[-3].integer(), top[-1].integer());
    top -= 3;
    shell.lastArgument.setBracket();
    goto afterQuickCommand;
  }
  if (pc->c < kSameText) {
    if (top - base_ != 3 || !top[-3].toInteger(left) || !top[-1].toInteger(right)) [[unlikely]]
      goto slowTest;
    status = !holds(pc->c, left, right);
  } else if (pc->c < kEmptyText) {
    CHECK(top - base_ == 3);
    status = top[-3].hasSameText(top[-1]) == (pc->c == kDifferentText);
  } else {
    status = top[-1].isEmpty() == (pc->c == kSomeText);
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
  --top;
  status = top->integer() < 0 ? 2 : top->integer() == 0;
  goto afterQuickCommand;
onArithmeticStatus:
  --top;
  status = top->integer() == 0;
  goto afterQuickCommand;

  // Arithmetic.
onEvaluate:
  if (top[-1].isInteger()) [[likely]]
    NEXT();
  goto slowEvaluate;
onRequireInteger:
  if (top[-1 - pc->a].isInteger()) [[likely]]
    NEXT();
  if (!top[-1 - pc->a].toInteger(left)) [[unlikely]]
    MOVE_ON(pc->b);
  top[-1 - pc->a] = Value(left);
  NEXT();
onJumpIfAssociative:
  if (shell.variables.stored(slotOf[pc->a]).is(kAssociative | kNameref)) [[unlikely]]
    goto slowJumpIfAssociative;
  NEXT();
onLoadNumber:
  found = scalarIn(shell, slotOf[pc->a]);
  if (!found || !found->toInteger(left)) [[unlikely]]
    goto slowLoadNumber;
  PUSH(left);
  NEXT();
onLoadNumberAt:
  found = elementIn(shell, slotOf[pc->a], top[-1]);
  if (!found || !found->toInteger(left)) [[unlikely]]
    goto slowLoadNumberAt;
  UNARY(left);
onStoreNumber:
  place = writableScalar(shell, slotOf[pc->a], true);
  if (!place) [[unlikely]]
    goto slowStoreNumber;
  *place = Value(top[-1].integer());
  NEXT();
onStoreNumberAt:
  place = writableElement(shell, slotOf[pc->a], top[-2], true);
  if (!place) [[unlikely]]
    goto slowStoreNumberAt;
  *place = Value(top[-1].integer());
  BINARY(top->integer());
onIncrement:
  place = writableScalar(shell, slotOf[pc->a], true);
  if (!place || !place->isInteger()) [[unlikely]]
    goto slowIncrement;
  left = place->integer();
  place->replaceInteger(wrap(bitsOf(*place) + pc->b));
  PUSH(pc->c ? left : place->integer());
  NEXT();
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
  --top;
  JUMP_IF(top->integer() == 0);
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
