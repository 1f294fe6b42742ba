// A recursive-descent parser with one token of look-ahead. Its messages quote the same text that bash's would.
#include "frontend/arithmetic.h"

#include "frontend/parse_settings.h"

namespace vshvm {

using syntax::Expression;
using Operator = syntax::ArithmeticOperator;

namespace {

bool isArithmeticBlank(char c) { return c == ' ' || c == '\t' || c == '\n'; }

int precedenceOf(Operator op) {
  switch (op) {
  case Operator::LogicalOr: return 1;
  case Operator::LogicalAnd: return 2;
  case Operator::BitOr: return 3;
  case Operator::BitXor: return 4;
  case Operator::BitAnd: return 5;
  case Operator::Equal:
  case Operator::NotEqual: return 6;
  case Operator::Less:
  case Operator::LessEqual:
  case Operator::Greater:
  case Operator::GreaterEqual: return 7;
  case Operator::ShiftLeft:
  case Operator::ShiftRight: return 8;
  case Operator::Add:
  case Operator::Subtract: return 9;
  case Operator::Multiply:
  case Operator::Divide:
  case Operator::Remainder: return 10;
  case Operator::Power: return 11;
  default: return 0;
  }
}

int digitValue(char c, int64_t base) {
  if (isDigit(c))
    return c - '0';
  if (isLower(c))
    return c - 'a' + 10;
  if (isUpper(c))
    return c - 'A' + (base <= 36 ? 10 : 36);
  return c == '@' ? 62 : 63;
}

// Subscripts are tried as arithmetic and often are not, so an error stops the tokens instead of throwing.
class ArithmeticParser {
public:
  ArithmeticParser(Arena &arena, std::string_view text, bool allowsHoles, String &error)
      : arena_(arena), text_(text), allowsHoles_(allowsHoles), error_(error) {}

  Expression *parse() {
    advance();
    Expression *tree = token_ == Token::End ? make(Expression::Kind::Number) : parseComma();
    if (hasFailed_)
      return nullptr;
    if (token_ != Token::End)
      fail("syntax error in expression");
    return tree;
  }

private:
  enum class Token : uint8_t {
    End,
    Operand,
    Operator,
    Assign,
    PreIncrement,
    PostIncrement,
    Open,
    Close,
    Question,
    Colon
  };

  Expression *make(Expression::Kind kind, Operator op = Operator::None, Expression *left = nullptr,
                   Expression *right = nullptr) {
    return new (arena_.allocate<Expression>()) Expression{.kind = kind, .op = op, .left = left, .right = right};
  }
  char at(size_t offset = 0) const { return position_ + offset < text_.size() ? text_[position_ + offset] : '\0'; }
  bool accept(char c) {
    if (at() != c)
      return false;
    ++position_;
    return true;
  }
  std::string_view rest() const { return text_.substr(tokenStart_); }
  bool isVariable() const { return token_ == Token::Operand && operand_->kind == Expression::Kind::Variable; }

  void fail(std::string_view problem, size_t end = kNotFound) {
    if (!hasFailed_)
      error_ = describeArithmeticError(text_.substr(0, end), problem, text_.substr(0, end).substr(tokenStart_));
    hasFailed_ = true;
    token_ = Token::End;
    position_ = text_.size();
  }

  void advance() {
    chargeWork(2);
    while (isArithmeticBlank(at()))
      ++position_;
    if (position_ >= text_.size()) {
      token_ = Token::End;
      return;
    }
    tokenStart_ = position_;
    const char c = at();
    if (isNameStart(c))
      return readVariable();
    if (isDigit(c))
      return readNumber();
    ++position_;
    if (c != kHole || !allowsHoles_)
      return readOperator(c);
    token_ = Token::Operand;
    operand_ = make(Expression::Kind::Hole);
    operand_->number = holeAt(text_, tokenStart_);
    ++position_;
  }

