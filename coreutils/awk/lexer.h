#pragma once

#include "coreutils/awk/program.h"

namespace vshvm::awk {

enum class Token : uint8_t {
  End,
  Newline,
  Semicolon,
  Comma,
  OpenBrace,
  CloseBrace,
  CloseParenthesis,
  OpenBracket,
  CloseBracket,
  Question,
  Colon,
  Or,
  And,
  Match,
  NotMatch,
  Pipe,
  PipeBothWays,
  Append,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Equal,
  NotEqual,
  // Those two runs are in the order of their opcodes.
  Assign,
  AddAssign,
  SubtractAssign,
  MultiplyAssign,
  DivideAssign,
  ModuloAssign,
  PowerAssign,
  Plus,
  Minus,
  Star,
  Slash,
  Percent,
  Caret,
  Begin,
  EndRule,
  BeginFile,
  EndFile,
  Function,
  If,
  Else,
  While,
  Do,
  For,
  In,
  Break,
  Continue,
  Next,
  NextFile,
  Exit,
  Return,
  Delete,
  Print,
  Printf,
  Switch,
  Case,
  Default,
  // From here on, each can start an operand of a concatenation.
  Number,
  String,
  Name,
  FunctionName,
  Builtin,
  Dollar,
  Not,
  OpenParenthesis,
  Increment,
  Decrement,
  At,
  Getline,
};

// Ends the compilation. The message is whole lines, each to follow the command's name.
struct CompileError {
  String message;
  int status = 1;
  std::string_view sequel = {}; // Follows as it is.
};

// Appends text with the escapes of awk's strings replaced. Each that it warns of is appended to `unknown`.
void appendUnescapedString(String &out, std::string_view text, String &unknown, bool hasHex = true);
String describeUnknownEscape(char letter);

// A keyword, or a builtin of POSIX. Those that gawk adds may be hidden by a parameter or in a namespace.
bool isReservedWord(std::string_view word);

class Lexer {
public:
  Lexer(Program &program, size_t source);

  void advance();
  // When the token is a slash where an operand belongs: takes the regular expression that it starts.
  std::string_view takeRegex();
  // Shows the line with a caret under the token.
  [[noreturn]] void fail(std::string_view problem) const { failAt(start_, problem); }
  [[noreturn]] void failUnexpected() const;
  void warn(std::string_view problem);
  // A copy that lives as long as the program.
  std::string_view keep(std::string_view bytes);

  Token token = Token::Newline;
  std::string_view text; // A name, or a string's value.
  double number = 0;
  Builtin builtin = Builtin::And;
  uint32_t line;
  std::string_view nameSpace;              // Empty for `awk`. Each source starts there.
  Vector<std::string_view> hiddenBuiltins; // By the parameters of the function that is being read.

private:
  [[noreturn]] void failAt(size_t offset, std::string_view problem) const;
  char peek(size_t ahead = 0) const { return offset_ + ahead < source_.size() ? source_[offset_ + ahead] : '\0'; }
  bool accept(char c) { return peek() == c && ++offset_; }
  void skipBlanks();
  Token scan();
  Token scanOperator();
  Token scanNumber();
  Token scanString();
  Token scanName();
  size_t findQualifiedWord(size_t colons) const;

  Program &program_;
  std::string_view source_;
  size_t start_ = 0, offset_ = 0;
  uint32_t nextLine_;
};

} // namespace vshvm::awk
