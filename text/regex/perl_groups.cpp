// Everything in Perl's syntax that starts with a parenthesis, and references to groups.
#include "text/regex/perl_parser.h"

#include <algorithm>

namespace vshvm::regex {

NodeId PerlParser::parseGroup(size_t start) {
  const std::optional<Construct> enclosure = takeEnclosure();
  if (enclosure && isRust_)
    return reject({.rust = "look-around, including look-ahead and look-behind, is not supported"}, start, offset_);
  if (enclosure)
    return addConstruct(*enclosure, parseGroupBody(start, modes_));
  if (isPcre_ && peek() == '*' && isAlpha(peek(1)))
    return parseVerb();
  if (!accept("?")) {
    if (modes_.capturesOnlyNamed)
      return parseGroupBody(start, modes_);
    const uint32_t group = ++lastGroup_;
    syntax_.groupCount = std::max(syntax_.groupCount, group);
    return syntax_.add({.type = Type::Capture, .value = group, .child = parseGroupBody(start, modes_)});
  }
  if ((!isJq_ && accept("P<")) || (!isRust_ && accept("<")))
    return parseNamedGroup(start, '>');
  return isPcre_ ? parsePcreGroup(start) : parseModeGroup(start);
}

// After the question mark.
NodeId PerlParser::parsePcreGroup(size_t start) {
  if (accept("'"))
    return parseNamedGroup(start, '\'');
  if (accept("("))
    return parseCondition(start);
  if (accept("R)")) {
    syntax_.needsOniguruma = true;
    return syntax_.add({Type::Call});
  }
  if (atGroupNumber() || accept("&") || accept("P>"))
    return parseReference(Type::Call, ')');
  if (accept("P="))
    return parseReference(Type::BackReference, ')');
  if (accept("|"))
    return parseGroupBody(start, modes_, true);
  return parseModeGroup(start);
}

NodeId PerlParser::parseGroupBody(size_t start, Modes outer, bool resetsGroups) {
  const NodeId inside = parseAlternatives(resetsGroups);
  modes_ = outer;
  if (accept(")"))
    return inside;
  return reject({"missing closing parenthesis", "unclosed group"}, start, start + 1);
}

NodeId PerlParser::parseNamedGroup(size_t start, char closer) {
  const std::string_view name = takeName(closer);
  const uint32_t group = ++lastGroup_, namesake = groupNamed(name);
  if (namesake != 0 && namesake != group && !modes_.allowsSameName)
    return reject({.pcre = "two named subpatterns have the same name (PCRE2_DUPNAMES not set)",
                   .rust = "duplicate capture group name"},
                  offset_ - name.size() - 1, offset_ - 1);
  syntax_.groupCount = std::max(syntax_.groupCount, group);
  syntax_.groupNames.resize(syntax_.groupCount + 1);
  syntax_.groupNames[group] = name;
  return syntax_.add({.type = Type::Capture, .value = group, .child = parseGroupBody(start, modes_)});
}

// (?i-s) or (?i-s:...), after the question mark.
NodeId PerlParser::parseModeGroup(size_t start) {
  static constexpr std::string_view kLetters = "imsx";
  static constexpr RegexFlags kFlags[] = {kRegexIgnoreCase, kRegexMultiline, kRegexDotAll, kRegexFreeSpacing};
  const Modes outer = modes_;
  if (isPcre_ && accept("^"))
    modes_ = {.flags = 0, .isUngreedy = outer.isUngreedy, .allowsSameName = outer.allowsSameName};
  for (bool on = true; peek() != ':' && peek() != ')'; ++offset_) {
    const char c = peek();
    if (atEnd())
      return reject({"missing closing parenthesis", "expected flag but got end of regex"});
    const size_t index = kLetters.find(c);
    if (index != kNotFound && on)
      modes_.flags |= kFlags[index];
    else if (index != kNotFound)
      modes_.flags &= ~kFlags[index];
    else if (c == '-')
      on = false;
    else if (c == 'U' && !isJq_)
      modes_.isUngreedy = on;
    else if (c == 'J' && isPcre_)
      modes_.allowsSameName = on;
    else if (c == 'n' && isPcre_)
      modes_.capturesOnlyNamed = on;
    else if (c != 'u' || !isRust_)
      return reject({"unrecognized character after (? or (?-", "unrecognized flag"});
  }
  if (isJq_ && peek() == ')' && text_[offset_ - 1] == '?')
    return leaveToOniguruma();
  if (accept(")"))
    return addNothing();
  accept(":");
  return parseGroupBody(start, outer);
}

// (?(TEST)YES|NO), after the second parenthesis.
NodeId PerlParser::parseCondition(size_t start) {
  checkStack();
  if (accept("DEFINE)"))
    return addRepeat(parseGroupBody(start, modes_), 0, 0);
  NodeId test = kNoNode;
  const std::optional<Construct> enclosure = takeEnclosure();
  if (enclosure && enclosure != Construct::Atomic) {
    test = addConstruct(*enclosure, parseGroupBody(start, modes_));
  } else if (accept("R)")) {
    test = addConstruct(Construct::InsideCall);
  } else if (accept("<") || accept("'")) {
    test = parseReference(Type::GroupTest, text_[offset_ - 1] == '<' ? '>' : '\'');
    if (!accept(")"))
      return reject({"missing closing parenthesis for condition"});
  } else {
    test = parseReference(Type::GroupTest, ')');
  }
  const Modes outer = modes_;
  const NodeId yes = parseSequence();
  const NodeId no = accept("|") ? parseSequence() : addNothing();
  if (peek() == '|')
    return reject({"conditional subpattern contains more than two branches"});
  parseGroupBody(start, outer);
  syntax_.nodes[test].sibling = yes;
  syntax_.nodes[yes].sibling = no;
  return addConstruct(Construct::Condition, test);
}

NodeId PerlParser::parseVerb() {
  if (accept("*FAIL)") || accept("*F)"))
    return addSet({}, false, false);
  if (accept("*PRUNE)"))
    return addConstruct(Construct::Prune);
  if (accept("*SKIP)"))
    return addConstruct(Construct::Skip);
  if (accept("*COMMIT)"))
    return addConstruct(Construct::Commit);
  if (accept("*UCP)"))
    syntax_.asciiClasses = false;
  else if (!accept("*UTF)") && !accept("*UTF8)") && !accept("*NO_JIT)") && !accept("*NO_START_OPT)"))
    return reject({"(*VERB) not recognized or malformed"});
  return addNothing();
}

std::optional<Construct> PerlParser::takeEnclosure() {
  static constexpr std::string_view kOpenings[] = {"?>", "?=", "?!", "?<=", "?<!"}; // In the order of Construct.
  for (size_t i = isRust_ ? 1 : 0; i < std::size(kOpenings); ++i)
    if (accept(kOpenings[i]))
      return static_cast<Construct>(i);
  return std::nullopt;
}

std::string_view PerlParser::takeName(char closer) {
  const std::string_view rest = text_.substr(offset_);
  const std::string_view name = rest.substr(0, nameLength(rest));
  offset_ += name.size();
  if (name.empty() && isDigit(peek()))
    reject({"subpattern name must start with a non-digit", "invalid capture group character"});
  else if (name.empty())
    reject({"subpattern name expected",
            peek() == closer ? "empty capture group name" : "invalid capture group character"});
  else if (!accept({&closer, 1}))
    reject({"syntax error in subpattern name (missing terminator?)", "invalid capture group character"});
  return name;
}

// 0 if there is none.
uint32_t PerlParser::groupNamed(std::string_view name) const {
  const Vector<String> &names = syntax_.groupNames;
  chargeWork(names.size());
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? 0 : found - names.begin();
}

NodeId PerlParser::parseReference(Type type, char closer) {
  syntax_.needsOniguruma = true;
  const NodeId node = syntax_.add({.type = type, .foldsCase = foldsCase()});
  if (!atGroupNumber()) {
    references_.push_back({node, takeName(closer)});
    return node;
  }
  const bool isAhead = accept("+"), isBehind = !isAhead && accept("-");
  const uint32_t number = takeNumber().value_or(0);
  uint32_t group = number;
  if (isAhead)
    group = lastGroup_ + number;
  else if (isBehind)
    group = lastGroup_ + 1 - number;
  const bool mayBeWholePattern = type == Type::Call && !isAhead && !isBehind;
  syntax_.nodes[node].value = (number == 0 || group == 0) && !mayBeWholePattern ? kUnbounded : group;
  references_.push_back({node});
  if (closer && !accept({&closer, 1}))
    reject({"syntax error in subpattern number (missing terminator?)"});
  return node;
}

void PerlParser::resolveReferences() {
  for (const Reference &reference : references_) {
    Node &node = syntax_.nodes[reference.node];
    if (!reference.name.empty())
      node.value = groupNamed(reference.name);
    if (reference.name.empty() ? node.value > syntax_.groupCount : node.value == 0) {
      reject({"reference to non-existent subpattern"});
      return;
    }
  }
}

} // namespace vshvm::regex
