// Running a simple command: a function, a builtin or a program.
#include "text/format/padding.h"
#include "text/quote.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/observer.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr std::string_view kStandardPath = "/bin:/usr/bin";

// A program on a fiber of its own, so that the shell can act on a signal without waiting for it.
class ProgramTask final : public Task {
public:
  ProgramTask(Process &child, Shell &parent, std::string_view path, Args argv)
      : shell_(child, parent, Shell::Child::SimpleStage, true), path_(path), words_(argv.begin(), argv.end()) {}

  int run(Process &proc) override {
    return shell_.execute(proc, path_, Vector<std::string_view>(words_.begin(), words_.end()));
  }

private:
  Shell shell_;
  String path_;
  Vector<String> words_;
};

// A function does not see its caller's trap, and the trap comes back unless the function set another.
class HiddenTrap {
public:
  HiddenTrap(Value &trap, bool hides) : trap_(trap), saved_(hides ? std::move(trap) : Value()) {}
  ~HiddenTrap() {
    if (trap_.isUnset())
      trap_ = std::move(saved_);
  }
  HiddenTrap(const HiddenTrap &) = delete;

private:
  Value &trap_;
  Value saved_;
};

} // namespace

void Shell::setFunction(Slot slot, Ref<Function> function) {
  const Function *old = this->function(slot);
  if ((old && old->attributes & kExported) || (function && function->attributes & kExported))
    cachedEnvironment = nullptr;
  functions.edit(slot) = std::move(function);
  if (world.builtinAt(slot))
    builtinsChanged();
}

void Shell::builtinsChanged() {
  shadowsInlinedBuiltin = false;
  for (const std::string_view name : {"[", "test", "local", "declare", "typeset"})
    shadowsInlinedBuiltin = shadowsInlinedBuiltin || function(slotOf(name)) || !builtin(slotOf(name));
  updateCareful();
}

int Shell::invoke(std::span<Value> words, CommandLookup lookup) {
  checkStack(); // As in `command command ...`.
  return invoke(words, world.names.find(words[0].text()), lookup);
}

int Shell::invoke(std::span<Value> words, std::optional<Slot> slot, CommandLookup lookup) {
  if (slot) {
    const Function *found = lookup.skipsFunctions ? nullptr : function(*slot);
    if (found && !isPosixSpecial(*slot))
      return callFunction(*found, words);
    if (const Builtin *own = builtin(*slot))
      return callBuiltin(*own, words);
  }
  return runExternal(words, lookup);
}

bool Shell::isRefused(const Builtin &builtin, std::span<Value> arguments) {
  if (Observer *observer = proc.kernel().observer)
    observer->onBuiltin(proc, builtin.name);
  const CommandGuard *guard = proc.kernel().guard;
  if (!guard || !guard->checksBuiltins())
    return false;
  Vector<Value> texts(arguments.begin(), arguments.end()); // An array argument stays one for the builtin.
  Vector<std::string_view> views;
  for (Value &text : texts)
    views.push_back(text.text());
  const std::optional<String> reason = guard->checkBuiltin(proc, builtin.name, views);
  return reason && warn(*reason);
}

int Shell::callBuiltin(const Builtin &builtin, std::span<Value> words) {
  proc.work(4 + words.size());
  const Override name(builtinName, builtin.name);
  if (isCareful && isRefused(builtin, words.subspan(1))) [[unlikely]]
    return Kernel::kRefusedStatus;
  const int result = builtin.run(*this, words.subspan(1));
  if (!proc.hasOpenStreams()) [[likely]]
    return result;
  const Error error = proc.releaseStreams();
  return error ? reportWriteError(error) : result;
}

