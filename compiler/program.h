// Compiled code. A program never changes and knows nothing of any shell: it lists names, and a shell links them.
#pragma once

#include "compiler/short_pattern.h"

namespace vshvm {

enum class Op : uint8_t {
#define OP(name, ...) name,
#include "compiler/opcodes.def"
};

constexpr bool runsSimpleCommand(Op op) { return op >= Op::Call && op <= Op::DeclareLocals; }

enum class Operand : uint8_t {
  None,
  Number,
  Letter,
  Tag,
  Constant,
  Name,
  Reference, // Together with operand C.
  Pattern,
  Target, // Counted from this instruction.
  Body,
  Function,
  Comparison,
  Redirection,
};

struct Instruction {
  static constexpr uint8_t kTested = 1;          // Its status is being tested, so `set -e` is off in all that it runs.
  static constexpr uint8_t kChecks = 2;          // Ends with a CheckStatus.
  static constexpr uint8_t kStartsCommand = 4;   // The DEBUG trap runs first.
  static constexpr uint8_t kTracesArguments = 8; // `set -x` prints the stack first.
  static constexpr uint8_t kIsLast = 16;         // Nothing follows it, so a child process may become the command.
  static constexpr uint8_t kIsNegated = 32;      // A test in [[ ]] that `set -x` shows with a !.
  static constexpr uint8_t kHasScope = 64;       // A call whose own EndScope comes next.

  Op op;
  uint8_t flags = 0;
  uint16_t c = 0;
  int32_t a = 0;
  int32_t b = 0;
  uint8_t handler = static_cast<uint8_t>(op); // Or, numbered after the last Op, a run of fusions.def that starts here.
};

// Operand C of a Reference. Operand A is a name, a position, or the character of a special parameter.
inline constexpr uint16_t kIsPositional = 1, kIsSpecial = 2, kHasSubscript = 4, kTakesEach = 8, kTakesJoined = 16;
inline constexpr uint16_t kIsIndirect = 32;
inline constexpr uint16_t kMayBeUnset = 64;  // `set -u` does not apply.
inline constexpr uint16_t kKeepsUnset = 128; // It is not turned into empty text.
inline constexpr uint16_t kIsBraced = 256; // Kept only for ${1} and ${!}, which messages name without the dollar sign.
inline constexpr uint16_t kSpreads =
    512; // It is a whole word of a list, so a nameref to a[@] gives a field for each item.

// A Comparison is the set of outcomes for which it holds.
inline constexpr uint16_t kLess = 1, kEqual = 2, kGreater = 4;
constexpr bool holds(uint16_t comparison, int64_t left, int64_t right) {
  return comparison >> ((left >= right) + (left > right)) & 1;
}
// Operand C of TestText: =, !=, -z, -n, and a word alone.
inline constexpr uint16_t kSameText = 8, kDifferentText = 9, kEmptyText = 10, kSomeText = 11, kLoneText = 12;

inline constexpr size_t kMostJoinedParts = 8; // Of JoinWord.

inline constexpr uint16_t kStageIsLast = 1, kStageInBackground = 2, kStageIsSimple = 4;

// Key is Subscript for a builtin's operand, where `assoc_expand_once` makes it needless.
enum class Escaping : uint8_t { None, Pattern, Regex, Replacement, Subscript, Key };
void appendEscaped(String &out, std::string_view text, Escaping escaping);

struct Program : Counted {
  struct TextRange {
    uint32_t start = 0, size = 0;
  };
  // Code that runs in a frame of its own. The first is the program's top level.
  struct Body {
    uint32_t entry = 0, size = 0;
    uint32_t stackSize = 0; // Not counting the fields that one word may grow into.
  };
  struct Statement {
    enum class Kind : uint8_t { Plain, Heading, Arithmetic };

    uint32_t start; // It runs until the next one starts.
    int32_t line;
    TextRange text;
    Kind kind;
    uint32_t end = 0; // For a simple command, which a DEBUG trap may skip.
  };
  struct Function {
    uint32_t name;
    uint32_t body;
    int32_t line, bodyLine;
    TextRange text;
    bool hasValidName;
  };
  struct ConstantPattern {
    Value text;
    Ref<Pattern> compiled; // For kPatternUtf8. Null if extglob would change it.
    std::optional<ShortPattern> shortForm;
  };
  // Where an arithmetic error fails only the command: the stack becomes one zero, and it goes on at `resume`.
  struct Recovery {
    uint32_t start, end, resume;
    const char *prefix;
  };
  // Where an arithmetic error is in a substring's bounds, and so names the parameter.
  struct Bounds {
    uint32_t start, end;
    TextRange name, lengthSource;
  };

  std::string_view textOf(TextRange range) const { return {text.data() + range.start, range.size}; }
  std::string_view name(size_t index) const { return textOf(names[index]); }
  // Null in code that is part of no command.
  const Statement *statementAt(const Instruction *instruction) const;
  // Keeps its memory.
  void clear();

  Vector<Instruction> code;
  Vector<Value> constants;
  Vector<TextRange> names;
  Vector<Body> bodies;
  Vector<Statement> statements;
  Vector<Function> functions;
  Vector<ConstantPattern> patterns;
  Vector<Recovery> recoveries;
  Vector<Bounds> bounds;
  String text;
};

} // namespace vshvm
