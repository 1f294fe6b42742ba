// Calling functions and builtins, and the instructions that call commands and define functions.
#include "vm/kernel/kernel.h"
#include "vm/kernel/observer.h"
#include "vm/shell/frame.h"
#include "vm/shell/trace.h"

namespace vshvm {
namespace {

constexpr uint32_t kDepthOfRecursion = 4; // Deeper calls are likely to be many.

[[gnu::noinline]] void checkNesting(Shell &shell, const Function &function, const Value &nesting) {
  int64_t most = 0;
  if (nesting.toInteger(most) && most > 0 && shell.calls.functionDepth() >= most)
    shell.fail(ShellError::Kind::Ordinary, function.name.view(), ": maximum function nesting level exceeded (", most,
               ')');
}

// Whether `local` would do no more than make the variable and store the value.
bool isSimpleLocal(const Variable *old, Value &value, Attributes added) {
  if (old && old->is(kReadonly | kNameref | kArray))
    return false;
  if (!added || value.isInteger() || value.isUnset())
    return true;
  int64_t number = 0;
  if (!value.toInteger(number))
    return false;
  value = Value(number);
  return true;
}

// Tells the host's observer, and asks its policy.
[[gnu::noinline]] bool isRefused(Shell &shell, const Builtin &builtin, std::span<Value> arguments) {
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

[[gnu::always_inline]] inline int runBuiltin(Shell &shell, const Builtin &builtin, std::span<Value> words) {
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

[[gnu::always_inline]] inline void runFunctionBody(Shell &shell, const Function &function) {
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

[[gnu::always_inline]] inline int ShellCommands::invoke(std::span<Value> words, Slot slot, CommandLookup lookup) {
  CHECK(!words.empty());
  const Function *found = lookup.skipsFunctions ? nullptr : function(slot);
  if (found && !isPosixSpecial(slot))
    return callFunction(*found, words);
  if (const Builtin *own = builtin(slot))
    return runBuiltin(shell_, *own, words);
  return runProgram(shell_, words, lookup);
}

int ShellCommands::invoke(std::span<Value> words, CommandLookup lookup) {
  checkStack(); // As in `command command ...`.
  const std::optional<Slot> slot = shell_.world.names.find(words[0].text());
  return slot ? invoke(words, *slot, lookup) : runProgram(shell_, words, lookup);
}

int ShellCommands::callBuiltin(const Builtin &builtin, std::span<Value> words) {
  return runBuiltin(shell_, builtin, words);
}

int ShellCommands::callFunction(const Function &function, std::span<Value> words) {
  Shell &shell = shell_;
  if (const Value &nesting = shell.variables.stored(slots::kFunctionNesting).value; !nesting.isUnset()) [[unlikely]]
    checkNesting(shell, function, nesting);
  if (shell.calls.functionDepth() == kDepthOfRecursion) [[unlikely]]
    shell.variables.prepareForRepeats();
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

void Frame::onCall(const Instruction &instruction) {
  if (top_ == base_) {
    shell_.lastArgument.setEmpty();
    return shell_.setStatus(shell_.substitutionStatus);
  }
  const auto ignoring = ignoreErrorsIfTested(instruction);
  const CommandLookup lookup{.mayReplaceProcess = endsProcess && instruction.flags & Instruction::kIsLast};
  if (instruction.a < 0)
    shell_.setStatus(shell_.commands.invoke(stack(), lookup));
  else
    shell_.setStatus(shell_.commands.invoke(stack(), slotAt(instruction.a), lookup));
  shell_.lastArgument.set(pop());
  dropTo(base_);
}

// For an inlined command that has to be called after all.
void Frame::callInlined(const Instruction &instruction) {
  push(Value(program_.name(instruction.a)));
  std::rotate(base_, top_ - 1, top_);
  if (shell_.is(ShellOption::XTrace))
    traceWords(shell_, stack());
  onCall(instruction);
}

void Frame::onInlined(const Instruction &instruction) {
  if (instruction.b) // Only a test in brackets has one.
    push(Value("]"));
  callInlined(instruction);
}

[[gnu::noinline]] void Frame::callDeclare(const Instruction &instruction) {
  for (int32_t i = 0; i < instruction.b; ++i) {
    const std::string_view name = program_.name(instruction.a + 1 + i);
    base_[i] = base_[i].isUnset() ? Value(name) : Value(concat(name, '=', *ValueText(base_[i])));
  }
  if (instruction.c) {
    push(Value("-i"));
    std::rotate(base_, top_ - 1, top_);
  }
  callInlined(instruction);
}

void Frame::onDeclareLocals(const Instruction &instruction) {
  const std::span<const Slot> names(&linked_.slots[instruction.a + 1], instruction.b);
  const Attributes added = instruction.c ? kInteger : 0;
  if (shell_.isCareful() || shell_.variables.functionScope() == 0)
    return callDeclare(instruction);
  for (size_t i = 0; i < names.size(); ++i)
    if (!isSimpleLocal(shell_.variables.find(names[i]), base_[i], added))
      return callDeclare(instruction);
  shell_.lastArgument.setDeclaration(names.back(), top());
  shell_.variables.declareLocals(names, base_, added);
  top_ = base_;
  shell_.setStatus(0);
}

void Frame::onDefineFunction(const Instruction &instruction) {
  const Program::Function &definition = program_.functions[instruction.a];
  const std::string_view name = program_.name(definition.name);
  const Slot slot = slotAt(static_cast<int32_t>(definition.name));
  const Function *old = shell_.commands.function(slot);
  const auto report = [&](Pieces parts) { return shell_.reportAs("", parts, instruction.b + lineOffset_); };
  if ((shell_.is(ShellOption::Posix) && !isName(name)) || shell_.commands.isPosixSpecial(slot)) {
    report({'`', name, isName(name) ? "': is a special builtin" : "': not a valid identifier"});
    shell_.ending.begin(ExitCause::Misuse);
    return shell_.setStatus(2);
  }
  if (!definition.hasValidName)
    return shell_.setStatus(report({'`', name, "': not a valid identifier"}));
  if (old && old->attributes & kReadonly)
    return shell_.setStatus(report({name, ": readonly function"}));
  Ref<Function> function = makeRef<Function>();
  function->code = Ref<LinkedProgram>::share(const_cast<LinkedProgram *>(&linked_));
  function->definition = &definition;
  function->name = Value(name);
  const std::string_view file = shell_.calls.source();
  const std::string_view withoutFile = shell_.settings->inputLetter == 's' ? "main" : "environment";
  function->source = Value(file.empty() ? withoutFile : file);
  function->lineOffset = lineOffset_;
  function->attributes = old ? old->attributes : 0;
  if (shell_.is(ShellOption::AllExport))
    function->attributes |= kExported;
  shell_.commands.setFunction(slot, std::move(function));
  shell_.status = 0;
}

} // namespace vshvm
