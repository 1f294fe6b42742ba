#pragma once

#include "coreutils/awk/syntax.h"

namespace vshvm::awk {

// A small hash table, cheaper to set up than a StringMap.
class NameTable {
public:
  // Adds it with the value `fresh` if it is new.
  uint32_t intern(std::string_view name, uint32_t fresh);
  std::optional<uint32_t> find(std::string_view name) const;

private:
  using Entry = std::pair<std::string_view, uint32_t>;
  size_t indexOf(std::string_view name) const;
  Vector<Entry> entries_;
  size_t count_ = 0;
};

class Parser {
public:
  Parser(Process &proc, Program &program, RegexFlags regexFlags)
      : proc_(proc), program_(program), regexFlags_(regexFlags) {}
  Tree parseAll();

private:
  static constexpr uint32_t kNoFunction = UINT32_MAX;
  // What an expression must leave alone.
  enum class Context : uint8_t { Anywhere, Print };

  Token token() const { return lexer_->token; }
  void advance() { lexer_->advance(); }
  bool accept(Token wanted) { return token() == wanted && (advance(), true); }
  void expect(Token wanted) {
    if (!accept(wanted))
      lexer_->failUnexpected();
  }
  void skipNewlines() {
    while (token() == Token::Newline)
      advance();
  }
  [[noreturn]] void failWithError(std::string_view problem, uint32_t line) const;
  NodeId add(const Node &node);

  // parser.cpp
  void parseSource(size_t index);
  void parseItem();
  void parseDirective();
  void enterNamespace(std::string_view name, uint32_t line);
  void parseFunction();
  void checkNames() const;
  NodeId parseBlock();
  NodeId parseStatements();
  NodeId parseStatement();
  NodeId parseSimpleStatement();
  NodeId parseJumpStatement();
  NodeId parseCondition();
  NodeId parseLoopBody();
  NodeId parseIf();
  NodeId parseDo();
  NodeId parseFor();
  NodeId parseSwitch();
  NodeId parsePrint();
  void endStatement();

  // expression_parser.cpp
  NodeId parseExpression(Context context = Context::Anywhere);
  NodeList parseList(Context context = Context::Anywhere);
  NodeId parseConcatenation();
  NodeId parseBinary(int least, Context context);
  NodeId parseOperation(NodeId left, int precedence, Context context);
  NodeId parseUnary(Context context);
  NodeId parsePostfix(Context context);
  NodeId parseIncrementOf(NodeId variable);
  NodeId parsePrimary();
  NodeId parseVariable();
  NodeId parseField();
  NodeId parseArrayName();
  NodeId parseRegex(NodeType type);
  NodeId parseGetline(NodeId command, Redirection redirection);
  NodeList parseOpenArguments();
  NodeList parseArguments();
  NodeId parseCall();
  NodeId parseBuiltin();
  NodeId addConstant(Value value);
  NodeId addVariable(std::string_view name);
  Slot declareGlobal(std::string_view name);

  NodeId addArithmetic(Op op, NodeId left, NodeId right);
  bool isAssignable(NodeId id) const {
    return tree_[id].type >= NodeType::Global && tree_[id].type <= NodeType::Element;
  }
  bool isList(NodeId id) const { return tree_[id].type == NodeType::Group && tree_[tree_[id].a].next; }
  void markArray(NodeId id);
  std::string_view qualified(std::string_view name);
  uint32_t functionNumber(std::string_view name);

  Process &proc_;
  Program &program_;
  const RegexFlags regexFlags_;
  Tree tree_;
  Lexer *lexer_ = nullptr;
  NameTable globals_, functions_;
  uint32_t function_ = kNoFunction;
  Token rule_ = Token::End; // BEGIN or its like, if it is in one.
  size_t loopDepth_ = 0, switchDepth_ = 0;
  bool listMayStandAlone_ = false; // Just after print.
};

} // namespace vshvm::awk
