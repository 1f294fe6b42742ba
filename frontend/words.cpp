// Words: quoting, assignments and every expansion but ${...}.
//
// Bash prints some things otherwise than they were written: $( ) is laid out anew, and $'...' becomes plain quotes.
// Each such stretch is noted as a respelling while its word is read.
#include "frontend/parser.h"

#include "base/override.h"
#include "frontend/printer.h"
#include "text/escapes.h"
#include "text/quote.h"
#include "text/scan.h"

#include <array>

namespace vshvm {

using namespace syntax;

namespace {

constexpr ByteSet kMayStartPart("\\'\"`$<>");
constexpr ByteSet kAlwaysEndsWord(" \t\n|&;)");
constexpr ByteSet kEndsWord(" \t\n|&;()<>");

} // namespace

// Reads one run of parts, up to but not including what ends its scope.
class Parser::PartReader {
public:
  PartReader(Parser &parser, Scope scope, size_t start) : parser_(parser), scope_(scope), start_(start) {}

  // The offset of the next byte that may be more than text in that scope, or the end.
  static size_t findSpecial(std::string_view source, size_t from, Scope scope) {
    // For each byte, a bit for each scope. The bytes are those that readSpecial() and ends() look for.
    static constexpr auto kScopesByByte = [] {
      using enum Scope;
      std::array<uint16_t, 256> table{};
      const auto add = [&](std::string_view bytes, std::initializer_list<Scope> scopes) {
        for (const char c : bytes)
          for (const Scope each : scopes)
            table[c] |= 1 << static_cast<int>(each);
      };
      for (const char c : {'\\', '"', '`', '$', '\''})
        table[c] = UINT16_MAX;
      for (const Scope each : {DoubleQuotes, InnerQuotes, Document})
        table['\''] &= ~(1 << static_cast<int>(each));
      add(" \t\n|&;()<>", {Word, PatternWord, RegexWord});
      add("<>", {Operand});
      add("}", {Operand, QuotedOperand, Search, Offset, Length});
      add("/", {Search});
      add("?:", {Offset});
      add("[]", {Subscript, Brackets});
      add("()", {Parentheses, ForClause});
      add(";", {ForClause});
      return table;
    }();
    static_assert(static_cast<int>(Scope::ForClause) < 16);
    const unsigned bit = 1U << static_cast<int>(scope);
    while (from < source.size() && !(kScopesByByte[static_cast<unsigned char>(source[from])] & bit))
      ++from;
    return std::min(from, source.size());
  }

  Part *read() {
    size_t &position = parser_.position_;
    while (true) {
      position = findSpecial(parser_.source_, position, scope_);
      if (parser_.atEnd())
        break;
      if (kMayStartPart.has(parser_.at()) && readSpecial(parser_.at()))
        continue;
      if (ends(parser_.at()))
        break;
      ++position;
    }
    addLiteral();
    if (depth_ > 0 && isWord())
      parser_.failUnmatched(')', parser_.line());
    return first_;
  }

private:
  bool isWord() const { return scope_ <= Scope::RegexWord; }
  bool isInQuotes() const { return scope_ >= Scope::DoubleQuotes && scope_ <= Scope::Document; }
  bool isArithmetic() const { return scope_ >= Scope::Offset && scope_ != Scope::Subscript; }
  bool isQuoted() const { return isInQuotes() || isArithmetic() || scope_ == Scope::QuotedOperand; }

  void addLiteral() {
    if (parser_.position_ > start_)
      chain_.add(parser_.make<Part>(Part::Kind::Literal, parser_.since(start_)));
    start_ = parser_.position_;
  }
  bool add(Part *part) {
    if (part)
      chain_.add(part);
    start_ = parser_.position_;
    return true;
  }

