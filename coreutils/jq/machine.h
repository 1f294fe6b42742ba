// Runs a Program. Calls and choices live on the heap, so a deep recursion meets the memory limit and no other.
//
// The stack holds only the temporaries of the running function. A call moves them into its continuation, and a choice
// keeps a copy. So a value that nothing can come back to has one owner, and is updated in place.
#pragma once

#include "coreutils/jq/program.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace vshvm::jq {

class Machine {
public:
  Machine(const Program &program, Host &host);

  // `yield` gets each output, and returns an Error to stop, or null. The result is the Error that ended the run, or
  // null.
  Value run(Value input, llvm::function_ref<Value(const Value &)> yield);

private:
  static constexpr uint32_t kNoHandler = UINT32_MAX;
  using Address = const Instruction *;

  struct Choice {
    enum class Kind : uint8_t { Fork, Try, Iterate, Range } kind;
    uint32_t savedStart; // Of its copy of the stack in saved_.
    uint32_t handler;    // The Try choice that was in force.
    uint32_t position;   // Of the next child.
    Address resume;
    Value frame, trail;
  };

  Value &top() { return stack_.back(); }
  Value &under(size_t depth = 1) { return (&stack_.back())[-static_cast<ptrdiff_t>(depth)]; }
  Value pop();
  void replace(size_t count, Value result);
  const Value &enclosingFrame(uint32_t levels) const;
  Value &variable(const Instruction &instruction) const { return enclosingFrame(instruction.b).slots()[instruction.a]; }
  bool isTracking(const Instruction &instruction) const { return instruction.tracks && !trail_.isNull(); }

  // These give where to go on, or null if there is nowhere.
  Address backtrack();
  Address unwind();
  Address call(const Instruction &instruction, Address next);
  Address returnToCaller();

  void pushChoice(Choice::Kind kind, Address resume, size_t kept);
  void restore(Choice &choice, size_t ownValues, bool isLast);
  void cutTo(size_t count);
  Value makeFrame(const Function &function);

  // These replace their operands with a result or an Error.
  void index(const Instruction &instruction, const Value &key);
  void getPath(const Instruction &instruction);
  void makeObject(size_t count);
  void makeString(size_t count);
  void endPath();
  void assign(const Instruction &instruction);
  // These leave a choice to backtrack into, and are false if they left an Error in its place.
  bool startIteration(const Instruction &instruction, Address next);
  bool startRange(Address next);

  bool followsTrail(const Value &value) const;
  void extendTrail(Value key, const Value &reached);

  const Program &program_;
  Host &host_;
  Vector<Value> stack_, saved_;
  Vector<Choice> choices_;
  Value frame_, mainFrame_;
  Value trail_; // In a path expression, [the value reached, its key, the trail before]. Otherwise null.
  uint32_t handler_ = kNoHandler;
  size_t labelCount_ = 0;
};

} // namespace vshvm::jq
