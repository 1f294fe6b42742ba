// Words. One that must be a single string is a concatenation; the others go through the frame's field builder.
#include "compiler/compiler.h"

#include "frontend/braces.h"
#include "text/scan.h"

namespace vshvm {

using namespace syntax;

namespace {

constexpr ByteSet kMayGlob("*?[(");
constexpr ByteSet kMayExpand("*?[({~");

} // namespace

bool isConstant(const Part *first) {
  for (const Part *part = first; part; part = part->next)
    if (part->kind == Part::Kind::DoubleQuoted ? !isConstant(part->inner) : part->kind > Part::Kind::Quoted)
      return false;
  return true;
}

// Emits the parts of one word, joining neighbouring constants.
class Compiler::WordBuilder {
public:
  enum class Quoting : uint8_t { Quoted, Literal, Splits };

  WordBuilder(Compiler &compiler, Tildes tildes, Escaping escaping, bool makesFields)
      : compiler_(compiler), tildes_(tildes), escaping_(escaping), makesFields_(makesFields) {}

  static bool mayHoldList(const Part *first) {
    for (const Part *part = first; part; part = part->next) {
      if (part->kind == Part::Kind::DoubleQuoted && mayHoldList(part->inner))
        return true;
      if (part->kind != Part::Kind::Parameter)
        continue;
      const Parameter &parameter = *part->parameter;
      const bool isJoined = parameter.all == '*' || (parameter.name == "*" && !parameter.indirect);
      if ((mayBeList(parameter) && !isJoined) || (isConditional(parameter) && mayHoldList(parameter.first)))
        return true;
    }
    return false;
  }

  // `literals` is how unquoted text among them behaves.
  void add(const Part *first, Quoting literals) {
    checkStack();
    for (const Part *part = first; part; part = part->next) {
      switch (part->kind) {
      case Part::Kind::Literal: addLiteral(*part, part == first, literals); break;
      case Part::Kind::Quoted: addConstant(part->text, Quoting::Quoted); break;
      case Part::Kind::DoubleQuoted: addDoubleQuoted(part->inner); break;
      default: addExpansion(*part, literals == Quoting::Quoted); break;
      }
    }
  }

  // Leaves one string on the stack, or everything in the field builder.
  void finish() {
    flush();
    if (!makesFields_)
      compiler_.concatenate(count_);
  }

  // Whether it is all constant so far, with nothing emitted.
  bool isPending() const { return count_ == 0; }
  std::string_view pending() const { return pending_; }

private:
  // Its subscripts will be expanded again, so what is quoted or expanded in them now must be escaped.
  bool isReference() const { return escaping_ >= Escaping::Subscript; }

  void flush() {
    if (!hasPending_)
      return;
    hasPending_ = false;
    compiler_.pushText(pending_);
    pending_ = {};
    consume(pendingQuoting_, true);
  }

  void consume(Quoting quoting, bool makesField) {
    if (!makesFields_)
      ++count_;
    else if (quoting == Quoting::Quoted)
      compiler_.emit(Op::AddQuoted, 0, 0, makesField);
    else
      compiler_.emit(quoting == Quoting::Literal ? Op::AddLiteral : Op::AddUnquoted, 0, 0, isOperand_);
  }

  void addConstant(std::string_view text, Quoting quoting) {
    if (text.empty() && !(makesFields_ && quoting == Quoting::Quoted))
      return;
    if (bareSubscripts_ > 0 && quoting == Quoting::Quoted && !text.empty()) {
      flush();
      compiler_.pushText(text);
      return addValue(true);
    }
    if (makesFields_ && quoting != pendingQuoting_)
      flush();
    pendingQuoting_ = quoting;
    const Escaping escaping = quoting == Quoting::Quoted && !inBrackets_ && !isReference() ? escaping_ : Escaping::None;
    if (isReference()) {
      subscripts_ += bracketBalance(text);
      bareSubscripts_ += quoting == Quoting::Quoted ? 0 : bracketBalance(text);
    }
    if (escaping_ == Escaping::Regex && quoting != Quoting::Quoted)
      trackBrackets(text);
    const bool isFirst = !hasPending_;
    hasPending_ = true;
    if (isFirst && escaping == Escaping::None) {
      pending_ = text;
      return;
    }
    if (pending_.data() != joined_.data())
      joined_ = pending_;
    appendEscaped(joined_, text, escaping);
    pending_ = joined_;
  }