  bool readSpecial(char c) {
    switch (c) {
    case '\\': return readBackslash();
    case '\'': return readSingleQuotes();
    case '"': return !isInQuotes() && readDoubleQuotes();
    case '`': addLiteral(); return add(parser_.readBackquoted(isInQuotes() && scope_ != Scope::Document));
    case '$':
      addLiteral();
      return add(
          parser_.readDollar(isQuoted(), !isInQuotes() && !(parser_.isInDocument_ && scope_ == Scope::QuotedOperand)));
    case '<':
    case '>': return parser_.at(1) == '(' && (isWord() || scope_ == Scope::Operand) && readProcess(c);
    default: return false;
    }
  }

  bool readBackslash() {
    const char next = parser_.at(1);
    if (parser_.position_ + 1 == parser_.source_.size())
      return false;
    const bool escapes = !isQuoted() || scope_ == Scope::InnerQuotes || next == '\n' || next == '$' || next == '`' ||
                         next == '\\' || (next == '"' && scope_ != Scope::Document) ||
                         (next == '}' && scope_ == Scope::QuotedOperand);
    if (!escapes) {
      parser_.position_ += 2;
      return true;
    }
    addLiteral();
    parser_.position_ += 2;
    if (next == '\n')
      parser_.respell(parser_.position_ - 2, "");
    return add(next == '\n' ? nullptr : parser_.make<Part>(Part::Kind::Quoted, parser_.since(parser_.position_ - 1)));
  }

  bool readSingleQuotes() {
    if (isQuoted()) {
      // They stay in the text, but still hide a closing brace or parenthesis.
      inKeptQuotes_ = !inKeptQuotes_ && !(scope_ == Scope::QuotedOperand && parser_.settings_.posix);
      ++parser_.position_;
      return true;
    }
    addLiteral();
    const size_t open = parser_.position_, close = parser_.source_.find('\'', open + 1);
    if (close == kNotFound)
      parser_.failUnmatched('\'', parser_.line());
    parser_.position_ = close + 1;
    return add(parser_.make<Part>(Part::Kind::Quoted, parser_.source_.substr(open + 1, close - open - 1)));
  }

  bool readDoubleQuotes() {
    addLiteral();
    ++parser_.position_;
    if (inKeptQuotes_)
      return add(nullptr);
    Part *part = parser_.make<Part>(Part::Kind::DoubleQuoted);
    part->inner = parser_.readEnclosed(scope_ == Scope::QuotedOperand ? Scope::InnerQuotes : Scope::DoubleQuotes, '"');
    return add(part);
  }

  bool readProcess(char direction) {
    addLiteral();
    parser_.position_ += 2;
    Part *part = parser_.make<Part>(direction == '<' ? Part::Kind::ProcessInput : Part::Kind::ProcessOutput);
    part->body = parser_.readSubstitution();
    return add(part);
  }

  // True at the closer that has no opener.
  bool balance(char c, char opener, char closer) {
    if (c == closer && depth_ == 0)
      return true;
    if (c == closer)
      --depth_;
    else if (c == opener)
      ++depth_;
    return false;
  }

  bool opensGroup() const {
    if (scope_ == Scope::RegexWord || depth_ > 0)
      return true;
    const bool extglob = scope_ == Scope::PatternWord || parser_.settings_.extglob;
    return extglob && parser_.position_ > start_ && contains("?*+@!", parser_.source_[parser_.position_ - 1]);
  }

  [[gnu::always_inline]] bool ends(char c) {
    if (inKeptQuotes_)
      return false;
    switch (scope_) {
    case Scope::Word:
    case Scope::PatternWord:
    case Scope::RegexWord:
      if (c == ')' || (c == '(' && opensGroup()))
        return balance(c, '(', ')');
      return depth_ == 0 && kEndsWord.has(c) && !(c == '|' && scope_ == Scope::RegexWord);
    case Scope::WholeText:
    case Scope::Document: return false;
    case Scope::InnerQuotes:
    case Scope::DoubleQuotes: return c == '"';
    case Scope::Operand:
    case Scope::QuotedOperand:
    case Scope::Length: return c == '}';
    case Scope::Search: return c == '}' || c == '/';
    case Scope::Offset: return c == '}' || balance(c, '?', ':');
    case Scope::Subscript:
    case Scope::Brackets: return balance(c, '[', ']');
    case Scope::Parentheses: return balance(c, '(', ')');
    case Scope::ForClause: return balance(c, '(', ')') || (c == ';' && depth_ == 0);
    }
    return false;
  }

