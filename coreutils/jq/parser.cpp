// Recursive descent, with precedence climbing for the binary operators. It stops at the first syntax error.
#include "coreutils/jq/json_parser.h"
#include "coreutils/jq/lexer.h"
#include "coreutils/jq/node_builder.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/yq/scalars.h"
#include "coreutils/jq/yq/translation.h"
#include "text/scan.h"

namespace vshvm::jq {
namespace {

using enum NodeKind;
using TokenKind = Token::Kind;

struct SyntaxError {};

enum class Precedence : uint8_t { Alternative, Assignment, Or, And, Comparison, Sum, Product, Term };

struct Infix {
  char spelling[4];
  Precedence precedence;
  NodeKind kind;
  Operator operation = Operator::Replace;
  const char *yqBuiltin = nullptr;
};

constexpr Infix kInfixes[] = {
    {"==", Precedence::Comparison, Binary, Operator::Equal, "_equals"},
    {"!=", Precedence::Comparison, Binary, Operator::NotEqual, "_differs"},
    {"<", Precedence::Comparison, Binary, Operator::Less},
    {"<=", Precedence::Comparison, Binary, Operator::LessOrEqual},
    {">", Precedence::Comparison, Binary, Operator::Greater},
    {">=", Precedence::Comparison, Binary, Operator::GreaterOrEqual},
    {"+", Precedence::Sum, Binary, Operator::Add, "_add"},
    {"-", Precedence::Sum, Binary, Operator::Subtract, "_subtract"},
    {"*", Precedence::Product, Binary, Operator::Multiply, "_merge"},
    {"/", Precedence::Product, Binary, Operator::Divide},
    {"%", Precedence::Product, Binary, Operator::Modulo, "_modulo"},
    {"//", Precedence::Alternative, Alternative},
    {"or", Precedence::Or, Or},
    {"and", Precedence::And, And},
    {"=", Precedence::Assignment, Assign},
    {"|=", Precedence::Assignment, Modify},
    {"+=", Precedence::Assignment, Assign, Operator::Add, "_add_to"},
    {"-=", Precedence::Assignment, Assign, Operator::Subtract, "_subtract_from"},
    {"*=", Precedence::Assignment, Assign, Operator::Multiply, "_merge_into"},
    {"/=", Precedence::Assignment, Assign, Operator::Divide},
    {"%=", Precedence::Assignment, Assign, Operator::Modulo},
    {"//=", Precedence::Assignment, Assign, Operator::Default},
};

class Parser : NodeBuilder {
public:
  Parser(Syntax &syntax, const Source &source) : NodeBuilder(syntax, source), lexer_(source.text, source.dialect) {}

  // [module Query;] Import... Query
  Module parseModule() {
    advance();
    Module module;
    firstToken_ = token_.text.data();
    if (accept("module"))
      module.metadata = parseMetadata()->value;
    Node **end = &module.body;
    for (; is("import") || is("include"); end = &(*end)->b)
      *end = parseImport();
    if (token_.kind != TokenKind::End)
      *end = isYq() ? translateYq(syntax_, source_, parseQuery()) : parseQuery();
    else if (!module.body)
      *end = make(Identity);
    if (token_.kind != TokenKind::End)
      fail("end of file");
    return module;
  }

private:
  void advance() {
    chargeWork(8);
    previousEnd_ = token_.text.end();
    token_ = lexer_.next();
  }
  Token take() {
    const Token taken = token_;
    advance();
    return taken;
  }
  bool is(std::string_view text) const {
    return (token_.kind == TokenKind::Symbol || token_.kind == TokenKind::Keyword) && token_.text == text;
  }
  bool accept(std::string_view text) { return is(text) && (advance(), true); }
  void expect(std::string_view text, std::string_view expected = {}) {
    if (!accept(text))
      fail(expected);
  }
  Token expect(TokenKind kind, std::string_view expected) {
    if (token_.kind != kind)
      fail(expected);
    return take();
  }

