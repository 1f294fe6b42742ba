// Source to syntax tree, one complete command at a time. How a word is read depends on where it stands, so the parser
// asks for each token with a mode, and no token is read ahead.
#pragma once

#include "base/arena.h"
#include "frontend/parse_settings.h"
#include "frontend/syntax.h"

#include <cstring>

namespace vshvm {

struct SyntaxError {
  String message; // One or more lines, each reported on its own.
  int line = 0;
  bool needsMore = false; // The source ended in the middle of a command.
  SyntaxErrorEffect effect = SyntaxErrorEffect::Stops;
};

struct SyntaxWarning {
  String message;
  int line = 0;
};

class Parser {
public:
  Parser(Arena &arena, std::string_view source, const ParseSettings &settings, SourcePosition start = {});

  // All of these throw SyntaxError.
  // The commands up to the next newline that ends one. Null at the end of the source.
  syntax::Node *parseCompleteCommand();
  syntax::Node *parseAllCommands();
  // Words separated by blanks, as between an array's parentheses if `asElements`.
  syntax::Word *parseAllWords(bool asElements);
  // The whole source as one word in which blanks and operators are ordinary text.
  syntax::Part *parseAsWord();
  // The whole source as a here-document's body.
  syntax::Part *parseAsDocument();

  SourcePosition position() { return {position_, line()}; }
  bool isInsideAlias() const { return !suspended_.empty(); }
  Vector<SyntaxWarning> warnings;

private:
  enum class TokenKind : uint8_t {
    Word,
    Redirect,
    Newline,
    End,
    Semicolon,
    Ampersand,
    AndIf,
    OrIf,
    Pipe,
    PipeBoth,
    Open,
    Close,
    CaseBreak,
    CaseFallThrough,
    CaseTestNext,
  };
  enum class Mode : uint8_t {
    Command,     // Aliases, assignments and reserved words.
    Prefix,      // After an assignment or a redirection: aliases and assignments.
    Declaration, // An argument of `declare` and its kin, which may be an array.
    Plain,
    Element,   // Inside an array's parentheses.
    Condition, // Inside [[ ]], where digits before < and > are just a word.
    Pattern,   // The same, with extended globs.
    Regex,
  };
  struct Token {
    TokenKind kind = TokenKind::End;
    std::string_view text;
    syntax::Word *word = nullptr;
    syntax::Redirect *redirect = nullptr;
    std::string_view keyword; // The word, if it could be a reserved one.
  };
  // What ends a run of parts, and how quotes work inside it.
  enum class Scope : uint8_t {
    Word,
    PatternWord,
    RegexWord,
    WholeText,
    DoubleQuotes,
    InnerQuotes, // "${x-"..."}"
    Document,
    Operand,       // ${x-...}
    QuotedOperand, // "${x-...}"
    Search,        // ${x/.../
    Offset,        // ${x:...:
    Length,        // ${x::...}
    Subscript,
    Parentheses, // $((...))
    Brackets,    // $[...]
    ForClause,   // ((...;
  };
  // Text that an alias has put aside.
  struct Input {
    std::string_view source;
    size_t position;
    std::string_view alias;
  };
  // A stretch of the source that bash prints otherwise than it was written.
  struct Respelling {
    size_t start, end;
    std::string_view text;
  };
  class Nesting;
  class PartReader;

  template <class T, class... Arguments> T *make(Arguments &&...arguments) {
    return new (arena_.allocate<T>()) T{std::forward<Arguments>(arguments)...};
  }
  template <class T> T *makeNode(syntax::Node::Kind kind) {
    T *node = make<T>();
    node->kind = kind;
    node->line = line();
    return node;
  }
  std::string_view keep(std::string_view text);

  // lexer.cpp
  char at(size_t offset = 0) const { return position_ + offset < source_.size() ? source_[position_ + offset] : '\0'; }
  bool atEnd() const { return position_ >= source_.size(); }
  std::string_view since(size_t start) const { return source_.substr(start, position_ - start); }
  int line() {
    if (position_ < linesCountedTo_ || position_ >= nextLineStart_ || !suspended_.empty()) [[unlikely]]
      return countLines();
    return line_ - isAtNewline(position_);
  }
  int countLines();
  // A newline token still belongs to the line that it ends.
  bool isAtNewline(size_t offset) const {
    return hasToken_ && token_.kind == TokenKind::Newline && offset > 0 && source_[offset - 1] == '\n';
  }
  int lineAfterLast();
  void skipContinuations() {
    while (at() == '\\' && at(1) == '\n') [[unlikely]]
      position_ += 2;
  }
  [[gnu::always_inline]] bool accept(char c) {
    skipContinuations();
    if (at() != c)
      return false;
    ++position_;
    return true;
  }
  void skipBlanks();
  void leaveAlias();
  const Token &peek(Mode mode) {
    if (!hasToken_)
      readToken(mode);
    return token_;
  }
  const Token &take() {
    hasToken_ = false;
    return token_;
  }
  bool takeIf(bool isWanted) {
    if (isWanted)
      take();
    return isWanted;
  }
  void readToken(Mode mode);
  void readDescriptor(size_t start, std::string_view text);
  bool readOperator(Mode mode);
  syntax::RedirectKind readRedirectKind();
  void readRedirectOperator(int descriptor, std::string_view variable);
  bool expandAlias(Mode mode);
  void readHereDocuments();
  void readHereDocument(syntax::Redirect &redirect);
  [[noreturn]] void failAtToken();
  [[noreturn]] void failInArray();
  [[noreturn]] void failUnmatched(char closer, int openLine);
  [[noreturn]] void fail(String message);

