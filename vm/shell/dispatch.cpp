// The dispatch loop. Rules for a handler that is written out here:
// - `pc` and `top` live in registers, and the frame's copies are stale. So it must not throw, suspend or allocate.
//   For anything that might, it goes to the instruction's method, before it has changed anything.
// - It may assume that nothing is being traced, trapped, exported wholesale or shadowed by a function. While any of
//   that is on, every instruction goes through `careful` first.
// - It may assume what verify() has checked of the operands, and that the arithmetic instructions get integers, which
//   need no destructor.
#include "vm/shell/integer_steps.h"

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
// After a method. With a branch, which is predicted, the next instruction need not wait for the distance to be loaded.
#define GO_ON()                                                                                                        \
  do {                                                                                                                 \
    if (jump_ == 1) [[likely]]                                                                                         \
      NEXT();                                                                                                          \
    MOVE_ON(takeJump());                                                                                               \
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
#define TRY_INTEGERS(...)                                                                                              \
  do {                                                                                                                 \
    if (quick.runOnIntegers<__VA_ARGS__>()) [[likely]]                                                                 \
      DISPATCH();                                                                                                      \
  } while (false)
#define INTEGER(name)                                                                                                  \
  on##name : quick.runOnIntegers<name>();                                                                              \
  DISPATCH();
#define INTEGER_OR_SLOW(name)                                                                                          \
  on##name : TRY_INTEGERS(name);                                                                                       \
  goto slow##name;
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
  IntegerSteps quick(*this);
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
  case Op::NextWord: goto slowNextWord;
  case Op::Test:
  case Op::TestText:
  case Op::Shift:
  case Op::LeaveCall:
  case Op::LeaveLoop:
  case Op::GiveStatus: goto slowInlined;
  case Op::TestUnary: goto slowTestUnary;
  case Op::TestPattern: goto slowTestPattern;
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
#define SLOW(name) on##name : RUN_METHOD(name) GO_ON();
#define FALLBACK(name) slow##name : RUN_METHOD(name) GO_ON();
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
  GO_ON();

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
#define FUSE_INTEGERS(name, ...)                                                                                       \
  fused##name : TRY_INTEGERS(__VA_ARGS__);                                                                             \
  goto *kQuick[static_cast<size_t>(pc->op)];
#include "compiler/fusions.def"

  // clang-format off
  QUICK(PushConstant) QUICK(Pop) QUICK(Jump) QUICK(JumpIfFailed) QUICK(EndAssigning)

  QUICK_OR(NextWord, slowNextWord)
  QUICK_OR(JumpIfMatch, slowJumpIfMatch)
  QUICK_OR(JumpUnlessMatch, slowJumpUnlessMatch)
  QUICK_OR(LoadVariable, onLoad)
  QUICK_OR(LoadElement, slowLoadElement)
  QUICK_OR(LoadPositional, onLoad)
  QUICK_OR(Length, slowLength)
  QUICK_OR(JumpIfSet, slowJumpIfSet)
  QUICK_OR(Store, slowStore)
  QUICK_OR(StoreElement, slowStoreElement)
  QUICK_OR(TestText, slowInlined)
  QUICK_OR(Shift, slowInlined)
  QUICK_OR(LeaveLoop, slowInlined)
  QUICK_OR(GiveStatus, slowInlined)
  QUICK_OR(TestUnary, slowTestUnary)
  QUICK_OR(TestPattern, slowTestPattern)
  QUICK_OR(LoadNumberAt, slowLoadNumberAt)
  QUICK_OR(StoreNumberAt, slowStoreNumberAt)

  INTEGER(PushInteger) INTEGER(LoadSpecial) INTEGER(JumpIfZero) INTEGER(Add) INTEGER(Subtract) INTEGER(Multiply)
  INTEGER(ShiftLeft) INTEGER(ShiftRight) INTEGER(BitAnd) INTEGER(BitOr) INTEGER(BitXor) INTEGER(Compare)
  INTEGER(AddInteger) INTEGER(MultiplyInteger) INTEGER(DivideInteger) INTEGER(RemainderInteger) INTEGER(CompareInteger)

  INTEGER_OR_SLOW(SplitWord) INTEGER_OR_SLOW(TestNumbers) INTEGER_OR_SLOW(JumpIfAssociative) INTEGER_OR_SLOW(LoadNumber)
  INTEGER_OR_SLOW(StoreNumber) INTEGER_OR_SLOW(Increment) INTEGER_OR_SLOW(Divide) INTEGER_OR_SLOW(Remainder)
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
  SAVE();
  shell.proc.work(pc->a);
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

  // Commands.
onLeaveCall:
  if (!quick.run<LeaveCall>()) [[unlikely]]
    goto slowInlined;
  if (shell.blocks.size() != firstBlock_ || shell.proc.pendingSignals)
    goto attend;
  SAVE();
  return;
onTest:
  if (top - base_ != 3 || !top[-3].toInteger(left) || !top[-1].toInteger(right)) [[unlikely]]
    goto slowInlined;
  status = !holds(pc->c, left, right);
  if (pc->b)
    shell.lastArgument.setBracket();
  else
    shell.lastArgument.set(std::move(top[-1]));
  while (top != base_)
    (--top)->~Value();
  goto afterQuickCommand;
onConditionStatus:
  status = statusOfCondition((--top)->integer());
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
