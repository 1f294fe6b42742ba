// Tokens: operators, aliases and here-documents. Words are in words.cpp.
//
// An alias's text becomes the source for a while, and the real source waits in `suspended_`. A here-document's body is
// read when the newline after its operator is. Lines are counted only when someone asks.
#include "frontend/parser.h"

#include "text/scan.h"

namespace vshvm {

using namespace syntax;

namespace {

constexpr size_t kLongestKeyword = 8;

constexpr ByteSet kStartsOperator("\n()&|;<>");

// There is seldom more than an indent and a word to look at.
int countNewlines(std::string_view text) {
  return static_cast<int>(text.size() < 16 ? std::count(text.begin(), text.end(), '\n') : countByte(text, '\n'));
}

// Whether it ends inside quotes or an expansion.
bool endsMidWord(std::string_view alias) {
  const String text = concat(alias, ' ');
  size_t offset = 0;
  while (offset < alias.size())
    offset = skipQuoted(text, offset);
  return offset > alias.size() && !endsInEscape(alias);
}

} // namespace

Parser::Parser(Arena &arena, std::string_view source, const ParseSettings &settings, SourcePosition start)
    : arena_(arena), settings_(settings), source_(source), position_(start.offset), linesCountedTo_(start.offset),
      line_(start.line) {}

std::string_view Parser::keep(std::string_view text) {
  char *copy = arena_.allocate<char>(text.size());
  return {copy, text.copy(copy, text.size())};
}

int Parser::countLines() {
  if (!suspended_.empty())
    return line_;
  const size_t target = std::min(position_, source_.size());
  if (target < linesCountedTo_) {
    line_ -= countNewlines(source_.substr(target, linesCountedTo_ - target));
  } else {
    const size_t from = std::min(std::max(linesCountedTo_ + 1, nextLineStart_) - 1, target);
    line_ += countNewlines(source_.substr(from, target - from));
  }
  // Only so far ahead, since a line may be as long as the script.
  const std::string_view ahead = source_.substr(target, 256);
  nextLineStart_ = target + std::min(ahead.find('\n'), ahead.size()) + 1;
  linesCountedTo_ = target;
  return line_ - isAtNewline(target);
}

int Parser::lineAfterLast() {
  hasToken_ = false;
  position_ = source_.size();
  return source_.ends_with('\n') ? line() : line() + 1;
}

void Parser::leaveAlias() {
  aliasEndedInBlank_ = aliasEndedInBlank_ || (!source_.empty() && isBlank(source_.back()));
  source_ = suspended_.back().source;
  position_ = suspended_.back().position;
  suspended_.pop_back();
}

[[gnu::always_inline]] inline void Parser::skipBlanks() {
  while (true) {
    size_t position = position_;
    while (position < source_.size() && isBlank(source_[position]))
      ++position;
    position_ = position;
    if (at() == '\\' && at(1) == '\n') {
      position_ += 2;
    } else if (at() == '#') {
      position_ = std::min(source_.find('\n', position_), source_.size());
    } else if (atEnd() && !suspended_.empty()) {
      leaveAlias();
    } else {
      return;
    }
  }
}

void Parser::readToken(Mode mode) {
  chargeWork(4);
  do {
    skipBlanks();
    const size_t start = position_;
    if ((atEnd() || kStartsOperator.has(at())) && readOperator(mode)) {
      aliasEndedInBlank_ = false;
      break;
    }
    Word *word = readWord(mode);
    const std::string_view text = word->plainText();
    token_ = {TokenKind::Word, word->source, word, nullptr, text.size() <= kLongestKeyword ? text : ""};
    if ((at() == '<' || at() == '>') && mode < Mode::Element) [[unlikely]]
      readDescriptor(start, text);
  } while (settings_.aliases && expandAlias(mode));
  hasToken_ = true;
}

// The word before a redirection's operator, which may be part of it.
[[gnu::noinline]] void Parser::readDescriptor(size_t start, std::string_view text) {
  const std::string_view inside = text.size() > 2 ? text.substr(1, text.size() - 2) : "";
  const std::optional<int64_t> number = isAllDigits(text) ? parseInteger(text) : std::nullopt;
  if (number && *number <= INT32_MAX)
    readRedirectOperator(static_cast<int>(*number), {});
  else if (text.starts_with('{') && text.ends_with('}') && !inside.empty() && referenceLength(inside) == inside.size())
    readRedirectOperator(-1, inside);
  if (token_.kind == TokenKind::Redirect)
    token_.text = since(start).substr(0, text.size());
}

bool Parser::readOperator(Mode mode) {
  const size_t start = position_;
  TokenKind kind = TokenKind::End;
  const char c = at();
  if (mode == Mode::Regex && (c == '(' || c == '|'))
    return false;
  if ((c == '<' || c == '>') && at(1) == '(')
    return false;
  if (c == '<' || c == '>' || (c == '&' && at(1) == '>')) {
    readRedirectOperator(-1, {});
    return true;
  }
  if (!atEnd()) {
    ++position_;
    switch (c) {
    case '\n': kind = TokenKind::Newline; break;
    case '(': kind = TokenKind::Open; break;
    case ')': kind = TokenKind::Close; break;
    case '&': kind = accept('&') ? TokenKind::AndIf : TokenKind::Ampersand; break;
    case '|':
      if (accept('|'))
        kind = TokenKind::OrIf;
      else
        kind = accept('&') ? TokenKind::PipeBoth : TokenKind::Pipe;
      break;
    case ';':
      if (accept(';'))
        kind = accept('&') ? TokenKind::CaseTestNext : TokenKind::CaseBreak;
      else
        kind = accept('&') ? TokenKind::CaseFallThrough : TokenKind::Semicolon;
      break;
    default: --position_; return false;
    }
  }
  const std::string_view text = kind == TokenKind::Newline ? "newline" : since(start);
  if (kind == TokenKind::Newline || kind == TokenKind::End)
    readHereDocuments();
  token_ = {kind, text};
  return true;
}

RedirectKind Parser::readRedirectKind() {
  using enum RedirectKind;
  if (accept('&')) {
    accept('>');
    return accept('>') ? AppendBoth : WriteBoth;
  }
  if (accept('>')) {
    if (accept('>'))
      return Append;
    if (accept('|'))
      return Clobber;
    return accept('&') ? CopyOutput : Write;
  }
  accept('<');
  if (accept('<')) {
    if (accept('<'))
      return HereString;
    return accept('-') ? HereIndented : HereDocument;
  }
  if (accept('>'))
    return ReadWrite;
  return accept('&') ? CopyInput : Read;
}

void Parser::readRedirectOperator(int descriptor, std::string_view variable) {
  const RedirectKind kind = readRedirectKind();
  Redirect *redirect = make<Redirect>(kind, descriptor < 0 ? defaultDescriptor(kind) : descriptor, variable);
  token_ = {TokenKind::Redirect, kRedirectSpellings[static_cast<int>(kind)], nullptr, redirect};
}

bool Parser::expandAlias(Mode mode) {
  const bool isCandidate = aliasEndedInBlank_ || mode <= Mode::Prefix;
  aliasEndedInBlank_ = false;
  if (!isCandidate || token_.kind != TokenKind::Word)
    return false;
  const Aliases::Entry *alias = settings_.aliases->find(token_.word->plainText());
  if (!alias || (settings_.posix && isReservedWord(alias->name)))
    return false;
  for (const Input &input : suspended_)
    if (input.alias == alias->name)
      return false;
  line(); // Counts them while the real source is at hand.
  // A word is read from one text, so an alias that leaves one open takes the rest of the line with it.
  const std::string_view rest =
      endsMidWord(alias->text) ? source_.substr(position_, source_.find('\n', position_) - position_) : "";
  suspended_.push_back({source_, position_ + rest.size(), alias->name});
  source_ = rest.empty() ? std::string_view(alias->text) : keep(concat(alias->text, rest));
  position_ = 0;
  aliasEndedInBlank_ = true; // The first word of an alias may be one too.
  return true;
}

void Parser::readHereDocuments() {
  Redirect *first = nullptr; // They wait in the reverse order.
  while (Redirect *redirect = pendingDocuments_) {
    pendingDocuments_ = redirect->nextPending;
    redirect->nextPending = first;
    first = redirect;
  }
  for (; first; first = first->nextPending)
    readHereDocument(*first);
}

void Parser::readHereDocument(Redirect &redirect) {
  const size_t start = position_;
  const int firstLine = line();
  String rebuilt; // Needed only once tabs or continuations have been removed.
  bool isVerbatim = true, isClosed = false;
  size_t size = 0;
  String joined;
  while (!atEnd() && !isClosed) {
    const size_t lineStart = position_;
    const auto nextLine = [&] {
      const std::string_view text = source_.substr(position_, source_.find('\n', position_) - position_);
      position_ = std::min(position_ + text.size() + 1, source_.size());
      return text;
    };
    std::string_view text = nextLine();
    if (!redirect.isQuoted && endsInEscape(text)) {
      joined.clear();
      while (endsInEscape(text) && !atEnd()) {
        joined += text.substr(0, text.size() - 1);
        text = nextLine();
      }
      joined += text;
      text = joined;
    }
    if (redirect.kind == RedirectKind::HereIndented && text != redirect.delimiter)
      text.remove_prefix(std::min(text.find_first_not_of('\t'), text.size()));
    isClosed = text == redirect.delimiter;
    if (isClosed)
      break;
    if (substitutionDepth_ > 0 && text.starts_with(redirect.delimiter) &&
        contains(text.substr(redirect.delimiter.size()), ')')) {
      position_ = source_.find(redirect.delimiter, lineStart) + redirect.delimiter.size();
      break;
    }
    if (isVerbatim && position_ - lineStart != text.size() + 1) {
      isVerbatim = false;
      rebuilt = source_.substr(start, size);
    }
    if (!isVerbatim)
      append(rebuilt, text, '\n');
    size += text.size() + 1;
  }
  chargeScan(size);
  if (!isClosed)
    warnings.push_back({concat("warning: here-document at line ", redirect.line, " delimited by end-of-file (wanted `",
                               redirect.delimiter, "')"),
                        atEnd() && source_.ends_with('\n') ? line() - 1 : line()});
  redirect.bodySource = isVerbatim ? source_.substr(start, size) : keep(rebuilt);
  if (redirect.isQuoted) {
    redirect.body = make<Part>(Part::Kind::Quoted, redirect.bodySource);
    return;
  }
  Parser inner(arena_, redirect.bodySource, settings_, {0, firstLine});
  inner.nesting_ = nesting_;
  try {
    redirect.body = inner.parseAsDocument();
  } catch (const SyntaxError &error) {
    redirect.body = make<Part>(Part::Kind::Error, keep(error.message.substr(0, error.message.find('\n'))));
    if (inner.substitutionDepth_ > 0) {
      redirect.body->kind = Part::Kind::CommandError;
      redirect.body->body = make<Node>(Node{.line = error.line});
    }
  }
}

void Parser::fail(String message) { throw SyntaxError{std::move(message), line()}; }

void Parser::failAtToken() {
  if (token_.kind == TokenKind::End) {
    if (substitutionDepth_ > 0)
      failUnmatched(')', lineAfterLast());
    throw SyntaxError{"syntax error: unexpected end of file", lineAfterLast(), true};
  }
  hasToken_ = true;
  const std::string_view source = suspended_.empty() ? source_ : suspended_.front().source;
  const size_t last = std::max<size_t>(suspended_.empty() ? position_ : suspended_.front().position, 1) - 1;
  const size_t lineStart = last == 0 ? 0 : source.rfind('\n', last - 1) + 1;
  const std::string_view text = source.substr(lineStart, source.find('\n', last) - lineStart);
  fail(concat("syntax error near unexpected token `", token_.text, "'\n`", text, '\''));
}

// Leaves the position at the start of the next line.
void Parser::failInArray() {
  try {
    failAtToken();
  } catch (SyntaxError &error) {
    if (substitutionDepth_ == 0 && !isInsideAlias()) {
      error.effect = SyntaxErrorEffect::SkipsLine;
      position_ = std::min(source_.find('\n', position_), source_.size() - 1) + 1;
      hasToken_ = false;
    }
    throw;
  }
}

void Parser::failUnmatched(char closer, int openLine) {
  throw SyntaxError{concat("unexpected EOF while looking for matching `", closer, '\''), openLine, true};
}

} // namespace vshvm
