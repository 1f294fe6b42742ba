// The quick paths of the instructions that can be fused. Only the dispatch loop includes this, and its rules hold here.
// Each step either does its instruction whole and moves on, or changes nothing and returns false.
#pragma once

#include "vm/shell/frame.h"

namespace vshvm {

// It is a local of the loop, and all its functions are inlined, so its members live in registers.
class Frame::QuickSteps {
public:
  explicit QuickSteps(Frame &frame)
      : pc(frame.pc_), top(frame.top_), frame_(frame), shell_(frame.shell_), slots_(frame.linked_.slots.data()) {}

  template <Op... kOps> [[gnu::always_inline]] bool run() { return (step(Is<kOps>()) && ...); }

  const Instruction *pc;
  Value *top;

private:
  template <Op kOp> using Is = std::integral_constant<Op, kOp>;
  static constexpr Attributes kNotScalar = kArray | kNameref | kComputed;

  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define STEP(name) [[gnu::always_inline]] bool step(Is<Op::name>)

  // The stack.
  STEP(PushConstant) {
    const Value &constant = frame_.program_.constants[pc->a];
    if (constant.isHuge()) [[unlikely]]
      shell_.proc.meter().fuel -= static_cast<int64_t>(workToUse(constant));
    return push(constant);
  }
  STEP(PushInteger) { return push(int64_t{pc->a}); }
  STEP(Pop) {
    (--top)->~Value();
    return next();
  }

  // Control.
  STEP(Jump) { return jumpIf(true); }
  STEP(JumpIfFailed) { return jumpIf(shell_.status != 0); }
  STEP(JumpIfZero) { return jumpIf((--top)->integer() == 0); }
  STEP(Repeat) {
    CHECK(top == frame_.base_);
    int64_t &fuel = shell_.proc.meter().fuel;
    if (fuel < workOfPass(*pc)) [[unlikely]]
      return false;
    fuel -= workOfPass(*pc);
    shell_.blocks.top(OpenBlock::Kind::Loop).status = shell_.status;
    return jumpIf(true);
  }
  STEP(EndAssigning) { return endAssigning(pc->c ? shell_.substitutionStatus : 0); }

  // Parameters and assignment.
  STEP(LoadVariable) {
    const Value *value = scalar();
    if (value && value->isImmediate()) [[likely]]
      return push(*value);
    return value && !value->isUnset() && !value->isHuge() && push(*value);
  }
  STEP(LoadElement) {
    const Value *value = element(top[-1]);
    if (!value || value->isHuge()) [[unlikely]]
      return false;
    --top;
    return push(*value);
  }
  STEP(LoadPositional) {
    if (static_cast<size_t>(pc->a) - 1 >= shell_.arguments.size()) [[unlikely]]
      return false;
    const Value &value = shell_.arguments.all()[pc->a - 1];
    return !value.isHuge() && push(value);
  }
  STEP(SplitWord) { return top[-1].isInteger() && shell_.variables.leavesIntegersWhole() && next(); }
  STEP(Store) { return popInto(writableScalar(top[-1].isInteger())) && next(); }
  STEP(Assign) { return popInto(writableScalar(top[-1].isInteger())) && endAssigning(0); }
  STEP(StoreElement) {
    Value *place = pc->c ? nullptr : writableElement(top[-1], top[-2].isInteger());
    if (!place) [[unlikely]]
      return false;
    --top;
    return popInto(place) && next();
  }

  // Tests. The loop has the other forms of Test.
  STEP(Test) {
    if (pc->c >= kSameText || !pc->b || top != frame_.base_ + 3 || !top[-3].isInteger() || !top[-1].isInteger())
      return false;
    CHECK(top[-2].isImmediate()); // The operator.
    if (!endCommand(!holds(pc->c, top[-3].integer(), top[-1].integer()), 3))
      return false;
    shell_.lastArgument.setBracket();
    return true;
  }
  STEP(TestNumbers) { return top[-1].isInteger() && top[-2].isInteger() && run<Op::Compare>(); }
  STEP(ConditionStatus) { return endCommand(statusOfCondition(top[-1]), 1); }
  STEP(ArithmeticStatus) { return endCommand(top[-1].integer() == 0, 1); }

  // Arithmetic.
  STEP(JumpIfAssociative) { return !shell_.variables.stored(slot()).is(kAssociative | kNameref) && next(); }
  STEP(LoadNumber) {
    const Value *value = scalar();
    if (value && value->isInteger()) [[likely]]
      return push(value->integer());
    int64_t number = 0;
    return value && value->toInteger(number) && push(number);
  }
  STEP(LoadNumberAt) {
    const Value *value = element(top[-1]);
    int64_t number = 0;
    return value && value->toInteger(number) && replaceTop(number);
  }
  STEP(StoreNumber) {
    Value *place = writableScalar(true);
    if (!place) [[unlikely]]
      return false;
    *place = Value(top[-1].integer());
    return next();
  }
  STEP(StoreNumberAt) {
    Value *place = writableElement(top[-2], true);
    if (!place) [[unlikely]]
      return false;
    *place = Value(right());
    return replaceBoth(right());
  }
  STEP(Increment) {
    Value *place = writableScalar(true);
    if (!place || !place->isInteger()) [[unlikely]]
      return false;
    const int64_t before = place->integer(), after = sum(before, pc->b);
    place->replaceInteger(after);
    return push(pc->c ? before : after);
  }
  STEP(Add) { return replaceBoth(sum(left(), right())); }
  STEP(Subtract) { return replaceBoth(static_cast<int64_t>(bitsOf(left()) - bitsOf(right()))); }
  STEP(Multiply) { return replaceBoth(product(left(), right())); }
  STEP(Divide) { return right() > 0 && replaceBoth(quotient(left(), right())); }
  STEP(Remainder) { return right() > 0 && replaceBoth(remainder(left(), right())); }
  STEP(ShiftLeft) { return replaceBoth(static_cast<int64_t>(bitsOf(left()) << (right() & 63))); }
  STEP(ShiftRight) { return replaceBoth(left() >> (right() & 63)); }
  STEP(BitAnd) { return replaceBoth(left() & right()); }
  STEP(BitOr) { return replaceBoth(left() | right()); }
  STEP(BitXor) { return replaceBoth(left() ^ right()); }
  STEP(Compare) { return replaceBoth(holds(pc->c, left(), right())); }
  STEP(AddInteger) { return replaceTop(sum(right(), pc->a)); }
  STEP(MultiplyInteger) { return replaceTop(product(right(), pc->a)); }
  STEP(DivideInteger) { return replaceTop(quotient(right(), pc->a)); }
  STEP(RemainderInteger) { return replaceTop(remainder(right(), pc->a)); }
  STEP(CompareInteger) { return replaceTop(holds(pc->c, right(), pc->a)); }

#undef STEP