  // A backslash is an ordinary character between a regex's brackets, so quoted text there gets none.
  void trackBrackets(std::string_view text) {
    for (size_t i = 0; i < text.size(); ++i) {
      if (!inBrackets_ && text[i] == '[') {
        inBrackets_ = true;
        // A bracket that comes first closes nothing.
        if (text.substr(i + 1).starts_with("^]"))
          i += 2;
        else if (text.substr(i + 1).starts_with(']'))
          ++i;
      } else if (inBrackets_ && text.substr(i).starts_with("[:")) {
        i = std::min(text.find(":]", i), text.size()) + 1;
      } else if (text[i] == ']') {
        inBrackets_ = false;
      }
    }
  }

  void addLiteral(const Part &part, bool isFirst, Quoting quoting) {
    const std::string_view text = part.text;
    size_t valueStart = kNotFound;
    if (isFirst)
      valueStart = tildes_ == Tildes::AfterEquals ? text.find('=') + 1 : 0;
    const bool mayExpand = quoting != Quoting::Quoted && tildes_ != Tildes::None;
    size_t done = 0;
    for (size_t tilde = mayExpand ? text.find('~') : kNotFound; tilde != kNotFound; tilde = text.find('~', tilde + 1)) {
      const bool followsColon = tildes_ != Tildes::AtStart && tilde > 0 && text[tilde - 1] == ':';
      const size_t end = std::min(text.find_first_of("/:", tilde), text.size());
      if ((tilde != valueStart && !followsColon) || (end == text.size() && part.next))
        continue;
      addConstant(text.substr(done, tilde - done), quoting);
      flush();
      compiler_.emit(Op::Tilde, compiler_.addText(text.substr(tilde, end - tilde)));
      addValue(true);
      done = end;
    }
    if (done < text.size())
      addConstant(text.substr(done), quoting);
  }

  void addDoubleQuoted(const Part *inner) {
    const bool mayVanish = makesFields_ && mayHoldList(inner);
    if (!mayVanish)
      addConstant("", Quoting::Quoted);
    add(inner, Quoting::Quoted);
    if (mayVanish) {
      flush();
      compiler_.emit(Op::CloseQuotes);
    }
  }

  // As '@' or '*' would be joined, or 0 for the list's own way. Bash's operators do not all agree.
  char joiningOf(const Parameter &parameter, bool quoted) const {
    using enum Parameter::Operator;
    const bool isPlain = parameter.op == None || (parameter.op >= Default && parameter.op <= Alternative);
    if (compiler_.isInDocument_)
      return isPlain && parameter.all ? '\0' : '@';
    const bool alwaysUsesIfs = parameter.op == RemovePrefix || parameter.op == RemoveSuffix ||
                               parameter.op == Transform || parameter.op == Names;
    return !isPlain && (quoted || alwaysUsesIfs) ? '*' : '\0';
  }

  // Takes the value on top of the stack.
  void addValue(bool quoted, const Parameter *parameter = nullptr) {
    if (parameter && mayBeList(*parameter) && !makesFields_)
      compiler_.emit(Op::Join, 0, 0, joiningOf(*parameter, quoted));
    if (isReference() ? subscripts_ > 0 : quoted && escaping_ != Escaping::None && !inBrackets_)
      compiler_.emit(Op::Escape, 0, 0, static_cast<uint16_t>(escaping_));
    consume(quoted ? Quoting::Quoted : Quoting::Splits, false);
  }

  void addExpansion(const Part &part, bool quoted) {
    flush();
    if (part.kind != Part::Kind::Parameter) {
      compiler_.substitution(part);
      return addValue(quoted || part.kind >= Part::Kind::ProcessInput);
    }
    const Parameter &parameter = *part.parameter;
    if (!isConditional(parameter)) {
      compiler_.parameter(parameter, quoted);
      return addValue(quoted, &parameter);
    }
    // ${x-word} and ${x+word}: the word's own quoting carries into the surrounding one.
    Label kept, end;
    compiler_.load(compiler_.reference(parameter), kMayBeUnset | kKeepsUnset);
    const int height = compiler_.height_;
    const bool isDefault = parameter.op == Parameter::Operator::Default;
    compiler_.emitJump(isDefault ? Op::JumpIfSet : Op::JumpUnlessSet, kept, quoted || !makesFields_, parameter.colon);
    const bool isInValue = tildes_ == Tildes::InValue || tildes_ == Tildes::AfterEquals;
    WordBuilder operand(compiler_, isInValue ? Tildes::InValue : Tildes::AtStart, escaping_, makesFields_);
    operand.subscripts_ = subscripts_;
    operand.isOperand_ = true;
    if (quoted && makesFields_ && mayHoldList(parameter.first)) // Even an empty "$@" in it leaves a field.
      operand.addConstant("", Quoting::Quoted);
    operand.add(parameter.first, quoted ? Quoting::Quoted : Quoting::Splits);
    operand.finish();
    compiler_.emitJump(Op::Jump, end);
    compiler_.bind(kept);
    compiler_.height_ = height;
    addValue(quoted, &parameter);
    compiler_.bind(end);
  }