void Shell::runFunctionBody(const Function &function) {
  const int openingLine = function.definition->bodyLine + function.lineOffset;
  if (!traps.debug.isUnset()) [[unlikely]] {
    const Override command(commandInTrap_, currentCommand()); // Still the call, though the line is the function's.
    const Override line(pinnedLine_, openingLine);
    runDebugTrap();
  }
  Frame frame(*this, *function.code, function.definition->body, function.lineOffset);
  if (unwind == Unwind::None)
    frame.run();
  const bool hasReturned = unwind == Unwind::Return;
  if (hasReturned)
    unwind = Unwind::None;
  if (frame_)
    frame_->forgetLastCommand();
  if (!traps.functionReturn.isUnset()) [[unlikely]] {
    const Override running(frame_, &frame);
    const Override line(pinnedLine_, hasReturned ? 0 : openingLine);
    runReturnTrap();
  }
  if (hasExitTrap()) [[unlikely]]
    noteFunctionEnding();
}

int Shell::callFunction(const Function &function, std::span<Value> words) {
  if (int64_t most = 0; stored(slots::kFunctionNesting).value.toInteger(most) && most > 0 && functionDepth >= most)
    fail(ShellError::Kind::Ordinary, function.name.view(), ": maximum function nesting level exceeded (", most, ')');
  const Ref<Function> keeper = Ref<Function>::share(const_cast<Function *>(&function)); // It may redefine itself.
  const Level level(*this);
  const Call call(*this, function.name, function.source, words.subspan(1));
  struct Activation {
    Shell &shell;
    Ref<ValueList> store = std::move(shell.argumentStore);
    std::span<Value> arguments = shell.arguments;
    size_t firstBinding = shell.bindings_.size();
    uint32_t outerScope = std::exchange(shell.functionScope, ++shell.scope);
    uint32_t loopDepth = std::exchange(shell.loopDepth, 0);
    ~Activation() {
      shell.leaveScope(std::exchange(shell.functionScope, outerScope), firstBinding);
      shell.argumentStore = std::move(store);
      shell.arguments = arguments;
      shell.loopDepth = loopDepth;
      --shell.functionDepth;
    }
  } const activation{*this};
  ++functionDepth;
  arguments = words.subspan(1);
  if (traps.error.isUnset() && traps.debug.isUnset() && traps.functionReturn.isUnset()) [[likely]] {
    runFunctionBody(function);
    errorTrapIsNew_ = !traps.error.isUnset() && status != 0 && !ignoresErrors;
    return status;
  }
  {
    const bool isTraced = is(ShellOption::FuncTrace) || function.attributes & kTraced;
    const HiddenTrap error(traps.error, !is(ShellOption::ErrTrace)), debug(traps.debug, !isTraced),
        returning(traps.functionReturn, !isTraced || runningTraps_ & kInDebugTrap);
    runFunctionBody(function);
  }
  updateCareful();
  return status;
}

String Shell::findCommand(std::string_view name, bool usesDefaultPath) {
  if (contains(name, '/'))
    return String(name);
  const String path = usesDefaultPath ? String(kStandardPath) : textOf(slots::kPath);
  Result<String> found = proc.findCommand(name, path);
  if (found || !found.error().is(EACCES))
    return std::move(*found);
  for (const std::string_view folder : split(path, ':')) {
    String candidate = concat(folder.empty() ? "." : folder, '/', name);
    if (const Result<Stat> file = proc.files().stat(candidate); file && !file->isDirectory())
      return candidate;
  }
  return {};
}

const ShellSettings::HashedCommand *Shell::hashed(std::string_view name) const {
  for (const ShellSettings::HashedCommand &command : settings->hashedCommands)
    if (command.name.view() == name)
      return &command;
  return nullptr;
}

void Shell::hashCommand(std::string_view name, std::string_view path, int hits) {
  Vector<ShellSettings::HashedCommand> &table = settings.edit().hashedCommands;
  ShellSettings::HashedCommand entry{Value(name), Value(path), hits};
  chargeWork(table.size());
  if (const ShellSettings::HashedCommand *old = hashed(name))
    table[old - table.data()] = std::move(entry);
  else
    table.push_back(std::move(entry));
}