  // These end a step, and return true.
  [[gnu::always_inline]] bool next() {
    ++pc;
    return true;
  }
  [[gnu::always_inline]] bool jumpIf(bool condition) {
    if (!condition)
      return next();
    pc += pc->b;
    asm(""); // A branch, which is predicted. As a conditional move, every later load would wait for the condition.
    return true;
  }
  [[gnu::always_inline]] bool push(const auto &value) {
    new (top++) Value(value);
    return next();
  }
  [[gnu::always_inline]] bool replaceTop(int64_t result) {
    CHECK(top[-1].isInteger());
    top[-1].replaceInteger(result);
    return next();
  }
  [[gnu::always_inline]] bool replaceBoth(int64_t result) {
    --top;
    CHECK(top->isInteger());
    return replaceTop(result);
  }
  [[gnu::always_inline]] bool endAssigning(int status) {
    shell_.setStatus(status);
    shell_.lastArgument.setEmpty();
    frame_.lastCommand_ = pc;
    return next();
  }

  // False if the status has to be acted on. The operands need no destructor.
  [[gnu::always_inline]] bool endCommand(int status, int operands) {
    if (pc->flags & Instruction::kChecks && status && frame_.actsOnFailure()) [[unlikely]]
      return false;
    top -= operands;
    frame_.lastCommand_ = pc;
    shell_.setStatus(status);
    return next();
  }

  // False for null. A value that is moved from needs no destructor, so the stack just shrinks over it.
  [[gnu::always_inline]] bool popInto(Value *place) {
    if (!place) [[unlikely]]
      return false;
    --top;
    if (top->isInteger() && place->isInteger()) [[likely]] {
      place->replaceInteger(top->integer());
    } else {
      place->~Value();
      new (place) Value(std::move(*top));
    }
    return true;
  }

  // Each of these four is about operand A, and is null where the quick path does not apply.
  [[gnu::always_inline]] const Value *scalar() const {
    const Variable *variable = shell_.variables.table().find(slot());
    return variable && !variable->is(kNotScalar) ? &variable->value : nullptr;
  }
  [[gnu::always_inline]] const Value *element(const Value &subscript) const {
    const Variable *variable = shell_.variables.table().find(slot());
    if (!variable || variable->is(kComputed) || !variable->indexed || !subscript.isInteger())
      return nullptr;
    return std::as_const(*variable->indexed).find(subscript.integer());
  }
  [[gnu::always_inline]] Value *writableScalar(bool isInteger) const {
    Variable *variable = shell_.variables.findPlain(slot(), isInteger ? kInteger : 0);
    return variable ? &variable->value : nullptr;
  }
  [[gnu::always_inline]] Value *writableElement(const Value &subscript, bool isInteger) const {
    Variable *variable = shell_.variables.findPlain(slot(), isInteger ? kIndexed | kInteger : kIndexed);
    if (!variable || !variable->indexed || variable->indexed->isShared() || !subscript.isInteger())
      return nullptr;
    return variable->indexed->find(subscript.integer());
  }

  [[gnu::always_inline]] Slot slot() const { return slots_[pc->a]; }
  [[gnu::always_inline]] int64_t left() const { return top[-2].integer(); }
  [[gnu::always_inline]] int64_t right() const { return top[-1].integer(); }

  // Arithmetic wraps around.
  static uint64_t bitsOf(int64_t number) { return static_cast<uint64_t>(number); }
  static int64_t sum(int64_t left, int64_t right) { return static_cast<int64_t>(bitsOf(left) + bitsOf(right)); }
  static int64_t product(int64_t left, int64_t right) { return static_cast<int64_t>(bitsOf(left) * bitsOf(right)); }

  // For a positive divisor. Processors divide 32-bit numbers faster, and a power of two needs no division.
  static bool areSmall(int64_t left, int64_t right) { return bitsOf(left | right) >> 32 == 0; }
  static bool isShift(int64_t left, int64_t right) { return left >= 0 && (right & (right - 1)) == 0; }
  [[gnu::always_inline]] static int64_t quotient(int64_t left, int64_t right) {
    if (isShift(left, right))
      return left >> std::countr_zero(bitsOf(right));
    return areSmall(left, right) ? static_cast<uint32_t>(left) / static_cast<uint32_t>(right) : left / right;
  }
  [[gnu::always_inline]] static int64_t remainder(int64_t left, int64_t right) {
    if (isShift(left, right))
      return left & (right - 1);
    return areSmall(left, right) ? static_cast<uint32_t>(left) % static_cast<uint32_t>(right) : left % right;
  }

  Frame &frame_;
  Shell &shell_;
  const Slot *const slots_;
};

} // namespace vshvm