  // `hint` is a second message, about the text from `hintStart` to here.
  [[noreturn]] void fail(std::string_view expected = {}, std::string_view hint = {}, const char *hintStart = nullptr) {
    syntax_.report(
        source_, token_.text,
        concat("syntax error, unexpected ", token_.description(), expected.empty() ? "" : ", expecting ", expected));
    if (hint.empty() && unfinishedIf_) {
      hint = "Possibly unterminated 'if' statement";
      hintStart = unfinishedIf_;
    }
    if (!hint.empty())
      syntax_.report(source_, textBetween(hintStart, token_.text.end()), hint);
    throw SyntaxError{};
  }

  Node *formatCall(std::string_view format) { return callWith("format", {literal(Value(format.substr(1)))}); }
  std::string_view textSince(const char *start) const { return textBetween(start, previousEnd_); }

  // import String as (NAME | $NAME) [Query]; or include String [Query];
  Node *parseImport() {
    const bool isInclude = take().text == "include";
    const char *start = token_.text.data();
    if (token_.kind != TokenKind::StringStart)
      fail("FORMAT or QQSTRING_START");
    const Node *path = parseString();
    if (path->kind != Literal)
      syntax_.report(source_, textSince(start), "Import path must be constant");
    Node *node = make(Import);
    node->value = path->kind == Literal ? path->value : Value("");
    if (!isInclude) {
      expect("as", "as");
      node->name = (token_.kind == TokenKind::Variable ? take() : expect(TokenKind::Name, "IDENT or BINDING")).text;
    }
    node->a = accept(";") ? literal(Value::object()) : parseMetadata();
    return node;
  }

  Node *parseMetadata() {
    const char *start = token_.text.data();
    Node *metadata = parseQuery();
    if (metadata->kind != Literal || !metadata->value.isObject()) {
      syntax_.report(source_, textSince(start),
                     metadata->kind == Literal ? "Module metadata must be an object"
                                               : "Module metadata must be constant");
      metadata = literal(Value::object());
    }
    expect(";", "'|' or ',' or ';'");
    return metadata;
  }

  // Item {, Item} [| Query]
  Node *parseQuery() {
    checkStack();
    Node *first = parseListed();
    if (is(",")) {
      Node *comma = make(Comma);
      ListBuilder items(comma);
      for (items.add(first); accept(",");)
        items.add(parseListed());
      first = comma;
    }
    return accept("|") ? pipe(first, parseQuery()) : first;
  }

  // In yq, a pipe binds more tightly than `and` and `or`, and those than a comma.
  Node *parseListed() {
    if (!isYq())
      return parseItem();
    checkStack();
    Node *left = parsePipeline();
    if (!is("and") && !is("or"))
      return left;
    const NodeKind kind = take().text == "and" ? And : Or;
    return make(kind, callWith("_or_false", {left}), callWith("_or_false", {parseListed()}));
  }

  Node *parsePipeline() {
    checkStack();
    Node *first = parseItem();
    return accept("|") ? pipe(first, parsePipeline()) : first;
  }

  Node *parseQueryBefore(std::string_view closer) {
    Node *query = parseQuery();
    if (!accept(closer))
      fail(concat("'|' or ',' or ", Token{TokenKind::Symbol, closer}.description()));
    return query;
  }

  // Definition Query; label $NAME | Query; Expression [as Patterns | Query]
  Node *parseItem() {
    if (accept("def"))
      return parseDefinition();
    if (accept("label")) {
      Node *label = named(Label, expect(TokenKind::Variable, "BINDING").text.substr(1));
      expect("|", "'|'");
      label->a = parseQuery();
      return label;
    }
    Node *expression = parseExpression();
    if (!accept("as"))
      return expression;
    Node *bind = make(Bind, expression);
    parsePatterns(bind);
    if (isYq() && token_.text == "ireduce") {
      advance();
      bind->kind = Reduce;
      return parseLoopBody(bind);
    }
    expect("|", "'|'");
    bind->b = parseQuery();
    return bind;
  }

