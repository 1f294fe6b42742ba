#pragma once

#include "vm/kernel/process.h"

namespace vshvm::bc {

struct Token {
  enum class Kind : uint8_t { End, Newline, Number, Name, Keyword, Text, Symbol };

  Kind kind = Kind::End;
  String text;
};

// It reads no further than it must, so that a statement runs as soon as its line is there.
class Lexer {
public:
  Lexer(Process &proc, Reader &input, std::string_view fileName) : proc_(proc), input_(input), fileName_(fileName) {}

  Token next();
  // Says what is wrong at this line.
  void report(std::string_view problem);
  // Whether it has, since the last call.
  bool takeFailure() { return std::exchange(hasFailed_, false); }

private:
  // -1 at the end.
  int peek() { return input_.atEnd() ? -1 : static_cast<uint8_t>(input_.peek()[0]); }
  char take();
  bool accept(char c) { return peek() == c && (take(), true); }
  void skipComment();
  Token readNumber(char first);
  Token readSymbol(char first);

  Process &proc_;
  Reader &input_;
  std::string_view fileName_;
  size_t line_ = 1;
  bool hasFailed_ = false;
};

} // namespace vshvm::bc