  void readVariable() {
    const size_t length = referenceLength(rest());
    if (length == 0)
      return fail("bad array subscript");
    token_ = Token::Operand;
    operand_ = make(Expression::Kind::Variable);
    operand_->name = rest().substr(0, nameLength(rest()));
    operand_->hasSubscript = length > operand_->name.size();
    if (operand_->hasSubscript)
      operand_->subscript = rest().substr(0, length - 1).substr(operand_->name.size() + 1);
    position_ += length;
  }

  void readNumber() {
    while (isNameChar(at()) || at() == '#' || at() == '@')
      ++position_;
    std::string_view digits = text_.substr(tokenStart_, position_ - tokenStart_);
    int64_t base = 10;
    bool hasBase = digits.size() > 1 && digits[0] == '0';
    if (hasBase) {
      base = toLower(digits[1]) == 'x' ? 16 : 8;
      digits.remove_prefix(base == 16 ? 2 : 1);
    }
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size(); ++i) {
      if (digits[i] != '#') {
        if (digitValue(digits[i], base) >= base)
          return fail("value too great for base", position_);
        value = value * base + digitValue(digits[i], base);
      } else if (hasBase) {
        return fail("invalid number", position_);
      } else if (value < 2 || value > 64) {
        return fail("invalid arithmetic base", position_);
      } else if (i + 1 == digits.size()) {
        return fail("invalid integer constant", position_);
      } else {
        base = static_cast<int64_t>(value);
        hasBase = true;
        value = 0;
      }
    }
    token_ = Token::Operand;
    operand_ = make(Expression::Kind::Number);
    operand_->number = static_cast<int64_t>(value);
  }

  void setOperator(Operator op, bool mayAssign = false) {
    op_ = op;
    token_ = mayAssign && accept('=') ? Token::Assign : Token::Operator;
  }

  void readSign(char sign) {
    const Operator op = sign == '+' ? Operator::Add : Operator::Subtract;
    const size_t after = text_.find_first_not_of(" \t\n", position_ + 1);
    const bool isPrefix = after != kNotFound && isNameStart(text_[after]);
    if (at() != sign || (!isVariable() && !isPrefix))
      return setOperator(op, true);
    ++position_;
    token_ = isVariable() ? Token::PostIncrement : Token::PreIncrement;
    op_ = op;
  }

  void readOperator(char c) {
    using enum syntax::ArithmeticOperator;
    switch (c) {
    case '+':
    case '-': return readSign(c);
    case '*': return accept('*') ? setOperator(Power) : setOperator(Multiply, true);
    case '/': return setOperator(Divide, true);
    case '%': return setOperator(Remainder, true);
    case '^': return setOperator(BitXor, true);
    case '&': return accept('&') ? setOperator(LogicalAnd) : setOperator(BitAnd, true);
    case '|': return accept('|') ? setOperator(LogicalOr) : setOperator(BitOr, true);
    case '<':
      if (accept('<'))
        return setOperator(ShiftLeft, true);
      return setOperator(accept('=') ? LessEqual : Less);
    case '>':
      if (accept('>'))
        return setOperator(ShiftRight, true);
      return setOperator(accept('=') ? GreaterEqual : Greater);
    case '!': return setOperator(accept('=') ? NotEqual : Not);
    case '~': return setOperator(Complement);
    case ',': return setOperator(Comma);
    case '=':
      op_ = accept('=') ? Equal : None;
      token_ = op_ == Equal ? Token::Operator : Token::Assign;
      return;
    case '(': token_ = Token::Open; return;
    case ')': token_ = Token::Close; return;
    case '?': token_ = Token::Question; return;
    case ':': token_ = Token::Colon; return;
    default:
      return fail(token_ == Token::Operand ? "syntax error: invalid arithmetic operator"
                                           : "syntax error: operand expected");
    }
  }

  // comma: assignment (',' assignment)*
  Expression *parseComma() {
    Expression *tree = parseAssignment();
    while (token_ == Token::Operator && op_ == Operator::Comma) {
      advance();
      tree = make(Expression::Kind::Binary, Operator::Comma, tree, parseAssignment());
    }
    return tree;
  }