  // def NAME [(Parameter {; Parameter})]: Query;
  Node *parseDefinition() {
    Node *definition = named(Define, expect(TokenKind::Name, "IDENT").text);
    if (accept("(")) {
      ListBuilder parameters(definition);
      do
        parameters.add(token_.kind == TokenKind::Variable
                           ? named(Variable, take().text.substr(1))
                           : named(Call, expect(TokenKind::Name, "IDENT or BINDING").text));
      while (accept(";"));
      expect(")", "';' or ')'");
    }
    expect(":", definition->list ? "':'" : "'(' or ':'");
    openDefinitions_.push_back(definition);
    definition->a = parseQueryBefore(";");
    openDefinitions_.pop_back();
    // A $parameter is passed by value, unless the body also calls it as a filter.
    for (Node *parameter = definition->list; parameter; parameter = parameter->next) {
      if (parameter->kind == Variable && parameter->isCalledInside) {
        parameter->kind = Call;
        definition->a = make(Bind, named(Call, parameter->name), definition->a);
        ListBuilder(definition->a).add(named(Variable, parameter->name));
      }
    }
    if (token_.kind != TokenKind::End)
      definition->b = parseQuery();
    return definition;
  }

  const Infix *findInfix() const {
    const bool isMerge = token_.text.starts_with('*');
    const std::string_view text = isMerge ? token_.text.substr(0, 1 + contains(token_.text, '=')) : token_.text;
    if (token_.kind == TokenKind::Symbol || (token_.kind == TokenKind::Keyword && !isYq()))
      for (const Infix &infix : kInfixes)
        if (infix.spelling[0] == text[0] && text == infix.spelling)
          return &infix;
    return nullptr;
  }

  Node *parseExpression(Precedence lowest = Precedence::Alternative) {
    if (isYq())
      return parseYqExpression();
    Node *left = parseTerm();
    const Infix *previous = nullptr;
    for (const Infix *infix = nullptr; (infix = findInfix()) && infix->precedence >= lowest; previous = infix) {
      const Precedence precedence = infix->precedence;
      if (previous && previous->precedence == precedence &&
          (precedence == Precedence::Assignment || precedence == Precedence::Comparison))
        fail();
      const std::string_view spelling = take().text;
      checkStack();
      Node *right = parseExpression(Precedence(static_cast<int>(precedence) + (precedence != Precedence::Alternative)));
      left = makeInfix(*infix, spelling, left, right);
    }
    return left;
  }

  // In yq, assignments and comparisons bind alike, and all the other operators alike and more tightly. Each groups to
  // the right, so 2 * 3 + 4 is 14.
  Node *parseYqExpression(bool onlyTight = false) {
    checkStack();
    Node *left = onlyTight ? parseTerm() : parseYqExpression(true);
    if (token_.kind == TokenKind::Name && isAttribute(token_.text))
      return parseAttributeAssignment(left);
    const Infix *infix = findInfix();
    if (!infix ||
        (onlyTight && (infix->precedence == Precedence::Assignment || infix->precedence == Precedence::Comparison)))
      return left;
    const std::string_view spelling = take().text;
    return makeInfix(*infix, spelling, left, parseYqExpression(onlyTight));
  }

  // Term ATTRIBUTE (= | |=) Expression
  Node *parseAttributeAssignment(Node *targets) {
    Node *name = literal(Value(take().text));
    const bool isUpdate = accept("|=");
    if (!isUpdate)
      expect("=", "'=' or '|='");
    return callWith(isUpdate ? "_update_attribute" : "_set_attribute", {targets, name, parseExpression()});
  }

  Node *parseField(Node *target) {
    const std::string_view name = take().text.substr(1);
    Node *field =
        make(Index, target, literal(isAllDigits(name) ? parseNumber(name).value_or(Value()) : Value::fromBytes(name)));
    field->isOptional = false;
    return field;
  }

  // In yq, some operators are builtins of its own.
  Node *makeInfix(const Infix &infix, std::string_view spelling, Node *left, Node *right) {
    if (isYq() && infix.operation == Operator::Multiply)
      return callWith(infix.yqBuiltin, {left, right, literal(Value(spelling))});
    if (isYq() && infix.yqBuiltin)
      return callWith(infix.yqBuiltin, {left, right});
    Node *node = make(infix.kind, left, right);
    node->operation = infix.operation;
    return node;
  }

