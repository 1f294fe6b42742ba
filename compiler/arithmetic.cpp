// Arithmetic expands first, so `$x*3` with x=1+2 is 7. Each expansion is evaluated once and left on the stack. If all
// turn out to be plain decimals, code compiled from the text around them runs; otherwise the text is put together and
// compiled then.
#include "compiler/compiler.h"

#include <algorithm>

namespace vshvm {

using namespace syntax;
using Operator = ArithmeticOperator;

int bracketBalance(std::string_view text) {
  return static_cast<int>(std::count(text.begin(), text.end(), '[') - std::count(text.begin(), text.end(), ']'));
}

namespace {

bool mayAssign(std::string_view text) { return contains(text, "++") || contains(text, "--") || contains(text, '='); }

bool mayAssign(const Expression *node) {
  checkStack();
  return node && (node->kind >= Expression::Kind::Assign || mayAssign(node->subscript) || mayAssign(node->left) ||
                  mayAssign(node->right) || mayAssign(node->third));
}

uint16_t comparisonOf(Operator op) {
  switch (op) {
  case Operator::Equal: return kEqual;
  case Operator::NotEqual: return kLess | kGreater;
  case Operator::Less: return kLess;
  case Operator::LessEqual: return kLess | kEqual;
  case Operator::Greater: return kGreater;
  case Operator::GreaterEqual: return kGreater | kEqual;
  default: return 0;
  }
}

bool isShortCircuit(Operator op) { return op == Operator::LogicalAnd || op == Operator::LogicalOr; }

Op opcodeOf(Operator op) {
  switch (op) {
  case Operator::BitOr: return Op::BitOr;
  case Operator::BitXor: return Op::BitXor;
  case Operator::BitAnd: return Op::BitAnd;
  case Operator::ShiftLeft: return Op::ShiftLeft;
  case Operator::ShiftRight: return Op::ShiftRight;
  case Operator::Add: return Op::Add;
  case Operator::Subtract: return Op::Subtract;
  case Operator::Multiply: return Op::Multiply;
  case Operator::Divide: return Op::Divide;
  case Operator::Remainder: return Op::Remainder;
  case Operator::Power: return Op::Power;
  default: return Op::Compare;
  }
}

} // namespace

// False if it cannot be one.
bool Compiler::makeTemplate(const Part *parts, Template &result) {
  for (const Part *part = parts; part; part = part->next) {
    if (part->kind == Part::Kind::DoubleQuoted) {
      if (!makeTemplate(part->inner, result))
        return false;
    } else if (part->kind <= Part::Kind::Quoted) {
      if (contains(part->text, kHole))
        return false;
      // A subscript is expanded again, and there an escaped sign must stay as it is.
      if (part->kind == Part::Kind::Quoted && part->text == "$" && !result.isUnquoted &&
          bracketBalance(result.text) > 0)
        result.text += '\\';
      result.text += part->text;
    } else {
      if (result.holes.size() == kMostHoles)
        return false;
      append(result.text, kHole, static_cast<char>(kFirstHole + result.holes.size()));
      result.holes.push_back(part);
    }
  }
  return true;
}

void Compiler::pushHoles(Template &source) {
  source.firstHole = height_;
  for (const Part *hole : source.holes) {
    Part alone = *hole;
    alone.next = nullptr;
    quotedText(&alone);
  }
}

// How far below the top of the stack its value is.
int Compiler::depthOfHole(const Template &source, int index) const {
  CHECK(index < std::ssize(source.holes) && source.firstHole + index < height_);
  return height_ - 1 - source.firstHole - index;
}

// Tests each hole that is not inside a subscript, and returns whether there was any.
bool Compiler::requireIntegers(const Template &source, std::string_view text, Label &otherwise) {
  bool hasTests = false;
  int depth = 0;
  for (size_t hole = source.findHole(text); hole != kNotFound; hole = source.findHole(text)) {
    depth += bracketBalance(text.substr(0, hole));
    if (depth <= 0) {
      emitJump(Op::RequireInteger, otherwise, depthOfHole(source, holeAt(text, hole)));
      hasTests = true;
    }
    text.remove_prefix(hole + 2);
  }
  return hasTests;
}

// A subscript in text that is compiled later gets expanded again, so what was expanded into one is escaped.
void Compiler::fillHoles(const Template &source, std::string_view text) {
  const int start = height_;
  int depth = 0;
  for (size_t hole = source.findHole(text); hole != kNotFound; hole = source.findHole(text)) {
    const std::string_view before = text.substr(0, hole);
    depth += bracketBalance(before);
    if (!before.empty())
      pushText(before);
    emit(Op::Pick, depthOfHole(source, holeAt(text, hole)));
    if (depth > 0)
      emit(Op::Escape, 0, 0, static_cast<uint16_t>(Escaping::Subscript));
    text.remove_prefix(hole + 2);
  }
  if (!text.empty())
    pushText(text);
  concatenate(height_ - start);
}

void Compiler::arithmetic(const Part *parts, bool isCommand) {
  Template source;
  if (!makeTemplate(parts, source)) {
    quotedText(parts);
    arithmeticStart_ = here();
    emit(Op::Evaluate);
    return;
  }
  const size_t statement = program_->statements.size() - 1;
  pushHoles(source);
  arithmeticStart_ = here();
  if (source.holes.size() == 1 && trim(source.text).size() == 2 && !isBlank(source.text.back()) && !isCommand) {
    emit(Op::Evaluate);
    return;
  }
  String error;
  const Expression *tree = takesQuickPaths() ? parseArithmetic(arena_, source.text, true, error) : nullptr;
  if (!error.empty())
    tree = nullptr;
  Label otherwise, end;
  const bool needsText = !tree || requireIntegers(source, source.text, otherwise);
  if (tree)
    expression(source, *tree);
  if (tree && needsText) {
    emitJump(Op::Jump, end);
    --height_;
  }
  if (needsText) {
    bind(otherwise);
    fillHoles(source, source.text);
    emit(Op::Evaluate, 0, 0, isCommand);
    if (isCommand) // Tracing takes this path, and prints the expanded text there.
      program_->statements[statement].kind = Program::Statement::Kind::Plain;
  }
  bind(end);
  slide(static_cast<int>(source.holes.size()));
}

void Compiler::expandedArithmetic(std::string_view text) {
  String error;
  const Template source{String(text)};
  if (const Expression *tree = parseArithmetic(arena_, source.text, false, error))
    expression(source, *tree);
  if (!error.empty())
    emit(Op::Fail, addText(error), 0, true);
}

// Leaves an integer, or text that is a key or an expression as the array turns out to need.
void Compiler::subscript(std::string_view name, const Part *parts) {
  if (parts && !parts->next && parts->kind == Part::Kind::Quoted) { // Only a key loses its single quotes.
    Label keyed, end;
    emitJump(Op::JumpIfAssociative, keyed, addName(name));
    pushText(concat('\'', parts->text, '\''));
    emitJump(Op::Jump, end);
    --height_;
    bind(keyed);
    pushText(parts->text);
    return bind(end);
  }
  Template source{.isUnquoted = true};
  if (!makeTemplate(parts, source) || (source.holes.size() == 1 && source.text.size() == 2))
    return text(parts, Tildes::None);
  pushHoles(source);
  subscriptText(source, name, source.text);
  slide(static_cast<int>(source.holes.size()));
}

void Compiler::subscriptText(const Template &source, std::string_view name, std::string_view text) {
  checkStack();
  const bool hasHoles = !source.holes.empty() && contains(text, kHole);
  const bool needsExpansion = !source.isUnquoted && text.find_first_of("$`'\"\\") != kNotFound;
  const bool isPlain = hasHoles ? text.size() == 2 : Value::parsed(text).isInteger() || text.empty();
  String error;
  const Expression *tree = isPlain || needsExpansion ? nullptr : parseArithmetic(arena_, text, hasHoles, error);
  Label asText, end;
  if (tree && error.empty()) {
    emitJump(Op::JumpIfAssociative, asText, addName(name));
    requireIntegers(source, text, asText);
    expression(source, *tree);
    emitJump(Op::Jump, end);
    --height_;
  }
  bind(asText);
  fillHoles(source, text);
  if (needsExpansion)
    emit(Op::ExpandSubscript);
  bind(end);
}

// Leaves 1 or 0.
void Compiler::truth(const Template &source, const Expression &node) {
  expression(source, node);
  const bool isLogical = isShortCircuit(node.op) || comparisonOf(node.op);
  if (node.kind != Expression::Kind::Binary || !isLogical)
    emit(Op::CompareInteger, 0, 0, kLess | kGreater);
}

// Applies the node's operator to the top of the stack and its right operand.
void Compiler::operation(const Template &source, const Expression &node) {
  const Op op = opcodeOf(node.op);
  const int64_t number = node.right->number;
  const bool isSmall = node.right->kind == Expression::Kind::Number && number >= 0 && number <= INT32_MAX;
  const auto operand = static_cast<int32_t>(number);
  const bool divides = op == Op::Divide || op == Op::Remainder;
  if (isSmall && (op == Op::Add || op == Op::Subtract)) {
    emit(Op::AddInteger, op == Op::Add ? operand : -operand);
  } else if (isSmall && op == Op::Multiply) {
    emit(Op::MultiplyInteger, operand);
  } else if (isSmall && divides && operand > 0) {
    emit(op == Op::Divide ? Op::DivideInteger : Op::RemainderInteger, operand);
  } else if (isSmall && op == Op::Compare) {
    emit(Op::CompareInteger, operand, 0, comparisonOf(node.op));
  } else if (divides || op == Op::Power) {
    expression(source, *node.right);
    const std::string_view problem = divides ? "division by 0" : "exponent less than 0";
    emit(op, addText(describeArithmeticError(source.text, problem, node.errorToken)),
         source.holes.empty() ? -1 : depthOfHole(source, 0));
  } else {
    expression(source, *node.right);
    emit(op, 0, 0, comparisonOf(node.op));
  }
}

// An assignment, increment or decrement.
void Compiler::update(const Template &source, const Expression &node) {
  const Expression &target = *node.left;
  const bool assigns = node.kind == Expression::Kind::Assign, isPost = node.kind == Expression::Kind::PostIncrement;
  const int32_t name = addName(target.name);
  const auto step = static_cast<int32_t>(node.number);
  if (!assigns && !target.hasSubscript)
    return emit(Op::Increment, name, step, isPost);
  const bool reads = !assigns || node.op != Operator::None;
  if (target.hasSubscript && !reads && (mayAssign(target.subscript) || mayAssign(node.right))) {
    // The value comes before the subscript, which shows only if one of them changes a variable.
    expression(source, *node.right);
    subscriptText(source, target.name, target.subscript);
    emit(Op::Pick, 1);
    emit(Op::StoreNumberAt, name);
    return slide(1);
  }
  if (target.hasSubscript)
    subscriptText(source, target.name, target.subscript);
  if (target.hasSubscript && reads) {
    emit(Op::ResolveSubscript, name);
    emit(Op::Pick, 0);
  }
  if (reads)
    emit(target.hasSubscript ? Op::LoadNumberAt : Op::LoadNumber, name);
  if (!assigns)
    emit(Op::AddInteger, step);
  else if (reads)
    operation(source, node);
  else
    expression(source, *node.right);
  emit(target.hasSubscript ? Op::StoreNumberAt : Op::StoreNumber, name);
  if (isPost)
    emit(Op::AddInteger, -step);
}

void Compiler::expression(const Template &source, const Expression &node) {
  if (node.left)
    checkStack();
  Label other, end;
  switch (node.kind) {
  case Expression::Kind::Number: return pushInteger(node.number);
  case Expression::Kind::Hole: return emit(Op::Pick, depthOfHole(source, static_cast<int>(node.number)));
  case Expression::Kind::Variable:
    if (node.hasSubscript)
      subscriptText(source, node.name, node.subscript);
    emit(node.hasSubscript ? Op::LoadNumberAt : Op::LoadNumber, addName(node.name));
    return;
  case Expression::Kind::Unary:
    expression(source, *node.left);
    if (node.op == Operator::Not)
      emit(Op::CompareInteger, 0, 0, kEqual);
    else if (node.op != Operator::Add)
      emit(Op::MultiplyInteger, -1);
    if (node.op == Operator::Complement)
      emit(Op::AddInteger, -1);
    return;
  case Expression::Kind::Choice:
    expression(source, *node.left);
    emitJump(Op::JumpIfZero, other);
    expression(source, *node.right);
    emitJump(Op::Jump, end);
    --height_;
    bind(other);
    expression(source, *node.third);
    return bind(end);
  case Expression::Kind::Assign:
  case Expression::Kind::PreIncrement:
  case Expression::Kind::PostIncrement: return update(source, node);
  case Expression::Kind::Binary: break;
  }
  if (isShortCircuit(node.op)) {
    truth(source, *node.left);
    emitJump(node.op == Operator::LogicalAnd ? Op::AndThen : Op::OrElse, end);
    truth(source, *node.right);
    return bind(end);
  }
  if (node.left->kind != Expression::Kind::Binary && node.op != Operator::Comma) {
    expression(source, *node.left);
    return operation(source, node);
  }
  // A long sum is as deep as it is long, so its left side is followed in a loop.
  Vector<const Expression *> chain;
  const Expression *first = &node;
  for (; first->kind == Expression::Kind::Binary && !isShortCircuit(first->op); first = first->left)
    chain.push_back(first);
  expression(source, *first);
  for (; !chain.empty(); chain.pop_back()) {
    const Expression &step = *chain.back();
    if (step.op == Operator::Comma) {
      emit(Op::Pop);
      expression(source, *step.right);
    } else {
      operation(source, step);
    }
  }
}

} // namespace vshvm
