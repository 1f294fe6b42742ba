// The grammar of commands.
#include "frontend/parser.h"

#include "text/scan.h"

namespace vshvm {

using namespace syntax;
using Separator = Node::Separator;

namespace {

constexpr ByteSet kStartsCompound("{iwufsc[");

bool closesList(std::string_view word) {
  static constexpr ByteSet kStarts("fdte}");
  return !word.empty() && kStarts.has(word[0]) &&
         (word == "fi" || word == "done" || word == "then" || word == "do" || word == "else" || word == "elif" ||
          word == "}" || word == "esac");
}

bool acceptsArrays(std::string_view command) {
  return isDeclarationCommand(command) || command == "eval" || command == "let";
}

// A here-document's delimiter loses its quotes, and nothing in it is expanded.
String removeQuotes(std::string_view source, bool &wasQuoted) {
  String text;
  char open = 0;
  for (size_t i = 0; i < source.size(); ++i) {
    const char c = source[i], next = i + 1 < source.size() ? source[i + 1] : '\0';
    if (c == '\\' && next == '\n' && open != '\'') {
      ++i;
    } else if (c == '\\' && next && (!open || (open == '"' && contains("$`\"\\", next)))) {
      wasQuoted = true;
      text += next;
      ++i;
    } else if (open ? c == open : c == '\'' || c == '"') {
      wasQuoted = true;
      open = open ? '\0' : c;
    } else if (open || c != '$' || (next != '\'' && next != '"')) {
      text += c;
    }
  }
  return text;
}

} // namespace

void Parser::expectToken(TokenKind kind, Mode mode) {
  if (!acceptToken(kind, mode))
    failAtToken();
}

void Parser::expectKeyword(std::string_view keyword) {
  if (!acceptKeyword(keyword))
    failAtToken();
}

Word *Parser::expectWord(Mode mode) {
  if (peek(mode).kind == TokenKind::End && !source_.ends_with('\n')) // The last line ends as if with a newline.
    token_ = {TokenKind::Newline, "newline"};
  expectToken(TokenKind::Word, mode);
  return token_.word;
}

void Parser::skipNewlines(Mode mode) {
  while (acceptToken(TokenKind::Newline, mode)) {
  }
}

bool Parser::startsCommand() {
  const Token &token = peek(Mode::Command);
  return token.kind == TokenKind::Word ? !closesList(token.keyword)
                                       : token.kind == TokenKind::Redirect || token.kind == TokenKind::Open;
}

// complete: and_or ((';' | '&') and_or)* [';' | '&'] NEWLINE
Node *Parser::parseCompleteCommand() {
  skipNewlines(Mode::Command);
  Node *first = nullptr;
  Chain items(first);
  while (peek(Mode::Command).kind != TokenKind::End) {
    if (acceptToken(TokenKind::Newline, Mode::Command)) {
      if (!isInsideAlias())
        break;
      continue;
    }
    Node *item = items.add(parseAndOr());
    if (acceptToken(TokenKind::Ampersand, Mode::Plain))
      item->separator = Separator::Background;
    else if (token_.kind != TokenKind::Newline && token_.kind != TokenKind::End)
      expectToken(TokenKind::Semicolon, Mode::Plain);
  }
  return first;
}

Node *Parser::parseAllCommands() {
  Node *list = parseList(true);
  expectToken(TokenKind::End, Mode::Command);
  return list;
}

// list: NEWLINE* and_or ((';' | '&' | NEWLINE) NEWLINE* and_or)* [';' | '&'] NEWLINE*
Node *Parser::parseList(bool mayBeEmpty) {
  Node *first = nullptr;
  Chain items(first);
  skipNewlines(Mode::Command);
  while (startsCommand()) {
    Node *item = items.add(parseAndOr());
    if (acceptToken(TokenKind::Ampersand, Mode::Plain))
      item->separator = Separator::Background;
    else if (acceptToken(TokenKind::Newline, Mode::Plain))
      item->separator = Separator::Newline;
    else if (!acceptToken(TokenKind::Semicolon, Mode::Plain))
      break;
    skipNewlines(Mode::Command);
  }
  if (!first && !mayBeEmpty)
    failAtToken();
  return first;
}

// and_or: pipeline (('&&' | '||') NEWLINE* pipeline)*
Node *Parser::parseAndOr() {
  Node *last = parsePipeline();
  List *list = nullptr;
  while (peek(Mode::Plain).kind == TokenKind::AndIf || token_.kind == TokenKind::OrIf) {
    if (!list) {
      list = makeNode<List>(Node::Kind::AndOr);
      list->items = last;
    }
    last->separator = take().kind == TokenKind::AndIf ? Separator::And : Separator::Or;
    skipNewlines(Mode::Command);
    last->next = parsePipeline();
    last = last->next;
  }
  return list ? list : last;
}

// pipeline: ('!' | 'time' ['-p'] ['--'])* command (('|' | '|&') NEWLINE* command)*
Node *Parser::parsePipeline() {
  Pipeline prefix;
  bool hasPrefix = false;
  while (acceptKeyword("!") || acceptKeyword("time")) {
    hasPrefix = true;
    if (token_.keyword == "!") {
      prefix.negated = !prefix.negated;
      continue;
    }
    prefix.timed = true;
    for (const std::string_view option : {"-p", "--"})
      if (acceptKeyword(option))
        prefix.portableTime = true;
  }
  const bool isBare = hasPrefix && (token_.kind == TokenKind::Newline || token_.kind == TokenKind::End ||
                                    token_.kind == TokenKind::Semicolon);
  prefix.stages = isBare ? makeNode<Simple>(Node::Kind::Simple) : parseCommand();
  Node *last = prefix.stages;
  while (peek(Mode::Plain).kind == TokenKind::Pipe || token_.kind == TokenKind::PipeBoth) {
    if (take().kind == TokenKind::PipeBoth) { // As 2>&1 |.
      Word *one = make<Word>("1", make<Part>(Part::Kind::Literal, "1"));
      Chain(last->redirects).add(make<Redirect>(RedirectKind::CopyOutput, 2, "", one));
    }
    skipNewlines(Mode::Command);
    last->next = parseCommand();
    last = last->next;
  }
  if (!hasPrefix && last == prefix.stages)
    return last;
  prefix.kind = Node::Kind::Pipeline;
  prefix.line = last->line;
  return make<Pipeline>(prefix);
}

// command: compound redirect* | function | coproc | simple
Node *Parser::parseCommand() {
  const Nesting nesting(*this);
  const std::string_view keyword = peek(Mode::Command).keyword;
  if (Node *compound = parseCompound())
    return compound;
  if (acceptKeyword("coproc"))
    return parseCoproc();
  if (acceptKeyword("function")) {
    const int firstLine = line();
    const Word *name = expectWord();
    // A parenthesis may also open a subshell that is the body.
    const size_t next = source_.find_first_not_of(" \t", position_);
    if (next != kNotFound && source_[next] == '(' && trim(source_.substr(next + 1, 64)).starts_with(')')) {
      expectToken(TokenKind::Open, Mode::Plain);
      expectToken(TokenKind::Close, Mode::Plain);
    }
    return parseFunction(*name, firstLine);
  }
  if (!startsCommand() || keyword == "in" || keyword == "]]" || keyword == "!")
    failAtToken();
  return parseSimple(nullptr);
}

// Null if none starts here.
Node *Parser::parseCompound() {
  Node *node = parseCompoundBody();
  if (!node)
    return nullptr;
  Chain redirects(node->redirects);
  while (peek(Mode::Plain).kind == TokenKind::Redirect)
    redirects.add(parseRedirect());
  return node;
}

Node *Parser::parseCompoundBody() {
  if (acceptToken(TokenKind::Open, Mode::Command))
    return parseParentheses();
  if (token_.keyword.empty() || !kStartsCompound.has(token_.keyword[0]))
    return nullptr;
  if (acceptKeyword("{")) {
    List *group = makeNode<List>(Node::Kind::Group);
    group->items = parseList();
    expectKeyword("}");
    return group;
  }
  if (acceptKeyword("if"))
    return parseIf();
  if (acceptKeyword("while") || acceptKeyword("until"))
    return parseWhile(token_.keyword == "until");
  if (acceptKeyword("for") || acceptKeyword("select"))
    return parseFor(token_.keyword == "select");
  if (acceptKeyword("case"))
    return parseCase();
  return acceptKeyword("[[") ? parseConditional() : nullptr;
}

// simple: (assignment | redirect)* (word | redirect)* | word '(' ')' function_body
Node *Parser::parseSimple(Word *first) {
  Simple *node = makeNode<Simple>(Node::Kind::Simple);
  Chain assignments(node->assignments), words(node->words);
  Chain redirects(node->redirects);
  Mode mode = Mode::Prefix;
  for (size_t count = 0;; ++count) {
    const bool isFirstGiven = count == 0 && first;
    const TokenKind kind = isFirstGiven ? TokenKind::Word : peek(mode).kind;
    if (kind == TokenKind::Word) {
      Word *word = isFirstGiven ? first : take().word;
      if (word->assignment && !node->words) {
        assignments.add(word);
      } else {
        if (!node->words)
          mode = acceptsArrays(word->plainText()) ? Mode::Declaration : Mode::Plain;
        words.add(word);
      }
    } else if (kind == TokenKind::Redirect) {
      redirects.add(parseRedirect());
    } else {
      break;
    }
    if (count > 0)
      continue;
    // Bash takes a command's line after looking one token past a first word.
    const bool opensFunction = node->words && peek(mode).kind == TokenKind::Open;
    node->line = line();
    if (opensFunction) {
      take();
      if (peek(Mode::Plain).kind == TokenKind::End)
        expectWord();
      expectToken(TokenKind::Close, Mode::Plain);
      return parseFunction(*node->words, node->line);
    }
  }
  return node;
}

Redirect *Parser::parseRedirect() {
  Redirect *redirect = take().redirect;
  // In `>&2>x`, the digit is this redirection's target.
  redirect->target = expectWord(copiesDescriptor(redirect->kind) ? Mode::Condition : Mode::Plain);
  if (redirect->isHereDocument()) {
    redirect->delimiter = keep(removeQuotes(redirect->target->source, redirect->isQuoted));
    redirect->line = line();
    redirect->nextPending = pendingDocuments_;
    pendingDocuments_ = redirect;
  }
  return redirect;
}

// '((' expression '))' | '(' list ')'
Node *Parser::parseParentheses() {
  if (Word *expression = tryArithmetic()) {
    Arithmetic *node = makeNode<Arithmetic>(Node::Kind::Arithmetic);
    node->expression = expression;
    return node;
  }
  List *node = makeNode<List>(Node::Kind::Subshell);
  node->items = parseList();
  expectToken(TokenKind::Close, Mode::Command);
  node->line = line();
  return node;
}

// if: 'if' list 'then' list ('elif' list 'then' list)* ['else' list] 'fi'
Node *Parser::parseIf() {
  Node *first = nullptr, **place = &first;
  do {
    If *node = makeNode<If>(Node::Kind::If);
    *place = node;
    place = &node->otherwise;
    node->condition = parseList();
    expectKeyword("then");
    node->then = parseList();
  } while (acceptKeyword("elif"));
  if (acceptKeyword("else"))
    *place = parseList();
  expectKeyword("fi");
  return first;
}

// while: ('while' | 'until') list 'do' list 'done'
Node *Parser::parseWhile(bool until) {
  While *node = makeNode<While>(Node::Kind::While);
  node->until = until;
  node->condition = parseList();
  expectKeyword("do");
  node->body = parseList();
  expectKeyword("done");
  return node;
}

// for: ('for' | 'select') word [NEWLINE* 'in' word*] [';'] loop_body
Node *Parser::parseFor(bool selects) {
  if (!selects && peek(Mode::Plain).kind == TokenKind::Open && accept('('))
    return parseArithmeticFor();
  For *node = makeNode<For>(Node::Kind::For);
  node->selects = selects;
  node->name = expectWord()->source;
  if (!acceptToken(TokenKind::Semicolon, Mode::Plain)) {
    skipNewlines(Mode::Plain);
    node->hasWords = acceptKeyword("in", Mode::Plain);
  }
  if (node->hasWords) {
    Chain words(node->words);
    while (peek(Mode::Plain).kind == TokenKind::Word)
      words.add(take().word);
    if (token_.kind != TokenKind::Newline)
      expectToken(TokenKind::Semicolon, Mode::Plain);
  }
  node->body = parseLoopBody();
  return node;
}

// 'for' '((' expression ';' expression ';' expression '))' [';'] loop_body
Node *Parser::parseArithmeticFor() {
  take();
  ArithmeticFor *node = makeNode<ArithmeticFor>(Node::Kind::ArithmeticFor);
  const size_t start = position_;
  size_t count = 0;
  Word **clauses[] = {&node->start, &node->condition, &node->step};
  do {
    Word *clause = readExpression(Scope::ForClause);
    if (count < std::size(clauses))
      *clauses[count] = clause;
    ++count;
  } while (accept(';'));
  const std::string_view text = since(start);
  if (!accept(')') || !accept(')'))
    failAtToken();
  if (count != std::size(clauses))
    fail(concat("syntax error: ", count < std::size(clauses) ? "arithmetic expression required" : "`;' unexpected",
                "\nsyntax error: `((", text, "))'"));
  acceptToken(TokenKind::Semicolon, Mode::Plain);
  node->body = parseLoopBody();
  return node;
}

// loop_body: NEWLINE* ('do' list 'done' | '{' list '}')
Node *Parser::parseLoopBody() {
  skipNewlines(Mode::Command);
  const bool isBraced = acceptKeyword("{");
  if (!isBraced)
    expectKeyword("do");
  Node *body = parseList();
  expectKeyword(isBraced ? "}" : "done");
  return body;
}

// case: 'case' word NEWLINE* 'in' (NEWLINE* ['('] word ('|' word)* ')' [list] [';;' | ';&' | ';;&'])* 'esac'
Node *Parser::parseCase() {
  Case *node = makeNode<Case>(Node::Kind::Case);
  node->subject = expectWord();
  skipNewlines(Mode::Plain);
  expectKeyword("in");
  Chain items(node->items);
  while (true) {
    skipNewlines(Mode::Plain);
    if (token_.keyword == "esac")
      break;
    CaseItem *item = items.add(make<CaseItem>());
    Chain patterns(item->patterns);
    acceptToken(TokenKind::Open, Mode::Plain);
    if (peek(Mode::Plain).kind == TokenKind::End)
      failAtToken();
    do
      patterns.add(expectWord());
    while (acceptToken(TokenKind::Pipe, Mode::Plain));
    if (token_.kind == TokenKind::End)
      expectWord();
    expectToken(TokenKind::Close, Mode::Plain);
    item->body = parseList(true);
    if (acceptToken(TokenKind::CaseFallThrough, Mode::Plain))
      item->ending = CaseItem::Ending::FallThrough;
    else if (acceptToken(TokenKind::CaseTestNext, Mode::Plain))
      item->ending = CaseItem::Ending::TestNext;
    else if (!acceptToken(TokenKind::CaseBreak, Mode::Plain))
      break;
  }
  expectKeyword("esac");
  return node;
}

// function_body: NEWLINE* compound redirect*
Node *Parser::parseFunction(const Word &name, int firstLine) {
  Named *node = makeNode<Named>(Node::Kind::Function);
  node->line = firstLine;
  node->hasValidName = !name.plainText().empty() && !contains(name.source, '$');
  node->name = node->hasValidName ? name.plainText() : name.source;
  skipNewlines(Mode::Command);
  node->body = parseCompound();
  if (!node->body)
    failAtToken();
  node->lastLine = line();
  return node;
}

// coproc: 'coproc' ([word] compound | simple)
Node *Parser::parseCoproc() {
  Named *node = makeNode<Named>(Node::Kind::Coproc);
  node->name = "COPROC";
  node->body = parseCompound();
  if (node->body)
    return node;
  if (!startsCommand())
    failAtToken();
  Word *first = token_.kind == TokenKind::Word && !token_.word->assignment ? take().word : nullptr;
  if (first && (peek(Mode::Plain).kind == TokenKind::Open || isReservedWord(token_.keyword)))
    node->body = parseCompound();
  if (node->body)
    node->name = first->source;
  else
    node->body = parseSimple(first);
  return node;
}

} // namespace vshvm
