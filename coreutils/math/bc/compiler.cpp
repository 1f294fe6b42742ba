// One pass, from tokens to bytecode.
#include "coreutils/math/bc/compiler.h"

namespace vshvm::bc {
namespace {

struct SyntaxError {};
struct Quit {};

// From the loosest. bc has assignment bind tighter than comparison.
enum Precedence : uint8_t { kNone, kOr, kAnd, kNot, kComparison, kAssignment, kSum, kProduct, kPower, kUnary };

struct Loop {
  uint32_t next;
  Vector<uint32_t> breaks;
};

struct Place {
  uint32_t name;
  bool isElement;
};

class Compiler {
public:
  Compiler(Lexer &lexer, Program &program) : lexer_(lexer), program_(program) {}

  // False at the end of the input.
  bool compileLine() {
    startFunction();
    if (peek().kind == Kind::End)
      return false;
    if (accept("define")) {
      compileDefinition();
      return true;
    }
    do
      if (!isAtLineEnd() && !is(";"))
        compileStatement();
    while (accept(";"));
    if (peek().kind != Kind::Newline)
      throw SyntaxError{};
    take();
    return true;
  }

  void skipLine() {
    while (!isAtLineEnd())
      take();
    take();
  }

  const Function &compiled() const { return function_; }

private:
  using Kind = Token::Kind;

  const Token &peek() {
    if (!token_)
      token_ = lexer_.next();
    return *token_;
  }
  String take() {
    String text = peek().text;
    token_.reset();
    return text;
  }
  bool is(std::string_view text) {
    return (peek().kind == Kind::Symbol || peek().kind == Kind::Keyword) && peek().text == text;
  }
  bool isAtLineEnd() { return peek().kind == Kind::Newline || peek().kind == Kind::End; }
  bool accept(std::string_view text) { return is(text) && (take(), true); }
  void expect(std::string_view text) {
    if (!accept(text))
      throw SyntaxError{};
  }
  uint32_t expectName() {
    if (peek().kind != Kind::Name)
      throw SyntaxError{};
    return program_.numberOf(take());
  }
  void skipNewlines() {
    while (peek().kind == Kind::Newline)
      take();
  }

  void startFunction() {
    function_ = {};
    loops_.clear();
    shownAddress_ = 0;
    isInFunction_ = false;
  }
  uint32_t here() const { return function_.code.size(); }
  uint32_t emit(Opcode opcode, uint32_t operand = 0, size_t shownSize = 1) {
    function_.code.push_back({opcode, operand, shownAddress_ += shownSize});
    return here() - 1;
  }
  uint32_t emitJump(Opcode opcode, uint32_t target = 0) { return emit(opcode, target, 3); }
  void land(uint32_t jump) { function_.code[jump].operand = here(); }
  void emitConstant(std::string_view digits) {
    function_.constants.push_back({String(digits), Decimal::parse(digits)});
    emit(Opcode::Constant, function_.constants.size() - 1,
         digits == "0" || digits == "1" ? 1 : digits.size() + 2 - digits.starts_with("0."));
  }
  void emitText(String text) {
    emit(Opcode::PrintText, function_.texts.size(), text.size() + 2);
    function_.texts.push_back(std::move(text));
  }

  // define [void] NAME([Local, ...]) { [auto Local, ...] Statements }
  void compileDefinition() {
    isInFunction_ = true;
    function_.isVoid = accept("void");
    const uint32_t name = expectName();
    expect("(");
    if (!is(")"))
      readLocals();
    expect(")");
    function_.parameterCount = function_.locals.size();
    skipNewlines();
    expect("{");
    skipNewlines();
    while (accept("auto")) {
      readLocals();
      accept(";");
      skipNewlines();
    }
    compileBlock();
    emitConstant("0");
    emit(Opcode::Return);
    program_.define(name, lexer_.takeFailure() ? Function() : std::move(function_));
    startFunction();
  }

  void readLocals() {
    do {
      const bool isReference = accept("*") || accept("&");
      const uint32_t name = expectName();
      if (name <= Program::kLast)
        throw SyntaxError{};
      function_.locals.push_back({name, accept("[") && (expect("]"), true), isReference});
    } while (accept(","));
  }

  // After its opening brace.
  void compileBlock() {
    while (!accept("}")) {
      if (peek().kind == Kind::Newline || is(";")) {
        take();
        continue;
      }
      compileStatement();
      if (peek().kind != Kind::Newline && !is(";") && !is("}"))
        throw SyntaxError{};
    }
  }

