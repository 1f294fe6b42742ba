// Starting a shell, and running text: scripts, `eval`, files and fragments.
#include "base/switches.h"
#include "compiler/compiled_source.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr size_t kCommandsAfterRestart = 4;
constexpr size_t kLongestCachedSource = 4096;
constexpr uint32_t kCommandsVariant = 1U << 16;

} // namespace

Shell::Shell(Process &proc, ShellWorld &world, const ShellState &state) : ShellState(state), proc(proc), world(world) {}

Shell::~Shell() = default;

Shell::Level::Level(Shell &shell) : depth_(shell.depth) {
  shell.proc.meter().check(Limit::Depth, depth_ + 1);
  ++depth_;
}

void Shell::begin(std::string_view name, Args words, char inputLetter, bool isFile) {
  ShellSettings &own = settings.edit();
  own.name = Value(name);
  own.scriptFile = isFile ? own.name : Value();
  own.inputLetter = inputLetter;
  own.ignoredAtStart = proc.ignoredSignals;
  if (own.pid != proc.pid()) {
    own.pid = proc.pid();
    own.parentPid = proc.parentPid();
    own.secondsBase = proc.startTime = proc.now();
    lastArgument.set(own.name);
  }
  setArguments(Vector<Value>(words.begin(), words.end()));
  firstArguments = argumentStore;
  simpleStatus = -1;
  pipeStatus = nullptr;
  updateCareful();
}

void Shell::resetAfterCall() noexcept {
  const Overdraft overdraft(proc.meter());
  if (is(ShellOption::Posix))
    setOption(ShellOption::Posix, false);
  options.resetSetOptions();
  traps = {};
  if (!settings->executionString.isUnset())
    settings.edit().executionString = {};
  if (!settings->signalTraps.empty())
    settings.edit().signalTraps.clear();
  proc.caughtSignals = proc.ignoredSignals = 0;
  argumentStore = firstArguments = nullptr;
  arguments = {};
  unwind = Unwind::None;
  setStatus(0);
  fatalSignal_ = 0;
  exitTrapTime_ = ExitTrapTime::AtEnd;
  lastCommand_ = {};
  field_ = {};
  cursor_ = {};
  scratch = {};
  keepsRedirections = false;
  lastRegex = lastFormat = {};
  updateCareful();
}

void Shell::setArguments(std::span<const Value> values) {
  Ref<ValueList> store = values.empty() ? nullptr : makeRef<ValueList>();
  if (store)
    store->items.assign(values.begin(), values.end());
  arguments = store ? std::span(store->items) : std::span<Value>();
  argumentStore = std::move(store);
}

void Shell::updateCareful() {
  isCareful = is(ShellOption::XTrace) || is(ShellOption::AllExport) || is(ShellOption::Keyword) ||
              !traps.debug.isUnset() || shadowsInlinedBuiltin || world.isWatched || !takesQuickPaths();
}

void Shell::becomeInteractive() {
  settings.edit().isInteractive = true;
  for (const ShellOption option :
       {ShellOption::ExpandAliases, ShellOption::History, ShellOption::HistExpand, ShellOption::Emacs})
    setOption(option, true);
}

void Shell::setOption(ShellOption option, bool on) {
  if (is(option) == on)
    return;
  options.set(option, on);
  switch (option) {
  case ShellOption::Posix:
    optionsBeforePosix.reset();
    options.set(ShellOption::ExpandAliases, on);
    options.set(ShellOption::ShiftVerbose, on);
    options.set(ShellOption::InheritErrExit, on || is(ShellOption::InheritErrExit));
    if (on != stored(slots::kPosixlyCorrect).hasValue())
      edit(slots::kPosixlyCorrect).value = on ? Value("y") : Value();
    [[fallthrough]];
  case ShellOption::ExtGlob:
  case ShellOption::ExpandAliases:
  case ShellOption::Verbose:
  case ShellOption::NoExec:
  case ShellOption::History:
  case ShellOption::OneCommand: noteParsingChanged(); break;
  case ShellOption::Emacs: options.set(ShellOption::Vi, is(ShellOption::Vi) && !on); break;
  case ShellOption::Vi: options.set(ShellOption::Emacs, is(ShellOption::Emacs) && !on); break;
  case ShellOption::ExtDebug:
    options.set(ShellOption::FuncTrace, on);
    options.set(ShellOption::ErrTrace, on);
    break;
  default: break;
  }
  if (stored(slots::kShellOptions).is(kExported) || stored(slots::kBashOptions).is(kExported))
    cachedEnvironment = nullptr;
  updateCareful();
}