  // -Term; try Term [catch Term]; Primary {Suffix}
  Node *parseTerm() {
    checkStack();
    if (accept("-")) {
      Node *term = parseTerm();
      const bool isNumber = term->kind == Literal && term->value.isNumber();
      return isNumber ? literal(negateNumber(term->value)) : pipe(term, named(Call, "_negate"));
    }
    if (accept("try")) {
      Node *body = parseTerm();
      return make(Try, body, accept("catch") ? parseTerm() : nullptr);
    }
    bool endsInIndex = token_.kind == TokenKind::Field || is(".");
    Node *term = parsePrimary();
    endsInIndex &= term->kind == Index;
    for (;;) {
      if (accept("?")) {
        if (std::exchange(endsInIndex, false))
          term->isOptional = true;
        else
          term = make(Try, term);
        continue;
      }
      if (token_.kind == TokenKind::Field)
        term = parseField(term);
      else if (const char *dot = token_.text.data(); accept(".") && !is("["))
        term = make(Index, term, parseQuotedField(dot));
      else if (accept("["))
        term = parseBrackets(term);
      else
        return term;
      endsInIndex = true;
    }
  }

  Node *parseQuotedField(const char *dot) {
    if (token_.kind != TokenKind::StringStart && token_.kind != TokenKind::Format)
      fail("FORMAT or QQSTRING_START or '['", kFieldHint, dot);
    return parseFormattedString();
  }

  // ]; Query]; [Query]:[Query]]
  Node *parseBrackets(Node *target) {
    if (accept("]"))
      return make(Iterate, target);
    Node *start = is(":") ? nullptr : parseQuery();
    if (!accept(":")) {
      expect("]", "'|' or ',' or ':' or ']'");
      return make(Index, target, start);
    }
    Node *end = start && accept("]") ? literal({}) : parseQueryBefore("]");
    Node *bounds = make(Object);
    ListBuilder entries(bounds);
    entries.add(make(Entry, literal(Value("start")), start ? start : literal({})));
    entries.add(make(Entry, literal(Value("end")), end));
    return make(Index, target, foldObject(bounds));
  }

  Node *parsePrimary() {
    switch (token_.kind) {
    case TokenKind::Number:
      return literal(isYq() ? resolveScalar(take().text) : parseNumber(take().text).value_or(Value()));
    case TokenKind::Field: return parseField(make(Identity));
    case TokenKind::Variable: return parseVariable();
    case TokenKind::Name: return parseCall();
    case TokenKind::StringStart: return parseString();
    case TokenKind::Format: {
      const std::string_view format = take().text;
      return token_.kind == TokenKind::StringStart ? parseString(format) : formatCall(format);
    }
    default: break;
    }
    const char *start = token_.text.data();
    if (accept(".")) {
      if ((token_.kind == TokenKind::Name && !isYq()) || token_.kind == TokenKind::Number ||
          token_.kind == TokenKind::Invalid)
        fail({}, kFieldHint, start);
      const bool isQuoted = token_.kind == TokenKind::StringStart || token_.kind == TokenKind::Format;
      return isQuoted ? make(Index, make(Identity), parseQuotedField(start)) : make(Identity);
    }
    if (accept("("))
      return parseQueryBefore(")");
    if (accept("["))
      return accept("]") ? literal(Value::array()) : foldArray(parseQueryBefore("]"));
    if (accept("{"))
      return parseObject();
    if (accept("..") || accept("..."))
      return named(Call, "recurse");
    if (is("if"))
      return parseIf();
    if (is("reduce") || is("foreach"))
      return parseLoop();
    if (!accept("break"))
      fail(start == firstToken_ ? "end of file" : "");
    if (token_.kind != TokenKind::Variable)
      fail("BINDING", "break requires a label to break to", start);
    const std::string_view label = take().text.substr(1);
    return named(Break, label, textSince(start));
  }

  Node *parseVariable() {
    const std::string_view text = take().text;
    if (text != "$__loc__")
      return named(Variable, text.substr(1), text);
    Value location = Value::object();
    location.set("file", Value::fromBytes(source_.name));
    chargeScan(source_.text.size());
    location.set("line", Value(countByte(textBetween(source_.text.data(), text.data()), '\n') + 1));
    return literal(std::move(location));
  }

