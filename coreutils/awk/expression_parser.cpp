#include "coreutils/awk/parser.h"

#include <algorithm>

namespace vshvm::awk {
namespace {

enum Precedence : int {
  kNone,
  kConditional,
  kOr,
  kAnd,
  kIn,
  kMatch,
  kComparison,
  kPipe,
  kConcatenation,
  kSum,
  kProduct
};

Precedence precedenceOf(Token token, bool inPrint) {
  switch (token) {
  case Token::Question: return kConditional;
  case Token::Or: return kOr;
  case Token::And: return kAnd;
  case Token::In: return kIn;
  case Token::Match:
  case Token::NotMatch: return kMatch;
  case Token::Greater: return inPrint ? kNone : kComparison;
  case Token::Pipe:
  case Token::PipeBothWays: return inPrint ? kNone : kPipe;
  case Token::Plus:
  case Token::Minus: return kSum;
  case Token::Star:
  case Token::Slash:
  case Token::Percent: return kProduct;
  default:
    return token >= Token::Less && token <= Token::NotEqual ? kComparison
           : token >= Token::Number                         ? kConcatenation
                                                            : kNone;
  }
}

Op arithmeticFor(Token token, Token first) {
  return static_cast<Op>(static_cast<int>(Op::Add) + static_cast<int>(token) - static_cast<int>(first));
}

Node comparisonFor(Token token) {
  const auto node = [](Op op, uint32_t variant) { return Node{.type = NodeType::Compare, .op = op, .value = variant}; };
  switch (token) {
  case Token::Less: return node(Op::JumpIfLess, 0);
  case Token::Greater: return node(Op::JumpIfLess, 2);
  case Token::LessOrEqual: return node(Op::JumpIfAtMost, 0);
  case Token::GreaterOrEqual: return node(Op::JumpIfAtMost, 2);
  case Token::Equal: return node(Op::JumpIfEqual, 0);
  case Token::NotEqual: return node(Op::JumpIfEqual, 1);
  default: return node(Op::JumpIfMatches, token == Token::NotMatch);
  }
}

} // namespace

NodeId Parser::parseExpression(Context context) { return parseBinary(kConditional, context); }
NodeId Parser::parseConcatenation() { return parseBinary(kConcatenation, Context::Print); }

// list: expression (',' expression)*
NodeList Parser::parseList(Context context) {
  NodeList list;
  tree_.append(list, parseExpression(context));
  while (!isList(list.first) && accept(Token::Comma)) {
    skipNewlines();
    tree_.append(list, parseExpression(context));
  }
  return list;
}

// Takes the operators that bind at least as tightly as `least`.
NodeId Parser::parseBinary(int least, Context context) {
  NodeId left = parseUnary(context);
  if (isList(left) && token() != Token::In)
    return left;
  for (int precedence; (precedence = precedenceOf(token(), context == Context::Print)) >= least || isList(left);) {
    left = parseOperation(left, precedence, context);
    if (precedence == kComparison && precedenceOf(token(), context == Context::Print) == kComparison)
      lexer_->failUnexpected();
  }
  return left;
}

NodeId Parser::parseOperation(NodeId left, int precedence, Context context) {
  if (precedence == kConcatenation) {
    NodeList parts;
    tree_.append(parts, left);
    while (token() >= Token::Number)
      tree_.append(parts, parseBinary(kSum, context));
    return add({.type = NodeType::Concatenation, .a = parts.first});
  }
  const Token operation = token();
  advance();
  if (precedence <= kAnd)
    skipNewlines();
  switch (precedence) {
  case kConditional: {
    const NodeId chosen = parseExpression(context);
    expect(Token::Colon);
    skipNewlines();
    return add({.type = NodeType::Conditional, .a = left, .b = chosen, .c = parseExpression(context)});
  }
  case kOr:
  case kAnd:
    return add({.type = precedence == kOr ? NodeType::Or : NodeType::And,
                .a = left,
                .b = parseBinary(precedence + 1, context)});
  case kIn:
    return add(
        {.type = NodeType::In, .a = tree_[left].type == NodeType::Group ? tree_[left].a : left, .b = parseArrayName()});
  case kPipe:
    expect(Token::Getline);
    return parseGetline(left, operation == Token::Pipe ? Redirection::Pipe : Redirection::Coprocess);
  case kSum:
  case kProduct:
    return addArithmetic(arithmeticFor(operation, Token::Plus), left, parseBinary(precedence + 1, context));
  default: {
    Node node = comparisonFor(operation);
    node.a = left;
    node.b = parseBinary(precedence + 1, context);
    return add(node);
  }
  }
}

NodeId Parser::addArithmetic(Op op, NodeId left, NodeId right) {
  const auto constantNumber = [&](NodeId id) {
    return tree_[id].type == NodeType::Constant && program_.slots[tree_[id].value].isNumber()
               ? &program_.slots[tree_[id].value]
               : nullptr;
  };
  const Value *first = constantNumber(left), *second = constantNumber(right);
  if (first && op == Op::Negate)
    return addConstant(-first->number());
  if (first && second && second->number() == 0 && (op == Op::Divide || op == Op::Modulo))
    failWithError(op == Op::Divide ? "division by zero attempted" : "division by zero attempted in `%'",
                  tree_[right].line);
  return add({.type = NodeType::Arithmetic, .op = op, .a = left, .b = right});
}

// unary: ('!' | '-' | '+') unary | postfix ('^' unary)?
NodeId Parser::parseUnary(Context context) {
  checkStack();
  if (accept(Token::Not))
    return add({.type = NodeType::Not, .a = parseUnary(context)});
  if (accept(Token::Minus))
    return addArithmetic(Op::Negate, parseUnary(context), 0);
  if (accept(Token::Plus))
    return addArithmetic(Op::ToNumber, parseUnary(context), 0);
  const NodeId base = parsePostfix(context);
  return accept(Token::Caret) ? addArithmetic(Op::Power, base, parseUnary(context)) : base;
}

// postfix: primary | variable ('++' | '--' | assigning-operator expression)
NodeId Parser::parsePostfix(Context context) {
  const NodeId operand = parsePrimary();
  const Token operation = token();
  if (!isAssignable(operand))
    return operand;
  if (operation < Token::Assign || operation > Token::PowerAssign)
    return parseIncrementOf(operand);
  advance();
  return add({.type = operation == Token::Assign ? NodeType::Assign : NodeType::Update,
              .op = arithmeticFor(operation, Token::AddAssign),
              .hasEffects = true,
              .a = operand,
              .b = parseExpression(context),
              .line = tree_[operand].line});
}

NodeId Parser::parseIncrementOf(NodeId variable) {
  const Op op = token() == Token::Increment ? Op::Add : Op::Subtract;
  return accept(Token::Increment) || accept(Token::Decrement)
             ? add({.type = NodeType::PostIncrement, .op = op, .hasEffects = true, .a = variable})
             : variable;
}

NodeId Parser::parsePrimary() {
  const bool listMayStandAlone = std::exchange(listMayStandAlone_, false);
  switch (const Token first = token()) {
  case Token::Number:
  case Token::String: {
    const NodeId constant = addConstant(first == Token::Number ? Value(lexer_->number) : Value::constant(lexer_->text));
    advance();
    return constant;
  }
  case Token::Slash:
  case Token::DivideAssign: return parseRegex(NodeType::Regex);
  case Token::FunctionName: return parseCall();
  case Token::Builtin: return parseBuiltin();
  case Token::Getline: advance(); return parseGetline(0, Redirection::None);
  case Token::Increment:
  case Token::Decrement:
    advance();
    return add({.type = NodeType::Update,
                .op = first == Token::Increment ? Op::Add : Op::Subtract,
                .hasEffects = true,
                .a = parseVariable(),
                .b = addConstant(1)});
  case Token::OpenParenthesis: {
    advance();
    const NodeList inside = parseList();
    expect(Token::CloseParenthesis);
    const bool endsPrint = token() <= Token::Semicolon || token() == Token::CloseBrace ||
                           token() == Token::CloseParenthesis || token() == Token::Greater ||
                           (token() >= Token::Pipe && token() <= Token::Append);
    if (inside.size > 1 && token() != Token::In && !(listMayStandAlone && endsPrint))
      lexer_->failUnexpected();
    return add({.type = NodeType::Group, .a = inside.first});
  }
  case Token::At: {
    advance();
    if (token() == Token::Slash || token() == Token::DivideAssign)
      return parseRegex(NodeType::Constant);
    const NodeId name = addVariable(lexer_->text);
    expect(Token::FunctionName);
    return add({.type = NodeType::IndirectCall, .hasEffects = true, .a = parseArguments().first, .b = name});
  }
  default: return parseVariable();
  }
}

// variable: name ('[' list ']')* | '$' operand
NodeId Parser::parseVariable() {
  if (accept(Token::Dollar))
    return parseField();
  if (token() != Token::Name)
    lexer_->failUnexpected();
  NodeId variable = addVariable(lexer_->text);
  for (advance(); accept(Token::OpenBracket); expect(Token::CloseBracket)) {
    if (tree_[variable].type == NodeType::Element && !program_.hasExtensions())
      throw CompileError{
          concat(program_.describeLine(lexer_->line), "fatal: multidimensional arrays are a gawk extension\n"), 2};
    markArray(variable);
    const NodeId key = parseList().first;
    if (tree_[variable].type == NodeType::Global && tree_[variable].value == kPROCINFO &&
        tree_[key].type == NodeType::Constant) {
      const Value &name = program_.slots[tree_[key].value];
      if (!name.isText() || name.text() != "identifiers")
        --program_.waysToIdentifiers;
    }
    variable = add({.type = NodeType::Element, .a = variable, .b = key});
  }
  return variable;
}

NodeId Parser::parseField() {
  checkStack();
  const bool isUnary = token() == Token::Minus || token() == Token::Plus || token() == Token::Not;
  NodeId index = isUnary ? parseUnary(Context::Anywhere) : parsePrimary();
  if (tree_[index].type == NodeType::Field) // In `$$i++`, the inner field is the one that grows.
    index = parseIncrementOf(index);
  const Value &constant = program_.slots[tree_[index].type == NodeType::Constant ? tree_[index].value : kUntyped];
  program_.highestField =
      std::max<size_t>(program_.highestField, constant.isNumber() ? truncated(constant.number()) : SIZE_MAX);
  return add({.type = NodeType::Field, .a = index});
}

NodeId Parser::parseArrayName() {
  if (token() != Token::Name)
    lexer_->failUnexpected();
  const NodeId array = parseVariable();
  markArray(array);
  return array;
}

NodeId Parser::parseRegex(NodeType type) {
  const std::string_view pattern = lexer_->takeRegex();
  String error;
  Ref<Regex> regex = Regex::compile(program_.withEscapedOperators(pattern), RegexDialect::Awk, regexFlags_, error);
  if (!regex)
    failWithError(concat(error, ": /", pattern, '/'), lexer_->line);
  for (std::string_view rest = regex->warnings(); !rest.empty(); rest.remove_prefix(rest.find('\n') + 1))
    lexer_->warn(rest.substr(0, rest.find('\n')));
  program_.regexes.push_back(std::move(regex));
  const NodeId node = addConstant(
      Value::constant(pattern, Kind::Regex, program_.regexes.size() > UINT16_MAX ? 0 : program_.regexes.size()));
  tree_.nodes[node].type = type;
  advance();
  return node;
}

// getline: 'getline' variable? ('<' sum)? | concatenation ('|' | '|&') 'getline' variable?
NodeId Parser::parseGetline(NodeId command, Redirection redirection) {
  const NodeId target = token() == Token::Name || token() == Token::Dollar ? parseVariable() : 0;
  if (!command && accept(Token::Less)) {
    command = parseBinary(kSum, Context::Anywhere);
    redirection = Redirection::File;
  }
  return add({.type = NodeType::Getline,
              .hasEffects = true,
              .value = static_cast<uint32_t>(redirection),
              .a = target,
              .b = command});
}

// Leaves the closing parenthesis.
NodeList Parser::parseOpenArguments() {
  expect(Token::OpenParenthesis);
  const NodeList arguments = token() == Token::CloseParenthesis ? NodeList() : parseList();
  if (token() != Token::CloseParenthesis)
    lexer_->failUnexpected();
  return arguments;
}

NodeList Parser::parseArguments() {
  const NodeList arguments = parseOpenArguments();
  advance();
  return arguments;
}

NodeId Parser::parseCall() {
  const uint32_t callee = functionNumber(lexer_->text), line = lexer_->line;
  advance();
  const NodeList arguments = parseArguments();
  uint32_t position = 0;
  for (NodeId argument = arguments.first; argument; argument = tree_[argument].next, ++position)
    if (tree_[argument].type == NodeType::Local)
      tree_.forwardings.push_back({function_, tree_[argument].value, callee, position});
  return add({.type = NodeType::Call, .hasEffects = true, .value = callee, .a = arguments.first, .line = line});
}

NodeId Parser::parseBuiltin() {
  const Builtin builtin = lexer_->builtin;
  const BuiltinInfo &info = kBuiltins[static_cast<size_t>(builtin)];
  const bool substitutes = builtin == Builtin::Sub || builtin == Builtin::Gsub;
  tree_.callsTypeof |= builtin == Builtin::Typeof;
  advance();
  NodeList arguments;
  if (builtin != Builtin::Length || token() == Token::OpenParenthesis) {
    arguments = parseOpenArguments();
    if (arguments.size < info.fewest || arguments.size > info.most)
      lexer_->fail(concat(arguments.size, " is invalid as number of arguments for ", info.name));
    constexpr std::string_view kOrdinals[] = {"first", "second", "third", "fourth"};
    if (!program_.hasExtensions() && arguments.size == info.most &&
        (builtin == Builtin::Close || builtin == Builtin::Match || builtin == Builtin::Split))
      lexer_->fail(concat(info.name, ": ", kOrdinals[info.most - 1], " argument is a gawk extension"));
    if (substitutes && arguments.size == 3 && !isAssignable(arguments.last) &&
        tree_[arguments.last].type != NodeType::Constant)
      lexer_->fail(concat(info.name, " third parameter is not a changeable object"));
    advance();
  }
  if (arguments.size < info.most && (substitutes || builtin == Builtin::Length || builtin == Builtin::Gensub))
    tree_.append(arguments, add({.type = NodeType::Field, .a = addConstant(0.0)}));
  size_t position = 0;
  for (NodeId argument = arguments.first; argument; argument = tree_[argument].next)
    if (info.takesArrayAt(position++))
      markArray(argument);
  return add({.type = NodeType::Builtin,
              .hasEffects = substitutes || info.arrays || builtin == Builtin::Match,
              .value = static_cast<uint32_t>(builtin),
              .a = arguments.first});
}

NodeId Parser::addConstant(Value value) {
  program_.slots.push_back(std::move(value));
  return add({.type = NodeType::Constant, .value = static_cast<uint32_t>(program_.slots.size() - 1)});
}

NodeId Parser::addVariable(std::string_view name) {
  if (function_ != kNoFunction) {
    const Vector<std::string_view> &parameters = program_.functions[function_].parameters;
    chargeWork(parameters.size());
    if (const auto found = std::find(parameters.begin(), parameters.end(), name); found != parameters.end())
      return add({.type = NodeType::Local, .value = static_cast<uint32_t>(found - parameters.begin())});
  }
  return add({.type = NodeType::Global, .value = declareGlobal(qualified(name))});
}

Slot Parser::declareGlobal(std::string_view name) {
  Slot slot = !name.empty() && isUpper(name[0]) ? std::find(kSpecialNames, kSpecialNames + kZero, name) - kSpecialNames
                                                : Slot{kZero};
  if (slot < kZero) {
    if (slot != kRT || program_.hasExtensions())
      program_.mentionedSpecials |= slot == kSYMTAB ? UINT32_MAX : 1U << slot;
    if (slot == kPROCINFO || slot == kSYMTAB)
      ++program_.waysToIdentifiers;
    if (slot == kNF || slot == kSYMTAB)
      program_.highestField = SIZE_MAX;
  } else if ((slot = globals_.intern(name, program_.slots.size())) == program_.slots.size()) {
    program_.slots.emplace_back();
    program_.globals.emplace_back(name, slot);
  }
  return slot;
}

void Parser::markArray(NodeId id) {
  if (tree_[id].type == NodeType::Local)
    tree_.functions[function_].isArray[tree_[id].value] = true;
  else if (tree_[id].type == NodeType::Global)
    tree_.globalArrays.push_back(tree_[id].value);
}

// A name of capitals alone is in `awk` wherever it is written.
std::string_view Parser::qualified(std::string_view name) {
  if (lexer_->nameSpace.empty() || contains(name, ':') ||
      std::all_of(name.begin(), name.end(), [](char c) { return isUpper(c); }))
    return withoutAwkPrefix(name);
  return lexer_->keep(concat(lexer_->nameSpace, "::", name));
}

uint32_t Parser::functionNumber(std::string_view name) {
  name = qualified(name);
  const uint32_t number = functions_.intern(name, program_.functions.size());
  if (number == program_.functions.size()) {
    program_.functions.push_back({name, number});
    tree_.functions.emplace_back();
  }
  return number;
}

} // namespace vshvm::awk
