// ${...}
#include "frontend/parser.h"

namespace vshvm {

using namespace syntax;
using Operator = Parameter::Operator;

namespace {

// One that is spelt with one of -=?+#%^,~.
Operator operatorFor(char c) {
  switch (c) {
  case '-': return Operator::Default;
  case '=': return Operator::Assign;
  case '?': return Operator::Require;
  case '+': return Operator::Alternative;
  case '#': return Operator::RemovePrefix;
  case '%': return Operator::RemoveSuffix;
  default: return Operator::ChangeCase;
  }
}

} // namespace

// After the opening brace.
Part *Parser::readBracedParameter(bool quoted) {
  const size_t start = position_;
  Parameter *parameter = make<Parameter>();
  parameter->isBraced = true;
  skipContinuations();
  bool isValid = false;
  // ${#} and ${#-x} are about $#, but ${#-} is the length of $-.
  if (at() == '#' && at(1) != '}' && (isNameChar(at(1)) || (isSpecialParameter(at(1)) && at(2) == '}'))) {
    ++position_;
    parameter->op = Operator::Length;
    isValid = readParameterName(*parameter, quoted);
  } else if (at() != '#' || !at(1) || !contains("/%=+", at(1)) || at(2) != '}') { // Those are lengths of no parameter.
    parameter->indirect =
        at() == '!' && (isNameChar(at(1)) || (at(1) && contains(settings_.posix ? "@*" : "#?@*", at(1))));
    if (parameter->indirect)
      ++position_;
    isValid = readParameterName(*parameter, quoted) && readParameterOperator(*parameter, quoted);
  }
  if (isValid && accept('}')) {
    Part *part = make<Part>(Part::Kind::Parameter);
    part->parameter = parameter;
    return part;
  }
  position_ = start;
  readEnclosed(quoted ? Scope::QuotedOperand : Scope::Operand, '}');
  return make<Part>(Part::Kind::Error, keep(concat("${", respelt(start), ": bad substitution")));
}

bool Parser::readParameterName(Parameter &parameter, bool quoted) {
  const size_t start = position_;
  if (at() == '$' && at(1) == '\'' && (isInDoubleQuotes_ || (isInDocument_ && !quoted))) { // As `extquote` allows.
    ++position_;
    parameter.name = readAnsiC()->text;
    return isName(parameter.name);
  }
  if (isSpecialParameter(at()))
    ++position_;
  else if (isDigit(at()))
    position_ = std::min(source_.find_first_not_of("0123456789", start), source_.size());
  else
    position_ += nameLength(source_.substr(start));
  parameter.name = since(start);
  if (parameter.name.empty())
    return false;
  if (!isNameStart(parameter.name[0]) || !accept('['))
    return true;
  if ((at() == '@' || at() == '*') && at(1) == ']') {
    parameter.all = at();
    position_ += 2;
    return true;
  }
  parameter.hasSubscript = true;
  parameter.subscript = readParts(Scope::Subscript);
  return parameter.subscript && accept(']');
}

bool Parser::readParameterOperator(Parameter &parameter, bool quoted) {
  skipContinuations();
  if (at() == '}') {
    if (parameter.indirect && parameter.all) {
      parameter.indirect = false;
      parameter.op = Operator::Keys;
    }
    return true;
  }
  if (atEnd())
    return false;
  char c = source_[position_++];
  if (parameter.indirect && (c == '@' || c == '*') && at() == '}' && isName(parameter.name) && !parameter.all &&
      !parameter.hasSubscript) {
    parameter.indirect = false;
    parameter.op = Operator::Names;
    parameter.all = c;
    return true;
  }
  if (c == ':' && at() && contains("-=?+", at())) {
    parameter.colon = true;
    c = source_[position_++];
  }
  switch (c) {
  case '-':
  case '=':
  case '?':
  case '+':
    parameter.op = operatorFor(c);
    parameter.first = readParts(quoted && c != '?' ? Scope::QuotedOperand : Scope::Operand);
    return true;
  case '#':
  case '%':
  case '^':
  case ',':
  case '~':
    parameter.op = operatorFor(c);
    parameter.letter = c;
    parameter.doubled = accept(c);
    parameter.first = readParts(Scope::Operand);
    return true;
  case '/': {
    parameter.op = Operator::Replace;
    for (const char letter : {'/', '#', '%'})
      if (!parameter.letter && accept(letter))
        parameter.letter = letter;
    // After //, a slash is the start of the pattern.
    Part *slash = parameter.letter == '/' && accept('/') ? make<Part>(Part::Kind::Literal, "/") : nullptr;
    parameter.first = readParts(Scope::Search);
    if (slash) {
      slash->next = parameter.first;
      parameter.first = slash;
    }
    if (accept('/'))
      parameter.second = readParts(Scope::Operand);
    return true;
  }
  case ':':
    parameter.op = Operator::Substring;
    parameter.first = readParts(Scope::Offset);
    parameter.hasSecond = accept(':');
    if (parameter.hasSecond) {
      const size_t start = position_;
      parameter.second = readParts(Scope::Length);
      parameter.lengthSource = since(start);
    }
    return parameter.first || parameter.hasSecond;
  case '@':
    parameter.op = Operator::Transform;
    parameter.letter = at();
    return at() && contains("QEPAaKkULu", at()) && accept(at());
  default: return false;
  }
}

} // namespace vshvm