  // NAME [(Query {; Query})]
  Node *parseCall() {
    const std::string_view name = take().text;
    if (!is("(") && (name == "true" || name == "false" || name == "null"))
      return literal(name == "null" ? Value() : Value(name == "true"));
    Node *call = named(Call, name, name);
    if (accept("(")) {
      ListBuilder arguments(call);
      // yq has env(NAME), and commas between the arguments of these.
      const bool takesCommas = isYq() && (name == "sub" || name == "test" || name == "match");
      do {
        if (isYq() && name.ends_with("env") && token_.kind == TokenKind::Name)
          arguments.add(literal(Value(take().text)));
        else
          arguments.add(takesCommas ? parseListed() : parseQuery());
      } while (accept(";") || accept(","));
      expect(")", "';' or ')'");
    }
    chargeWork(openDefinitions_.size());
    for (Node *definition : openDefinitions_) {
      definition->isCalledInside |= definition->name == name && definition->count == call->count;
      for (Node *parameter = definition->list; parameter && !call->list; parameter = parameter->next)
        parameter->isCalledInside |= parameter->name == name;
    }
    return call;
  }

  // (if | elif) Query then Query (If | [else Query] end)
  Node *parseIf() {
    checkStack();
    const char *start = take().text.data();
    Node *node = make(If, parseQueryBefore("then"));
    const char *outer = std::exchange(unfinishedIf_, start);
    node->b = parseQuery();
    if (is("elif")) {
      node->c = parseIf();
    } else if (accept("else")) {
      node->c = parseQuery();
      expect("end", "end or '|' or ','");
    } else {
      node->c = make(Identity);
      expect("end");
    }
    unfinishedIf_ = outer;
    return node;
  }

  // reduce Expression as Patterns (Query; Query); and foreach, which may have a third.
  Node *parseLoop() {
    Node *loop = make(take().text == "reduce" ? Reduce : Foreach);
    loop->a = parseExpression();
    expect("as");
    parsePatterns(loop);
    return parseLoopBody(loop);
  }

  Node *parseLoopBody(Node *loop) {
    expect("(", "'('");
    loop->b = parseQueryBefore(";");
    loop->c = parseQuery();
    if (loop->kind == Foreach && accept(";"))
      loop->d = parseQueryBefore(")");
    else
      expect(")", loop->kind == Foreach ? "'|' or ',' or ';' or ')'" : "'|' or ',' or ')'");
    return loop;
  }

  Node *parseFormattedString() {
    const std::string_view format = token_.kind == TokenKind::Format ? take().text : "";
    if (token_.kind != TokenKind::StringStart)
      fail("QQSTRING_START");
    return parseString(format);
  }

  Node *parseString(std::string_view format = {}) {
    Node *parts = nullptr;
    const auto addPart = [&](Node *part) {
      parts = parts ? parts : make(Interpolation);
      part->next = std::exchange(parts->list, part);
      ++parts->count;
    };
    String text;
    for (advance(); token_.kind != TokenKind::StringEnd; advance()) {
      if (token_.kind == TokenKind::StringText) {
        text += token_.text;
      } else if (token_.kind == TokenKind::StringEscapes) {
        const Value decoded = parseJson(concat('"', token_.text, '"'));
        if (decoded.isError())
          syntax_.report(source_, token_.text, decoded[0].text());
        else
          text += decoded.text();
      } else {
        expect(TokenKind::InterpolationStart, "QQSTRING_TEXT or QQSTRING_INTERP_START or QQSTRING_END");
        if (!text.empty())
          addPart(literal(Value::fromBytes(std::exchange(text, {}))));
        Node *query = parseQuery();
        addPart(format.empty() ? query : pipe(query, formatCall(format)));
        if (token_.kind != TokenKind::InterpolationEnd)
          fail("QQSTRING_INTERP_END or '|' or ','");
      }
    }
    advance();
    if (!parts)
      return literal(Value::fromBytes(text));
    if (!text.empty())
      addPart(literal(Value::fromBytes(text)));
    return parts;
  }

