// Finds the commands, redirections and dynamic parts of a syntax tree.
#include "embed/analysis/findings.h"
#include "frontend/parser.h"

#include <algorithm>

namespace vshvm::analysis {
namespace {

using namespace syntax;

// `unquoted` gets the characters that a glob, a brace or a tilde could be made of.
bool appendConstant(const Part *parts, std::string &text, std::string *unquoted) {
  for (const Part *part = parts; part; part = part->next) {
    if (part->kind == Part::Kind::DoubleQuoted) {
      if (!appendConstant(part->inner, text, nullptr))
        return false;
    } else if (part->kind == Part::Kind::Literal || part->kind == Part::Kind::Quoted) {
      text += part->text;
      if (unquoted && part->kind == Part::Kind::Literal)
        *unquoted += part->text;
    } else {
      return false;
    }
  }
  return true;
}

std::optional<std::string> constantText(const Word &word) {
  std::string text, unquoted;
  if (word.assignment || !appendConstant(word.parts, text, &unquoted))
    return std::nullopt;
  const bool isGlob =
      unquoted.find_first_of("*?(") != kNotFound || (contains(unquoted, '[') && contains(unquoted, ']'));
  const bool hasBraces = contains(unquoted, '{') && (contains(unquoted, ',') || contains(unquoted, ".."));
  const bool hasTilde = word.source.starts_with('~') || contains(unquoted, "=~/") || contains(unquoted, ":~");
  return isGlob || hasBraces || hasTilde ? std::nullopt : std::optional(text);
}

bool givesNumber(const Part &part) {
  if (part.kind != Part::Kind::Parameter)
    return part.kind == Part::Kind::Arithmetic;
  const Parameter &parameter = *part.parameter;
  return parameter.op == Parameter::Operator::Length ||
         (parameter.op == Parameter::Operator::None && (parameter.name == "#" || parameter.name == "?"));
}

bool maySplit(const Word &word) {
  for (const Part *part = word.parts; part; part = part->next) {
    if (part->kind == Part::Kind::DoubleQuoted) {
      if (contains(word.source, '@')) // As "$@" and "${list[@]}" have.
        return true;
    } else if (part->kind == Part::Kind::Literal) {
      if (part->text.find_first_of("*?[{(") != kNotFound)
        return true;
    } else if (part->kind != Part::Kind::Quoted && !givesNumber(*part)) {
      return true;
    }
  }
  return false;
}

// As 2, 2- and - do after >&.
bool namesDescriptor(std::string_view target) {
  target.remove_suffix(target.ends_with('-'));
  return std::all_of(target.begin(), target.end(), isDigit);
}

// Arithmetic evaluates a variable's value in turn, and a subscript in that value can hold a command.
bool isConstantArithmetic(const Part *parts) {
  std::string text;
  return appendConstant(parts, text, nullptr) &&
         std::none_of(text.begin(), text.end(), [](char c) { return isNameStart(c) || c == '$' || c == '`'; });
}

bool comparesNumbers(std::string_view op) {
  return op == "-eq" || op == "-ne" || op == "-lt" || op == "-le" || op == "-gt" || op == "-ge";
}

class TreeWalk {
public:
  explicit TreeWalk(Findings &findings) : findings_(findings) {}

  void nodes(const Node *first) {
    checkStack();
    for (const Node *each = first; each; each = each->next) {
      node(*each);
      for (const Redirect *redirection = each->redirects; redirection; redirection = redirection->next)
        redirect(*redirection);
    }
  }

private:
  void node(const Node &node) {
    switch (node.kind) {
    case Node::Kind::Simple: return simple(node.as<Simple>());
    case Node::Kind::Pipeline: return nodes(node.as<Pipeline>().stages);
    case Node::Kind::AndOr:
    case Node::Kind::Group:
    case Node::Kind::Subshell: return nodes(node.as<List>().items);
    case Node::Kind::If:
      for (const Node *branch : {node.as<If>().condition, node.as<If>().then, node.as<If>().otherwise})
        nodes(branch);
      return;
    case Node::Kind::While: nodes(node.as<While>().condition); return nodes(node.as<While>().body);
    case Node::Kind::For: return forLoop(node.as<For>());
    case Node::Kind::ArithmeticFor: return arithmeticLoop(node.as<ArithmeticFor>());
    case Node::Kind::Case: return caseCommand(node.as<Case>());
    case Node::Kind::Arithmetic: return arithmetic(node.as<Arithmetic>().expression);
    case Node::Kind::Conditional: return conditions(node.as<Conditional>().condition);
    case Node::Kind::Function: findings_.functions.add(node.as<Named>().name); return nodes(node.as<Named>().body);
    case Node::Kind::Coproc:
      assign(node.as<Named>().name, node.as<Named>().name, /*isArray=*/true);
      return nodes(node.as<Named>().body);
    }
  }

  void assign(std::string_view variable, std::string_view source, bool isArray = false) {
    if (!readAssignment(variable, findings_) || variable.find_first_of("[$`'\"\\") != kNotFound)
      findings_.addDynamic(source);
    if (isArray)
      findings_.arrays.add(variable);
  }

