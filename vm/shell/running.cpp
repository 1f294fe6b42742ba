// Compiling and running text: scripts, `eval`, files and fragments. A source is compiled some commands at a time, and
// again from wherever one of them changes how the rest would parse.
#include "base/switches.h"
#include "compiler/compiled_source.h"
#include "vm/shell/frame.h"
#include "vm/shell/history.h"
#include "vm/shell/history_expansion.h"

namespace vshvm {
namespace {

constexpr size_t kCommandsAfterRestart = 4;
constexpr size_t kLongestCachedSource = 4096, kLongestCachedFile = 32 << 10;
// The cache bounds only text, and a program can be fifty times as large.
constexpr uint64_t kRoomForCachedFiles = 256 << 20;
constexpr size_t kLargestSpare = 256;
constexpr uint32_t kCommandsVariant = 1U << 16;

Ref<Program> takeSpare(Shell &shell) { return shell.spareCode ? std::move(shell.spareCode->program) : nullptr; }

// Once it has run.
void keepAsSpare(Shell &shell, Ref<LinkedProgram> &code) {
  const Program &program = *code->program;
  if (!code->isShared() && !program.isShared() && program.text.capacity() <= kLargestSpare &&
      program.code.capacity() <= kLargestSpare && takesQuickPaths())
    shell.spareCode = std::move(code);
}

Ref<LinkedProgram> link(Shell &shell, Ref<Program> program) {
  Ref<LinkedProgram> linked = shell.spareCode ? std::move(shell.spareCode) : makeRef<LinkedProgram>();
  linked->slots.clear();
  linked->slots.reserve(program->names.size());
  for (const Program::TextRange name : program->names)
    linked->slots.push_back(shell.slotOf(program->textOf(name)));
  linked->program = std::move(program);
  return linked;
}

// Text with a counter's value in it never comes again, so only what is seen twice goes into the cache.
Ref<LinkedProgram> compileOnce(Shell &shell, std::string_view text, uint32_t variant,
                               llvm::function_ref<Ref<LinkedProgram>()> compile) {
  if (!takesQuickPaths())
    return compile();
  Ref<LinkedProgram> cached = shell.proc.cache().get<LinkedProgram>(
      text, variant, [&] { return shell.world.recentTexts.add(text) ? compile() : nullptr; });
  if (cached)
    return cached;
  return compile();
}

Ref<LinkedProgram> compileNext(Shell &shell, const Source &source, SourcePosition start, size_t mostCommands) {
  const ParseSettings parsing = shell.parseSettings();
  const bool goesOneByOne = parsing.aliases || shell.is(ShellOption::Verbose) || shell.is(ShellOption::OneCommand) ||
                            shell.is(ShellOption::History);
  const CompiledCommands *ready = source.compiled && !goesOneByOne ? source.compiled->find(start, parsing) : nullptr;
  const size_t count = goesOneByOne ? 1 : mostCommands;
  const auto compile = [&] {
    CompiledCommands compiled = ready ? CompiledCommands{copyOf(*ready->program), ready->end}
                                      : compileCommands(source.text, start, parsing, count, takeSpare(shell));
    Ref<LinkedProgram> linked = link(shell, std::move(compiled.program));
    linked->end = compiled.end;
    return linked;
  };
  if (goesOneByOne || start.offset > 0 || !takesQuickPaths())
    return compile();
  const uint32_t variant = kCommandsVariant | parsing.bits();
  if (source.isFile && source.text.size() <= kLongestCachedFile && limitOn(Limit::Memory) >= kRoomForCachedFiles)
    return shell.proc.cache().get<LinkedProgram>(source.text, variant, compile);
  if (source.isCached && source.text.size() <= kLongestCachedSource)
    return compileOnce(shell, source.text, variant, compile);
  return compile();
}

Ref<LinkedProgram> compiledFragment(Shell &shell, std::string_view text, Fragment fragment) {
  ParseSettings parsing = shell.parseSettings();
  parsing.aliases = nullptr;
  return compileOnce(shell, text, static_cast<uint32_t>(fragment) << 8 | parsing.bits(),
                     [&] { return link(shell, compileFragment(text, fragment, parsing, takeSpare(shell))); });
}

// Whether the history applies to it. The text of `bash -ic` is not typed, though the options are on.
bool isInput(const Shell &shell, const Source &source) {
  return source.label == "-c" ? !shell.settings->isInteractive : source.label.empty() && !source.isCached;
}

// Takes the blank lines and comments from the front of a command's text.
std::string_view takeComments(std::string_view &text) {
  const std::string_view all = text;
  while (text.starts_with('\n') || text.starts_with('#'))
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return all.substr(0, all.size() - text.size());
}

// Puts the next command in the history. If history expansion changes it, also runs it, moves past it and returns true.
bool readIntoHistory(Shell &shell, const Source &source, SourcePosition &position) {
  std::string_view command = source.text.substr(position.offset);
  command = command.substr(0, completeCommandLength(command, shell.parseSettings()).value_or(kNotFound));
  const SourcePosition end{position.offset + command.size(),
                           position.line + static_cast<int>(countByte(command, '\n'))};
  const std::string_view comments = takeComments(command);
  const int line = position.line + source.lineOffset + static_cast<int>(countByte(comments, '\n'));
  for (const std::string_view comment : split(comments, '\n'))
    addToHistory(shell, comment);
  const bool expands = shell.is(ShellOption::HistExpand) && !shell.calls.hasCalls();
  const ExpandedHistory expanded = expands ? expandHistory(shell, command) : ExpandedHistory();
  if (expanded.error.empty() && expanded.changedLines.empty()) {
    noteCommandInHistory(shell, command);
    return false;
  }
  position = end;
  if (!expanded.error.empty()) {
    shell.reportAs("", {expanded.error}, line);
    return true;
  }
  shell.proc.printError(expanded.changedLines);
  noteCommandInHistory(shell, expanded.text);
  if (!expanded.onlyPrints)
    shell.runSource({.text = expanded.text, .lineOffset = line - 1, .isCached = true});
  return true;
}

// Bash passes over NUL bytes in source.
int runWithoutNuls(Shell &shell, Source source) {
  String text(source.text);
  std::erase(text, '\0');
  source.text = text;
  source.compiled = nullptr;
  return shell.runSource(source);
}

} // namespace

Ref<Function> compileFunction(Shell &shell, std::string_view name, std::string_view body,
                              const ParseSettings &parsing) {
  const String definition = concat(name, ' ', body);
  const Ref<LinkedProgram> code = link(shell, compileCommands(definition, {}, parsing).program);
  // Nothing but the definition may run.
  const Program &program = *code->program;
  if (program.code.size() < 3 || program.code[1].op != Op::DefineFunction || program.code[2].op != Op::Return)
    return nullptr;
  Ref<Function> function = makeRef<Function>();
  function->code = code;
  function->definition = program.functions.data();
  function->name = Value(name);
  return function;
}

int Shell::runSource(const Source &source) {
  if (!source.isCached && contains(source.text, '\0')) [[unlikely]]
    return runWithoutNuls(*this, source);
  const auto deeper = calls.deepen(proc.meter());
  proc.meter().check(Limit::ScriptSize, source.text.size());
  const bool isText = !source.label.empty() || calls.hasCalls();
  const auto inSource = ending.enterSource(isText);
  bool isEmpty = true;
  hitSyntaxError = false;
  size_t mostCommands = SIZE_MAX;
  SourcePosition position;
  while (position.offset < source.text.size() && unwind == Unwind::None && !hitSyntaxError) {
    if (is(ShellOption::History) && isInput(*this, source) && readIntoHistory(*this, source, position)) {
      isEmpty = false;
      continue;
    }
    Ref<LinkedProgram> code = compileNext(*this, source, position, mostCommands);
    if (is(ShellOption::Verbose)) {
      const std::string_view text = source.text.substr(position.offset, code->end.offset - position.offset);
      proc.printError(text, text.ends_with('\n') ? "" : "\n");
    }
    Frame frame(*this, *code, 0, source.lineOffset);
    frame.source = &source;
    frame.endsProcess = source.endsProcess;
    isEmpty = isEmpty && code->program->code[0].op == Op::Return;
    if (is(ShellOption::NoExec))
      frame.checkSyntax();
    else
      frame.run();
    hitSyntaxError = frame.hitSyntaxError;
    if (is(ShellOption::OneCommand) && calls.depth() == 1 && source.label.empty())
      break;
    position = frame.restart.value_or(code->end);
    // What was compiled past a restart is wasted, so the next try is short, and those after it grow.
    mostCommands = frame.restart ? kCommandsAfterRestart : 4 * std::min(mostCommands, SIZE_MAX / 4);
    if (source.isCached)
      keepAsSpare(*this, code);
  }
  if (unwind == Unwind::Exit && isText)
    ending.noteTextEnding();
  return isEmpty ? 0 : status;
}

int Shell::runFile(std::string_view path, std::string_view text, std::span<Value> words) {
  const Value name("source"), file(path);
  const Traps::Hidden hidden(traps);
  {
    const CallStack::Call call(calls, name, file, words, /*isFile=*/true);
    const Override level(traceLevel, traceLevel + 1);
    const Positionals outer = arguments;
    const Positionals given = Positionals::copyOf(words);
    if (!words.empty())
      arguments = given;
    status = runSource({.text = text, .isFile = true});
    // Arguments that the file set itself stay, except inside a function.
    if (!words.empty() && (arguments.store() == given.store() || calls.functionDepth() > 0))
      arguments = outer;
  }
  if (unwind == Unwind::Return)
    unwind = Unwind::None;
  traps.runReturn();
  return status;
}

Vector<Value> Shell::expand(std::string_view text, Fragment fragment) {
  const Ref<LinkedProgram> code = compiledFragment(*this, text, fragment);
  Frame frame(*this, *code, 0, std::max(calls.line() - 1, 0));
  const std::span<Value> values = frame.evaluate();
  return {std::make_move_iterator(values.begin()), std::make_move_iterator(values.end())};
}

Value Shell::expandToText(std::string_view text, Fragment fragment) {
  Vector<Value> values = expand(text, fragment);
  CHECK(values.size() == 1);
  return std::move(values[0]);
}

int64_t Shell::evaluate(std::string_view expression) {
  chargeScan(expression.size());
  const std::string_view trimmed =
      expression.starts_with(' ') || expression.ends_with(' ') ? trim(expression) : expression;
  int64_t plain = 0;
  if (trimmed.empty() || Value::parsePlainDecimal(trimmed, plain))
    return plain;
  chargeWork(8 + expression.size());
  Ref<LinkedProgram> code = compiledFragment(*this, expression, Fragment::Arithmetic);
  Frame frame(*this, *code, 0, 0);
  const std::span<Value> values = frame.evaluate();
  CHECK(values.size() == 1 && values[0].isInteger());
  keepAsSpare(*this, code);
  return values[0].integer();
}

int64_t Shell::evaluateStrictly(const Value &expression, std::string_view command) {
  try {
    return evaluate(expression);
  } catch (ShellError &error) {
    if (error.kind == ShellError::Kind::Arithmetic) {
      error.kind = ShellError::Kind::Everything;
      if (!command.empty() && !error.message.empty())
        error.message = concat(command, ": ", error.message);
    }
    throw;
  }
}

} // namespace vshvm
