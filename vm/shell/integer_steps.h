// The quick paths of instructions on integers. Only the dispatch loop includes this, and its rules hold here.
//
// A run of them keeps its operands in registers, and leaves the stack and `pc` alone until a step has an effect and so
// commits. A step that returns false gives up all that was done since, and the loop does it again the plain way.
// Everything is inlined, so the counts below are known when it is compiled, and cost nothing. A call that took the
// address of one, even std::exchange, would put them all in memory.
#pragma once

#include "vm/shell/quick_steps.h"

namespace vshvm {

// It extends QuickSteps, since with a reference to them GCC would keep both in memory.
class Frame::IntegerSteps : public QuickSteps {
public:
  [[gnu::always_inline]] explicit IntegerSteps(Frame &frame) : QuickSteps(frame) {}

  template <Op... kOps> [[VSHVM_WHOLE_RUN]] bool runOnIntegers() {
    done_ = taken_ = heldCount_ = 0;
    first_ = second_ = third_ = 0;
    return (step(Is<kOps>()) && ...) && commit();
  }

private:
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define STEP(name) [[gnu::always_inline]] bool step(Is<Op::name>)

  // Operands.
  STEP(PushInteger) { return hold(instruction().a); }
  STEP(PushConstant) { return height() == 1 && hold(0); } // The operator of a Test, which never looks at it.
  STEP(LoadNumber) { return holdNumberIn(scalar(done_)); }
  STEP(LoadVariable) { return holdNumberIn(scalar(done_)); }
  STEP(LoadPositional) { return holdNumberIn(positional(done_)); }
  STEP(LoadSpecial) { return hold(instruction().a == '#' ? std::ssize(shell_.arguments.all()) : shell_.status); }
  STEP(SplitWord) { return hasInteger() && shell_.variables.leavesIntegersWhole() && pass(); }
  STEP(JumpIfAssociative) {
    const Variable *variable = shell_.variables.find(slot(done_));
    return !(variable && variable->is(kAssociative | kNameref)) && pass();
  }
  STEP(Pop) {
    take();
    return pass();
  }

  // Control.
  STEP(Jump) { return commit() && run<Op::Jump>(); }
  STEP(JumpIfFailed) { return commit() && run<Op::JumpIfFailed>(); }
  STEP(Repeat) { return commit() && run<Op::Repeat>(); }
  STEP(JumpIfZero) {
    const int64_t condition = take();
    return commit() && jumpIf(condition == 0);
  }

  // Assignment.
  STEP(Assign) { return store(take()) && commit() && endAssigning(0); }
  STEP(StoreNumber) {
    const int64_t number = take();
    return store(number) && hold(number) && commit();
  }
  STEP(Increment) {
    Value *place = writableScalar(true, done_);
    if (!place || !place->isInteger()) [[unlikely]]
      return false;
    const int64_t before = place->integer(), after = sum(before, instruction().b);
    place->replaceInteger(after);
    return hold(instruction().c ? before : after) && commit();
  }