int Shell::execute(Process &process, std::string_view path, Args argv, bool *failed) {
  // Bash tells each program its path in $_. Only these would show it, so the others keep the shared environment.
  if ((path.ends_with("/env") || path.ends_with("/printenv")) && !process.environment->entries.empty())
    process.environment.edit().set("_", path);
  const Result<int> result = process.execFile(path, argv);
  if (result)
    return *result;
  if (failed)
    *failed = true;
  const Result<Stat> file = proc.files().stat(path);
  const Error error = file && file->isDirectory() ? Error(EISDIR) : result.error();
  report("", {path, ": ",
              error.is(ENOEXEC)          ? "cannot execute binary file: Exec format error"
              : error.is(ENOENT) && file ? "cannot execute: required file not found"
                                         : error.message()});
  return error.is(ENOENT) ? 127 : 126;
}

int Shell::commandNotFound(std::span<Value> words) {
  const Function *handler = function(slots::kNotFoundHandler);
  if (!handler) {
    proc.kernel().noteMissing(words[0].view());
    String name;
    if (needsAnsiCQuotes(words[0].view(), utf8))
      appendAnsiCQuoted(name, words[0].view(), utf8);
    report("", {name.empty() ? words[0].view() : name, ": command not found"});
    return 127;
  }
  Vector<Value> call{handler->name};
  call.insert(call.end(), words.begin(), words.end());
  const Ref<Process> child = proc.fork();
  return proc
      .runChild(*child,
                [&](Process &self) {
                  Shell subshell(self, *this, Child::Parentheses, false);
                  subshell.status = subshell.callFunction(*handler, call);
                  return subshell.finish();
                })
      .forShell();
}

int Shell::runExternal(std::span<Value> words, CommandLookup lookup) {
  Vector<std::string_view> argv;
  argv.reserve(words.size());
  for (Value &word : words)
    argv.push_back(word.text());
  const std::string_view name = argv[0];
  const bool replaces = lookup.mayReplaceProcess && !proc.caughtSignals && traps.error.isUnset();
  const bool hashes = is(ShellOption::HashAll) && !lookup.usesDefaultPath && !contains(name, '/') &&
                      !stored(slots::kPath).is(kTemporary);
  const ShellSettings::HashedCommand *known = hashes ? hashed(name) : nullptr;
  if (known && (is(ShellOption::CheckHash) || is(ShellOption::Posix)) &&
      proc.files().access(known->path.view(), kMayExecute))
    known = nullptr;
  const String path = known ? String(known->path.view()) : findCommand(name, lookup.usesDefaultPath);
  if (path.empty() && !textOf(slots::kPath).empty())
    return commandNotFound(words);
  if (hashes && !replaces && !path.empty())
    hashCommand(name, path, known ? known->hits + 1 : 1);
  const std::string_view file = path.empty() ? name : path;
  if (replaces) {
    proc.environment = environment();
    return execute(proc, file, argv);
  }
  const Ref<Process> child = proc.fork();
  child->environment = environment();
  if (is(ShellOption::Monitor) && !isSubshell) [[unlikely]] {
    child->group = child->pid();
    if (controlsJobs()) {
      proc.startChild(*child, makeRef<ProgramTask>(*child, *this, file, argv));
      return waitInForeground(child);
    }
  }
  if (hasExitTrap()) {
    proc.startChild(*child, makeRef<ProgramTask>(*child, *this, file, argv));
    while (!child->hasEnded() && !(proc.pendingSignals & ~trappedSignals()))
      proc.block(&proc.childChanged, "a child to end");
  } else {
    proc.runChild(*child, [&](Process &self) { return execute(self, file, argv); });
  }
  reportDeath(*child);
  return child->exitStatus().forShell();
}

void Shell::reportDeath(const Process &process, std::string_view description) {
  const int signal = process.exitStatus().signal;
  if (!signal || signal == kSigInt || signal == kSigPipe)
    return;
  String name = signalDescription(signal);
  if (signal == kSigTerm || proc.caughtSignals & signalBit(signal) || controlsJobs())
    return proc.printError(name, '\n');
  name.resize(std::max<size_t>(name.size(), 24), ' ');
  report("", {alignRight(process.pid(), 5), ' ', name, description.empty() ? currentCommand() : description});
}

} // namespace vshvm
