// Rules, functions and statements.
#include "coreutils/awk/parser.h"

#include "text/scan.h"
#include "vm/kernel/gaps/gaps.h"
#include "vm/kernel/process.h"

#include <algorithm>

namespace vshvm::awk {

size_t NameTable::indexOf(std::string_view name) const {
  uint64_t hash = 0;
  for (const char c : name)
    hash = (hash + c) * 0x9E3779B97F4A7C15;
  for (size_t index = hash >> 32;; ++index, chargeWork(1))
    if (const std::string_view known = entries_[index & (entries_.size() - 1)].first; known.empty() || known == name)
      return index & (entries_.size() - 1);
}

uint32_t NameTable::intern(std::string_view name, uint32_t fresh) {
  if (2 * count_ >= entries_.size())
    for (const Entry &entry : std::exchange(entries_, Vector<Entry>(std::max<size_t>(16, 4 * count_))))
      if (!entry.first.empty())
        entries_[indexOf(entry.first)] = entry;
  Entry &entry = entries_[indexOf(name)];
  if (entry.first.empty()) {
    entry = {name, fresh};
    ++count_;
  }
  return entry.second;
}

std::optional<uint32_t> NameTable::find(std::string_view name) const {
  if (count_ == 0 || entries_[indexOf(name)].first.empty())
    return std::nullopt;
  return entries_[indexOf(name)].second;
}

bool namesInPlaceLibrary(std::string_view name) {
  return name == "inplace" || name == "inplace.awk" || name == "/usr/share/awk/inplace.awk";
}

Source loadSource(Process &proc, std::string_view name) {
  Vector<std::string_view> directories = {""};
  if (const auto path = proc.getenv("AWKPATH"); path && !contains(name, '/'))
    directories = split(*path, ':');
  Error error;
  for (const std::string_view suffix : {"", ".awk"}) {
    for (const std::string_view directory : directories) {
      Result<Reader> input = proc.openInput(concat(directory, directory.empty() ? "" : "/", name, suffix));
      Chunk text = input ? input->readAll() : Chunk();
      if (input && !input->error())
        return {String(name), std::move(text)};
      error = error ? error : input ? input->error() : input.error();
    }
  }
  throw CompileError{concat("fatal: cannot open source file `", name, "' for reading: ", error.message(), '\n'), 2};
}

Tree parse(Process &proc, Program &program, RegexFlags regexFlags) {
  return Parser(proc, program, regexFlags).parseAll();
}

Tree Parser::parseAll() {
  const size_t size = program_.sources.back().text.size();
  tree_.nodes.reserve(std::min<size_t>(8 + size / 2, 4096));
  tree_.nodes.push_back({NodeType::Block});
  program_.slots.reserve(kSpecialCount + std::min<size_t>(8 + size / 6, 1024));
  program_.slots.resize(kSpecialCount);
  for (size_t index = 1; index < program_.sources.size(); ++index)
    program_.sources[index].firstLine =
        program_.sources[index - 1].firstLine + countByte(program_.sources[index - 1].text.view(), '\n') + 1;
  for (size_t index = 0, given = program_.sources.size(); index < given; ++index)
    parseSource(index);
  if (program_.editsInPlace)
    for (const std::string_view name : {"inplace::enable", "inplace::filename", "inplace::suffix", "INPLACE_SUFFIX"})
      declareGlobal(name);
  checkNames();
  return std::move(tree_);
}

void Parser::failWithError(std::string_view problem, uint32_t line) const {
  throw CompileError{concat(program_.describeLine(line), "error: ", problem, '\n')};
}

NodeId Parser::add(const Node &node) {
  Node &added = tree_.nodes.emplace_back(node);
  added.line = node.line ? node.line : lexer_->line;
  if (node.type > NodeType::Local && node.type < NodeType::Block)
    added.hasEffects =
        node.hasEffects || tree_.anyHasEffects(node.a) || tree_.anyHasEffects(node.b) || tree_.anyHasEffects(node.c);
  return tree_.nodes.size() - 1;
}

void Parser::parseSource(size_t index) {
  checkStack();
  Lexer lexer(program_, index);
  Lexer *outer = std::exchange(lexer_, &lexer);
  for (skipNewlines(); token() != Token::End; skipNewlines()) {
    parseItem();
    skipNewlines();
    accept(Token::Semicolon);
  }
  lexer_ = outer;
}

void Parser::checkNames() const {
  for (const Function &function : program_.functions)
    if (function.isDefined && globals_.find(function.name))
      throw CompileError{concat(program_.describeLine(1), "error: function `", function.name,
                                "' called with space between name and `(',\n"),
                         1, "or used as a variable or an array\n"};
}

// item: function | directive | BEGIN block | pattern (',' pattern)? block? | block
void Parser::parseItem() {
  if (token() == Token::Function)
    return parseFunction();
  if (token() == Token::At)
    return parseDirective();
  const uint32_t line = lexer_->line;
  if (token() >= Token::Begin && token() <= Token::EndFile) {
    rule_ = token();
    const std::string_view name = lexer_->text;
    advance();
    if (token() <= Token::Semicolon)
      throw CompileError{concat(program_.describeLine(line + (token() == Token::Newline)), name,
                                " blocks must have an action part\n")};
    const NodeId block = parseBlock();
    tree_.append(rule_ == Token::Begin       ? tree_.begin
                 : rule_ == Token::EndRule   ? tree_.end
                 : rule_ == Token::BeginFile ? tree_.beginFile
                                             : tree_.endFile,
                 block);
    rule_ = Token::End;
    return;
  }
  if (token() == Token::Semicolon)
    throw CompileError{concat(program_.describeLine(line), "each rule must have a pattern or an action part\n")};
  Node rule{.type = NodeType::Rule, .line = line};
  if (token() != Token::OpenBrace) {
    rule.a = parseExpression();
    if (accept(Token::Comma)) {
      skipNewlines();
      rule.b = parseExpression();
    }
  }
  rule.c = token() <= Token::Semicolon ? add({.type = NodeType::Print, .op = Op::Print}) : parseBlock();
  tree_.append(tree_.rules, add(rule));
}

// directive: '@' ('include' | 'load' | 'namespace') string
void Parser::parseDirective() {
  advance();
  const std::string_view directive = lexer_->text;
  if (token() != Token::Name || (directive != "include" && directive != "load" && directive != "namespace"))
    lexer_->failUnexpected();
  advance();
  const std::string_view name = lexer_->text;
  const uint32_t line = lexer_->line;
  if (directive == "namespace" && token() == Token::String)
    return enterNamespace(name, line);
  expect(Token::String);
  if (directive == "load" && name == "inplace") // Only the library of that name starts an edit.
    return;
  if (directive == "include" && namesInPlaceLibrary(name)) {
    program_.editsInPlace = true;
  } else if (directive == "load") {
    noteIfRealOption(proc_, "awk @load", name);
    failWithError(concat("cannot open shared library `", name, "' for reading: No such file or directory"), line);
  } else if (std::none_of(program_.sources.begin(), program_.sources.end(),
                          [&](const Source &source) { return source.name == name; })) {
    Source source = loadSource(proc_, name);
    source.firstLine = program_.sources.back().firstLine + countByte(program_.sources.back().text.view(), '\n') + 1;
    program_.sources.push_back(std::move(source));
    parseSource(program_.sources.size() - 1);
  }
}

void Parser::enterNamespace(std::string_view name, uint32_t line) {
  if (!isName(name))
    failWithError(concat("namespace name `", name, "' must meet identifier naming rules"), line);
  if (isReservedWord(name))
    failWithError(concat("using reserved identifier `", name, "' as a namespace is not allowed"), line);
  lexer_->nameSpace = name == "awk" ? "" : name;
  advance();
}

// function: 'function' name '(' names ')' block
void Parser::parseFunction() {
  advance();
  const std::string_view name = lexer_->text;
  const uint32_t line = lexer_->line;
  if (token() == Token::Builtin)
    lexer_->fail(concat('`', name, "' is a built-in function, it cannot be redefined"));
  if (!accept(Token::FunctionName))
    expect(Token::Name);
  function_ = functionNumber(name);
  if (std::exchange(program_.functions[function_].isDefined, true))
    failWithError(concat("function name `", name, "' previously defined"), line);
  expect(Token::OpenParenthesis);
  Vector<std::string_view> &parameters = program_.functions[function_].parameters;
  while (token() != Token::CloseParenthesis) {
    if (!parameters.empty())
      expect(Token::Comma);
    skipNewlines();
    const std::string_view parameter = lexer_->text;
    if (token() == Token::Builtin && !isReservedWord(parameter)) {
      lexer_->hiddenBuiltins.push_back(parameter);
      advance();
    } else {
      expect(Token::Name);
    }
    if (contains(parameter, ':'))
      failWithError(concat("function `", name, "': parameter `", parameter, "' cannot contain a namespace"), line);
    chargeWork(parameters.size());
    if (const auto same = std::find(parameters.begin(), parameters.end(), parameter); same != parameters.end())
      failWithError(concat("function `", name, "': parameter #", parameters.size() + 1, ", `", parameter,
                           "', duplicates parameter #", same - parameters.begin() + 1),
                    line);
    if (parameter == name)
      failWithError(concat("function `", name, "': cannot use function name as parameter name"), line);
    if (std::find(kSpecialNames, kSpecialNames + kZero, parameter) != kSpecialNames + kZero)
      failWithError(
          concat("function `", name, "': cannot use special variable `", parameter, "' as a function parameter"), line);
    parameters.push_back(parameter);
  }
  advance();
  skipNewlines();
  tree_.functions[function_].isArray.resize(parameters.size());
  expect(Token::OpenBrace);
  const NodeId body = parseStatements();
  lexer_->hiddenBuiltins.clear(); // Before the word that follows is read.
  expect(Token::CloseBrace);
  tree_.functions[std::exchange(function_, kNoFunction)].body = body;
}

// block: '{' statement* '}'
NodeId Parser::parseBlock() {
  expect(Token::OpenBrace);
  const NodeId block = parseStatements();
  expect(Token::CloseBrace);
  return block;
}

NodeId Parser::parseStatements() {
  NodeList statements;
  for (skipNewlines(); token() != Token::CloseBrace && token() != Token::Case && token() != Token::Default;
       skipNewlines())
    tree_.append(statements, parseStatement());
  return add({.type = NodeType::Block, .a = statements.first});
}

void Parser::endStatement() {
  if (token() != Token::CloseBrace && !accept(Token::Semicolon))
    expect(Token::Newline);
}

NodeId Parser::parseStatement() {
  checkStack();
  switch (token()) {
  case Token::OpenBrace: return parseBlock();
  case Token::Semicolon: advance(); return add({NodeType::Block});
  case Token::If: return parseIf();
  case Token::Do: return parseDo();
  case Token::For: return parseFor();
  case Token::Switch: return parseSwitch();
  case Token::While: {
    const NodeId condition = parseCondition();
    return add({.type = NodeType::Loop, .a = condition, .b = parseLoopBody()});
  }
  default: break;
  }
  const NodeId statement =
      token() >= Token::Break && token() <= Token::Return ? parseJumpStatement() : parseSimpleStatement();
  endStatement();
  return statement;
}

NodeId Parser::parseSimpleStatement() {
  if (token() == Token::Print || token() == Token::Printf)
    return parsePrint();
  if (!accept(Token::Delete))
    return parseExpression();
  const bool parenthesised = accept(Token::OpenParenthesis);
  const NodeId target = parseArrayName();
  if (parenthesised)
    expect(Token::CloseParenthesis);
  return add({.type = NodeType::Delete, .a = target});
}

NodeId Parser::parseJumpStatement() {
  const Token keyword = token();
  const uint32_t line = lexer_->line;
  if (keyword == Token::Return && function_ == kNoFunction)
    lexer_->fail("`return' used outside function context");
  if (keyword == Token::Break && loopDepth_ + switchDepth_ == 0)
    failWithError("`break' is not allowed outside a loop or switch", line);
  if (keyword == Token::Continue && loopDepth_ == 0)
    failWithError("`continue' is not allowed outside a loop", line);
  if (rule_ != Token::End && (keyword == Token::Next || (keyword == Token::NextFile && rule_ != Token::BeginFile))) {
    constexpr std::string_view kRules[] = {"BEGIN", "END", "BEGINFILE", "ENDFILE"};
    failWithError(concat('`', lexer_->text, "' used in ",
                         kRules[static_cast<int>(rule_) - static_cast<int>(Token::Begin)], " action"),
                  line);
  }
  advance();
  if (keyword == Token::Break || keyword == Token::Continue)
    return add({keyword == Token::Break ? NodeType::Break : NodeType::Continue});
  if (keyword == Token::Next || keyword == Token::NextFile)
    return add({NodeType::Simple, keyword == Token::Next ? Op::Next : Op::NextFile});
  const NodeId value = token() > Token::Semicolon && token() != Token::CloseBrace ? parseExpression() : 0;
  return add({.type = NodeType::Simple, .op = keyword == Token::Exit ? Op::Exit : Op::Return, .a = value});
}

// condition: keyword '(' expression ')'
NodeId Parser::parseCondition() {
  advance();
  expect(Token::OpenParenthesis);
  const NodeId condition = parseExpression();
  expect(Token::CloseParenthesis);
  return condition;
}

NodeId Parser::parseLoopBody() {
  skipNewlines();
  ++loopDepth_;
  const NodeId body = parseStatement();
  --loopDepth_;
  return body;
}

NodeId Parser::parseIf() {
  Node node{.type = NodeType::If, .a = parseCondition()};
  skipNewlines();
  node.b = parseStatement();
  skipNewlines();
  if (accept(Token::Else)) {
    skipNewlines();
    node.c = parseStatement();
  }
  return add(node);
}

NodeId Parser::parseDo() {
  advance();
  const NodeId body = parseLoopBody();
  skipNewlines();
  if (token() != Token::While)
    lexer_->failUnexpected();
  return add({.type = NodeType::Loop, .value = 1, .a = parseCondition(), .b = body});
}

// for: 'for' '(' (name 'in' array | statement? ';' expression? ';' statement?) ')' statement
NodeId Parser::parseFor() {
  advance();
  expect(Token::OpenParenthesis);
  NodeList whole;
  if (token() != Token::Semicolon) {
    const NodeId first = parseSimpleStatement();
    if (const Node test = tree_[first];
        test.type == NodeType::In && isAssignable(test.a) && !tree_[test.a].next && accept(Token::CloseParenthesis))
      return add({.type = NodeType::ForIn, .a = test.a, .b = test.b, .c = parseLoopBody(), .line = test.line});
    tree_.append(whole, first);
  }
  Node loop{NodeType::Loop};
  expect(Token::Semicolon);
  skipNewlines();
  loop.a = token() == Token::Semicolon ? 0 : parseExpression();
  expect(Token::Semicolon);
  skipNewlines();
  loop.c = token() == Token::CloseParenthesis ? 0 : parseSimpleStatement();
  expect(Token::CloseParenthesis);
  loop.b = parseLoopBody();
  tree_.append(whole, add(loop));
  return add({.type = NodeType::Block, .a = whole.first});
}

// switch: 'switch' '(' expression ')' '{' (('case' constant | 'default') ':' statement*)* '}'
NodeId Parser::parseSwitch() {
  const NodeId subject = parseCondition();
  skipNewlines();
  expect(Token::OpenBrace);
  skipNewlines();
  ++switchDepth_;
  NodeList cases;
  while (!accept(Token::CloseBrace)) {
    NodeId label = 0;
    if (!accept(Token::Default)) {
      expect(Token::Case);
      if (token() == Token::Name)
        lexer_->failUnexpected();
      label = parseUnary(Context::Anywhere);
    }
    expect(Token::Colon);
    tree_.append(cases, add({.type = NodeType::Case, .a = label, .b = parseStatements()}));
  }
  --switchDepth_;
  return add({.type = NodeType::Switch, .a = subject, .b = cases.first});
}

// print: ('print' | 'printf') (list | '(' list ')')? (('>' | '>>' | '|' | '|&') concatenation)?
NodeId Parser::parsePrint() {
  Node node{.type = NodeType::Print, .op = token() == Token::Print ? Op::Print : Op::Printf, .line = lexer_->line};
  advance();
  const auto redirection = [&] {
    switch (token()) {
    case Token::Greater: return Redirection::File;
    case Token::Append: return Redirection::Append;
    case Token::Pipe: return Redirection::Pipe;
    case Token::PipeBothWays: return Redirection::Coprocess;
    default: return Redirection::None;
    }
  };
  if (token() > Token::Semicolon && token() != Token::CloseBrace && token() != Token::CloseParenthesis &&
      redirection() == Redirection::None) {
    listMayStandAlone_ = token() == Token::OpenParenthesis;
    const NodeList arguments = parseList(Context::Print);
    node.a = isList(arguments.first) ? tree_[arguments.first].a : arguments.first;
  }
  if ((node.value = static_cast<uint32_t>(redirection()))) {
    advance();
    node.b = parseConcatenation();
  }
  return add(node);
}

} // namespace vshvm::awk
