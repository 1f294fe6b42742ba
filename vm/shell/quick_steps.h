// The quick paths of instructions, on any values. Only the dispatch loop includes this, and its rules hold here.
// Each step either does its instruction whole and moves on, or changes nothing and returns false.
#pragma once

#include "vm/shell/frame.h"

// A WebAssembly frame has room for each local of all that is inlined, and every shell call has a frame of the loop.
#if defined(__wasm__)
#define VSHVM_WHOLE_RUN gnu::noinline
#else
#define VSHVM_WHOLE_RUN gnu::always_inline
#endif

namespace vshvm {

// It is a local of the loop, and all its functions are inlined, so its members live in registers.
class Frame::QuickSteps {
public:
  [[gnu::always_inline]] explicit QuickSteps(Frame &frame)
      : pc(frame.pc_), top(frame.top_), frame_(frame), shell_(frame.shell_), slots_(frame.linked_.slots.data()) {}

  template <Op... kOps> [[VSHVM_WHOLE_RUN]] bool run() { return (step(Is<kOps>()) && ...); }

  const Instruction *pc;
  Value *top;

protected:
  template <Op kOp> using Is = std::integral_constant<Op, kOp>;
  static constexpr Attributes kNotScalar = kArray | kNameref | kComputed;

  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define STEP(name) [[gnu::always_inline]] bool step(Is<Op::name>)

  // The stack.
  STEP(PushConstant) {
    const Value &constant = frame_.program_.constants[pc->a];
    if (constant.isImmediate()) [[likely]]
      return push(constant);
    if (constant.isHuge()) [[unlikely]]
      shell_.proc.meter().fuel -= static_cast<int64_t>(workToUse(constant));
    return push(constant);
  }
  STEP(Pop) { return popIf(true) && next(); }

  // Control.
  STEP(Jump) { return jumpIf(true); }
  STEP(JumpIfFailed) { return jumpIf(shell_.status != 0); }
  STEP(Repeat) {
    CHECK(top == frame_.base_);
    int64_t &fuel = shell_.proc.meter().fuel;
    if (fuel < pc->a || shell_.proc.pendingSignals) [[unlikely]]
      return false;
    fuel -= pc->a;
    shell_.blocks.top(OpenBlock::Kind::Loop).status = shell_.status;
    return jumpIf(true);
  }
  STEP(NextWord) {
    OpenBlock &loop = shell_.blocks.top(OpenBlock::Kind::Loop);
    Vector<Value> &words = loop.held.list().items;
    if (loop.nextWord == words.size())
      return jumpIf(true);
    Value *place = writableScalar(false);
    if (!place) [[unlikely]]
      return false;
    *place = std::move(words[loop.nextWord]);
    ++loop.nextWord;
    return next();
  }
  STEP(JumpIfMatch) {
    const ShortPattern *pattern = shortPattern();
    return pattern && jumpIf(popIf(pattern->matches(top[-1])));
  }
  STEP(JumpUnlessMatch) {
    const ShortPattern *pattern = shortPattern();
    return pattern && jumpIf(!popIf(pattern->matches(top[-1])));
  }
  STEP(EndAssigning) { return endAssigning(pc->c ? shell_.substitutionStatus : 0); }

  // Parameters and assignment.
  STEP(LoadVariable) {
    const Value *value = scalar();
    if (value && value->isImmediate()) [[likely]]
      return push(*value);
    return value && (value->isUnset() ? pushMissing() : !value->isHuge() && push(*value));
  }
  STEP(LoadElement) {
    const Value *value = element(top[-1]);
    if (!value || value->isHuge()) [[unlikely]]
      return false;
    --top;
    return push(*value);
  }
  STEP(LoadPositional) {
    const Value *value = positional();
    if (value && value->isImmediate()) [[likely]]
      return push(*value);
    return value ? !value->isHuge() && push(*value) : pc->a != 0 && pushMissing();
  }
  STEP(Length) {
    const Value *value = pc->c == 0 ? scalar() : nullptr;
    return value && value->isShortText() && value->isAscii() && push(static_cast<int64_t>(value->view().size()));
  }
  STEP(JumpIfSet) { return !top[-1].isList() && jumpIf(!popIf(pc->c ? top[-1].isEmpty() : top[-1].isUnset())); }
  STEP(Store) { return popInto(placeForTop()) && next(); }
  STEP(Assign) { return popInto(placeForTop()) && endAssigning(0); }
  STEP(StoreElement) {
    Value *place = pc->c ? nullptr : writableElement(top[-1], top[-2].isInteger());
    if (!place) [[unlikely]]
      return false;
    --top;
    return popInto(place) && next();
  }

