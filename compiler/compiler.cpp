// Emitting instructions, and the compiler's entry points.
#include "compiler/compiler.h"

#include "compiler/fusion.h"
#include "frontend/braces.h"
#include "frontend/parser.h"
#include "frontend/printer.h"

namespace vshvm {

using namespace syntax;

namespace {

constexpr int8_t kHeightChange[] = {
#define OP(name, a, b, c, change) change,
#include "compiler/opcodes.def"
};

constexpr size_t kSourcePerProgram = size_t{32} << 10;
constexpr size_t kLongestSource = size_t{1} << 30;

template <class T> [[gnu::noinline]] void addGrowing(Vector<T> &items, T item) { items.push_back(std::move(item)); }

// As push_back, which would bring the code for growing into each caller and make it save six registers.
template <class T> [[gnu::always_inline]] inline void add(Vector<T> &items, T item) {
  if (items.size() == items.capacity()) [[unlikely]]
    addGrowing(items, std::move(item));
  else
    items.emplace_back(std::move(item));
}

// With guesses that spare most programs any regrowth.
Ref<Program> makeProgram(size_t sourceSize) {
  Ref<Program> program = makeRef<Program>();
  program->code.reserve(8 + sourceSize / 4);
  program->constants.reserve(4 + sourceSize / 10);
  program->names.reserve(4 + sourceSize / 16);
  program->statements.reserve(2 + sourceSize / 24);
  program->text.reserve(sourceSize + sourceSize / 4);
  program->bodies.reserve(4);
  return program;
}

} // namespace

Compiler::Compiler(const ParseSettings &settings, size_t sourceSize, Ref<Program> spare)
    : settings_(settings), program_(std::move(spare)) {
  if (sourceSize > kLongestSource)
    Meter::exceed(Limit::Memory);
  if (program_)
    program_->clear();
  if (!program_ || sourceSize > program_->text.capacity())
    program_ = makeProgram(std::min(sourceSize, kSourcePerProgram));
  program_->bodies.emplace_back();
}

void Compiler::emit(Op op, int32_t a, int32_t b, uint16_t c) {
  height_ += kHeightChange[static_cast<size_t>(op)];
  mostHeight_ = std::max(mostHeight_, height_);
  const uint8_t flags = nextFlags_ | (isTested_ ? Instruction::kTested : 0);
  nextFlags_ = 0;
  add(program_->code, {op, flags, c, a, b});
}

void Compiler::emitJump(Op op, Label &label, int32_t a, uint16_t c) {
  const int32_t previous = label.lastJump;
  label.lastJump = here();
  emit(op, a, previous, c);
}

// The label can then be used again.
void Compiler::bind(Label &label) {
  while (label.lastJump >= 0) {
    Instruction &jump = program_->code[label.lastJump];
    const int32_t distance = here() - label.lastJump;
    label.lastJump = jump.b;
    jump.b = distance;
    lastLabel_ = here();
  }
}

int32_t Compiler::addConstant(Value value) {
  add(program_->constants, std::move(value));
  return static_cast<int32_t>(program_->constants.size() - 1);
}

int32_t Compiler::addName(std::string_view name) {
  const size_t start = program_->text.size();
  program_->text += name;
  add(program_->names, textSince(start));
  return static_cast<int32_t>(program_->names.size() - 1);
}

Program::TextRange Compiler::textSince(size_t start) const {
  if (program_->text.size() > UINT32_MAX)
    Meter::exceed(Limit::Memory);
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(program_->text.size() - start)};
}

int32_t Compiler::defer(Deferred::Kind kind, const Node *node, std::string_view source) {
  const auto index = static_cast<uint32_t>(program_->bodies.size());
  program_->bodies.emplace_back();
  deferred_.push_back(
      {kind, index, node, source, program_->statements.empty() ? Program::Statement{} : program_->statements.back()});
  return static_cast<int32_t>(index);
}

