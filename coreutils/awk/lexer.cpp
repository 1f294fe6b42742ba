#include "coreutils/awk/lexer.h"

#include "text/escapes.h"
#include "text/scan.h"

#include <algorithm>

namespace vshvm::awk {
namespace {

struct Keyword {
  std::string_view name;
  Token token;
};
constexpr Keyword kKeywords[] = {{"print", Token::Print},
                                 {"printf", Token::Printf},
                                 {"if", Token::If},
                                 {"else", Token::Else},
                                 {"for", Token::For},
                                 {"in", Token::In},
                                 {"BEGIN", Token::Begin},
                                 {"END", Token::EndRule},
                                 {"next", Token::Next},
                                 {"while", Token::While},
                                 {"do", Token::Do},
                                 {"break", Token::Break},
                                 {"continue", Token::Continue},
                                 {"nextfile", Token::NextFile},
                                 {"exit", Token::Exit},
                                 {"return", Token::Return},
                                 {"delete", Token::Delete},
                                 {"getline", Token::Getline},
                                 {"function", Token::Function},
                                 {"func", Token::Function},
                                 {"switch", Token::Switch},
                                 {"case", Token::Case},
                                 {"default", Token::Default},
                                 {"BEGINFILE", Token::BeginFile},
                                 {"ENDFILE", Token::EndFile}};

// The keywords and then the builtins, by a hash with few collisions.
struct WordIndex {
  static constexpr size_t kSize = 256;
  static constexpr std::string_view wordAt(size_t index) {
    return index < std::size(kKeywords) ? kKeywords[index].name : kBuiltins[index - std::size(kKeywords)].name;
  }
  static constexpr size_t hashOf(std::string_view word) { return word[0] * 29 + word.back() * 7 + word.size() * 53; }

  constexpr WordIndex() {
    for (size_t index = 0; index < std::size(kKeywords) + std::size(kBuiltins); ++index) {
      size_t slot = hashOf(wordAt(index));
      while (places[slot % kSize])
        ++slot;
      places[slot % kSize] = index + 1;
    }
  }
  size_t find(std::string_view word) const {
    for (size_t slot = hashOf(word); places[slot % kSize]; ++slot)
      if (isSameText(wordAt(places[slot % kSize] - 1), word))
        return places[slot % kSize] - 1;
    return kNotFound;
  }