  // words.cpp
  syntax::Word *readWord(Mode mode);
  bool readAssignment(syntax::Word &word, Mode mode);
  void readAssignedValue(syntax::Assignment &assignment, bool allowsArray);
  syntax::Word *readElements(bool untilEnd);
  void joinContinuedParts(syntax::Word &word);
  syntax::Part *readParts(Scope scope);
  syntax::Part *readPartsFrom(size_t start, Scope scope);
  syntax::Part *readEnclosed(Scope scope, char closer);
  syntax::Word *readExpression(Scope scope);
  syntax::Word *tryArithmetic();
  syntax::Part *readDollar(bool quoted, bool allowsQuotes);
  syntax::Part *readAnsiC();
  syntax::Part *readBackquoted(bool inDoubleQuotes);
  syntax::Node *readSubstitution();
  void respell(size_t start, std::string_view text);
  String respelt(size_t start) const;

  // parameters.cpp
  syntax::Part *readBracedParameter(bool quoted);
  bool readParameterName(syntax::Parameter &parameter, bool quoted);
  bool readParameterOperator(syntax::Parameter &parameter, bool quoted);

  // parser.cpp
  [[gnu::always_inline]] bool acceptToken(TokenKind kind, Mode mode) { return takeIf(peek(mode).kind == kind); }
  [[gnu::always_inline]] bool acceptKeyword(std::string_view keyword, Mode mode = Mode::Command) {
    const std::string_view next = peek(mode).keyword;
    return takeIf(next.size() == keyword.size() && std::memcmp(next.data(), keyword.data(), keyword.size()) == 0);
  }
  void expectToken(TokenKind kind, Mode mode);
  void expectKeyword(std::string_view keyword);
  syntax::Word *expectWord(Mode mode = Mode::Plain);
  void skipNewlines(Mode mode);
  bool startsCommand();
  syntax::Node *parseList(bool mayBeEmpty = false);
  syntax::Node *parseAndOr();
  syntax::Node *parsePipeline();
  syntax::Node *parseCommand();
  syntax::Node *parseCompound();
  syntax::Node *parseCompoundBody();
  syntax::Node *parseSimple(syntax::Word *first);
  syntax::Redirect *parseRedirect();
  syntax::Node *parseParentheses();
  syntax::Node *parseIf();
  syntax::Node *parseWhile(bool until);
  syntax::Node *parseFor(bool selects);
  syntax::Node *parseArithmeticFor();
  syntax::Node *parseLoopBody();
  syntax::Node *parseCase();
  syntax::Node *parseFunction(const syntax::Word &name, int line);
  syntax::Node *parseCoproc();

  // conditions.cpp
  syntax::Node *parseConditional();
  syntax::Condition *parseConditionList(syntax::Condition::Kind kind);
  syntax::Condition *parseConditionTerm();
  syntax::Condition *parseComparison(syntax::Word *left);
  [[noreturn]] void failInCondition(std::string_view message);

  Arena &arena_;
  const ParseSettings &settings_;
  std::string_view source_;
  size_t position_ = 0;
  size_t linesCountedTo_ = 0, nextLineStart_ = 0; // No line starts between these.
  int line_ = 1;
  Token token_;
  bool hasToken_ = false;
  bool aliasEndedInBlank_ = false;
  bool isInDocument_ = false, isInDoubleQuotes_ = false; // And not in a command inside it.
  int nesting_ = 0;
  const uint64_t mostNesting_ = limitOn(Limit::Nesting);
  int substitutionDepth_ = 0;
  size_t substitutionCount_ = 0;                 // Of commands and processes, so far.
  syntax::Redirect *pendingDocuments_ = nullptr; // The last one first.
  Vector<Input> suspended_;
  Vector<Respelling> respellings_; // In the words that are being read, in order.
  size_t firstRespelling_ = 0;     // Of the innermost such word.
};

// Refuses source that nests deeper than any real script.
class Parser::Nesting {
public:
  explicit Nesting(Parser &parser) : depth_(parser.nesting_) {
    if (depth_ % 8 == 0)
      checkStack();
    ++depth_;
    if (static_cast<uint64_t>(depth_) > parser.mostNesting_)
      Meter::exceed(Limit::Nesting);
  }
  ~Nesting() { --depth_; }
  Nesting(const Nesting &) = delete;

private:
  int &depth_;
};

} // namespace vshvm
