#include "coreutils/jq/lexer.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

constexpr std::string_view kKeywords[] = {"as",      "and",   "or",    "if",     "then",    "else",
                                          "elif",    "end",   "def",   "try",    "catch",   "reduce",
                                          "foreach", "label", "break", "import", "include", "module"};

size_t symbolLength(std::string_view text) {
  if (text.starts_with("?//") || text.starts_with("//="))
    return 3;
  if (text.starts_with("//") || text.starts_with("..") ||
      (text.size() > 1 && text[1] == '=' && contains("|+-*/%=!<>", text[0])))
    return 2;
  return contains("|,.;:?=+-*/%$<>", text[0]);
}

} // namespace

String Token::description() const {
  switch (kind) {
  case Kind::End: return "end of file";
  case Kind::Invalid: return "INVALID_CHARACTER";
  case Kind::Name: return "IDENT";
  case Kind::Field: return "FIELD";
  case Kind::Variable: return text == "$__loc__" ? "$__loc__" : "BINDING";
  case Kind::Format: return "FORMAT";
  case Kind::Number: return "LITERAL";
  case Kind::StringStart: return "QQSTRING_START";
  case Kind::InterpolationEnd: return "QQSTRING_INTERP_END";
  default: return text.size() == 1 ? concat('\'', text, '\'') : String(text);
  }
}

Token Lexer::next() {
  using enum Token::Kind;
  if (open_.ends_with('"'))
    return nextInString();
  skipSpaceAndComments();
  if (rest_.empty())
    return {End, last_};
  const char first = rest_[0];
  if (isNameStart(first)) {
    Token name = take(Name, qualifiedNameEnd(0));
    if (std::find(std::begin(kKeywords), std::end(kKeywords), name.text) != std::end(kKeywords))
      name.kind = Keyword;
    return name;
  }
  if (const size_t end = dialect_ == Dialect::Jq ? 0 : yqSymbolEnd())
    return take(Symbol, end);
  if (first == '.' && dialect_ != Dialect::Jq && fieldEnd() > 1)
    return take(Field, fieldEnd());
  if (isDigit(first) || (first == '.' && isDigit(at(1))))
    return take(Number, numberEnd());
  if (first == '.' && isNameStart(at(1)))
    return take(Field, fieldEnd());
  if (first == '$' && isNameStart(at(1)))
    return take(Variable, qualifiedNameEnd(1));
  if (first == '@' && isNameChar(at(1)))
    return take(Format, std::find_if_not(rest_.begin() + 1, rest_.end(), isNameChar) - rest_.begin());
  if (contains("\"([{}])", first))
    return takeBracket();
  const size_t length = symbolLength(rest_);
  return length ? take(Symbol, length) : take(Invalid, 1);
}

Token Lexer::take(Token::Kind kind, size_t size) {
  last_ = rest_.substr(0, size);
  rest_.remove_prefix(last_.size());
  return {kind, last_};
}

Token Lexer::nextInString() {
  using enum Token::Kind;
  if (rest_.empty())
    return {End, last_};
  if (rest_[0] == '"') {
    open_.pop_back();
    return take(StringEnd, 1);
  }
  if (rest_.starts_with("\\(")) {
    open_ += '\\';
    return take(InterpolationStart, 2);
  }
  size_t end = 0;
  while (at(end) == '\\' && at(end + 1) != '(') {
    const size_t longest = end + (at(end + 1) == 'u' ? 6 : 2);
    for (end += 2; end < longest && isAlnum(at(end));)
      ++end;
  }
  return end ? take(StringEscapes, end) : take(StringText, rest_.find_first_of("\"\\"));
}

Token Lexer::takeBracket() {
  using enum Token::Kind;
  const char bracket = rest_[0];
  if (contains("\"([{", bracket)) {
    open_ += bracket;
    return take(bracket == '"' ? StringStart : Symbol, 1);
  }
  const bool endsInterpolation = bracket == ')' && open_.ends_with('\\');
  if (!endsInterpolation && !open_.ends_with(bracket == ')' ? '(' : bracket == ']' ? '[' : '{'))
    return take(Invalid, 1);
  open_.pop_back();
  return take(endsInterpolation ? InterpolationEnd : Symbol, 1);
}

void Lexer::skipSpaceAndComments() {
  while (isSpace(at(0)) || at(0) == '#') {
    size_t end = 1;
    if (at(0) != '#') {
      while (isSpace(at(end)))
        ++end;
    } else {
      while (end < rest_.size() && rest_[end] != '\n') // A backslash continues a comment on the next line.
        end += rest_.substr(end).starts_with("\\\r\n") ? 3 : rest_[end] == '\\' ? 2 : 1;
    }
    take(Token::Kind::End, end);
  }
}

size_t Lexer::qualifiedNameEnd(size_t start) const {
  size_t end = start + nameLength(rest_.substr(start));
  while (at(end) == ':' && at(end + 1) == ':' && isNameStart(at(end + 2)))
    end += 2 + nameLength(rest_.substr(end + 2));
  return end;
}

size_t Lexer::fieldEnd() const {
  size_t end = 1;
  const auto isYqKeyByte = [&](char c) {
    return static_cast<uint8_t>(c) > 0x7F || contains("@$", c) || (contains("-/+", c) && isAlpha(at(end + 1))) ||
           (contains("-/", c) && isDigit(at(end + 1))) || (c == '+' && at(end + 1) == '@') ||
           (c == '*' && at(end + 1) != '=');
  };
  while (isNameChar(at(end)) || (dialect_ != Dialect::Jq && isYqKeyByte(at(end))))
    ++end;
  return end;
}

// `...`, and `*` or `*=` with the flags of a merge. 0 for anything else.
size_t Lexer::yqSymbolEnd() const {
  if (at(0) != '*')
    return rest_.starts_with("...") ? 3 : 0;
  const size_t start = at(1) == '=' ? 2 : 1, end = std::min(rest_.find_first_not_of("+?cdn", start), rest_.size());
  return isNameChar(at(end)) && isAlpha(at(end - 1)) ? start : end;
}

size_t Lexer::numberEnd() const {
  size_t end = 0;
  if (dialect_ != Dialect::Jq && at(0) == '0' && toLower(at(1)) == 'x' && hexValue(at(2)) >= 0) {
    for (end = 2; hexValue(at(end)) >= 0;)
      ++end;
    return end;
  }
  const auto skipDigits = [&] {
    while (isDigit(at(end)))
      ++end;
  };
  skipDigits();
  end += at(end) == '.';
  skipDigits();
  if (const size_t digits = end + 1 + contains("+-", at(end + 1)); toLower(at(end)) == 'e' && isDigit(at(digits))) {
    end = digits;
    skipDigits();
  }
  return end;
}

} // namespace vshvm::jq