  void compileStatement() {
    checkStack();
    if (peek().kind == Kind::Text)
      return emitText(take());
    if (accept("{"))
      return compileBlock();
    if (accept("if"))
      return compileIf();
    if (accept("while"))
      return compileWhile();
    if (accept("for"))
      return compileFor();
    if (accept("print"))
      return compilePrint();
    if (accept("return"))
      return compileReturn();
    if (is("break") || is("continue"))
      return compileLoopExit(take() == "break");
    if (is("quit"))
      throw Quit{};
    if (accept("halt"))
      emit(Opcode::Halt);
    else
      emit(compileExpression() ? Opcode::Drop : Opcode::PrintLine);
  }

  uint32_t compileCondition() {
    expect("(");
    compileExpression();
    expect(")");
    return emitJump(Opcode::JumpIfZero);
  }

  void compileBody() {
    skipNewlines();
    compileStatement();
  }

  void compileIf() {
    uint32_t jump = compileCondition();
    compileBody();
    if (accept("else")) {
      land(std::exchange(jump, emitJump(Opcode::Jump)));
      compileBody();
    }
    land(jump);
  }

  void compileLoopBody(uint32_t next, uint32_t exit) {
    loops_.push_back({next, {exit}});
    compileBody();
    emitJump(Opcode::Jump, next);
    for (const uint32_t jump : loops_.back().breaks)
      land(jump);
    loops_.pop_back();
  }

  void compileWhile() {
    const uint32_t start = here();
    compileLoopBody(start, compileCondition());
  }

  void compileEffect(std::string_view closer) {
    if (!is(closer)) {
      compileExpression();
      emit(Opcode::Drop);
    }
    expect(closer);
  }

  void compileFor() {
    expect("(");
    compileEffect(";");
    const uint32_t test = here();
    is(";") ? emitConstant("1") : static_cast<void>(compileExpression());
    expect(";");
    const uint32_t exit = emitJump(Opcode::JumpIfZero), toBody = emitJump(Opcode::Jump), step = here();
    compileEffect(")");
    emitJump(Opcode::Jump, test);
    land(toBody);
    compileLoopBody(step, exit);
  }

  void compileLoopExit(bool isBreak) {
    if (loops_.empty())
      return lexer_.report(isBreak ? "Break outside a for/while" : "Continue outside a for");
    const uint32_t jump = emitJump(Opcode::Jump, loops_.back().next);
    if (isBreak)
      loops_.back().breaks.push_back(jump);
  }

  void compileReturn() {
    isAtLineEnd() || is(";") || is("}") || is("else") ? emitConstant("0") : static_cast<void>(compileExpression());
    emit(Opcode::Return);
    if (!isInFunction_)
      lexer_.report("Return outside of a function.");
  }

  void compilePrint() {
    constexpr std::string_view kLetters = "abfnqrt\\", kMeanings = "\a\b\f\n\"\r\t\\";
    do {
      if (peek().kind != Kind::Text) {
        compileExpression();
        emit(Opcode::Print);
        continue;
      }
      String text;
      for (bool isEscaped = false; const char c : take()) {
        if (isEscaped ? contains(kLetters, c) : c != '\\')
          text += isEscaped ? kMeanings[kLetters.find(c)] : c;
        isEscaped = !isEscaped && c == '\\';
      }
      emitText(std::move(text));
    } while (accept(","));
  }

  Precedence infixPrecedence() {
    if (peek().kind != Kind::Symbol)
      return kNone;
    const std::string_view symbol = peek().text;
    if (symbol == "||" || symbol == "&&")
      return symbol == "||" ? kOr : kAnd;
    if (contains("<>", symbol[0]) || symbol == "==" || symbol == "!=")
      return kComparison;
    return symbol.size() > 1            ? kNone
           : contains("+-", symbol[0])  ? kSum
           : contains("*/%", symbol[0]) ? kProduct
           : symbol == "^"              ? kPower
                                        : kNone;
  }

  // These return whether it is an assignment, whose value a statement does not print.
  bool compileExpression(int lowest = kOr) { return compileOperators(compileOperand(), lowest); }

  bool compileOperators(bool isAssignment, int lowest) {
    for (Precedence precedence = kNone; (precedence = infixPrecedence()) >= lowest; isAssignment = false) {
      const String symbol = take();
      if (precedence <= kAnd) {
        compileShortCircuit(precedence);
        continue;
      }
      compileExpression(precedence + (precedence != kPower));
      emit(Opcode::Binary, symbol == "<=" ? 'L' : symbol == ">=" ? 'G' : symbol == "!=" ? 'N' : symbol[0]);
    }
    return isAssignment;
  }

  void compileShortCircuit(Precedence precedence) {
    if (precedence == kOr)
      emit(Opcode::Not, 0, 0);
    const uint32_t shortCut = emitJump(Opcode::JumpIfZero);
    compileExpression(precedence + 1);
    emit(Opcode::Not);
    emit(Opcode::Not);
    const uint32_t exit = emitJump(Opcode::Jump);
    land(shortCut);
    emitConstant(precedence == kOr ? "1" : "0");
    land(exit);
  }

