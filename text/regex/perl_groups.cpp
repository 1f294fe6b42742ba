// Everything in Perl's syntax that starts with a parenthesis, and references to groups.
#include "text/regex/perl_parser.h"

#include <algorithm>

namespace vshvm::regex {

NodeId PerlParser::parseGroup(size_t start) {
  if (const std::optional<Enclosure> enclosure = takeEnclosure()) {
    if (isRust_)
      return reject({.rust = "look-around, including look-ahead and look-behind, is not supported"}, start, offset_);
    return addEnclosed(*enclosure, parseGroupBody(start, modes_));
  }
  if (!isRust_ && peek() == '*' && isAlpha(peek(1)))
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
  if (isRust_)
    return parseModeGroup(start);
  if (accept("'"))
    return parseNamedGroup(start, '\'');
  if (accept("("))
    return parseCondition(start);
  if (accept("R)"))
    return syntax_.add({Type::Call});
  if (atGroupNumber() || accept("&") || (isPcre_ && accept("P>")))
    return parseReference(Type::Call, ')');
  if (isPcre_ && accept("P="))
    return parseReference(Type::BackReference, ')');
  if (isPcre_ && accept("|"))
    return parseGroupBody(start, modes_, true);
  return parseModeGroup(start);
}

NodeId PerlParser::parseGroupBody(size_t start, Modes outer, bool resetsGroups) {
  const NodeId inside = parseAlternatives(resetsGroups);
  modes_ = outer;
  if (accept(")"))
    return inside;
  return reject({"missing closing parenthesis", "end pattern with unmatched parenthesis", "unclosed group"}, start,
                start + 1);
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
      return reject({"missing closing parenthesis", "end pattern in group", "expected flag but got end of regex"});
    if (const size_t index = kLetters.find(c); index != kNotFound)
      modes_.flags = on ? modes_.flags | kFlags[index] : modes_.flags & ~kFlags[index];
    else if (c == '-')
      on = false;
    else if (c == 'U' && !isJq_)
      modes_.isUngreedy = on;
    else if ((c == 'J' || c == 'n') && isPcre_)
      (c == 'J' ? modes_.allowsSameName : modes_.capturesOnlyNamed) = on;
    else if (c != 'u' || !isRust_)
      return reject({"unrecognized character after (? or (?-", "undefined group option", "unrecognized flag"});
  }
  return text_[offset_++] == ')' ? addNothing() : parseGroupBody(start, outer);
}

// (?(TEST)YES|NO), after the second parenthesis. It becomes TEST YES | not TEST NO.
NodeId PerlParser::parseCondition(size_t start) {
  checkStack();
  if (accept("DEFINE)"))
    return addRepeat(parseGroupBody(start, modes_), 0, 0);
  NodeId test = kNoNode;
  if (const std::optional<Enclosure> enclosure = takeEnclosure(); enclosure && enclosure != Enclosure::Atomic) {
    test = addEnclosed(*enclosure, parseGroupBody(start, modes_));
  } else if (accept("R)")) {
    test = syntax_.add({Type::GroupTest});
  } else {
    const char closer = accept("<") ? '>' : accept("'") ? '\'' : ')';
    test = parseReference(Type::GroupTest, closer);
    if (closer != ')' && !accept(")"))
      return reject({"missing closing parenthesis for condition", "end pattern in group"});
  }
  const NodeId sameTest = syntax_.add({.type = Type::Repeat, .value = 1, .most = 1, .child = test});
  const NodeId opposite = addEnclosed(Enclosure::NotAhead, test);
  const Modes outer = modes_;
  const NodeId yes = addList(Type::Sequence, {sameTest, parseSequence()});
  const NodeId no =
      addList(Type::Sequence, {opposite, accept("|") ? (isJq_ ? parseAlternatives() : parseSequence()) : addNothing()});
  if (peek() == '|')
    return reject({"conditional subpattern contains more than two branches"});
  parseGroupBody(start, outer);
  return addList(Type::Alternatives, {yes, no});
}

NodeId PerlParser::parseVerb() {
  if (accept("*FAIL)") || (isPcre_ && accept("*F)")))
    return addSet({}, false, false);
  if (isJq_)
    return reject({.jq = "undefined callout name"});
  static constexpr std::string_view kCuts[] = {"*PRUNE)", "*SKIP)", "*COMMIT)"}; // In the order of Cut.
  for (uint32_t cut = 0; cut < std::size(kCuts); ++cut)
    if (accept(kCuts[cut]))
      return addList(Type::Alternatives, {addNothing(), syntax_.add({.type = Type::Abandon, .value = cut})});
  if (accept("*UCP)"))
    syntax_.asciiClasses = false;
  else if (!accept("*UTF)") && !accept("*UTF8)") && !accept("*NO_JIT)") && !accept("*NO_START_OPT)"))
    return reject({"(*VERB) not recognized or malformed"});
  return addNothing();
}

std::optional<Enclosure> PerlParser::takeEnclosure() {
  static constexpr std::string_view kOpenings[] = {"?>", "?=", "?!", "?<=", "?<!"};
  for (size_t i = isRust_ ? 1 : 0; i < std::size(kOpenings); ++i)
    if (accept(kOpenings[i]))
      return static_cast<Enclosure>(i);
  return std::nullopt;
}

std::string_view PerlParser::takeName(char closer) {
  const std::string_view rest = text_.substr(offset_);
  // Oniguruma takes anything after the first character.
  const std::string_view name = rest.substr(
      0, isJq_ ? std::min(rest.find(closer), rest.substr(0, rest.find(closer)).find(')')) : nameLength(rest));
  offset_ += name.size();
  if (name.empty() && !isDigit(peek()))
    reject({"subpattern name expected", "group name is empty",
            peek() == closer ? "empty capture group name" : "invalid capture group character"});
  else if (name.empty() || (isAscii(name[0]) && !isNameStart(name[0])) || !accept({&closer, 1}))
    reject({name.empty() ? "subpattern name must start with a non-digit"
                         : "syntax error in subpattern name (missing terminator?)",
            concat("invalid group name <", name, '>'), "invalid capture group character"});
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
  const size_t start = offset_;
  const NodeId node = syntax_.add({.type = type, .foldsCase = foldsCase()});
  if (!atGroupNumber()) {
    references_.push_back({node, takeName(closer), true});
    return node;
  }
  const bool isAhead = accept("+"), isBehind = !isAhead && accept("-");
  const uint32_t number = takeNumber().value_or(0);
  const uint32_t group = isAhead ? lastGroup_ + number : isBehind ? lastGroup_ + 1 - number : number;
  // Only a call can mean the whole pattern.
  syntax_.nodes[node].value =
      (number == 0 || group == 0) && (type != Type::Call || isAhead || isBehind) ? kUnbounded : group;
  references_.push_back({node, text_.substr(start, offset_ - start), false});
  if (closer && !accept({&closer, 1}))
    reject({"syntax error in subpattern number (missing terminator?)", "end pattern in group"});
  return node;
}

void PerlParser::resolveReferences() {
  for (const Reference &reference : references_) {
    Node &node = syntax_.nodes[reference.node];
    if (reference.isByName)
      node.value = groupNamed(reference.spelling);
    if (reference.isByName ? node.value != 0 : node.value <= syntax_.groupCount)
      continue;
    const String undefined =
        concat("undefined ", reference.isByName ? "name" : "group", " <", reference.spelling, "> reference");
    reject({"reference to non-existent subpattern", reference.isByName || node.type == Type::Call
                                                        ? std::string_view(undefined)
                                                        : "invalid backref number/name"});
    return;
  }
}

} // namespace vshvm::regex