  Parser &parser_;
  const Scope scope_;
  size_t start_; // Of the literal text that has not been added yet.
  int depth_ = 0;
  bool inKeptQuotes_ = false;
  Part *first_ = nullptr;
  Chain<Part> chain_{first_};
};

Part *Parser::readParts(Scope scope) {
  const Nesting nesting(*this);
  const size_t start = position_;
  position_ = PartReader::findSpecial(source_, start, scope);
  const bool isPlain =
      scope == Scope::Word ? atEnd() || kAlwaysEndsWord.has(at()) : scope == Scope::DoubleQuotes && at() == '"';
  if (isPlain && position_ > start) // As most are.
    return make<Part>(Part::Kind::Literal, since(start));
  return readPartsFrom(start, scope);
}

// What lies between `start` and here is plain text.
[[gnu::noinline]] Part *Parser::readPartsFrom(size_t start, Scope scope) {
  const Override quoting(isInDoubleQuotes_, isInDoubleQuotes_ || scope == Scope::DoubleQuotes);
  return PartReader(*this, scope, start).read();
}

Part *Parser::readEnclosed(Scope scope, char closer) {
  const size_t open = position_;
  Part *parts = readParts(scope);
  if (!accept(closer)) {
    position_ = open;
    failUnmatched(closer, line());
  }
  return parts;
}

Word *Parser::readExpression(Scope scope) {
  const size_t start = position_;
  Part *parts = readParts(scope);
  if (atEnd()) {
    position_ = start;
    failUnmatched(')', line());
  }
  return make<Word>(since(start), parts);
}

Part *Parser::parseAsWord() { return readParts(Scope::WholeText); }

Part *Parser::parseAsDocument() {
  isInDocument_ = true;
  return readParts(Scope::Document);
}

Word *Parser::parseAllWords(bool asElements) {
  if (asElements)
    return readElements(true);
  Word *first = nullptr;
  Chain words(first);
  skipNewlines(Mode::Plain);
  while (peek(Mode::Plain).kind != TokenKind::End) {
    words.add(expectWord());
    skipNewlines(Mode::Plain);
  }
  return first;
}

Word *Parser::readWord(Mode mode) {
  const size_t start = position_;
  Word *word = make<Word>();
  const size_t outerRespellings = firstRespelling_;
  firstRespelling_ = respellings_.size();
  const size_t substitutionsBefore = substitutionCount_;
  if (mode == Mode::Plain || mode > Mode::Element || !readAssignment(*word, mode)) {
    Scope scope = Scope::Word;
    if (mode == Mode::Regex || mode == Mode::Pattern)
      scope = mode == Mode::Regex ? Scope::RegexWord : Scope::PatternWord;
    if (Part *parts = readParts(scope))
      Chain(word->parts).add(parts);
  }
  word->source = since(start);
  word->maySubstitute = substitutionCount_ != substitutionsBefore;
  if (respellings_.size() > firstRespelling_) [[unlikely]] {
    word->respelt = keep(respelt(start));
    respellings_.resize(firstRespelling_);
  }
  firstRespelling_ = outerRespellings;
  if (word->parts && word->parts->next)
    joinContinuedParts(*word);
  return word;
}

// A line continuation leaves one word's text in several parts.
[[gnu::noinline]] void Parser::joinContinuedParts(Word &word) {
  Part &first = *word.parts;
  while (first.next && first.kind == Part::Kind::Literal && first.next->kind == Part::Kind::Literal) {
    first.text = keep(concat(first.text, first.next->text));
    first.next = first.next->next;
  }
}

// For the source from `start` up to here. It replaces what was noted inside that, or when it was first read.
void Parser::respell(size_t start, std::string_view text) {
  while (respellings_.size() > firstRespelling_ && respellings_.back().end > start)
    respellings_.pop_back();
  respellings_.push_back({start, position_, text});
}

// The printed form of the source from `start` up to here.
String Parser::respelt(size_t start) const {
  String text;
  for (const Respelling &each : std::span(respellings_).subspan(firstRespelling_)) {
    if (each.start < start || each.end > position_)
      continue;
    append(text, source_.substr(start, each.start - start), each.text);
    start = each.end;
  }
  text += since(start);
  return text;
}

// If it is none, any subscript that was read is left in the word's parts.
bool Parser::readAssignment(Word &word, Mode mode) {
  const size_t start = position_;
  const std::string_view rest = source_.substr(start);
  const size_t length = mode == Mode::Element ? 0 : nameLength(rest);
  const char after = at(length);
  const bool mayAssign =
      mode == Mode::Element ? after == '[' : length > 0 && (after == '=' || after == '+' || after == '[');
  if (!mayAssign)
    return false;
  if (mode == Mode::Declaration) { // Only an array needs special reading here.
    const size_t prefix = after == '+' ? length + 2 : length + 1;
    if (at(prefix - 1) != '=' || at(prefix) != '(')
      return false;
  }
  Assignment assignment{rest.substr(0, length), after == '['};
  position_ += length;
  if (assignment.hasSubscript) {
    ++position_;
    assignment.subscript = readEnclosed(Scope::Subscript, ']');
  }
  assignment.appends = at() == '+';
  const size_t signLength = assignment.appends ? 2 : 1;
  if (at(signLength - 1) == '=') {
    position_ += signLength;
    word.assignment = make<Assignment>(assignment);
    readAssignedValue(*word.assignment, mode != Mode::Element);
    return true;
  }
  if (!assignment.hasSubscript) {
    position_ = start;
    return false;
  }
  Chain parts(word.parts);
  parts.add(make<Part>(Part::Kind::Literal, rest.substr(0, length + 1)));
  for (Part *part = assignment.subscript; part; part = part->next)
    parts.add(part);
  parts.add(make<Part>(Part::Kind::Literal, "]"));
  return false;
}

void Parser::readAssignedValue(Assignment &assignment, bool allowsArray) {
  const size_t start = position_;
  if (!allowsArray || !accept('(')) {
    assignment.value = readParts(Scope::Word);
    return;
  }
  assignment.elements = readElements(false);
  assignment.isArray = atEnd() || kEndsWord.has(at());
  if (!assignment.isArray) { // Text after the parenthesis makes it all a string.
    assignment.value = make<Part>(Part::Kind::Literal, since(start));
    assignment.value->next = readParts(Scope::Word);
  }
}

Word *Parser::readElements(bool untilEnd) {
  const int openLine = line();
  Word *first = nullptr;
  Chain words(first);
  skipNewlines(Mode::Element);
  while (peek(Mode::Element).kind == TokenKind::Word) {
    words.add(take().word);
    skipNewlines(Mode::Element);
  }
  if (token_.kind == TokenKind::End && !untilEnd)
    failUnmatched(')', openLine);
  if (!acceptToken(untilEnd ? TokenKind::End : TokenKind::Close, Mode::Element))
    failInArray();
  return first;
}

// At the second parenthesis of `((`. Null, with nothing consumed, if they turn out to open two subshells.
Word *Parser::tryArithmetic() {
  const size_t start = position_;
  Redirect *const pending = pendingDocuments_;
  if (!accept('('))
    return nullptr;
  Word *expression = readExpression(Scope::Parentheses);
  if (accept(')') && accept(')'))
    return expression;
  position_ = start;
  pendingDocuments_ = pending;
  return nullptr;
}

Part *Parser::readDollar(bool quoted, bool allowsQuotes) {
  const size_t dollar = position_++;
  skipContinuations();
  const char c = at();
  Part *part = nullptr;
  if (accept('{'))
    return readBracedParameter(quoted);
  if (accept('(')) {
    const Word *expression = tryArithmetic();
    part = make<Part>(expression ? Part::Kind::Arithmetic : Part::Kind::Command);
    if (expression)
      part->inner = expression->parts;
    else
      part->body = readSubstitution();
  } else if (accept('[')) {
    part = make<Part>(Part::Kind::Arithmetic);
    part->inner = readEnclosed(Scope::Brackets, ']');
  } else if (allowsQuotes && c == '\'') {
    part = readAnsiC();
    String spelling;
    appendSingleQuoted(spelling, part->text);
    if (!quoted)
      respell(dollar, keep(spelling));
  } else if (allowsQuotes && accept('"')) {
    respell(dollar, "\"");
    part = make<Part>(Part::Kind::DoubleQuoted);
    part->inner = readEnclosed(Scope::DoubleQuotes, '"');
  } else if (isNameChar(c) || isSpecialParameter(c)) {
    const size_t start = position_;
    position_ += isNameStart(c) ? nameLength(source_.substr(start)) : 1;
    std::string_view name = since(start);
    while (isNameStart(c) && at() == '\\' && at(1) == '\n' && isNameChar(at(2))) {
      position_ += 2;
      const size_t more = position_;
      while (isNameChar(at()))
        ++position_;
      name = keep(concat(name, since(more)));
    }
    part = make<Part>(Part::Kind::Parameter);
    part->parameter = make<Parameter>(name);
  } else {
    part = make<Part>(Part::Kind::Literal, source_.substr(dollar, 1));
  }
  return part;
}

Part *Parser::readAnsiC() {
  const size_t start = position_ + 1;
  const size_t end = findUnescaped(source_, start, '\'');
  if (end >= source_.size())
    failUnmatched('\'', line());
  position_ = end + 1;
  String text;
  appendUnescaped(text, source_.substr(start, end - start), EscapeDialect::AnsiC, settings_.utf8);
  return make<Part>(Part::Kind::Quoted, keep(text.c_str()));
}

Part *Parser::readBackquoted(bool inDoubleQuotes) {
  const size_t open = position_++;
  ++substitutionCount_;
  String text;
  for (; at() != '`'; ++position_) {
    if (atEnd()) {
      position_ = open;
      failUnmatched('`', line());
    }
    if (at() == '\\' && at(1) == '\n') { // A continuation, even between single quotes.
      ++position_;
      continue;
    }
    if (at() == '\\' && (at(1) == '$' || at(1) == '`' || at(1) == '\\' || (inDoubleQuotes && at(1) == '"')))
      ++position_;
    text += at();
  }
  ++position_;
  return make<Part>(Part::Kind::Backquoted, keep(text));
}

// After the opening parenthesis.
Node *Parser::readSubstitution() {
  Redirect *const outerDocuments = pendingDocuments_;
  pendingDocuments_ = nullptr;
  const Override outsideAlias(aliasEndedInBlank_, false), outsideDocument(isInDocument_, false),
      outsideQuotes(isInDoubleQuotes_, false);
  const std::string_view source = source_;
  const size_t start = position_;
  ++substitutionDepth_;
  ++substitutionCount_;
  Node *body = parseList(true);
  expectToken(TokenKind::Close, Mode::Command);
  while (source_.data() != source.data() && atEnd() && isInsideAlias()) // An alias has closed it.
    leaveAlias();
  if (source_.data() != source.data())
    failAtToken();
  --substitutionDepth_;
  if (!pendingDocuments_) { // Else some of it is still to be read.
    String printed;
    printSubstitution(printed, body);
    printed += ')';
    respell(start, keep(printed));
  }
  Redirect **end = &pendingDocuments_;
  while (*end)
    end = &(*end)->nextPending;
  *end = outerDocuments;
  return body;
}

} // namespace vshvm