  Compiler &compiler_;
  const Tildes tildes_;
  const Escaping escaping_;
  const bool makesFields_;
  int count_ = 0;
  int subscripts_ = 0, bareSubscripts_ = 0; // Those that are open, and those of them whose bracket is not quoted.
  bool inBrackets_ = false, isOperand_ = false;
  bool hasPending_ = false;
  Quoting pendingQuoting_ = Quoting::Quoted;
  std::string_view pending_; // Into the source until a second constant joins it.
  String joined_;
};

// Most words are one part, in quotes or not, which needs no builder. False if it is anything else.
bool Compiler::lonePart(const Part *parts) {
  const bool isQuoted = parts && !parts->next && parts->kind == Part::Kind::DoubleQuoted;
  const Part *part = isQuoted ? parts->inner : parts;
  if (!part || part->next)
    return false;
  if (part->kind == Part::Kind::Quoted ||
      (part->kind == Part::Kind::Literal && (isQuoted || !contains(part->text, '~'))))
    pushText(part->text);
  else if (part->kind == Part::Kind::Parameter && part->parameter->op == Parameter::Operator::None &&
           !part->parameter->hasSubscript && !mayBeList(*part->parameter))
    parameter(*part->parameter, isQuoted);
  else
    return false;
  return true;
}

void Compiler::text(const Part *parts, Tildes tildes, Escaping escaping) {
  if (escaping == Escaping::None && takesQuickPaths() && lonePart(parts))
    return;
  WordBuilder builder(*this, tildes, escaping, false);
  builder.add(parts, WordBuilder::Quoting::Literal);
  builder.finish();
}

void Compiler::quotedText(const Part *parts) {
  WordBuilder builder(*this, Tildes::None, Escaping::None, false);
  builder.add(parts, WordBuilder::Quoting::Quoted);
  builder.finish();
}

// The index of a constant pattern, or -1 after code that leaves the pattern on the stack.
int32_t Compiler::pattern(const Part *parts) {
  WordBuilder builder(*this, Tildes::AtStart, Escaping::Pattern, false);
  builder.add(parts, WordBuilder::Quoting::Literal);
  if (!isConstant(parts) || !builder.isPending()) {
    builder.finish();
    --height_; // The instruction that uses it pops it.
    return -1;
  }
  const std::string_view source = builder.pending();
  Ref<Pattern> compiled = contains(source, '(') ? nullptr : Pattern::compile(source, kPatternUtf8);
  const std::optional<ShortPattern> shortForm = compiled ? ShortPattern::of(*compiled) : std::nullopt;
  program_->patterns.push_back({Value(source), std::move(compiled), shortForm});
  return static_cast<int32_t>(program_->patterns.size() - 1);
}

bool Compiler::isOneField(const Word &word) {
  for (const Part *part = word.parts; part; part = part->next) {
    switch (part->kind) {
    case Part::Kind::Literal:
      if (kMayGlob.findIn(part->text) != kNotFound &&
          (part != word.parts || part->next || hasGlobCharacters(part->text, true)))
        return false;
      if (contains(part->text, '{') && hasBraceExpansion(word.source))
        return false;
      break;
    case Part::Kind::DoubleQuoted:
      if (WordBuilder::mayHoldList(part->inner))
        return false;
      break;
    case Part::Kind::Quoted:
    case Part::Kind::ProcessInput:
    case Part::Kind::ProcessOutput: break;
    default: return false;
    }
  }
  return true;
}

// Whether it is plain text and unquoted strings, such as row$i, which can all be expanded before any is split.
bool Compiler::isJoinable(const Part *first) {
  size_t count = 0;
  bool hasExpansion = false;
  for (const Part *part = first; part; part = part->next, ++count) {
    if (part->kind == Part::Kind::Literal) {
      if (kMayExpand.findIn(part->text) != kNotFound)
        return false;
      continue;
    }
    const Parameter *named = part->kind == Part::Kind::Parameter ? part->parameter : nullptr;
    const bool isString = named ? !mayBeList(*named) && !isConditional(*named)
                                : part->kind >= Part::Kind::Arithmetic && part->kind <= Part::Kind::Backquoted;
    const bool mayChangeIfs = !named || named->op != Parameter::Operator::None || named->hasSubscript;
    if (!isString || (hasExpansion && mayChangeIfs))
      return false;
    hasExpansion = true;
  }
  return count <= kMostJoinedParts;
}

void Compiler::joinedWord(const Part *first) {
  checkStack();
  int32_t count = 0, expansions = 0;
  for (const Part *part = first; part; part = part->next, ++count) {
    if (part->kind == Part::Kind::Literal) {
      pushText(part->text);
      continue;
    }
    expansions |= 1 << count;
    if (part->kind == Part::Kind::Parameter)
      parameter(*part->parameter, false);
    else
      substitution(*part);
  }
  emit(Op::JoinWord, count, expansions);
  height_ -= count - 1;
}

void Compiler::fields(const Word &word, bool expandsBraces, Escaping escaping) {
  const Part *first = word.parts;
  const bool isQuick = takesQuickPaths();
  const std::string_view plain = word.plainText();
  if (isQuick && !plain.empty() && kMayExpand.findIn(plain) == kNotFound)
    return pushText(plain);
  const bool isAssignment = !settings_.posix && contains(word.source, '~') && assignmentPrefixLength(word.source);
  const Tildes tildes = isAssignment ? Tildes::AfterEquals : Tildes::AtStart;
  if (isQuick && isOneField(word))
    return text(first, tildes, escaping);
  bool hasBraces = false;
  for (const Part *part = first; part && expandsBraces; part = part->next)
    hasBraces = hasBraces || (part->kind == Part::Kind::Literal && contains(part->text, '{'));
  if (hasBraces && hasBraceExpansion(word.source)) {
    emit(Op::ExpandBraces, addText(word.source));
    return;
  }
  const bool isQuoted = first->kind == Part::Kind::DoubleQuoted;
  // A word that is one expansion, in quotes or not, needs no field builder.
  const Part *inner = isQuoted ? first->inner : first;
  const Part *only = isQuick && !first->next && inner && !inner->next ? inner : nullptr;
  const Parameter *named = only && only->kind == Part::Kind::Parameter ? only->parameter : nullptr;
  if (named && isQuoted && named->name == "@" && named->op == Parameter::Operator::None && !named->indirect) {
    emit(Op::SpreadArguments);
  } else if (named && !isConditional(*named)) {
    parameter(*named, isQuoted);
    emit(isQuoted ? Op::Spread : Op::SplitWord);
  } else if (only && !isQuoted && only->kind > Part::Kind::Parameter) {
    substitution(*only);
    emit(Op::SplitWord);
  } else if (isQuick && escaping == Escaping::None && isJoinable(first)) {
    joinedWord(first);
  } else {
    WordBuilder builder(*this, tildes, escaping, true);
    builder.add(first, WordBuilder::Quoting::Literal);
    builder.finish();
    emit(Op::EndWord);
  }
}

// As fields(), where any number of them will do: even "$name" may be several.
void Compiler::listedFields(const Word &word) {
  const Part *first = word.parts;
  const Part *only = first && !first->next && first->kind == Part::Kind::DoubleQuoted ? first->inner : nullptr;
  const Parameter *name = only && !only->next && only->kind == Part::Kind::Parameter ? only->parameter : nullptr;
  if (name && !name->isBraced && isName(name->name))
    load(reference(*name), kSpreads);
  else
    fields(word);
}

// Every expansion but a parameter's.
void Compiler::substitution(const Part &part) {
  switch (part.kind) {
  case Part::Kind::Arithmetic: return arithmetic(part.inner);
  case Part::Kind::Backquoted: return emit(Op::Substitute, defer(Deferred::Kind::Backquoted, nullptr, part.text));
  case Part::Kind::ProcessInput: return emit(Op::SubstituteProcess, defer(Deferred::Kind::List, part.body), 0, '<');
  case Part::Kind::ProcessOutput: return emit(Op::SubstituteProcess, defer(Deferred::Kind::List, part.body), 0, '>');
  case Part::Kind::Command: return emit(Op::Substitute, defer(Deferred::Kind::Substitution, part.body));
  case Part::Kind::CommandError: return emit(Op::Fail, addText(part.text), part.body->line);
  default: return emit(Op::Fail, addText(part.text));
  }
}

// The body of $(...), where a lone `< file` stands for the file's contents.
void Compiler::substitutionBody(const Node *items) {
  const Redirect *input = items && !items->next && items->kind == Node::Kind::Simple ? items->redirects : nullptr;
  if (!input || input->next || input->kind != RedirectKind::Read || input->descriptor != 0 ||
      items->as<Simple>().words || items->as<Simple>().assignments) {
    if (!items)
      emit(Op::SetStatus, 0);
    return list(items, true);
  }
  withRedirects(*items, [&] { emit(Op::CopyInput); });
}

} // namespace vshvm