void Compiler::pushText(std::string_view text) {
  if (text.empty() || !(isDigit(text[0]) || text[0] == '-'))
    return emit(Op::PushConstant, addText(text));
  Value value = Value::parsed(text);
  if (value.isInteger())
    pushInteger(value.integer());
  else
    emit(Op::PushConstant, addConstant(std::move(value)));
}

void Compiler::pushInteger(int64_t value) {
  if (value == static_cast<int32_t>(value))
    emit(Op::PushInteger, static_cast<int32_t>(value));
  else
    emit(Op::PushConstant, addConstant(Value(value)));
}

void Compiler::concatenate(int count) {
  if (count == 0) {
    pushText("");
  } else if (count > 1) {
    emit(Op::Concat, count);
    height_ -= count - 1;
  }
}

void Compiler::slide(int count) {
  if (count > 0)
    emit(Op::Slide, count);
  height_ -= count;
}

void Compiler::markLine(int line) {
  add(program_->statements, {static_cast<uint32_t>(here()), line, {}, Program::Statement::Kind::Plain});
  height_ = 0;
}

void Compiler::beginStatement(int line, size_t textStart, Program::Statement::Kind kind) {
  markLine(line);
  program_->statements.back().text = textSince(textStart);
  program_->statements.back().kind = kind;
  nextFlags_ |= Instruction::kStartsCommand;
}

void Compiler::emitSyntaxError(std::string_view message, int line) {
  markLine(line);
  emit(Op::SyntaxError, addText(message), line);
}

void Compiler::endBody(uint32_t index) {
  emit(Op::Return);
  const std::span code(program_->code.data() + bodyEntry_, program_->code.size() - bodyEntry_);
  if (takesQuickPaths() && (hasLoop_ || (index > 0 && hasFunction_))) // Anything else runs only once.
    fuse(code);
  // Two more, for the name and the bracket that an inlined command may need after all.
  program_->bodies[index] = {static_cast<uint32_t>(bodyEntry_), static_cast<uint32_t>(here() - bodyEntry_),
                             static_cast<uint32_t>(mostHeight_ + 2)};
  bodyEntry_ = here();
  height_ = 0;
  mostHeight_ = 0;
}

void Compiler::compileDeferred(const Deferred &body) {
  switch (body.kind) {
  case Deferred::Kind::List: return list(body.node, true);
  case Deferred::Kind::Substitution: return substitutionBody(body.node);
  case Deferred::Kind::Function: return command(*body.node, false);
  case Deferred::Kind::Stage:
    described_ = body.statement.text.size && body.node->kind == Node::Kind::Simple ? body.node : nullptr;
    describedText_ = body.statement.text;
    return stageBody(*body.node);
  case Deferred::Kind::Backquoted: break;
  }
  try {
    substitutionBody(Parser(arena_, body.source, settings_, {0, body.statement.line}).parseAllCommands());
  } catch (const SyntaxError &error) {
    emitSyntaxError(error.message, error.line);
  }
}

Ref<Program> Compiler::finish() {
  endBody(0);
  // NOLINTNEXTLINE(modernize-loop-convert): compiling one body defers others.
  for (size_t i = 0; i < deferred_.size(); ++i) {
    const Deferred body = deferred_[i];
    compileDeferred(body);
    endBody(body.index);
  }
  CHECK(verify(*program_));
  return std::move(program_);
}

CompiledCommands Compiler::commands(std::string_view source, SourcePosition start, size_t mostCommands) {
  Parser parser(arena_, source, settings_, start);
  SourcePosition end = start;
  const size_t mostSource = bufferSize(kSourcePerProgram);
  for (size_t count = 0; count < mostCommands && end.offset - start.offset < mostSource; ++count) {
    const Node *items = nullptr;
    std::optional<SyntaxError> failure;
    try {
      items = parser.parseCompleteCommand();
    } catch (SyntaxError &error) {
      failure = std::move(error);
    }
    if (items || failure)
      emit(Op::NextCommand, static_cast<int32_t>(end.offset), end.line);
    for (const SyntaxWarning &warning : parser.warnings)
      emit(Op::Warn, addText(warning.message), warning.line);
    parser.warnings.clear();
    if (failure) {
      emitSyntaxError(failure->message, failure->line);
      last().c = static_cast<uint16_t>(failure->effect);
    }
    const bool goesOn = items || (failure && failure->effect == SyntaxErrorEffect::SkipsLine);
    end = goesOn ? parser.position() : SourcePosition{source.size(), end.line};
    if (items)
      list(items, end.offset >= source.size());
    if (failure || end.offset >= source.size())
      break;
  }
  return {finish(), end};
}

