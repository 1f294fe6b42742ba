#include "coreutils/math/bc/lexer.h"

#include "coreutils/common/modes.h"

namespace vshvm::bc {
namespace {

constexpr std::string_view kKeywords =
    " auto break continue define else for halt if length print quit read return sqrt void while ";

} // namespace

char Lexer::take() {
  const char c = input_.peek()[0];
  input_.consume(1);
  line_ += c == '\n';
  proc_.work();
  return c;
}

void Lexer::report(std::string_view problem) {
  proc_.printError(fileName_, ' ', line_, ": ", problem, '\n');
  hasFailed_ = true;
}

Token Lexer::next() {
  using enum Token::Kind;
  while (peek() >= 0) {
    const char first = take();
    if (first == '\n')
      return {Newline};
    if (isBlank(first) || (first == '\\' && accept('\n')))
      continue;
    if (first == '#') {
      while (peek() >= 0 && peek() != '\n')
        take();
    } else if (first == '/' && accept('*')) {
      skipComment();
    } else if (first == '"') {
      Token token{Text};
      while (peek() >= 0 && peek() != '"')
        token.text += take();
      if (accept('"'))
        return token;
      report("illegal character: \"");
    } else if (isLower(first)) {
      String name(1, first);
      while (isLower(peek()) || isDigit(peek()) || peek() == '_')
        name += take();
      return {name.size() > 1 && contains(kKeywords, concat(' ', name, ' ')) ? Keyword : Name, name};
    } else if (isDigit(first) || isUpper(first) || first == '.') {
      return readNumber(first);
    } else if (contains("+-*/%^=<>!(){}[],;&", first) || (first == '|' && peek() == '|')) {
      return readSymbol(first);
    } else {
      const auto byte = static_cast<uint8_t>(first);
      report(concat("illegal character: ", byte < ' '   ? concat('^', static_cast<char>(byte + '@'))
                                           : byte > '~' ? concat('\\', octalString(byte))
                                                        : concat(first)));
    }
  }
  line_ = 1; // As GNU bc has it by then.
  return {End};
}

void Lexer::skipComment() {
  while (peek() >= 0)
    if (take() == '*' && accept('/'))
      return;
  proc_.printError("EOF encountered in a comment.\n");
}

Token Lexer::readNumber(char first) {
  String digits(1, first);
  for (bool hasPoint = first == '.';;) {
    if (isDigit(peek()) || isUpper(peek()) || (peek() == '.' && !std::exchange(hasPoint, true)))
      digits += take();
    else if (!accept('\\') || !accept('\n'))
      break;
  }
  return digits == "." ? Token{Token::Kind::Name, "last"} : Token{Token::Kind::Number, digits};
}

Token Lexer::readSymbol(char first) {
  String symbol(1, first);
  if ((peek() == '=' && contains("+-*/%^=<>!", first)) || (peek() == first && contains("+-&|", first)))
    symbol += take();
  return {Token::Kind::Symbol, symbol};
}

} // namespace vshvm::bc