String Shell::optionLetters() const {
  String letters;
  for (const char letter : std::string_view("abefhikmnptuvxBCEHPT")) {
    const std::optional<ShellOption> option = findOption(letter);
    letters.append(option ? is(*option) : settings->isInteractive, letter);
  }
  return letters.append(settings->inputLetter != 0, settings->inputLetter);
}

ParseSettings Shell::parseSettings() const {
  const bool hasAliases = is(ShellOption::ExpandAliases) && settings->aliases && !settings->aliases->entries.empty();
  return {hasAliases ? settings->aliases.get() : nullptr, is(ShellOption::ExtGlob), is(ShellOption::Posix), utf8};
}

Ref<LinkedProgram> Shell::link(Ref<Program> program) {
  Ref<LinkedProgram> linked = makeRef<LinkedProgram>();
  linked->slots.reserve(program->names.size());
  for (const Program::TextRange name : program->names)
    linked->slots.push_back(slotOf(program->textOf(name)));
  linked->program = std::move(program);
  return linked;
}

// Text with a counter's value in it never comes again, so only what is seen twice goes into the cache.
Ref<LinkedProgram> Shell::compileOnce(std::string_view text, uint32_t variant,
                                      llvm::function_ref<Ref<LinkedProgram>()> compile) {
  if (!takesQuickPaths())
    return compile();
  const uint64_t hash = hashBytes(text);
  const auto mark = static_cast<uint16_t>(hash >> 48);
  if (std::exchange(world.recentTexts[hash % std::size(world.recentTexts)], mark) != mark)
    return compile();
  return proc.cache().get<LinkedProgram>(text, variant, compile);
}

Ref<LinkedProgram> Shell::compileNext(const Source &source, SourcePosition start, size_t mostCommands) {
  const ParseSettings parsing = parseSettings();
  const bool goesOneByOne =
      parsing.aliases || is(ShellOption::Verbose) || is(ShellOption::OneCommand) || is(ShellOption::History);
  const CompiledCommands *ready = source.compiled && !goesOneByOne ? source.compiled->find(start, parsing) : nullptr;
  const auto compile = [&] {
    CompiledCommands compiled = ready ? CompiledCommands{copyOf(*ready->program), ready->end}
                                      : compileCommands(source.text, start, parsing, goesOneByOne ? 1 : mostCommands);
    Ref<LinkedProgram> linked = link(std::move(compiled.program));
    linked->end = compiled.end;
    return linked;
  };
  if (!source.isCached || goesOneByOne || start.offset > 0 || source.text.size() > kLongestCachedSource)
    return compile();
  return compileOnce(source.text, kCommandsVariant | parsing.bits(), compile);
}

// What `set -v` and `set -o history` do with a command's text before it runs.
void Shell::noteRead(std::string_view text, bool isInput) {
  if (is(ShellOption::Verbose))
    proc.printError(text, text.ends_with('\n') ? "" : "\n");
  if (is(ShellOption::History) && isInput && !trim(text).empty())
    settings.edit().history.emplace_back(trim(text));
}

// Bash passes over NUL bytes in source.
int Shell::runWithoutNuls(Source source) {
  String text(source.text);
  std::erase(text, '\0');
  source.text = text;
  source.compiled = nullptr;
  return runSource(source);
}