Ref<Program> Compiler::fragment(std::string_view source, Fragment fragment) {
  String expanded;
  if (fragment == Fragment::Braces) {
    // A word that starts with # must not become a comment.
    expandBraces(source, [&](std::string_view word) { append(expanded, word.starts_with('#') ? " \\" : " ", word); });
    source = expanded;
  }
  try {
    Parser parser(arena_, source, settings_);
    switch (fragment) {
    case Fragment::Arithmetic: expandedArithmetic(source); break;
    case Fragment::Word: text(parser.parseAsWord(), Tildes::None); break;
    case Fragment::Document: text(parser.parseAsDocument(), Tildes::None); break;
    case Fragment::Elements:
    case Fragment::Pairs: elements(parser.parseAllWords(true), fragment == Fragment::Pairs); break;
    case Fragment::Words:
    case Fragment::Braces:
    case Fragment::BraceFree:
      for (const Word *word = parser.parseAllWords(false); word; word = word->next)
        fields(*word, fragment == Fragment::Words);
    }
  } catch (const SyntaxError &error) {
    emit(Op::Fail, addText(std::string_view(error.message).substr(0, error.message.find('\n'))));
  }
  return finish();
}

CompiledCommands compileCommands(std::string_view source, SourcePosition start, const ParseSettings &settings,
                                 size_t mostCommands, Ref<Program> spare) {
  return Compiler(settings, source.size() - start.offset, std::move(spare)).commands(source, start, mostCommands);
}

std::optional<size_t> completeCommandLength(std::string_view source, const ParseSettings &settings) {
  Arena arena;
  Parser parser(arena, source, settings);
  try {
    parser.parseCompleteCommand();
  } catch (const SyntaxError &error) {
    if (error.effect == SyntaxErrorEffect::SkipsLine)
      return parser.position().offset;
    return error.needsMore ? std::nullopt : std::optional(source.size());
  }
  const size_t length = parser.position().offset;
  const bool needsMore = !parser.warnings.empty() || (length == source.size() && source.ends_with("\\\n"));
  return needsMore ? std::nullopt : std::optional(length);
}

String withAssignmentsFirst(std::string_view command, ParseSettings settings) {
  const Aliases *aliases = std::exchange(settings.aliases, nullptr);
  Arena arena;
  Node *node = nullptr;
  try {
    node = Parser(arena, command, settings).parseCompleteCommand();
  } catch (const SyntaxError &) {
    return {};
  }
  if (!node || node->kind != Node::Kind::Simple)
    return {};
  Simple simple = node->as<Simple>();
  Chain assignments(simple.assignments);
  bool hasMoved = false;
  for (Word **place = &simple.words; Word *word = *place;) {
    if (assignmentPrefixLength(word->source) == 0) {
      place = &word->next;
      continue;
    }
    *place = std::exchange(word->next, nullptr);
    assignments.add(word);
    hasMoved = true;
  }
  String text, escapedName;
  if (aliases && simple.words && aliases->find(simple.words->plainText())) // It has been through them once.
    simple.words->respelt = escapedName = concat('\\', simple.words->source);
  if (hasMoved)
    printCommand(text, simple, true);
  return text;
}

Ref<Program> compileFragment(std::string_view text, Fragment fragment, const ParseSettings &settings,
                             Ref<Program> spare) {
  return Compiler(settings, text.size(), std::move(spare)).fragment(text, fragment);
}

} // namespace vshvm
