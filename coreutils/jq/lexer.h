#pragma once

#include "coreutils/jq/syntax.h"

namespace vshvm::jq {

struct Token {
  enum class Kind : uint8_t {
    End,
    Invalid,
    Symbol,
    Keyword,
    Name,
    Field,    // .name
    Variable, // $name
    Format,   // @name
    Number,
    StringStart,
    StringText,
    StringEscapes,
    InterpolationStart,
    InterpolationEnd,
    StringEnd,
  };

  Kind kind = Kind::End;
  std::string_view text; // As it was written. At the end, whatever came last, which is where jq points.

  // As jq names it in a syntax error.
  String description() const;
};

class Lexer {
public:
  Lexer(std::string_view text, Dialect dialect) : rest_(text), last_(text.substr(0, 0)), dialect_(dialect) {}

  Token next();

private:
  Token take(Token::Kind kind, size_t size);
  Token nextInString();
  Token takeBracket();
  void skipSpaceAndComments();
  size_t qualifiedNameEnd(size_t start) const;
  size_t fieldEnd() const;
  size_t yqSymbolEnd() const;
  size_t numberEnd() const;
  char at(size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }

  std::string_view rest_, last_;
  Dialect dialect_;
  String open_; // The brackets that are open: ( [ {, " for a string, and \ for an interpolation.
};

} // namespace vshvm::jq