  void compileArgument(Opcode opcode) {
    expect("(");
    compileExpression();
    expect(")");
    emit(opcode, 0, 2);
  }

  bool compileOperand() {
    checkStack();
    if (peek().kind == Kind::Name) {
      const uint32_t name = expectName();
      return compileNamed(name, accept("["));
    }
    if (peek().kind == Kind::Number) {
      emitConstant(take());
    } else if (accept("(")) {
      compileExpression();
      expect(")");
    } else if (is("-") || is("!")) {
      const bool negates = take() == "-";
      compileExpression(negates ? kUnary : kNot);
      emit(negates ? Opcode::Negate : Opcode::Not);
    } else if (is("++") || is("--")) {
      const char sign = take()[0];
      const uint32_t name = expectName();
      emitStep(compilePlace(name, accept("[")), sign);
    } else if (is("length") || is("sqrt")) {
      compileArgument(take() == "sqrt" ? Opcode::SquareRoot : Opcode::Length);
    } else {
      for (const std::string_view word : {"read", "(", ")"})
        expect(word);
      emit(Opcode::Read, 0, 2);
    }
    return false;
  }

  Place compilePlace(uint32_t name, bool isElement) {
    if (isElement) {
      compileExpression();
      expect("]");
    }
    return {name, isElement};
  }

  // For an update, an element's index stays on the stack.
  void emitLoad(Place place, bool isUpdate) {
    if (place.isElement && isUpdate)
      emit(Opcode::Duplicate);
    emit(place.isElement ? Opcode::LoadElement : Opcode::Load, place.name, 2);
  }
  void emitStore(Place place) { emit(place.isElement ? Opcode::StoreElement : Opcode::Store, place.name, 2); }
  void emitAddOne(char sign) {
    function_.constants.push_back({"1", 1});
    emit(Opcode::Constant, function_.constants.size() - 1, 0);
    emit(Opcode::Binary, sign, 0);
  }
  void emitStep(Place place, char sign) {
    emitLoad(place, true);
    emitAddOne(sign);
    emitStore(place);
  }

  // After a name, and the bracket if it is an element.
  bool compileNamed(uint32_t name, bool isElement) {
    checkStack();
    if (!isElement && is("(") && (name == Program::kScale || name > Program::kLast)) {
      name == Program::kScale ? compileArgument(Opcode::ScaleOf) : compileCall(name);
      return false;
    }
    const Place place = compilePlace(name, isElement);
    const std::string_view symbol = peek().kind == Kind::Symbol ? std::string_view(peek().text) : "";
    const char operation = symbol.empty() ? '\0' : symbol[0];
    if (symbol == "++" || symbol == "--") {
      take();
      emitStep(place, operation);
      emitAddOne(operation == '+' ? '-' : '+');
      return false;
    }
    if (!symbol.ends_with('=') || infixPrecedence() == kComparison) {
      emitLoad(place, false);
      return false;
    }
    take();
    if (operation != '=')
      emitLoad(place, true);
    compileExpression(kAssignment);
    if (operation != '=')
      emit(Opcode::Binary, operation);
    emitStore(place);
    return true;
  }

  void compileCall(uint32_t name) {
    CallSite call{name};
    for (expect("("); !accept(")");) {
      if (!call.arrays.empty())
        expect(",");
      call.arrays.emplace_back();
      if (peek().kind != Kind::Name) {
        compileExpression();
        continue;
      }
      const uint32_t argument = expectName();
      if (const bool hasBracket = accept("["); hasBracket && accept("]"))
        call.arrays.back() = argument;
      else
        compileOperators(compileNamed(argument, hasBracket), kOr);
    }
    emit(Opcode::Call, function_.calls.size(), 2);
    shownAddress_ += 1 + call.arrays.size();
    function_.calls.push_back(std::move(call));
  }

  Lexer &lexer_;
  Program &program_;
  std::optional<Token> token_;
  Function function_;
  Vector<Loop> loops_;
  uint32_t shownAddress_ = 0;
  bool isInFunction_ = false;
};

} // namespace

bool compile(Lexer &lexer, Program &program, llvm::function_ref<bool(const Function &)> run) {
  for (Compiler compiler(lexer, program);;) {
    bool isValid = true;
    try {
      if (!compiler.compileLine())
        return true;
    } catch (const SyntaxError &) {
      isValid = false;
    } catch (const Quit &) {
      return false;
    }
    if (!isValid) {
      lexer.report("syntax error");
      compiler.skipLine();
    }
    if (!lexer.takeFailure() && !run(compiler.compiled()))
      return false;
  }
}

} // namespace vshvm::bc
