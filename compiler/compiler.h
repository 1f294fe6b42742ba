// Syntax tree to bytecode, in one pass. The methods are in one file for each subject.
//
// - `height_` follows the stack as the code will run, counting a word that may become many fields as one. emit()
// applies
//   the change that opcodes.def gives, and its caller adds whatever depends on the operands or on a jump.
// - A body's highest `height_` is the room that its frame keeps, and pushes within that are not checked.
// - Every label is bound before it goes out of scope, and within the same body.
#pragma once

#include "base/check.h"
#include "base/override.h"
#include "base/switches.h"
#include "compiler/compile.h"
#include "frontend/arithmetic.h"
#include "frontend/syntax.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace vshvm {

class Compiler {
public:
  Compiler(const ParseSettings &settings, size_t sourceSize, Ref<Program> spare);

  CompiledCommands commands(std::string_view source, SourcePosition start, size_t mostCommands);
  Ref<Program> fragment(std::string_view text, Fragment fragment);

private:
  // The jumps to a place that has no address yet, chained through their operand B.
  struct Label {
    int32_t lastJump = -1;
  };
  // A body that waits for the one being compiled to end, so that each is contiguous.
  struct Deferred {
    enum class Kind : uint8_t { List, Substitution, Stage, Function, Backquoted };

    Kind kind;
    uint32_t index;
    const syntax::Node *node;
    std::string_view source;
    Program::Statement statement;
  };
  enum class Tildes : uint8_t { None, AtStart, InValue, AfterEquals };
  // Arithmetic text whose expansions are on the stack, with a hole for each.
  struct Template {
    String text;
    llvm::SmallVector<const syntax::Part *, 4> holes; // No more than kMostHoles.
    int firstHole = 0;                                // The stack height before them.
    bool isUnquoted = false;                          // Subscripts in it need no further expansion.

    size_t findHole(std::string_view part) const { return holes.empty() ? kNotFound : part.find(kHole); }
  };
  class WordBuilder;

  // compiler.cpp
  void emit(Op op, int32_t a = 0, int32_t b = 0, uint16_t c = 0);
  Instruction &last() { return program_->code.back(); }
  void emitJump(Op op, Label &label, int32_t a = 0, uint16_t c = 0);
  void bind(Label &label);
  int32_t here() const { return static_cast<int32_t>(program_->code.size()); }
  int32_t addConstant(Value value);
  int32_t addText(std::string_view text) { return addConstant(Value(text)); }
  int32_t addName(std::string_view name);
  Program::TextRange textSince(size_t start) const;
  int32_t defer(Deferred::Kind kind, const syntax::Node *node, std::string_view source = {});
  void pushText(std::string_view text);
  void pushInteger(int64_t value);
  void pushTag(Value::Tag tag) { emit(Op::PushTag, static_cast<int32_t>(tag)); }
  void concatenate(int count);
  void slide(int count);
  void markLine(int line);
  void beginStatement(int line, size_t textStart, Program::Statement::Kind kind);
  void emitSyntaxError(std::string_view message, int line);
  void endBody(uint32_t index);
  void compileDeferred(const Deferred &body);
  Ref<Program> finish();

  // commands.cpp
  void list(const syntax::Node *items, bool isLast);
  void testedList(const syntax::Node *items);
  void command(const syntax::Node &node, bool isLast);
  void compound(const syntax::Node &node, bool isLast);
  void stageBody(const syntax::Node &node);
  void withRedirects(const syntax::Node &node, llvm::function_ref<void()> body);
  void andOr(const syntax::List &node, bool isLast);
  void pipeline(const syntax::Pipeline &node);
  void stage(const syntax::Node &node, uint16_t bits);
  void stages(const syntax::Node *first, uint16_t bits);
  void background(const syntax::Node &node);
  void ifCommand(const syntax::If &node);
  void loop(Op begin, const syntax::Node *body, llvm::function_ref<void(Label &)> test,
            llvm::function_ref<void()> step = {});
  void forCommand(const syntax::For &node);
  void arithmeticFor(const syntax::ArithmeticFor &node);
  void arithmeticStatement(const syntax::Word &expression, int line);
  void caseCommand(const syntax::Case &node);
  void function(const syntax::Named &node);
  void describe(const syntax::Node &node);
  void checkStatus();