  uint8_t places[kSize] = {}; // From 1.
};
constexpr WordIndex kWordIndex;

// The size of a backslash and the end of a line, if `text` starts so.
size_t continuationSize(std::string_view text) {
  return text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0;
}

bool isExtension(std::string_view word) {
  return !isReservedWord(word) || word == "switch" || word == "case" || word == "default" || word == "BEGINFILE" ||
         word == "ENDFILE";
}

} // namespace

bool isReservedWord(std::string_view word) {
  constexpr std::string_view kAdded[] = {"and",       "asort",      "asorti",  "bindtextdomain", "compl",
                                         "dcgettext", "dcngettext", "gensub",  "isarray",        "lshift",
                                         "mkbool",    "mktime",     "or",      "patsplit",       "rshift",
                                         "strftime",  "strtonum",   "systime", "typeof",         "xor"};
  return kWordIndex.find(word) != kNotFound &&
         std::find(std::begin(kAdded), std::end(kAdded), word) == std::end(kAdded);
}

void appendUnescapedString(String &out, std::string_view text, String &unknown, bool hasHex) {
  size_t done = 0;
  for (size_t at; (at = text.find('\\', done)) != kNotFound && at + 1 < text.size();) {
    chargeWork(4);
    out += text.substr(done, at - done);
    const char letter = text[at + 1];
    done = at + 2;
    if (controlForLetter(letter) || isOctalDigit(letter) ||
        (letter == 'x' && hasHex && done < text.size() && hexValue(text[done]) >= 0)) {
      done = appendEscape(out, text, at, EscapeDialect::BashFormat, false).end;
    } else if (const size_t size = continuationSize(text.substr(at))) {
      done = at + size;
    } else {
      out += letter;
      if (letter != '\\' && letter != '"' && (letter != 'x' || hasHex) && !contains(unknown, letter))
        unknown += letter;
    }
  }
  out += text.substr(done);
}

String describeUnknownEscape(char letter) {
  return letter == 'x' ? String("no hex digits in `\\x' escape sequence")
                       : concat("escape sequence `\\", letter, "' treated as plain `", letter, '\'');
}

Lexer::Lexer(Program &program, size_t source)
    : line(program.sources[source].firstLine), program_(program), source_(program.sources[source].text.view()),
      nextLine_(line) {
  advance();
}

void Lexer::failAt(size_t offset, std::string_view problem) const {
  if (offset == source_.size() && source_.ends_with('\n'))
    --offset;
  const size_t lineStart = findLastByte(source_.substr(0, offset), '\n') + 1;
  const std::string_view shown = source_.substr(lineStart, source_.find('\n', offset) - lineStart);
  String indent(shown.substr(0, offset - lineStart));
  std::replace_if(
      indent.begin(), indent.end(), [](char c) { return c != '\t'; }, ' ');
  const String where = program_.describeLine(token == Token::Newline ? nextLine_ : line);
  throw CompileError{concat(where, shown, '\n', where, indent, "^ ", problem, '\n')};
}

void Lexer::failUnexpected() const {
  fail(token <= Token::Newline ? "unexpected newline or end of string" : "syntax error");
}

// Each is given once.
void Lexer::warn(std::string_view problem) {
  chargeScan(program_.warnings.size());
  if (!contains(program_.warnings, problem))
    append(program_.warnings, program_.describeLine(line), "warning: ", problem, '\n');
}

std::string_view Lexer::keep(std::string_view bytes) {
  char *copy = program_.strings.emplace_back(Block::make(bytes.size()))->data();
  return {copy, bytes.copy(copy, bytes.size())};
}

void Lexer::skipBlanks() {
  while (true) {
    const char c = peek();
    if (isBlank(c) || c == '\r') {
      ++offset_;
    } else if (c == '#') {
      offset_ = std::min(source_.find('\n', offset_), source_.size());
    } else if (const size_t size = c == '\\' ? continuationSize(source_.substr(offset_)) : 0) {
      offset_ += size;
      ++nextLine_;
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  chargeWork(8);
  skipBlanks();
  start_ = offset_;
  line = nextLine_;
  token = Token::End;
  token = scan();
}

Token Lexer::scan() {
  if (offset_ == source_.size()) {
    line -= source_.ends_with('\n');
    return Token::End;
  }
  if (isNameStart(peek()))
    return scanName();
  if (isDigit(peek()) || (peek() == '.' && isDigit(peek(1))))
    return scanNumber();
  return accept('"') ? scanString() : scanOperator();
}

Token Lexer::scanOperator() {
  const char c = source_[offset_++];
  switch (c) {
  case '\n': ++nextLine_; return Token::Newline;
  case ';': return Token::Semicolon;
  case ',': return Token::Comma;
  case '{': return Token::OpenBrace;
  case '}': return Token::CloseBrace;
  case '(': return Token::OpenParenthesis;
  case ')': return Token::CloseParenthesis;
  case '[': return Token::OpenBracket;
  case ']': return Token::CloseBracket;
  case '?': return Token::Question;
  case ':': return Token::Colon;
  case '$': return Token::Dollar;
  case '@':
    if (!program_.hasExtensions())
      fail("syntax error");
    return Token::At;
  case '~': return Token::Match;
  case '|':
    return accept('|') ? Token::Or : program_.hasExtensions() && accept('&') ? Token::PipeBothWays : Token::Pipe;
  case '!': return accept('=') ? Token::NotEqual : accept('~') ? Token::NotMatch : Token::Not;
  case '<': return accept('=') ? Token::LessOrEqual : Token::Less;
  case '>': return accept('=') ? Token::GreaterOrEqual : accept('>') ? Token::Append : Token::Greater;
  case '=': return accept('=') ? Token::Equal : Token::Assign;
  case '+': return accept('+') ? Token::Increment : accept('=') ? Token::AddAssign : Token::Plus;
  case '-': return accept('-') ? Token::Decrement : accept('=') ? Token::SubtractAssign : Token::Minus;
  case '/': return accept('=') ? Token::DivideAssign : Token::Slash;
  case '%': return accept('=') ? Token::ModuloAssign : Token::Percent;
  case '*':
    if (program_.isPosix() || !accept('*'))
      return accept('=') ? Token::MultiplyAssign : Token::Star;
    [[fallthrough]];
  case '^': return accept('=') ? Token::PowerAssign : Token::Caret;
  case '&':
    if (accept('&'))
      return Token::And;
    [[fallthrough]];
  case '.': fail("syntax error");
  case '\\': fail("backslash not last character on line");
  default: fail(concat("invalid char '", c, "' in expression"));
  }
}

Token Lexer::scanNumber() {
  const auto skipDigits = [&] {
    while (isDigit(peek()))
      ++offset_;
  };
  if (peek() == '0' && toLower(peek(1)) == 'x' && hexValue(peek(2)) >= 0 && program_.hasExtensions()) {
    for (offset_ += 2; hexValue(peek()) >= 0;)
      ++offset_;
  } else {
    skipDigits();
    if (accept('.'))
      skipDigits();
    if (const size_t sign = peek(1) == '+' || peek(1) == '-'; toLower(peek()) == 'e' && isDigit(peek(1 + sign))) {
      offset_ += 1 + sign;
      skipDigits();
    }
  }
  const std::string_view digits = source_.substr(start_, offset_ - start_);
  number = program_.hasExtensions() ? parseNumberInAnyBase(digits) : parseNumber(digits);
  return Token::Number;
}

Token Lexer::scanString() {
  bool hasEscapes = false;
  for (; peek() != '"'; ++offset_) {
    if (offset_ >= source_.size() || peek() == '\n')
      fail("unterminated string");
    if (peek() == '\\') {
      hasEscapes = true;
      const size_t size = continuationSize(source_.substr(offset_));
      nextLine_ += size > 0;
      offset_ += size ? size - 1 : 1;
    }
  }
  text = source_.substr(start_ + 1, offset_++ - start_ - 1);
  if (hasEscapes) {
    String value, unknown;
    appendUnescapedString(value, text, unknown, !program_.isPosix());
    for (const char letter : unknown)
      warn(describeUnknownEscape(letter));
    text = keep(value);
  }
  return Token::String;
}

// Only `awk` has builtins.
size_t Lexer::findQualifiedWord(size_t colons) const {
  const std::string_view space = text.substr(0, colons), name = text.substr(colons + 2);
  if (const bool isFirst = isReservedWord(space); isFirst || isReservedWord(name))
    throw CompileError{concat(program_.describeLine(line), "error: using reserved identifier `", isFirst ? space : name,
                              "' as ", isFirst ? "a namespace" : "second component of a qualified name",
                              " is not allowed\n")};
  return space == "awk" ? kWordIndex.find(name) : kNotFound;
}

Token Lexer::scanName() {
  size_t colons = kNotFound;
  for (;; ++offset_) {
    if (peek() == ':' && peek(1) == ':' && isNameStart(peek(2)) && colons == kNotFound && program_.hasExtensions())
      colons = offset_++ - start_;
    else if (!isNameChar(peek()))
      break;
  }
  text = source_.substr(start_, offset_ - start_);
  const size_t index = colons == kNotFound ? kWordIndex.find(text) : findQualifiedWord(colons);
  if (index == kNotFound || (!nameSpace.empty() && colons == kNotFound && !isReservedWord(text)) ||
      (!program_.hasExtensions() && isExtension(text)) ||
      std::find(hiddenBuiltins.begin(), hiddenBuiltins.end(), text) != hiddenBuiltins.end())
    return peek() == '(' ? Token::FunctionName : Token::Name;
  if (index < std::size(kKeywords))
    return kKeywords[index].token;
  builtin = static_cast<Builtin>(index - std::size(kKeywords));
  return Token::Builtin;
}

std::string_view Lexer::takeRegex() {
  const size_t first = start_ + 1;
  size_t depth = 0, bracketStart = 0, copied = first;
  String joined;
  for (offset_ = first; depth > 0 || peek() != '/'; ++offset_) {
    if (offset_ >= source_.size() || peek() == '\n')
      failAt(first, "unterminated regexp");
    if (const size_t size = peek() == '\\' ? continuationSize(source_.substr(offset_)) : 0) {
      joined += source_.substr(copied, offset_ - copied);
      copied = offset_ + size;
      offset_ = copied - 1;
      ++nextLine_;
    } else if (peek() == '\\') {
      ++offset_;
    } else if (peek() == '[' && depth == 0) {
      depth = 1;
      bracketStart = offset_ + 1 + (peek(1) == '^');
    } else if (peek() == '[' && peek(1) == ':') {
      ++depth;
    } else if (peek() == ']' && depth > 0 && offset_ != bracketStart) {
      --depth;
    }
  }
  const std::string_view last = source_.substr(copied, offset_++ - copied);
  return copied == first ? last : keep(joined += last);
}

} // namespace vshvm::awk
