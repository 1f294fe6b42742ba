#include "vm/kernel/kernel.h"
#include "vm/kernel/observer.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

// Tells the host's observer, and asks its policy.
bool isRefused(Shell &shell, const Builtin &builtin, std::span<Value> arguments) {
  Process &proc = shell.proc;
  if (Observer *observer = proc.kernel().observer)
    observer->onBuiltin(proc, builtin.name);
  const CommandGuard *guard = proc.kernel().guard;
  if (!guard || !guard->checksBuiltins())
    return false;
  Vector<Value> texts(arguments.begin(), arguments.end()); // An array argument stays one for the builtin.
  const std::optional<String> reason = guard->checkBuiltin(proc, builtin.name, textsOf(texts));
  if (reason)
    shell.warn(*reason);
  return reason.has_value();
}

void runFunctionBody(Shell &shell, const Function &function) {
  const int openingLine = function.definition->bodyLine + function.lineOffset;
  if (shell.traps.hasDebug()) [[unlikely]]
    shell.traps.runDebug(openingLine);
  Frame frame(shell, *function.code, function.definition->body, function.lineOffset);
  if (shell.unwind == Unwind::None)
    frame.run();
  const bool hasReturned = shell.unwind == Unwind::Return;
  if (hasReturned)
    shell.unwind = Unwind::None;
  if (Frame *caller = shell.calls.frame())
    caller->forgetLastCommand();
  if (shell.traps.hasReturn()) [[unlikely]] {
    const auto stillRunning = shell.calls.enter(frame);
    shell.traps.runReturn(hasReturned ? 0 : openingLine);
  }
  if (shell.traps.isExitDue()) [[unlikely]]
    shell.ending.noteFunctionEnding();
}

} // namespace

void ShellCommands::setFunction(Slot slot, Ref<Function> function) {
  const Function *old = this->function(slot);
  if ((old && old->attributes & kExported) || (function && function->attributes & kExported))
    shell_.variables.forgetEnvironment();
  names_.functions.edit(slot) = std::move(function);
  if (shell_.world.builtinAt(slot))
    builtinsChanged();
}

Vector<Slot> ShellCommands::sortedFunctions() const {
  return shell_.world.names.sorted(names_.functions.end(), [&](Slot slot) { return function(slot) != nullptr; });
}

const Builtin *ShellCommands::builtin(Slot slot) const {
  const Builtin *found = shell_.world.builtinAt(slot);
  return found && !(names_.disabledBuiltins >> (slot - slots::kFirstBuiltin) & 1) ? found : nullptr;
}

void ShellCommands::enableBuiltin(Slot slot, bool isEnabled) {
  CHECK(shell_.world.builtinAt(slot));
  const uint64_t bit = uint64_t{1} << (slot - slots::kFirstBuiltin);
  names_.disabledBuiltins = isEnabled ? names_.disabledBuiltins & ~bit : names_.disabledBuiltins | bit;
  builtinsChanged();
}

void ShellCommands::builtinsChanged() {
  names_.shadowsInlined = false;
  for (const std::string_view name : {"[", "test", "local", "declare", "typeset"}) {
    const Slot slot = shell_.slotOf(name);
    if (function(slot) || !builtin(slot))
      names_.shadowsInlined = true;
  }
  shell_.updateCareful();
}

bool ShellCommands::isPosixSpecial(Slot slot) const {
  return shell_.is(ShellOption::Posix) && builtin(slot) && builtin(slot)->isSpecial;
}

int ShellCommands::invoke(std::span<Value> words, CommandLookup lookup) {
  checkStack(); // As in `command command ...`.
  return invoke(words, shell_.world.names.find(words[0].text()), lookup);
}

int ShellCommands::invoke(std::span<Value> words, std::optional<Slot> slot, CommandLookup lookup) {
  CHECK(!words.empty());
  if (slot) {
    const Function *found = lookup.skipsFunctions ? nullptr : function(*slot);
    if (found && !isPosixSpecial(*slot))
      return callFunction(*found, words);
    if (const Builtin *own = builtin(*slot))
      return callBuiltin(*own, words);
  }
  return runProgram(shell_, words, lookup);
}

int ShellCommands::callBuiltin(const Builtin &builtin, std::span<Value> words) {
  Shell &shell = shell_;
  shell.proc.work(4 + words.size());
  const Override name(shell.builtinName, builtin.name);
  if (shell.isCareful() && isRefused(shell, builtin, words.subspan(1))) [[unlikely]]
    return Kernel::kRefusedStatus;
  const int result = builtin.run(shell, words.subspan(1));
  if (!shell.proc.hasOpenStreams()) [[likely]]
    return result;
  const Error error = shell.proc.releaseStreams();
  return error ? shell.reportWriteError(error) : result;
}

int ShellCommands::callFunction(const Function &function, std::span<Value> words) {
  Shell &shell = shell_;
  int64_t most = 0;
  if (shell.variables.stored(slots::kFunctionNesting).value.toInteger(most) && most > 0 &&
      shell.calls.functionDepth() >= most)
    shell.fail(ShellError::Kind::Ordinary, function.name.view(), ": maximum function nesting level exceeded (", most,
               ')');
  const Ref<Function> keeper = Ref<Function>::share(const_cast<Function *>(&function)); // It may redefine itself.
  const auto deeper = shell.calls.deepen(shell.proc.meter());
  const CallStack::Call call(shell.calls, function.name, function.source, words.subspan(1));
  const Override arguments(shell.arguments, Positionals::borrowing(words.subspan(1)));
  const auto noLoops = shell.blocks.hideLoops();
  const ShellVariables::FunctionScope scope(shell.variables);
  if (shell.traps.hasError() || shell.traps.hasDebug() || shell.traps.hasReturn()) [[unlikely]] {
    const Traps::Hidden hidden(shell.traps, function);
    runFunctionBody(shell, function);
  } else {
    runFunctionBody(shell, function);
    shell.traps.skipNextError(shell.traps.hasError() && shell.status != 0 && !shell.ignoresErrors);
  }
  return shell.status;
}

} // namespace vshvm