int Shell::runSource(const Source &source) {
  if (!source.isCached && contains(source.text, '\0')) [[unlikely]]
    return runWithoutNuls(source);
  const Level level(*this);
  proc.meter().check(Limit::ScriptSize, source.text.size());
  bool isEmpty = true;
  hitSyntaxError = false;
  const bool isText = !source.label.empty() || call_;
  const Override nested(textDepth_, textDepth_ + isText);
  const Override caller(textCaller_, textCaller_ ? textCaller_ : frame_);
  size_t mostCommands = SIZE_MAX;
  for (SourcePosition position; position.offset < source.text.size() && unwind == Unwind::None;) {
    const Ref<LinkedProgram> code = compileNext(source, position, mostCommands);
    noteRead(source.text.substr(position.offset, code->end.offset - position.offset),
             !source.isCached && source.label.empty());
    Frame frame(*this, *code, 0, source.lineOffset);
    frame.source = &source;
    frame.endsProcess = source.endsProcess;
    isEmpty = isEmpty && code->program->code[0].op == Op::Return;
    if (is(ShellOption::NoExec))
      frame.checkSyntax();
    else
      frame.run();
    if ((hitSyntaxError = frame.hitSyntaxError) || (is(ShellOption::OneCommand) && depth == 1 && source.label.empty()))
      break;
    position = frame.restart.value_or(code->end);
    // What was compiled past a restart is wasted, so the next try is short, and those after it grow.
    mostCommands = frame.restart ? kCommandsAfterRestart : 4 * std::min(mostCommands, SIZE_MAX / 4);
  }
  if (unwind == Unwind::Exit && isText && textDepth_ == 1)
    runExitTrapAt(ExitTrapTime::AfterText);
  return isEmpty ? 0 : status;
}

int Shell::runFile(std::string_view path, std::string_view text, std::span<Value> words) {
  const Value name("source"), file(path);
  int result = 0;
  {
    const Call call(*this, name, file, words, /*isFile=*/true);
    const Override sourcing(sourceDepth, sourceDepth + 1);
    const Override level(traceLevel, traceLevel + 1);
    Ref<ValueList> savedStore = argumentStore;
    const std::span<Value> savedArguments = arguments;
    if (!words.empty())
      setArguments(words);
    const Ref<ValueList> given = argumentStore;
    Value debugTrap = is(ShellOption::FuncTrace) ? Value() : std::move(traps.debug);
    result = runSource({.text = text});
    if (traps.debug.isUnset())
      traps.debug = std::move(debugTrap);
    updateCareful();
    // Arguments that the file set itself stay, except inside a function.
    if (!words.empty() && (argumentStore == given || functionDepth > 0)) {
      argumentStore = std::move(savedStore);
      arguments = savedArguments;
    }
  }
  if (unwind == Unwind::Return)
    unwind = Unwind::None;
  status = result;
  runReturnTrap();
  return status;
}

Ref<LinkedProgram> Shell::compiledFragment(std::string_view text, Fragment fragment) {
  ParseSettings parsing = parseSettings();
  parsing.aliases = nullptr;
  return compileOnce(text, static_cast<uint32_t>(fragment) << 8 | parsing.bits(),
                     [&] { return link(compileFragment(text, fragment, parsing)); });
}

Vector<Value> Shell::expand(std::string_view text, Fragment fragment) {
  const Ref<LinkedProgram> code = compiledFragment(text, fragment);
  Frame frame(*this, *code, 0, std::max(line() - 1, 0));
  const std::span<Value> values = frame.evaluate();
  return {std::make_move_iterator(values.begin()), std::make_move_iterator(values.end())};
}

Value Shell::expandToText(std::string_view text, Fragment fragment) { return std::move(expand(text, fragment)[0]); }

int64_t Shell::evaluate(std::string_view expression) {
  chargeScan(expression.size());
  const std::string_view trimmed =
      expression.starts_with(' ') || expression.ends_with(' ') ? trim(expression) : expression;
  if (int64_t plain = 0; trimmed.empty() || Value::parsePlainDecimal(trimmed, plain))
    return plain;
  chargeWork(8 + expression.size());
  const Ref<LinkedProgram> code = compiledFragment(expression, Fragment::Arithmetic);
  return Frame(*this, *code, 0, 0).evaluate()[0].integer();
}

} // namespace vshvm