  // simple_commands.cpp
  void simple(const syntax::Simple &node, bool isLast);
  void assignments(const syntax::Simple &node);
  void assignment(const syntax::Word &word);
  void temporaryAssignment(const syntax::Word &word);
  void arguments(const syntax::Word *first);
  void arrayAsWord(const syntax::Word &word);
  void elements(const syntax::Word *first, bool isKeyed);
  void elementsOf(const syntax::Assignment &node);
  void redirect(const syntax::Redirect &node, Label &failure);

  // inlined_builtins.cpp. Each is false, and emits nothing, unless the command has that form.
  bool inlineBuiltin(const syntax::Word *first);
  bool inlineTest(const syntax::Word *first);
  bool inlineLocals(const syntax::Word *first);

  // words.cpp
  void fields(const syntax::Word &word, bool expandsBraces = true, Escaping escaping = Escaping::None);
  void listedFields(const syntax::Word &word);
  static bool isJoinable(const syntax::Part *first);
  void joinedWord(const syntax::Part *first);
  static bool isOneField(const syntax::Word &word);
  void text(const syntax::Part *parts, Tildes tildes = Tildes::AtStart, Escaping escaping = Escaping::None);
  bool lonePart(const syntax::Part *parts);
  void quotedText(const syntax::Part *parts);
  int32_t pattern(const syntax::Part *parts);
  void substitution(const syntax::Part &part);
  void substitutionBody(const syntax::Node *items);

  // parameters.cpp
  struct Reference {
    int32_t operand;
    uint16_t bits;
  };
  static bool mayBeList(const syntax::Parameter &parameter);
  static Op loadFor(Reference reference);
  static bool isConditional(const syntax::Parameter &parameter);
  Reference reference(const syntax::Parameter &parameter);
  void emitReference(Op op, Reference reference, int32_t b = 0, uint16_t moreBits = 0);
  void load(Reference reference, uint16_t moreBits = 0);
  void parameter(const syntax::Parameter &parameter, bool quoted);
  void loadOrSkip(const syntax::Parameter &parameter, Reference reference, Label &end);
  void applyPattern(const syntax::Parameter &parameter, Reference reference);
  void substring(const syntax::Parameter &parameter, Reference reference);
  void defaultOrFail(const syntax::Parameter &parameter, Reference reference, bool quoted);

  // arithmetic.cpp
  void arithmetic(const syntax::Part *parts, bool isCommand = false);
  void expandedArithmetic(std::string_view text);
  void subscript(std::string_view name, const syntax::Part *parts);
  bool makeTemplate(const syntax::Part *parts, Template &result);
  void pushHoles(Template &source);
  int depthOfHole(const Template &source, int index) const;
  bool requireIntegers(const Template &source, std::string_view text, Label &otherwise);
  void fillHoles(const Template &source, std::string_view text);
  void subscriptText(const Template &source, std::string_view name, std::string_view text);
  void expression(const Template &source, const syntax::Expression &node);
  void operation(const Template &source, const syntax::Expression &node);
  void update(const Template &source, const syntax::Expression &node);
  void truth(const Template &source, const syntax::Expression &node);

  // conditions.cpp
  void conditional(const syntax::Conditional &node);
  void condition(const syntax::Condition &node, bool isNegated);
  void comparison(const syntax::Condition &node);
  static uint16_t comparisonFor(std::string_view op);

  const ParseSettings &settings_;
  Arena arena_;
  Ref<Program> program_;
  Vector<Deferred> deferred_;
  const syntax::Redirect *lastOfProcess_ = nullptr; // Of a command that is all that its process runs.
  const syntax::Node *described_ = nullptr;         // The command whose text `describedText_` already is.
  Program::TextRange describedText_;
  int height_ = 0, mostHeight_ = 0;
  int32_t bodyEntry_ = 0;
  int32_t lastLabel_ = -1;
  int32_t arithmeticStart_ = 0; // Where the expansions of the last arithmetic command ended.
  bool isTested_ = false;
  bool isInDocument_ = false;
  bool hasLoop_ = false, hasFunction_ = false; // So far, in any body.
  uint8_t nextFlags_ = 0;
};

// How many more subscripts are open after the text than before it.
int bracketBalance(std::string_view text);
bool isConstant(const syntax::Part *first);
bool substitutesProcess(const syntax::Word *first);
bool substitutesCommand(const syntax::Word *first);

} // namespace vshvm