  // Tests. Each outcome has its own ending, in which the status is a constant and the jump that follows is known.
  STEP(Test) {
    const int64_t right = take();
    take();
    if (!hasInteger() || !instruction().b)
      return false;
    const int64_t left = take();
    if (!(holds(instruction().c, left, right) ? endTest(0) : endTest(1)))
      return false;
    shell_.lastArgument.setBracket();
    return true;
  }
  STEP(TestNumbers) {
    if (!hasInteger())
      return false;
    const int64_t right = take();
    return hasInteger() && hold(holds(instruction().c, take(), right));
  }
  STEP(ConditionStatus) { return endTest(statusOfCondition(take())); }
  STEP(ArithmeticStatus) { return take() == 0 ? endTest(1) : endTest(0); }

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define BINARY(name, applies, result)                                                                                  \
  STEP(name) {                                                                                                         \
    const int64_t right = take(), left = take();                                                                       \
    return (applies) && hold(result);                                                                                  \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  BINARY(Add, true, sum(left, right))
  BINARY(Subtract, true, static_cast<int64_t>(bitsOf(left) - bitsOf(right)))
  BINARY(Multiply, true, product(left, right))
  BINARY(Divide, right > 0, quotient(left, right))
  BINARY(Remainder, right > 0, remainder(left, right))
  BINARY(ShiftLeft, true, static_cast<int64_t>(bitsOf(left) << (right & 63)))
  BINARY(ShiftRight, true, left >> (right & 63))
  BINARY(BitAnd, true, (left & right))
  BINARY(BitOr, true, left | right)
  BINARY(BitXor, true, left ^ right)
  BINARY(Compare, true, holds(instruction().c, left, right))
  STEP(AddInteger) { return hold(sum(take(), instruction().a)); }
  STEP(MultiplyInteger) { return hold(product(take(), instruction().a)); }
  STEP(DivideInteger) { return hold(quotient(take(), instruction().a)); }
  STEP(RemainderInteger) { return hold(remainder(take(), instruction().a)); }
  STEP(CompareInteger) { return hold(holds(instruction().c, take(), instruction().a)); }

#undef BINARY
#undef STEP

  [[gnu::always_inline]] const Instruction &instruction() const { return pc[done_]; }
  [[gnu::always_inline]] bool pass() {
    ++done_;
    return true;
  }

  [[gnu::always_inline]] bool hasInteger() const { return heldCount_ > 0 || top[-1 - taken_].isInteger(); }
  [[gnu::always_inline]] ptrdiff_t height() const { return top - taken_ + heldCount_ - frame_.base_; }
  [[gnu::always_inline]] int64_t take() {
    if (heldCount_ == 0) {
      CHECK(hasInteger());
      ++taken_;
      return top[-taken_].integer();
    }
    --heldCount_;
    const int64_t number = first_;
    first_ = second_;
    second_ = third_;
    return number;
  }
  [[gnu::always_inline]] bool hold(int64_t number) {
    CHECK(heldCount_ < 3);
    ++heldCount_;
    third_ = second_;
    second_ = first_;
    first_ = number;
    return pass();
  }
  static constexpr int64_t kNoNumber = INT64_MIN; // It has too many digits for a plain decimal.
  [[gnu::noinline]] static int64_t numberInText(const Value &value) {
    int64_t number = 0;
    return value.toInteger(number) ? number : kNoNumber;
  }
  [[gnu::always_inline]] bool holdNumberIn(const Value *value) {
    if (!value) [[unlikely]]
      return false;
    if (value->tag() == Value::Tag::Integer) [[likely]]
      return hold(value->integer());
    const int64_t parsed = numberInText(*value);
    return parsed != kNoNumber && hold(parsed);
  }
  [[gnu::always_inline]] bool store(int64_t number) {
    Value *place = writableScalar(true, done_);
    if (!place) [[unlikely]]
      return false;
    if (place->tag() == Value::Tag::Integer) [[likely]]
      place->replaceInteger(number);
    else
      *place = Value(number);
    return true;
  }
  [[gnu::always_inline]] bool endTest(int status) {
    return !isActedOn(status, done_) && commit() && endCommand(status);
  }

  // Brings the stack and `pc` up to date.
  [[gnu::always_inline]] bool commit() {
    CHECK(heldCount_ < 3);
    top -= taken_;
    if (heldCount_ > 1)
      new (top++) Value(second_);
    if (heldCount_ > 0)
      new (top++) Value(first_);
    pc += done_;
    done_ = taken_ = heldCount_ = 0;
    return true;
  }

  // Arithmetic wraps around.
  static uint64_t bitsOf(int64_t number) { return static_cast<uint64_t>(number); }
  static int64_t sum(int64_t left, int64_t right) { return static_cast<int64_t>(bitsOf(left) + bitsOf(right)); }
  static int64_t product(int64_t left, int64_t right) { return static_cast<int64_t>(bitsOf(left) * bitsOf(right)); }

  // For a positive divisor. Processors divide 32-bit numbers faster, and a power of two needs no division.
  static bool areSmall(int64_t left, int64_t right) { return bitsOf(left | right) >> 32 == 0; }
  static bool isShift(int64_t left, int64_t right) { return left >= 0 && (right & (right - 1)) == 0; }
  [[gnu::always_inline]] static int64_t quotient(int64_t left, int64_t right) {
    if (isShift(left, right))
      return left >> __builtin_ctzll(bitsOf(right));
    return areSmall(left, right) ? static_cast<uint32_t>(left) / static_cast<uint32_t>(right) : left / right;
  }
  [[gnu::always_inline]] static int64_t remainder(int64_t left, int64_t right) {
    if (isShift(left, right))
      return left & (right - 1);
    return areSmall(left, right) ? static_cast<uint32_t>(left) % static_cast<uint32_t>(right) : left % right;
  }

  // Since the last commit: instructions, values taken from the stack, and values that belong on it.
  int done_ = 0, taken_ = 0, heldCount_ = 0;
  int64_t first_ = 0, second_ = 0, third_ = 0; // From the top down.
};

} // namespace vshvm
