#include "vm/kernel/kernel.h"
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

constexpr int kSigUser1 = 10, kSigUser2 = 12;
// With an EXIT trap, the shell catches the signals that would end it, so that the trap can run first.
constexpr SignalSet kEndingSignals = signalBit(kSigHup) | signalBit(kSigInt) | signalBit(kSigPipe) |
                                     signalBit(kSigAlarm) | signalBit(kSigTerm) | signalBit(kSigUser1) |
                                     signalBit(kSigUser2);

// An interactive shell outlives `kill 0`. It catches the signal, since its children would inherit ignoring it.
SignalSet harmlessSignals(const Shell &shell) {
  return shell.settings->isInteractive && !shell.isSubshell && shell.proc.kernel().terminal ? signalBit(kSigTerm) : 0;
}

std::string_view labelOf(int condition) {
  switch (condition) {
  case Traps::kExit: return "exit trap";
  case Traps::kDebug: return "debug trap";
  case Traps::kError: return "error trap";
  case Traps::kReturn: return "return trap";
  default: return "trap";
  }
}

// Null for a signal.
auto *placeOf(auto &actions, int condition) {
  switch (condition) {
  case Traps::kExit: return &actions.exit;
  case Traps::kDebug: return &actions.debug;
  case Traps::kError: return &actions.error;
  case Traps::kReturn: return &actions.functionReturn;
  default: return static_cast<decltype(&actions.exit)>(nullptr);
  }
}

Vector<Traps::SignalAction> &editSignals(Traps::Actions &actions) {
  if (!actions.signals)
    actions.signals = makeRef<Traps::SignalActions>();
  return actions.signals.edit().items;
}

} // namespace

Traps::Traps(Shell &shell, const Shell &parent, Subshell)
    : actions_{.exit = parent.traps.actions_.exit, .signals = parent.traps.actions_.signals},
      ignoredAtStart_(parent.traps.ignoredAtStart_), isInError_(parent.traps.isInError_),
      isInDebug_(parent.traps.isInDebug_), isInReturn_(parent.traps.isInReturn_), areInherited_(true), shell_(shell) {
  for (const int condition : {kDebug, kError, kReturn}) {
    const Value &action = *placeOf(parent.traps.actions_, condition);
    if (action.isUnset())
      continue;
    if (parent.is(condition == kError ? ShellOption::ErrTrace : ShellOption::FuncTrace))
      *placeOf(actions_, condition) = action;
    else // Among the parent's signals it can be listed, as in `old=$(trap -p ERR)`, but never runs.
      editSignals(actions_).push_back({condition, action});
  }
}

void Traps::begin() { ignoredAtStart_ = shell_.proc.ignoredSignals; }

void Traps::reset() noexcept {
  CHECK(!isInError_ && !isInDebug_ && !isInReturn_ && !statusBeforeTrap_);
  actions_ = {};
  hasExitStarted_ = false;
  skipsNextError_ = false;
  shell_.proc.caughtSignals = 0;
  shell_.proc.ignoredSignals = 0;
}

Value Traps::actionFor(int condition) const {
  const Value *place = placeOf(actions_, condition);
  if (place && !place->isUnset())
    return *place;
  if (actions_.signals)
    for (const SignalAction &each : actions_.signals->items)
      if (each.signal == condition)
        return each.action;
  return !place && ignoredAtStart_ & signalBit(condition) ? Value::emptyText() : Value();
}

void Traps::set(std::span<const int> conditions, const Value &action) {
  if (areInherited_) {
    actions_.exit = {};
    if (actions_.signals)
      std::erase_if(actions_.signals.edit().items,
                    [](const SignalAction &each) { return !each.action.isEmpty() || each.signal > kLastSignal; });
    areInherited_ = false;
  }
  for (const int condition : conditions) {
    if (Value *place = placeOf(actions_, condition))
      *place = action;
    else
      setSignal(condition, action);
  }
  updateCaughtSignals();
  shell_.updateCareful();
}

void Traps::setSignal(int signal, const Value &action) {
  CHECK(signal > 0 && signal <= kLastSignal);
  if (ignoredAtStart_ & signalBit(signal))
    return;
  if (signal == kSigChild) // Those that have ended already are not its business.
    shell_.jobs.takeEndCount();
  Vector<SignalAction> &items = editSignals(actions_);
  std::erase_if(items, [&](const SignalAction &each) { return each.signal == signal; });
  shell_.proc.ignoredSignals &= ~signalBit(signal);
  if (action.isUnset())
    return;
  items.push_back({signal, action});
  if (action.isEmpty())
    shell_.proc.ignoredSignals |= signalBit(signal);
}

void Traps::replaceAll(Actions actions) {
  actions_ = std::move(actions);
  updateCaughtSignals();
  shell_.updateCareful();
}

SignalSet Traps::trappedSignals() const {
  SignalSet trapped = 0;
  if (actions_.signals && !areInherited_)
    for (const SignalAction &each : actions_.signals->items)
      if (!each.action.isEmpty())
        trapped |= signalBit(each.signal);
  return trapped;
}