  // assignment: choice | variable ASSIGN assignment
  Expression *parseAssignment() {
    const bool startsWithName = isVariable();
    Expression *target = parseChoice();
    if (token_ != Token::Assign)
      return target;
    if (!startsWithName || target->kind != Expression::Kind::Variable)
      fail("attempted assignment to non-variable");
    const Operator op = op_;
    advance();
    Expression *tree = make(Expression::Kind::Assign, op, target, parseAssignment());
    tree->errorToken = rest();
    return tree;
  }

  // choice: binary ['?' comma ':' choice]
  Expression *parseChoice() {
    Expression *condition = parseBinary(1);
    if (token_ != Token::Question)
      return condition;
    advance();
    if (token_ == Token::End || token_ == Token::Colon)
      fail("expression expected");
    Expression *tree = make(Expression::Kind::Choice, Operator::None, condition, parseComma());
    if (token_ != Token::Colon)
      fail("`:' expected for conditional expression");
    advance();
    if (token_ == Token::End)
      fail("expression expected");
    tree->third = parseChoice();
    return tree;
  }

  Expression *parseBinary(int lowest) {
    Expression *tree = parseUnary();
    while (token_ == Token::Operator && precedenceOf(op_) >= lowest) {
      const Operator op = op_;
      advance();
      const std::string_view operand = rest();
      const bool groupsFromRight = op == Operator::Power;
      tree = make(Expression::Kind::Binary, op, tree,
                  parseBinary(groupsFromRight ? precedenceOf(op) : precedenceOf(op) + 1));
      tree->errorToken = op == Operator::Power ? rest() : operand;
    }
    return tree;
  }

  Expression *makeIncrement(Expression::Kind kind, Operator op, Expression *target) {
    Expression *tree = make(kind, op, target);
    tree->number = op == Operator::Add ? 1 : -1;
    return tree;
  }

  // unary: ('!' | '~' | '+' | '-') unary | '++' variable | '(' comma ')' | number | variable ['++']
  Expression *parseUnary() {
    checkStack();
    const Token token = token_;
    const Operator op = op_;
    Expression *operand = operand_;
    const bool isUnary = op == Operator::Add || op == Operator::Subtract || op >= Operator::Not;
    if (token != Token::Operand && token != Token::Open && token != Token::PreIncrement &&
        !(token == Token::Operator && isUnary)) {
      fail("syntax error: operand expected");
      return make(Expression::Kind::Number);
    }
    advance();
    if (token == Token::Operator)
      return make(Expression::Kind::Unary, op, parseUnary());
    if (token == Token::Open) {
      operand = parseComma();
      if (token_ != Token::Close)
        fail("missing `)'");
    } else if (token == Token::PreIncrement) {
      operand = makeIncrement(Expression::Kind::PreIncrement, op, operand_);
    } else if (token_ == Token::PostIncrement) {
      operand = makeIncrement(Expression::Kind::PostIncrement, op_, operand);
    } else {
      return operand;
    }
    advance();
    if (token_ == Token::PostIncrement)
      fail(op_ == Operator::Add ? "++: assignment requires lvalue" : "--: assignment requires lvalue");
    return operand;
  }

  Arena &arena_;
  const std::string_view text_;
  const bool allowsHoles_;
  String &error_;
  bool hasFailed_ = false;
  size_t position_ = 0, tokenStart_ = 0;
  Token token_ = Token::End;
  Operator op_ = Operator::None;
  Expression *operand_ = nullptr;
};

} // namespace

Expression *parseArithmetic(Arena &arena, std::string_view text, bool allowsHoles, String &error) {
  return ArithmeticParser(arena, text, allowsHoles, error).parse();
}

String describeArithmeticError(std::string_view text, std::string_view problem, std::string_view token) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return concat(text, ": ", problem, " (error token is \"", token, "\")");
}

} // namespace vshvm