  void simple(const Simple &command) {
    words(command.assignments);
    std::vector<Argument> arguments;
    for (const Word *word = command.words; word; word = word->next) {
      const std::optional<std::string> text = constantText(*word);
      arguments.push_back({word->source, text, !text && maySplit(*word)});
    }
    readCommand(arguments, findings_);
    words(command.words);
  }

  void forLoop(const For &loop) {
    assign(loop.name, loop.name);
    words(loop.words);
    nodes(loop.body);
  }

  void arithmeticLoop(const ArithmeticFor &loop) {
    for (const Word *clause : {loop.start, loop.condition, loop.step})
      arithmetic(clause);
    nodes(loop.body);
  }

  void caseCommand(const Case &command) {
    words(command.subject);
    for (const CaseItem *item = command.items; item; item = item->next) {
      words(item->patterns);
      nodes(item->body);
    }
  }

  void conditions(const Condition *first) {
    checkStack();
    for (const Condition *each = first; each; each = each->next) {
      for (const Word *operand : {each->left, each->right}) {
        if (operand && each->op == "-v" && !isName(operand->plainText()))
          findings_.addDynamic(operand->source);
        comparesNumbers(each->op) ? arithmetic(operand) : words(operand);
      }
      conditions(each->operands);
    }
  }

  void redirect(const Redirect &redirect) {
    if (!redirect.variable.empty())
      assign(redirect.variable, redirect.variable);
    if (redirect.isHereDocument())
      return parts(redirect.body, redirect.bodySource);
    const Word &target = *redirect.target;
    words(&target);
    const Part *only = target.parts && !target.parts->next ? target.parts : nullptr;
    const bool isProcess = only && (only->kind == Part::Kind::ProcessInput || only->kind == Part::Kind::ProcessOutput);
    if (redirect.kind == RedirectKind::HereString || isProcess)
      return;
    const std::optional<std::string> path = constantText(target);
    if (!path)
      return findings_.addDynamic(target.source);
    if (copiesDescriptor(redirect.kind) && namesDescriptor(*path))
      return;
    if (defaultDescriptor(redirect.kind) == 0)
      findings_.reads.add(*path);
    if (defaultDescriptor(redirect.kind) == 1 || redirect.kind == RedirectKind::ReadWrite)
      findings_.writes.add(*path);
  }

  void words(const Word *first) {
    for (const Word *word = first; word; word = word->next) {
      parts(word->parts, word->source);
      if (const Assignment *assignment = word->assignment) {
        assign(assignment->name, word->source, assignment->isArray || assignment->hasSubscript);
        arithmetic(assignment->subscript, word->source);
        parts(assignment->value, word->source);
        words(assignment->elements);
      }
    }
  }

  void arithmetic(const Word *expression) {
    if (expression)
      arithmetic(expression->parts, expression->source);
  }

  void arithmetic(const Part *expression, std::string_view source) {
    if (!isConstantArithmetic(expression))
      findings_.addDynamic(source);
    parts(expression, source);
  }

  void parts(const Part *first, std::string_view source) {
    checkStack();
    for (const Part *part = first; part; part = part->next) {
      switch (part->kind) {
      case Part::Kind::Literal:
      case Part::Kind::Quoted:
      case Part::Kind::CommandError:
      case Part::Kind::Error: break;
      case Part::Kind::DoubleQuoted: parts(part->inner, source); break;
      case Part::Kind::Parameter: parameter(*part->parameter, source); break;
      case Part::Kind::Arithmetic: arithmetic(part->inner, source); break;
      case Part::Kind::Backquoted: readScript(part->text, findings_); break;
      case Part::Kind::Command:
      case Part::Kind::ProcessInput:
      case Part::Kind::ProcessOutput: nodes(part->body); break;
      }
    }
  }

  void parameter(const Parameter &parameter, std::string_view source) {
    using enum Parameter::Operator;
    const bool followsName = parameter.indirect && parameter.op != Keys && parameter.op != Names;
    const bool isPrompt = parameter.op == Transform && parameter.letter == 'P';
    if (followsName || isPrompt)
      findings_.addDynamic(source);
    if (parameter.op == Assign)
      assign(parameter.name, source, parameter.hasSubscript);
    arithmetic(parameter.subscript, source);
    for (const Part *operand : {parameter.first, parameter.second})
      parameter.op == Substring ? arithmetic(operand, source) : parts(operand, source);
  }

  Findings &findings_;
};

} // namespace

void readScript(std::string_view script, Findings &findings) {
  // With `extglob`, since the script may turn it on before it comes to a pattern that needs it.
  const ParseSettings settings{.extglob = true};
  Arena arena;
  Parser parser(arena, script, settings);
  size_t readUpTo = 0;
  try {
    while (const Node *command = parser.parseCompleteCommand()) {
      TreeWalk(findings).nodes(command);
      readUpTo = parser.position().offset;
    }
  } catch (const SyntaxError &error) {
    // The shell goes on after some errors, and without `extglob` this may be none.
    findings.addDynamic(script.substr(readUpTo));
    if (findings.syntaxError.empty())
      findings.syntaxError = concat("line ", error.line, ": ", error.message.substr(0, error.message.find('\n')));
  }
}

} // namespace vshvm::analysis
