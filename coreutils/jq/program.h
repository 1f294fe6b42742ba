// Bytecode for a backtracking stack machine. The code of a filter replaces the top of the stack, its input, with an
// output. To give another output it leaves a choice behind, to which the machine returns when it backtracks.
#pragma once

#include "base/cache.h"
#include "coreutils/jq/builtins/builtins.h"

namespace vshvm::jq {

// A variable is slot A of the frame that is B levels out.
enum class Opcode : uint8_t {
  Duplicate,
  Swap,
  Drop,
  Constant,     // Replace the top with constant A.
  PushConstant, // This and the next Push forms are Duplicate followed by the plain form.
  Variable,     // Replace the top with a variable.
  PushVariable,
  Field, // Index the top with constant A.
  PushField,
  Store,          // Pop into a variable.
  Take,           // Push a variable, and clear it.
  Index,          // key target -> target[key]
  GetPath,        // path target -> what is there
  Iterate,        // Replace the top with each of its children.
  Range,          // from upto by -> each number
  Binary,         // right left -> left OPERATION right
  BinaryConstant, // The same, with constant A on the right.
  Truth,          // Replace the top with true or false.
  MakeArray,      // A items, input -> array
  MakeObject,     // A keys and values, input -> object
  MakeString,     // A parts, the last first, input -> string
  Collect,        // Pop onto the array in a variable, and backtrack.
  Jump,           // Go to A.
  JumpIf,         // Pop, and go to A if it was true.
  JumpUnless,     // Pop, and go to A unless it was true.
  KeepIfTrue,     // If the top is true, drop what is under it and go to A. Otherwise pop.
  Require,        // Pop, and backtrack unless it was true.
  Fork,           // Leave a choice that goes to A.
  ForkWithoutTop, // The same, but the choice does not keep the top.
  Backtrack,
  Mark,     // Note in a variable how many choices there are.
  Cut,      // Forget the choices made since that Mark.
  TryBegin, // Until TryEnd, an error goes to A, where it replaces the present top.
  TryEnd,
  Raise,       // Raise the top.
  PushLabel,   // Push a value that no other label has.
  PathBegin,   // input -> the outer trail, input; and start a trail.
  PathEnd,     // the outer trail, output -> the path to the output
  Extract,     // path root -> path root (what was there)
  Assign,      // Update the root with an operand: operand path root -> root. With A, path root operand -> root.
  AssignAll,   // The same for each of an array of paths.
  Native,      // B arguments, the last first, input -> the result of native A.
  PushClosure, // Put this frame and function A under the top.
  Call,        // Function A, whose enclosing frame is B levels out. Its arguments are under the top.
  CallClosure, // The closure in a variable and the next.
  Return,
  Yield, // Give the top to the host, and backtrack.
};

struct Instruction {
  Opcode opcode;
  Operator operation = Operator::Replace;
  bool tracks = false;     // It may be part of a path expression: it extends the trail, or passes it to the callee.
  bool isOptional = false; // It backtracks where it would fail.
  uint32_t a = 0, b = 0;
};

// A frame is an array: these two slots, then arguments, then variables.
inline constexpr uint32_t kEnclosingSlot = 0, kContinuationSlot = 1, kFirstFreeSlot = 2;

struct Function {
  uint32_t entry = 0;
  uint32_t argumentSlots = 0;
  uint32_t frameSize = kFirstFreeSlot;
};

struct Program : Cached {
  Vector<Instruction> code;
  Vector<Value> constants;
  Vector<NativeFunction> natives;
  Vector<Function> functions; // The first is the main one.
};

} // namespace vshvm::jq
