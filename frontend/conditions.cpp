// [[ ... ]]
#include "frontend/parser.h"

namespace vshvm {

using namespace syntax;

namespace {

bool isUnaryOperator(std::string_view op) {
  return op.size() == 2 && op[0] == '-' && contains("abcdefghknoprstuvwxzGLNORS", op[1]);
}

bool isBinaryOperator(std::string_view op) {
  for (const std::string_view known :
       {"=", "==", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"})
    if (op == known)
      return true;
  return false;
}

} // namespace

void Parser::failInCondition(std::string_view message) {
  if (token_.kind == TokenKind::End)
    throw SyntaxError{"unexpected EOF while looking for `]]'\nsyntax error: unexpected end of file", line(), true};
  throw SyntaxError{.message = String(message), .line = line(), .effect = SyntaxErrorEffect::KeepsStatus};
}

// conditional: '[[' or ']]'
Node *Parser::parseConditional() {
  Conditional *node = makeNode<Conditional>(Node::Kind::Conditional);
  node->condition = parseConditionList(Condition::Kind::Or);
  node->line = line();
  if (!acceptKeyword("]]", Mode::Condition))
    failInCondition(token_.kind == TokenKind::Word
                        ? String("syntax error in conditional expression")
                        : concat("syntax error in conditional expression: unexpected token `", token_.text, '\''));
  return node;
}

// or: and ('||' and)*
// and: term ('&&' term)*
Condition *Parser::parseConditionList(Condition::Kind kind) {
  const bool isOr = kind == Condition::Kind::Or;
  Condition *list = make<Condition>(kind);
  Chain operands(list->operands);
  do
    operands.add(isOr ? parseConditionList(Condition::Kind::And) : parseConditionTerm());
  while (acceptToken(isOr ? TokenKind::OrIf : TokenKind::AndIf, Mode::Condition));
  return list->operands->next ? list : list->operands;
}

// term: '!' term | '(' or ')' | UNARY word | word [BINARY word]
Condition *Parser::parseConditionTerm() {
  const Nesting nesting(*this);
  skipNewlines(Mode::Condition);
  Condition *term = nullptr;
  if (acceptToken(TokenKind::Open, Mode::Condition)) {
    term = make<Condition>(Condition::Kind::Group);
    term->operands = parseConditionList(Condition::Kind::Or);
    if (!acceptToken(TokenKind::Close, Mode::Condition))
      failInCondition(concat("unexpected token `", token_.text, "', expected `)'"));
  } else if (acceptKeyword("!", Mode::Condition)) {
    term = make<Condition>(Condition::Kind::Not);
    term->operands = parseConditionTerm();
  } else if (token_.kind != TokenKind::Word || token_.keyword == "]]") {
    failInCondition(token_.kind == TokenKind::Word
                        ? String()
                        : concat("unexpected token `", token_.text, "' in conditional command"));
  } else if (isUnaryOperator(token_.keyword)) {
    term = make<Condition>(Condition::Kind::Unary, take().keyword);
    if (peek(Mode::Condition).kind != TokenKind::Word || token_.keyword == "]]")
      failInCondition(concat("unexpected argument `", token_.text, "' to conditional unary operator"));
    term->left = take().word;
  } else {
    term = parseComparison(take().word);
  }
  skipNewlines(Mode::Condition);
  return term;
}

Condition *Parser::parseComparison(Word *left) {
  const Token &next = peek(Mode::Condition);
  if (next.keyword == "]]" || next.kind == TokenKind::AndIf || next.kind == TokenKind::OrIf ||
      next.kind == TokenKind::Close)
    return make<Condition>(Condition::Kind::Unary, "-n", left);
  const bool isOrder = next.kind == TokenKind::Redirect && next.text.size() == 1;
  if (!isOrder && !isBinaryOperator(next.keyword))
    failInCondition(next.kind == TokenKind::Word
                        ? String("conditional binary operator expected")
                        : concat("unexpected token `", next.text, "', conditional binary operator expected"));
  const std::string_view op = isOrder ? take().text : take().keyword;
  Mode mode = Mode::Condition;
  if (op == "=~")
    mode = Mode::Regex;
  else if (op.ends_with('='))
    mode = Mode::Pattern;
  if (peek(mode).kind != TokenKind::Word || token_.keyword == "]]")
    failInCondition(concat("unexpected argument `", token_.text, "' to conditional binary operator"));
  return make<Condition>(Condition::Kind::Binary, op, left, take().word);
}

} // namespace vshvm
