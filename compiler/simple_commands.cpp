// Simple commands: their assignments, arguments and redirections.
#include "compiler/compiler.h"

#include "frontend/braces.h"
#include "text/scan.h"

namespace vshvm {

using namespace syntax;

namespace {

bool hasPartBetween(const Part *first, Part::Kind lowest, Part::Kind highest) {
  const auto within = [&](const Part *parts) { return parts && hasPartBetween(parts, lowest, highest); };
  for (const Part *part = first; part; part = part->next) {
    if (part->kind >= lowest && part->kind <= highest)
      return true;
    if ((part->kind == Part::Kind::DoubleQuoted || part->kind == Part::Kind::Arithmetic) && within(part->inner))
      return true;
    if (part->kind == Part::Kind::Parameter &&
        (within(part->parameter->subscript) || within(part->parameter->first) || within(part->parameter->second)))
      return true;
  }
  return false;
}

bool hasPartBetween(const Word &word, Part::Kind lowest, Part::Kind highest);

[[gnu::always_inline]] inline bool hasPartBetween(const Word *first, Part::Kind lowest, Part::Kind highest) {
  for (const Word *word = first; word; word = word->next)
    if (word->maySubstitute && hasPartBetween(*word, lowest, highest))
      return true;
  return false;
}

[[gnu::noinline]] bool hasPartBetween(const Word &word, Part::Kind lowest, Part::Kind highest) {
  const auto within = [&](const auto *start) { return start && hasPartBetween(start, lowest, highest); };
  const Assignment *node = word.assignment;
  return node ? within(node->value) || within(node->subscript) || within(node->elements) : within(word.parts);
}

bool mayRead(const Part *first, std::string_view name) {
  for (const Part *part = first; part; part = part->next) {
    const Parameter *parameter = part->kind == Part::Kind::Parameter ? part->parameter : nullptr;
    const bool isOther = parameter && parameter->name != name && parameter->name != "*" && !parameter->all &&
                         !parameter->indirect && !parameter->hasSubscript && parameter->op == Parameter::Operator::None;
    if (part->kind == Part::Kind::DoubleQuoted ? mayRead(part->inner, name)
                                               : part->kind > Part::Kind::Quoted && !isOther)
      return true;
  }
  return false;
}

// Whether the assignments in front of a command could change what its redirections expand to.
bool redirectsMayRead(const Simple &node) {
  for (const Redirect *each = node.redirects; each && node.words; each = each->next) {
    const Part *parts = each->isHereDocument() ? each->body : each->target->parts;
    const bool splits = each->kind < RedirectKind::HereString && !isConstant(parts);
    for (const Word *word = node.assignments; word; word = word->next) {
      chargeWork(1 + each->target->source.size() + each->bodySource.size() / 8);
      const std::string_view name = word->assignment->name;
      if (mayRead(parts, name) || name == "HOME" || (splits && name == "IFS"))
        return true;
    }
  }
  return false;
}

// `declare -A` and the like.
bool declaresAssociative(const Word *first) {
  for (const Word *word = first->next; word && word->plainText().starts_with('-'); word = word->next)
    if (contains(word->plainText(), 'A'))
      return true;
  return false;
}

// NAME[...], with brackets that are not quoted.
bool isElementName(const Word &word) {
  return word.source.ends_with(']') && referenceLength(word.source) == word.source.size();
}

bool hasElementName(const Word *first) {
  const Word *word = first;
  while (word && !isElementName(*word))
    word = word->next;
  return word != nullptr;
}

// A first word that expands to itself.
bool isConstantName(std::string_view text) {
  static constexpr ByteSet kSpecial("*?[({~");
  return !text.empty() && (text == "[" || kSpecial.findIn(text) == kNotFound);
}

} // namespace

bool substitutesProcess(const Word *first) {
  return hasPartBetween(first, Part::Kind::ProcessInput, Part::Kind::ProcessOutput);
}
bool substitutesCommand(const Word *first) {
  return hasPartBetween(first, Part::Kind::Command, Part::Kind::Backquoted);
}

void Compiler::simple(const Simple &node, bool isLast) {
  describe(node);
  const bool hasScope = node.redirects || (node.words && node.assignments) || substitutesProcess(node.words) ||
                        substitutesProcess(node.assignments);
  if (!hasScope && !node.words)
    return assignments(node);
  if (!hasScope && takesQuickPaths() && inlineBuiltin(node.words))
    return checkStatus();
  const std::string_view name = node.words ? node.words->plainText() : "";
  const bool hasConstantName = isConstantName(name);
  if (!hasConstantName)
    emit(Op::BeginAssigning);
  if (hasScope)
    emit(Op::BeginScope, 0, 0, node.redirects != nullptr);
  arguments(node.words);
  for (const Word *word = node.assignments; word; word = word->next) {
    if (node.words)
      temporaryAssignment(*word);
    else
      assignment(*word);
  }
  Label failure;
  nextFlags_ |= Instruction::kTracesArguments;
  const bool hides = redirectsMayRead(node);
  if (hides)
    emit(Op::HideTemporaries);
  for (const Redirect *each = node.redirects; each; each = each->next)
    redirect(*each, failure);
  if (hides)
    emit(Op::ShowTemporaries);
  emit(Op::Call, hasConstantName ? addName(name) : -1, 0, hasElementName(node.words));
  last().flags |= (isLast ? Instruction::kIsLast : 0) | (hasScope ? Instruction::kHasScope : 0);
  bind(failure);
  if (hasScope)
    emit(Op::EndScope);
  checkStatus();
}

void Compiler::assignments(const Simple &node) {
  const bool substitutes = substitutesCommand(node.assignments);
  if (substitutes)
    emit(Op::BeginAssigning);
  for (const Word *word = node.assignments; word; word = word->next)
    assignment(*word);
  if (!substitutes && takesQuickPaths() && node.assignments && last().op == Op::Store) {
    last() = {Op::Assign, last().flags, last().c, last().a, last().b};
    return;
  }
  emit(Op::EndAssigning, 0, 0, substitutes);
  if (substitutes)
    checkStatus();
}

void Compiler::assignment(const Word &word) {
  const Assignment &node = *word.assignment;
  if (node.isArray && node.hasSubscript) {
    emit(Op::Fail,
         addText(concat(word.source.substr(0, referenceLength(word.source)), ": cannot assign list to array member")));
  } else if (node.isArray) {
    const int height = height_;
    pushTag(Value::Tag::Mark);
    elementsOf(node);
    emit(Op::StoreArray, addName(node.name), addText(word.source), node.appends);
    height_ = height;
  } else if (node.hasSubscript && !node.subscript) {
    emit(Op::Fail, addText(concat(node.name, "[]: bad array subscript")));
  } else if (node.hasSubscript) {
    text(node.value, Tildes::InValue);
    subscript(node.name, node.subscript);
    emit(Op::StoreElement, addName(node.name), addText(word.source.substr(0, referenceLength(word.source))),
         node.appends);
  } else {
    text(node.value, Tildes::InValue);
    emit(node.appends ? Op::Append : Op::Store, addName(node.name));
  }
}

void Compiler::temporaryAssignment(const Word &word) {
  const Assignment &node = *word.assignment;
  const size_t prefix = assignmentPrefixLength(word.source);
  if (node.hasSubscript) {
    const std::string_view target = word.source.substr(0, referenceLength(word.source));
    emit(Op::Warn, addText(concat('`', target, "': not a valid identifier")), program_->statements.back().line);
    return;
  }
  if (node.isArray)
    pushText(word.source.substr(prefix));
  else
    text(node.value, Tildes::InValue);
  emit(Op::StoreTemporary, addName(node.name), 0, node.appends);
}

void Compiler::arguments(const Word *first) {
  const std::string_view name = first ? first->plainText() : "";
  const bool declares = isDeclarationCommand(name), isKeyed = declares && declaresAssociative(first);
  const bool unsets = name == "unset", tests = name == "[" || name == "test";
  for (const Word *word = first; word; word = word->next) {
    if (const Assignment *node = word->assignment) {
      const std::string_view prefix = word->source.substr(0, assignmentPrefixLength(word->source));
      const int height = height_;
      if (node->isArray && !declares) {
        arrayAsWord(*word);
      } else if (node->isArray) {
        pushTag(Value::Tag::Mark);
        pushText(prefix);
        elements(node->elements, isKeyed);
        emit(Op::MakeCompound);
      } else {
        pushText(prefix);
        text(node->value, Tildes::None);
        concatenate(2);
      }
      height_ = height + 1;
    } else if (declares && assignmentPrefixLength(word->source) && !hasBraceExpansion(word->source)) {
      text(word->parts, Tildes::AfterEquals);
    } else if (unsets && isElementName(*word)) {
      fields(*word, true, Escaping::Key);
    } else if (tests) { // As when it is inlined.
      fields(*word);
    } else {
      listedFields(*word);
    }
  }
}

// To `eval` and `let`, NAME=(...) is an ordinary word that has blanks in it.
void Compiler::arrayAsWord(const Word &word) {
  Word whole{word.source};
  Part **end = &whole.parts;
  const auto add = [&](const Part *first) {
    for (const Part *part = first; part; part = part->next) {
      *end = new (arena_.allocate<Part>()) Part(*part);
      end = &(*end)->next;
    }
  };
  const auto addLiteral = [&](std::string_view text) {
    const Part part{Part::Kind::Literal, text};
    add(&part);
  };
  addLiteral(word.source.substr(0, assignmentPrefixLength(word.source) + 1));
  for (const Word *element = word.assignment->elements; element; element = element->next) {
    if (const Assignment *node = element->assignment) {
      addLiteral("[");
      add(node->subscript);
      addLiteral(node->appends ? "]+=" : "]=");
      add(node->value);
    } else {
      add(element->parts);
    }
    addLiteral(element->next ? " " : "");
  }
  addLiteral(")");
  fields(whole, false);
}

// Only the variable can tell whether the words are to be split, so an associative array's are compiled when it does.
void Compiler::elementsOf(const Assignment &node) {
  bool mayDiffer = false;
  for (const Word *word = node.elements; word && !mayDiffer && !node.elements->assignment; word = word->next)
    mayDiffer = !word->assignment && !isOneField(*word);
  if (!mayDiffer)
    return elements(node.elements, false);
  Label keyed, end;
  emitJump(Op::JumpIfAssociative, keyed, addName(node.name));
  elements(node.elements, false);
  emitJump(Op::Jump, end);
  bind(keyed);
  String source;
  for (const Word *word = node.elements; word; word = word->next)
    append(source, word->source, ' ');
  emit(Op::ExpandPairs, addText(source));
  bind(end);
}

void Compiler::elements(const Word *first, bool isKeyed) {
  for (const Word *word = first; word; word = word->next) {
    if (const Assignment *node = word->assignment) {
      pushTag(node->appends ? Value::Tag::AppendKey : Value::Tag::Key);
      text(node->subscript, Tildes::None);
      text(node->value, Tildes::InValue);
    } else if (isKeyed) {
      text(word->parts, Tildes::None);
    } else {
      listedFields(*word);
    }
  }
}

void Compiler::redirect(const Redirect &node, Label &failure) {
  const int height = height_;
  if (node.isHereDocument()) {
    const Override inside(isInDocument_, true);
    text(node.body, Tildes::None);
  } else if (node.kind == RedirectKind::HereString || settings_.posix) {
    text(node.target->parts);
  } else if (isOneField(*node.target)) {
    fields(*node.target);
  } else {
    pushTag(Value::Tag::Mark);
    fields(*node.target);
    emitJump(Op::ExpectOneField, failure, addText(node.target->source));
  }
  if (!node.variable.empty())
    pushText(node.variable);
  emitJump(Op::Redirect, failure, node.variable.empty() ? node.descriptor : -1, static_cast<uint16_t>(node.kind));
  if (&node == lastOfProcess_)
    last().flags |= Instruction::kIsLast;
  height_ = height;
}

} // namespace vshvm
