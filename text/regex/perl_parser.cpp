#include "text/regex/perl_parser.h"

#include <algorithm>

namespace vshvm::regex {

PerlParser::PerlParser(Syntax &syntax, std::string_view text)
    : ParserBase(syntax, text), isRust_(syntax.dialect == RegexDialect::Rust),
      isJq_(syntax.dialect == RegexDialect::Jq), isPcre_(!isRust_ && !isJq_),
      modes_{.flags = syntax.flags, .allowsSameName = isJq_} {
  syntax.asciiClasses = isPcre_;
}

NodeId PerlParser::parse() {
  const NodeId root = parseAlternatives();
  if (!atEnd())
    return reject({"unmatched closing parenthesis", "unmatched close parenthesis", "unopened group"});
  resolveReferences();
  return root;
}

NodeId PerlParser::reject(const Words &words, size_t start, size_t end) {
  if (!isRust_ || !syntax_.error.empty())
    return fail(isJq_ ? words.jq : words.pcre);
  start = std::min(start, text_.size());
  const size_t carets = std::max<size_t>(countCharacters(text_.substr(start, end - start)), 1);
  return fail(concat("regex parse error:\n    ", text_, "\n    ", String(countCharacters(text_.substr(0, start)), ' '),
                     String(carets, '^'), "\nerror: ", words.rust));
}

void PerlParser::skipIgnored() {
  for (const bool isFree = modes_.flags & kRegexFreeSpacing;; chargeWork(1)) {
    if (isFree && isSpace(peek())) {
      ++offset_;
    } else if (isFree && peek() == '#') {
      offset_ = std::min(text_.find('\n', offset_), text_.size());
    } else if (peek() == '(' && !isRust_ && accept("(?#")) {
      offset_ = std::min(text_.find(')', offset_), text_.size());
      if (!accept(")"))
        reject({"missing ) after (?# comment", "end pattern in group"});
    } else {
      return;
    }
  }
}

// alternatives: sequence ('|' sequence)*
NodeId PerlParser::parseAlternatives(bool resetsGroups) {
  NodeList alternatives(syntax_);
  const uint32_t groupBefore = lastGroup_;
  uint32_t highestGroup = lastGroup_;
  do {
    lastGroup_ = resetsGroups ? groupBefore : lastGroup_;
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
  for (skipIgnored(); !atEnd() && peek() != '|' && peek() != ')'; skipIgnored())
    sequence.add(parseRepeats(parseAtom()));
  return sequence.finish(Type::Sequence);
}

bool PerlParser::takeBraces(uint32_t &least, uint32_t &most) {
  const size_t start = offset_++;
  const std::optional<uint32_t> first = takeNumber();
  least = first.value_or(0);
  most = accept(",") ? takeNumber().value_or(kUnbounded) : least;
  if (first && accept("}")) {
    if (least > most)
      reject({"numbers out of order in {} quantifier", "upper is smaller than lower in repeat range",
              "invalid repetition count range, the start must be <= the end"},
             start, offset_);
    else if (!isRust_ && (most == kUnbounded ? least : most) > (isJq_ ? 100'000 : UINT16_MAX))
      reject({"number too big in {} quantifier", "too big number for repeat range"});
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

NodeId PerlParser::parseRepeats(NodeId node) {
  do {
    skipIgnored();
    const char c = peek();
    uint32_t least = c == '+', most = c == '?' ? 1 : kUnbounded;
    if (c == '{' ? !takeBraces(least, most) : !(accept("*") || accept("+") || accept("?")))
      break;
    const bool lazy = accept("?");
    node = addRepeat(node, least, most, lazy != modes_.isUngreedy);
    if (!lazy && !isRust_ && accept("+"))
      node = addEnclosed(Enclosure::Atomic, node);
  } while (!isPcre_);
  return node;
}

NodeId PerlParser::parseAtom() {
  const size_t start = offset_;
  uint32_t least = 0, most = 0;
  const bool isRepeat = peek() == '{' ? isRust_ || takeBraces(least, most) : contains("*+?", peek());
  if (isRepeat)
    return reject({"quantifier does not follow a repeatable item", "target of repeat operator is not specified",
                   "repetition operator missing expression"});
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

NodeId parsePerl(Syntax &syntax, std::string_view text) { return PerlParser(syntax, text).parse(); }

} // namespace vshvm::regex
