// One activation of a body of bytecode: a script, a function, `eval`, a trap, a subshell or a fragment. Leaving it, by
// whatever way, undoes its open loops, redirections and temporary variables.
//
// - The stack is empty between commands, and no higher than the compiler's figure plus the fields that were reserved.
// - The stack always has room for that figure, so push() does not look.
// - A body that runs to its end has closed every block that it opened.
#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

// Most instructions may scan their operands, so text is charged for once, as it is loaded.
inline size_t workToUse(const Value &value) {
  size_t work = value.view().size() / (4 * Meter::kBytesPerWork);
  if (value.isList())
    for (const Value &item : value.list().items)
      work += 1 + workToUse(item);
  return work;
}

class Frame {
public:
  Frame(Shell &shell, const LinkedProgram &linked, uint32_t body, int lineOffset)
      : shell_(shell), linked_(linked), program_(*linked.program), pc_(&program_.code[program_.bodies[body].entry]),
        headroom_(program_.bodies[body].stackSize), size_(4 + program_.bodies[body].size / 4), lineOffset_(lineOffset),
        firstBlock_(shell.blocks.size()) {
    checkStack();
    reserve(0);
  }
  Frame(const Frame &) = delete;
  ~Frame() {
    if (top_ != base_ || base_ != inlineStack() || shell_.blocks.size() != firstBlock_) [[unlikely]]
      release();
  }

  // Runs commands. An error is reported and becomes an unwind.
  void run();
  // Runs only what reports mistakes in the source.
  void checkSyntax();
  // Runs a fragment and gives its values. An error is thrown.
  std::span<Value> evaluate() {
    dispatch();
    return stack();
  }
  int line() const;
  std::string_view command() const { return commandAt(pc_); }
  // A function that it called has run commands since.
  void forgetLastCommand() { lastCommand_ = nullptr; }
  // For `exec`: those of the command that is running will not be undone.
  void keepRedirections();
  // Ahead of the command's end.
  void undoRedirections();
  // Whether what is running has an operand that was written as NAME[KEY], with its brackets not in quotes.
  bool namesElement() const { return pc_->op == Op::TestUnary || (pc_->op == Op::Call && pc_->c); }
  bool isAtFirstCommand() const;

  class PatternOperand;

  bool endsProcess = false; // Its last command may replace the process.
  // For the top level of a source.
  const Source *source = nullptr;
  std::optional<SourcePosition> restart; // Parsing has changed, so compile again from here.
  bool hitSyntaxError = false;

private:
  static constexpr size_t kInlineStack = 16;

  // What a parameter expansion names, once any indirection has been followed.
  struct Parameter {
    enum class Kind : uint8_t { Variable, Positional, Special, Constant }; // The last is `target.subscript`.

    Kind kind = Kind::Variable;
    int number = 0;
    Target target;
    String spelling; // In messages, if it was reached indirectly.

    bool isAllArguments() const { return kind == Kind::Special && (number == '@' || number == '*'); }
  };

  // The stack.
  Value *inlineStack() { return reinterpret_cast<Value *>(inlineStack_); }
  std::span<Value> stack() { return {base_, top_}; }
  Value &top() { return top_[-1]; }
  void push(Value value) {
    CHECK(fitsStack(top_ + 1));
    new (top_++) Value(std::move(value));
  }
  Value pop() {
    CHECK(top_ != base_);
    return std::move(*--top_);
  }
  // For pushes that the compiler could not count.
  void reserve(size_t count) {
    if constexpr (kChecksInvariants)
      mostHeight_ = std::max(mostHeight_, stack().size() + count + headroom_);
    if (count + headroom_ > static_cast<size_t>(limit_ - top_)) [[unlikely]]
      grow(count);
  }
  bool fitsStack(const Value *top) const {
    return top >= base_ && top <= limit_ && top - base_ <= static_cast<ptrdiff_t>(mostHeight_);
  }
  void pushField(Value value) {
    reserve(1);
    push(std::move(value));
  }
  void dropTo(Value *height) {
    std::destroy(height, top_);
    top_ = height;
  }
  void grow(size_t count);
  void release() noexcept;
  Value *findMark();
  // The values from `first` up.
  Ref<ValueList> popList(Value *first) {
    Ref<ValueList> list = makeRef<ValueList>();
    list->items = Vector<Value>(std::make_move_iterator(first), std::make_move_iterator(top_));
    top_ = first;
    return list;
  }

  Slot slotAt(int32_t name) const { return linked_.slots[name]; }
  const Value &constant(int32_t index) const { return program_.constants[index]; }
  bool isTested(const Instruction &instruction) const { return instruction.flags & Instruction::kTested; }
  void jump(const Instruction &instruction) { jump_ = instruction.b; }
  int32_t takeJump() { return std::exchange(jump_, 1); }
  // Inside a command whose status is tested, `set -e` is off.
  Override<bool> ignoreErrorsIfTested(const Instruction &instruction) {
    return {shell_.ignoresErrors, shell_.ignoresErrors || isTested(instruction)};
  }

