// The dispatch loop. Rules for a handler that is written out here:
// - `pc` and `top` live in registers, and the frame's copies are stale. So it must not throw, suspend or allocate.
//   For anything that might, it goes to the instruction's method, before it has changed anything.
// - It may assume that nothing is being traced, trapped, exported wholesale or shadowed by a function. While any of
//   that is on, every instruction goes through `careful` first.
// - It may assume what verify() has checked of the operands, and that the arithmetic instructions get integers, which
//   need no destructor.
#include "vm/shell/quick_steps.h"

namespace vshvm {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DISPATCH()                                                                                                     \
  do {                                                                                                                 \
    CHECK(fitsStack(top));                                                                                             \
    goto *handlers[pc->handler];                                                                                       \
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
#define SAVE()                                                                                                         \
  do {                                                                                                                 \
    pc_ = pc;                                                                                                          \
    top_ = top;                                                                                                        \
  } while (false)
#define TRY(...)                                                                                                       \
  do {                                                                                                                 \
    if (quick.run<__VA_ARGS__>()) [[likely]]                                                                           \
      DISPATCH();                                                                                                      \
  } while (false)
#define QUICK(name)                                                                                                    \
  on##name : quick.run<name>();                                                                                        \
  DISPATCH();
#define QUICK_OR(name, otherwise)                                                                                      \
  on##name : TRY(name);                                                                                                \
  goto otherwise;
// NOLINTEND(bugprone-macro-parentheses)

void Frame::dispatch() {
  using enum Op;
  static const void *const kQuick[] = {
#define OP(name, ...) &&on##name,
#include "compiler/opcodes.def"
#define FUSE(name, ...) &&fused##name,
#include "compiler/fusions.def"
  };
  static const void *const kCareful[] = {
#define OP(name, ...) &&careful,
#include "compiler/opcodes.def"
#define FUSE(name, ...) &&careful,
#include "compiler/fusions.def"
  };
  Shell &shell = shell_;
  const void *const *handlers = shell.isCareful() ? kCareful : kQuick;
  QuickSteps quick(*this);
  const Instruction *&pc = quick.pc;
  Value *&top = quick.top;
  int64_t left = 0, right = 0;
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
  if (!shell.status || !actsOnFailure())
    NEXT();
attend:
  SAVE();
  if (!settle(pc->op == Op::CheckStatus || pc->flags & Instruction::kChecks))
    return;
  pc = pc_;
  top = top_;
  handlers = shell.isCareful() ? kCareful : kQuick;
  DISPATCH();

#define FUSE(name, ...)                                                                                                \
  fused##name : TRY(__VA_ARGS__);                                                                                      \
  goto *kQuick[static_cast<size_t>(pc->op)];
#include "compiler/fusions.def"

  // clang-format off
  QUICK(PushConstant) QUICK(PushInteger) QUICK(Pop) QUICK(Jump) QUICK(JumpIfFailed) QUICK(JumpIfZero) QUICK(EndAssigning)
  QUICK(Add) QUICK(Subtract) QUICK(Multiply) QUICK(ShiftLeft) QUICK(ShiftRight) QUICK(BitAnd) QUICK(BitOr) QUICK(BitXor)
  QUICK(Compare) QUICK(AddInteger) QUICK(MultiplyInteger) QUICK(DivideInteger) QUICK(RemainderInteger)
  QUICK(CompareInteger)

  QUICK_OR(LoadVariable, onLoad)
  QUICK_OR(LoadElement, onLoad)
  QUICK_OR(LoadPositional, onLoad)
  QUICK_OR(SplitWord, slowSplitWord)
  QUICK_OR(Store, slowStore)
  QUICK_OR(StoreElement, slowStoreElement)
  QUICK_OR(TestNumbers, slowTestNumbers)
  QUICK_OR(JumpIfAssociative, slowJumpIfAssociative)
  QUICK_OR(LoadNumber, slowLoadNumber)
  QUICK_OR(LoadNumberAt, slowLoadNumberAt)
  QUICK_OR(StoreNumber, slowStoreNumber)
  QUICK_OR(StoreNumberAt, slowStoreNumberAt)
  QUICK_OR(Increment, slowIncrement)
  QUICK_OR(Divide, slowDivide)
  QUICK_OR(Remainder, slowRemainder)
      // clang-format on

      // The stack.
      onPushTag : new (top++) Value(static_cast<Value::Tag>(pc->a));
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
  TRY(Repeat);
  shell.blocks.top(OpenBlock::Kind::Loop).status = shell.status;
  shell.proc.meter().fuel -= workOfPass(*pc);
  SAVE();
  shell.proc.endTimeSlice();
  jump(*pc);
  goto afterCommand;
onBeginAssigning:
  shell.substitutionStatus = 0;
  NEXT();

  // Parameters and assignment.
onJumpIfVacant:
  if (top[-1].isUnset()) {
    top[-1] = Value::emptyText();
    MOVE_ON(pc->b);
  }
  JUMP_IF(top[-1].isList() ? top[-1].list().items.empty() : pc->c && top[-1].isEmpty());
onAssign:
  TRY(Assign);
  lastCommand_ = pc;
  goto slowAssign;

  // Tests.
onTest:
  TRY(Test);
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
onConditionStatus:
  status = statusOfCondition(*--top);
  goto afterQuickCommand;
onArithmeticStatus:
  status = (--top)->integer() == 0;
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