SignalSet Traps::pendingFatalSignals() const {
  return shell_.proc.pendingSignals & ~trappedSignals() & ~harmlessSignals(shell_);
}

void Traps::updateCaughtSignals() {
  Process &proc = shell_.proc;
  const SignalSet untrapped = (isExitDue() ? kEndingSignals : 0) | harmlessSignals(shell_);
  proc.caughtSignals = trappedSignals() | (untrapped & ~proc.ignoredSignals);
  proc.pendingSignals &= proc.caughtSignals;
}

// Returns the trap's own status.
int Traps::run(Value action, int condition, int line) {
  Shell &shell = shell_;
  const int status = shell.status, simpleStatus = shell.simpleStatus;
  const Ref<ValueList> pipeStatus = shell.pipeStatus;
  const Unwind unwind = shell.unwind;
  const uint32_t unwindLoops = shell.unwindLoops;
  const auto command = shell.calls.pinCommand(shell.calls.command());
  const Override before(statusBeforeTrap_, condition == kDebug ? std::nullopt : std::optional(status));
  const Override argument(shell.lastArgument);
  const Override substitution(shell.substitutionStatus);
  const Override name(shell.builtinName, "");
  const Override level(shell.traceLevel, condition == kExit ? shell.traceLevel : shell.traceLevel + 1);
  const int firstLine = line ? line : std::max(shell.calls.line(), 1);
  shell.unwind = Unwind::None;
  const int result = shell.runSource(
      {.text = action.text(), .label = labelOf(condition), .lineOffset = firstLine - 1, .isCached = true});
  if (shell.unwind == Unwind::None) {
    shell.unwind = unwind;
    shell.unwindLoops = unwindLoops;
    shell.status = status;
    shell.simpleStatus = simpleStatus;
    shell.pipeStatus = pipeStatus;
  }
  return result;
}

void Traps::runPending() {
  Process &proc = shell_.proc;
  while (proc.pendingSignals && shell_.unwind != Unwind::Exit) {
    const int signal = std::countr_zero(proc.pendingSignals) + 1;
    proc.pendingSignals &= ~signalBit(signal);
    const Value action = actionFor(signal);
    if (action.isUnset()) {
      if (!(harmlessSignals(shell_) & signalBit(signal)))
        shell_.ending.beginBySignal(signal);
      continue;
    }
    // Signals merge, but the trap runs for each child.
    const size_t times = signal == kSigChild ? shell_.jobs.takeEndCount() : 1;
    run(action, signal, 1);
    for (size_t done = 1; done < times && shell_.unwind == Unwind::None; ++done)
      run(action, signal, 1);
  }
}

bool Traps::runDebug(int line) {
  if (isInDebug_)
    return true;
  const Override running(isInDebug_, true);
  const int result = run(actions_.debug, kDebug, line);
  if (!shell_.is(ShellOption::ExtDebug))
    return true;
  if (result == 2 && shell_.calls.canReturn() && shell_.unwind == Unwind::None) {
    shell_.unwind = Unwind::Return;
    shell_.status = result;
  }
  return result == 0;
}

void Traps::runReturn(int line) {
  if (actions_.functionReturn.isEmpty() || isInReturn_ || shell_.unwind != Unwind::None)
    return;
  const Override running(isInReturn_, true);
  run(actions_.functionReturn, kReturn, line);
  if (shell_.unwind == Unwind::Return)
    shell_.unwind = Unwind::None;
}

void Traps::runError() {
  if (skipsNextError_) {
    skipsNextError_ = false;
  } else if (!actions_.error.isEmpty() && !isInError_) {
    const Override running(isInError_, true);
    run(actions_.error, kError, 0);
  }
}

void Traps::runExit() {
  CHECK(isExitDue());
  hasExitStarted_ = true;
  Value action = std::move(actions_.exit);
  updateCaughtSignals();
  run(std::move(action), kExit, 1);
}

// A value that is moved from is left unset.
Traps::Hidden::Hidden(Traps &traps, const Function &function) : traps_(traps) {
  const bool isTraced = traps.shell_.is(ShellOption::FuncTrace) || function.attributes & kTraced;
  if (!traps.shell_.is(ShellOption::ErrTrace))
    error_ = std::move(traps.actions_.error);
  if (!isTraced)
    debug_ = std::move(traps.actions_.debug);
  if (!isTraced || traps.isInDebug_)
    return_ = std::move(traps.actions_.functionReturn);
}

Traps::Hidden::Hidden(Traps &traps) : traps_(traps) {
  if (!traps.shell_.is(ShellOption::FuncTrace))
    debug_ = std::move(traps.actions_.debug);
}

Traps::Hidden::~Hidden() {
  if (!traps_.hasError())
    traps_.actions_.error = std::move(error_);
  if (!traps_.hasDebug())
    traps_.actions_.debug = std::move(debug_);
  if (!traps_.hasReturn())
    traps_.actions_.functionReturn = std::move(return_);
  traps_.shell_.updateCareful();
}

} // namespace vshvm