  // dispatch.cpp
  class QuickSteps;
  class IntegerSteps;
  void dispatch();
  bool actsOnFailure() const { return shell_.is(ShellOption::ErrExit) || shell_.traps.hasError(); }
  static int statusOfCondition(int64_t result) { return result < 0 ? 2 : result == 0; }

  // frame.cpp
  void stopAtSyntaxError(SyntaxErrorEffect effect);
  bool recover(ShellError &error);
  bool settle(bool checks);
  bool resumeAfterUnwind();
  void leaveForExit();
  std::string_view commandAt(const Instruction *instruction) const;
  void keepLastCommand();
  bool beforeInstruction(const Instruction &instruction);
  bool beforeCommand(const Instruction &instruction);
  bool runWithKeywords(const Instruction &instruction, const Program::Statement &statement);

  // blocks.cpp, calls.cpp and stores.cpp
  void failLoop(const Instruction &instruction);
  void callInlined(const Instruction &instruction);
  void callDeclare(const Instruction &instruction);
  bool appendsInPlace(const Instruction &instruction);
  bool assignTemporary(Slot slot, Value value, bool appends);
  void store(const Target &target, Value value, bool appends = false);

  // The instructions that are not written out in the dispatch loop, each in the file for its subject.
#define SLOW(name) void on##name(const Instruction &instruction);
#include "vm/shell/slow_instructions.def"

  // parameters.cpp
  Parameter parameter(const Instruction &instruction);
  Parameter indirect(const Parameter &named);
  Value load(const Parameter &parameter);
  Value loadChecked(const Parameter &parameter, uint16_t bits);
  Value special(char name);
  String describe(const Parameter &parameter, bool withDollar = false) const;
  bool countsAsSet(const Value &value, const Instruction &instruction);
  std::optional<int64_t> popLength(const Instruction &instruction) {
    return instruction.b ? std::optional(pop().integer()) : std::nullopt;
  }
  std::optional<Target> resolve(const Parameter &parameter);
  Value join(Value list);
  Value describePositionals(char letter, Value value);
  Value describeVariable(const Target &target, char letter, Value value);

  // operators.cpp
  template <class Transform> static void transformEach(Value &value, Transform transform) {
    std::span<Value> items(&value, 1);
    if (value.isList()) [[unlikely]] {
      items = value.list().items;
      chargeWork(items.size());
    }
    for (Value &item : items)
      transform(item);
  }
  Value transformText(std::string_view text, char letter);
  template <bool kIsSuffix> void removeAffix(const Instruction &instruction);
  void takeSubstring(Value &value, int64_t offset, const std::optional<int64_t> &length);
  [[noreturn]] void failLength();
  int64_t lengthOf(const Value &value) const;

  // fields.cpp
  void addText(std::string_view text, bool isQuoted);
  void addSplitting(std::string_view text, bool endsWord = false);
  void endField();
  void pushFields(std::span<Value> values);

  // arithmetic.cpp and conditions.cpp
  int64_t numberIn(const Target &target);
  void storeNumber(const Target &target, int64_t number);
  bool matchesPattern(int32_t index, PatternFlags flags);
  [[noreturn]] void failOperation(const Instruction &instruction);
  void traceTest(const Instruction &instruction, const Value *left, std::string_view op, const Value &right);

  // subshells.cpp
  Shell &startSubshell(Process &child, const Instruction &instruction, Subshell kind);
  ExitStatus runSubshell(Process &child, const Instruction &instruction, Subshell kind);
  Ref<Process> forkStage();
  int runLastStageHere(const Instruction &instruction);
  void detachJob(Value description);

  Shell &shell_;
  const LinkedProgram &linked_;
  const Program &program_;
  const Instruction *pc_;
  Value *base_ = inlineStack(), *top_ = base_, *limit_ = base_ + kInlineStack;
  const uint32_t headroom_;
  const uint32_t size_; // The work that one pass over it is charged.
  const int lineOffset_;
  int32_t jump_ = 1; // How far the slow instruction that is running moves on.
  const uint32_t parseEpoch_ = shell_.parseEpoch();
  const size_t firstBlock_;
  // In the command that started last. Next to `pc_`, GCC would store both as a vector, which slows every instruction.
  const Instruction *lastCommand_ = nullptr;
  Ref<Job> job_; // The pipeline that is being started.
  Ref<OpenFile> nextInput_;
  size_t mostHeight_ = 0; // That has been promised. Kept only for CHECK.
  alignas(Value) char inlineStack_[kInlineStack * sizeof(Value)];
};

} // namespace vshvm