  // NAME, Keyword, String or (Query)
  Node *parseKey() {
    if (token_.kind == TokenKind::Name || token_.kind == TokenKind::Keyword)
      return literal(Value(take().text));
    if (token_.kind == TokenKind::StringStart || token_.kind == TokenKind::Format)
      return parseFormattedString();
    if (isYq() && (token_.kind == TokenKind::Field || token_.kind == TokenKind::Variable ||
                   token_.kind == TokenKind::Number || is(".") || is("(")))
      return parseExpression();
    expect("(");
    const char *start = token_.text.data();
    Node *key = parseQueryBefore(")");
    if (key->kind == Literal && !key->value.isString())
      syntax_.report(source_, textBetween(start, previousEnd_ - 1), invalidKey(key->value)[0].text());
    return key;
  }

  // Expression {| Expression}
  Node *parseEntryValue() {
    if (isYq())
      return parseListed();
    Node *value = parseExpression();
    while (accept("|"))
      value = pipe(value, parseExpression());
    return value;
  }

  // {Key [: Value], $NAME [: Value], ...}
  Node *parseObject() {
    Node *object = make(Object);
    for (ListBuilder entries(object); !accept("}");) {
      const Token first = token_;
      Node *key = first.kind == TokenKind::Variable && !isYq() ? parseVariable() : parseKey();
      if (accept(":"))
        entries.add(make(Entry, key, parseEntryValue()));
      else if (first.kind == TokenKind::Variable)
        entries.add(make(Entry, literal(Value(first.text.substr(1))), key));
      else if (first.kind != TokenKind::Symbol)
        entries.add(make(Entry, key, make(Index, make(Identity), key)));
      else
        fail("':'");
      if (!accept(",") && !is("}"))
        fail("'}'");
    }
    return foldObject(object);
  }

  Node *foldObject(Node *object) {
    for (const Node *entry = object->list; entry; entry = entry->next)
      if (entry->a->kind != Literal || !entry->a->value.isString() || entry->b->kind != Literal)
        return object;
    Value members = Value::object(object->count);
    for (const Node *entry = object->list; entry; entry = entry->next)
      members.place(entry->a->value) = entry->b->value;
    return literal(std::move(members));
  }

  Node *foldArray(Node *query) {
    Value items = Value::array();
    for (const Node *item = query->kind == Comma ? query->list : query; item; item = item->next) {
      if (item->kind != Literal)
        return make(Array, query);
      items.push(item->value);
    }
    return literal(std::move(items));
  }

  // Pattern {?// Pattern}
  void parsePatterns(Node *parent) {
    ListBuilder patterns(parent);
    do
      patterns.add(parsePattern());
    while (accept("?//"));
  }

  // $NAME; [Pattern, ...]; {$NAME [: Pattern], Key: Pattern, ...}
  Node *parsePattern() {
    checkStack();
    if (!is("[") && !is("{"))
      return named(Variable, expect(TokenKind::Variable, "BINDING or '[' or '{'").text.substr(1));
    const bool isArray = take().text == "[";
    Node *pattern = make(isArray ? ArrayPattern : ObjectPattern);
    ListBuilder parts(pattern);
    do
      parts.add(isArray ? parsePattern() : parseEntryPattern());
    while (accept(","));
    expect(isArray ? "]" : "}", isArray ? "',' or ']'" : "',' or '}'");
    return pattern;
  }

  Node *parseEntryPattern() {
    Node *entry = named(Entry, token_.kind == TokenKind::Variable ? take().text.substr(1) : "");
    entry->a = entry->name.empty() ? parseKey() : literal(Value(entry->name));
    if (accept(":"))
      entry->b = parsePattern();
    else if (entry->name.empty())
      fail("':'");
    return entry;
  }

  static constexpr std::string_view kFieldHint = R"(try .["field"] instead of .field for unusually named fields)";

  Lexer lexer_;
  Token token_;
  const char *firstToken_ = nullptr, *previousEnd_ = nullptr, *unfinishedIf_ = nullptr;
  Vector<Node *> openDefinitions_;
};

} // namespace

Module parse(Syntax &syntax, const Source &source) {
  try {
    return Parser(syntax, source).parseModule();
  } catch (const SyntaxError &) {
    return {};
  }
}

} // namespace vshvm::jq
