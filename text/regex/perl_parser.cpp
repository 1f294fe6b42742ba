#include "text/regex/perl_parser.h"

#include <algorithm>

namespace vshvm::regex {

PerlParser::PerlParser(Syntax &syntax, std::string_view text)
    : ParserBase(syntax, text), isRust_(syntax.dialect == RegexDialect::Rust),
      isJq_(syntax.dialect == RegexDialect::Jq), isPcre_(!isRust_ && !isJq_), modes_{.flags = syntax.flags} {
  syntax.asciiClasses = isPcre_;
}

NodeId PerlParser::parse() {
  if (isJq_ && (syntax_.flags & (kRegexLongest | kRegexNotEmpty)))
    return leaveToOniguruma();
  const NodeId root = parseAlternatives();
  if (!atEnd())
    return reject({"unmatched closing parenthesis", "unopened group"});
  resolveReferences();
  return root;
}

NodeId PerlParser::reject(const Words &words, size_t start, size_t end) {
  if (isJq_)
    return leaveToOniguruma();
  if (isPcre_ || !syntax_.error.empty())
    return fail(words.pcre);
  start = std::min(start, text_.size());
  const size_t carets = std::max<size_t>(countCharacters(text_.substr(start, end - start)), 1);
  return fail(concat("regex parse error:\n    ", text_, "\n    ", String(countCharacters(text_.substr(0, start)), ' '),
                     String(carets, '^'), "\nerror: ", words.rust));
}

void PerlParser::skipIgnored() {
  const bool isFree = modes_.flags & kRegexFreeSpacing;
  while (true) {
    if (isFree && isSpace(peek())) {
      ++offset_;
    } else if (isFree && peek() == '#') {
      offset_ = std::min(text_.find('\n', offset_), text_.size());
    } else if (peek() == '(' && !isRust_ && accept("(?#")) {
      offset_ = std::min(text_.find(')', offset_), text_.size());
      if (!accept(")"))
        reject({"missing ) after (?# comment"});
    } else {
      return;
    }
    chargeWork(1);
  }
}

// alternatives: sequence ('|' sequence)*
NodeId PerlParser::parseAlternatives(bool resetsGroups) {
  NodeList alternatives(syntax_);
  const uint32_t groupBefore = lastGroup_;
  uint32_t highestGroup = lastGroup_;
  do {
    if (resetsGroups)
      lastGroup_ = groupBefore;
    alternatives.add(parseSequence());
    highestGroup = std::max(highestGroup, lastGroup_);
  } while (accept("|"));
  lastGroup_ = highestGroup;
  return alternatives.finish(Type::Alternatives);
}

// sequence: (atom repeat?)*
NodeId PerlParser::parseSequence() {
  checkStack();
  NodeList sequence(syntax_);
  for (skipIgnored(); !atEnd() && peek() != '|' && peek() != ')'; skipIgnored()) {
    const bool isGroup = peek() == '(';
    const NodeId atom = parseAtom();
    const Type type = syntax_.nodes[atom].type;
    const bool isRepeatable = !isPcre_ || isGroup || (type != Type::Anchor && type != Type::Keep);
    sequence.add(isRepeatable ? parseRepeats(atom) : atom);
  }
  return sequence.finish(Type::Sequence);
}

bool PerlParser::takeBraces(uint32_t &least, uint32_t &most) {
  const size_t start = offset_++;
  const std::optional<uint32_t> first = takeNumber();
  least = first.value_or(0);
  most = accept(",") ? takeNumber().value_or(kUnbounded) : least;
  if (first && accept("}")) {
    if (least > most)
      reject({"numbers out of order in {} quantifier", "invalid repetition count range, the start must be <= the end"},
             start, offset_);
    else if (!isRust_ && (most == kUnbounded ? least : most) > UINT16_MAX)
      reject({"number too big in {} quantifier"});
    return true;
  }
  if (!isRust_)
    offset_ = start;
  else if (!first && start + 1 < text_.size())
    reject({.rust = "repetition quantifier expects a valid decimal"}, start + 1, start + 1);
  else
    reject({.rust = "unclosed counted repetition"}, start, offset_);
  return false;
}

bool PerlParser::takeRepeat(uint32_t &least, uint32_t &most) {
  if (peek() == '{')
    return takeBraces(least, most);
  least = peek() == '+' ? 1 : 0;
  most = peek() == '?' ? 1 : kUnbounded;
  return accept("*") || accept("+") || accept("?");
}

NodeId PerlParser::parseRepeats(NodeId node) {
  uint32_t least = 0, most = 0;
  do { // Only in Rust's dialect may a repeat be repeated.
    skipIgnored();
    if (!takeRepeat(least, most))
      break;
    // Oniguruma has its own rules for a round that takes nothing.
    if (isJq_ && lengthsOf(syntax_.nodes, node).least == 0)
      return leaveToOniguruma();
    const bool lazy = accept("?");
    node = addRepeat(node, least, most, lazy != modes_.isUngreedy);
    if (!lazy && !isRust_ && accept("+"))
      node = addConstruct(Construct::Atomic, node);
  } while (isRust_);
  return node;
}

NodeId PerlParser::parseAtom() {
  const size_t start = offset_;
  uint32_t least = 0, most = 0;
  const bool isRepeat = peek() == '{' ? isRust_ || takeBraces(least, most) : contains("*+?", peek());
  if (isRepeat)
    return reject({"quantifier does not follow a repeatable item", "repetition operator missing expression"});
  const bool isMultiline = modes_.flags & kRegexMultiline;
  switch (const char32_t code = take()) {
  case '(': return parseGroup(start);
  case '[': {
    bool negated = false;
    CharSet set = takeBracket(start, negated);
    return addSet(std::move(set), negated, foldsCase());
  }
  case '\\': return parseEscape(start);
  case '.': return addDot(modes_.flags & kRegexDotAll);
  case '^': return addLineAnchor(true, isMultiline, Anchor::TextStart);
  case '$': return addLineAnchor(false, isMultiline, isRust_ ? Anchor::TextEnd : Anchor::TextEndOrFinalNewline);
  default: return addLiteral(code);
  }
}

NodeId PerlParser::addLiteral(char32_t code) {
  if (isRust_ && code == '\n' && (syntax_.flags & (kRegexLines | kRegexNulLines)) == kRegexLines)
    return fail("the literal '\"\\n\"' is not allowed in a regex");
  if (isJq_ && foldsCase() && code >= 0x80) // One letter may fold to several.
    return leaveToOniguruma();
  return addCharacter(code, foldsCase());
}

NodeId PerlParser::addDot(bool withNewline) {
  CharSet excluded;
  if (!withNewline)
    excluded.add('\n');
  return addSet(std::move(excluded), true, false);
}

NodeId PerlParser::addList(Type type, std::initializer_list<NodeId> children) {
  NodeList list(syntax_);
  for (const NodeId child : children)
    list.add(child);
  return list.finish(type);
}

NodeId PerlParser::addConstruct(Construct construct, NodeId child) {
  syntax_.needsOniguruma = true;
  return syntax_.add({.type = Type::Construct, .value = static_cast<uint32_t>(construct), .child = child});
}

NodeId parsePerl(Syntax &syntax, std::string_view text) { return PerlParser(syntax, text).parse(); }

} // namespace vshvm::regex