  // Inlined builtins. The words that were expanded need not be those that were written, in number or in place.
  STEP(TestText) {
    const ptrdiff_t count = top - frame_.base_;
    bool holds = false;
    if (pc->c < kEmptyText) {
      if (count != 3 || !isEquality(top[-2], pc->c)) [[unlikely]]
        return false;
      holds = top[-3].hasSameText(top[-1]) == (pc->c == kSameText);
    } else {
      if (count != (pc->c == kLoneText ? 1 : 2)) [[unlikely]]
        return false;
      holds = top[-1].isEmpty() == (pc->c == kEmptyText);
    }
    if (!pc->b)
      return endBuiltin(!holds);
    if (isActedOn(!holds)) [[unlikely]]
      return false;
    shell_.lastArgument.setBracket();
    dropAll();
    return endCommand(!holds);
  }
  STEP(Shift) {
    const int64_t count = operandOr(1);
    if (static_cast<uint64_t>(count) > shell_.arguments.size()) [[unlikely]]
      return false;
    shell_.arguments.shift(count);
    return endBuiltin(0);
  }
  STEP(GiveStatus) { return endBuiltin(pc->c); }
  STEP(LeaveLoop) {
    if (top != frame_.base_ || shell_.blocks.size() == frame_.firstBlock_ ||
        shell_.blocks.top().kind != OpenBlock::Kind::Loop) [[unlikely]]
      return false;
    OpenBlock &loop = shell_.blocks.top();
    const Instruction *const target = pc->c ? loop.next : loop.end;
    loop.status = 0;
    endBuiltin(0);
    pc = target;
    return true;
  }
  // It starts the unwind, and stays where it is.
  STEP(LeaveCall) {
    const int64_t status = operandOr(shell_.traps.statusBeforeTrap().value_or(shell_.status));
    if (status < 0 || !shell_.calls.canReturn()) [[unlikely]]
      return false;
    takeLastArgument();
    frame_.lastCommand_ = pc;
    shell_.setStatus(static_cast<int>(status & 0xff));
    shell_.unwind = Unwind::Return;
    return true;
  }

  // [[ ]]
  STEP(TestUnary) { return (pc->c == 'n' || pc->c == 'z') && replaceTop(top[-1].isEmpty() == (pc->c == 'z')); }
  STEP(TestPattern) {
    const ShortPattern *pattern = shortPattern();
    return pattern && replaceTop(pattern->matches(top[-1]) != static_cast<bool>(pc->c));
  }
  STEP(ConditionStatus) {
    const int status = statusOfCondition(top[-1].integer());
    return !isActedOn(status) && popIf(true) && endCommand(status);
  }

  // Arithmetic on elements. The rest is in integer_steps.h.
  STEP(LoadNumberAt) {
    const Value *value = element(top[-1]);
    int64_t number = 0;
    return value && value->toInteger(number) && replaceTop(number);
  }
  STEP(StoreNumberAt) {
    Value *place = writableElement(top[-2], true);
    if (!place) [[unlikely]]
      return false;
    --top;
    *place = Value(top->integer());
    return replaceTop(top->integer());
  }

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
  // For a parameter that is not set.
  [[gnu::always_inline]] bool pushMissing() {
    if (!(pc->c & kMayBeUnset) && shell_.is(ShellOption::NoUnset))
      return false;
    return push(pc->c & kKeepsUnset ? Value() : Value::emptyText());
  }
  [[gnu::always_inline]] bool replaceTop(int64_t result) {
    top[-1] = Value(result);
    return next();
  }
  [[gnu::always_inline]] bool endCommand(int status) {
    frame_.lastCommand_ = pc;
    shell_.setStatus(status);
    return next();
  }
  [[gnu::always_inline]] bool endAssigning(int status) {
    shell_.lastArgument.setEmpty();
    return endCommand(status);
  }
  [[gnu::always_inline]] bool endBuiltin(int status) {
    if (isActedOn(status)) [[unlikely]]
      return false;
    takeLastArgument();
    return endCommand(status);
  }

  // Whether `set -e` or the ERR trap would have to see this status.
  [[gnu::always_inline]] bool isActedOn(int status, int distance = 0) const {
    return pc[distance].flags & Instruction::kChecks && status && frame_.actsOnFailure();
  }
  // A builtin's one optional integer. Negative if it has other operands.
  [[gnu::always_inline]] int64_t operandOr(int64_t usual) const {
    if (top == frame_.base_)
      return usual;
    return top == frame_.base_ + 1 && top[-1].isInteger() ? top[-1].integer() : -1;
  }
  [[gnu::always_inline]] static bool isEquality(const Value &word, uint16_t kind) {
    if (kind == kDifferentText)
      return word.isIdenticalTo(Value("!="));
    return word.isIdenticalTo(Value("=")) || word.isIdenticalTo(Value("=="));
  }
  [[gnu::always_inline]] void takeLastArgument() {
    if (top == frame_.base_)
      return shell_.lastArgument.setName(slot());
    shell_.lastArgument.set(std::move(*--top));
    dropAll();
  }
  [[gnu::always_inline]] void dropAll() {
    while (top != frame_.base_)
      (--top)->~Value();
  }
  [[gnu::always_inline]] bool popIf(bool condition) {
    if (condition)
      (--top)->~Value();
    return condition;
  }

  // False for null. A value that is moved from needs no destructor, so the stack just shrinks over it.
  [[gnu::always_inline]] bool popInto(Value *place) {
    if (!place) [[unlikely]]
      return false;
    --top;
    place->~Value();
    new (place) Value(std::move(*top));
    return true;
  }

  // Each of these is about operand A, of this instruction or of one further on. Null where the quick path does not
  // apply.
  [[gnu::always_inline]] const ShortPattern *shortPattern() const {
    if (pc->a < 0 || !top[-1].isText() || shell_.is(ShellOption::NoCaseMatch))
      return nullptr;
    const std::optional<ShortPattern> &pattern = frame_.program_.patterns[pc->a].shortForm;
    return pattern ? &*pattern : nullptr;
  }
  [[gnu::always_inline]] const Value *positional(int distance = 0) const {
    const size_t index = static_cast<size_t>(pc[distance].a) - 1;
    return index < shell_.arguments.size() ? &shell_.arguments.all()[index] : nullptr;
  }
  [[gnu::always_inline]] const Value *scalar(int distance = 0) const {
    const Variable *variable = shell_.variables.find(slot(distance));
    return variable && !variable->is(kNotScalar) ? &variable->value : nullptr;
  }
  [[gnu::always_inline]] const Value *element(const Value &subscript) const {
    const Variable *variable = shell_.variables.find(slot());
    if (!variable || variable->is(kComputed) || !variable->indexed || !subscript.isInteger())
      return nullptr;
    return std::as_const(*variable->indexed).find(subscript.integer());
  }
  [[gnu::always_inline]] Value *writableScalar(bool isInteger, int distance = 0) const {
    Variable *variable = shell_.variables.findPlain(slot(distance), isInteger ? kInteger : 0);
    return variable ? &variable->value : nullptr;
  }
  [[gnu::always_inline]] Value *placeForTop() const {
    if (Value *place = writableScalar(false)) [[likely]]
      return place;
    return top[-1].isInteger() ? writableScalar(true) : nullptr;
  }
  [[gnu::always_inline]] Value *writableElement(const Value &subscript, bool isInteger) const {
    Variable *variable = shell_.variables.findPlain(slot(), isInteger ? kIndexed | kInteger : kIndexed);
    if (!variable || !variable->indexed || variable->indexed->isShared() || !subscript.isInteger())
      return nullptr;
    return variable->indexed->find(subscript.integer());
  }

  [[gnu::always_inline]] Slot slot(int distance = 0) const { return slots_[pc[distance].a]; }

  Frame &frame_;
  Shell &shell_;
  const Slot *const slots_;
};

} // namespace vshvm
