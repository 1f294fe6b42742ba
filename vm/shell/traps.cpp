#include "vm/shell/frame.h"

namespace vshvm {
namespace {

// With an EXIT trap, the shell catches the signals that would end it, so that the trap can run first.
constexpr SignalSet kEndingSignals = signalBit(kSigHup) | signalBit(kSigInt) | signalBit(kSigPipe) |
                                     signalBit(kSigAlarm) | signalBit(kSigTerm) | signalBit(10) | signalBit(12);

} // namespace

void Shell::dropInheritedTraps() {
  if (!std::exchange(hasInheritedTraps, false))
    return;
  traps.exit = {};
  if (!settings->signalTraps.empty())
    std::erase_if(settings.edit().signalTraps, [](const ShellSettings::Trap &trap) { return !trap.action.isEmpty(); });
}

SignalSet Shell::trappedSignals() const {
  SignalSet trapped = 0;
  for (const ShellSettings::Trap &trap : settings->signalTraps)
    if (!trap.action.isEmpty() && !hasInheritedTraps)
      trapped |= signalBit(trap.signal);
  return trapped;
}

void Shell::updateCaughtSignals() {
  proc.caughtSignals = trappedSignals() | (hasExitTrap() ? kEndingSignals & ~proc.ignoredSignals : 0);
  proc.pendingSignals &= proc.caughtSignals;
}

void Shell::setSignalTrap(int signal, Value action) {
  if (settings->ignoredAtStart & signalBit(signal))
    return;
  Vector<ShellSettings::Trap> &list = settings.edit().signalTraps;
  std::erase_if(list, [&](const ShellSettings::Trap &trap) { return trap.signal == signal; });
  proc.ignoredSignals &= ~signalBit(signal);
  if (action.isUnset())
    return;
  if (action.isEmpty())
    proc.ignoredSignals |= signalBit(signal);
  const auto after =
      std::find_if(list.begin(), list.end(), [&](const ShellSettings::Trap &trap) { return trap.signal > signal; });
  list.insert(after, {signal, std::move(action)});
}

// Returns the trap's own status. $? is put back unless the trap leaves by `exit` or `return`.
int Shell::runTrap(Value action, std::string_view label, bool keepsLine) {
  const int savedStatus = status, savedSimple = simpleStatus;
  const Ref<ValueList> savedPipe = pipeStatus;
  const Unwind savedUnwind = std::exchange(unwind, Unwind::None);
  const Override command(commandInTrap_, currentCommand());
  const Override before(statusBeforeTrap, label == "debug trap" ? std::nullopt : std::optional(status));
  const Override argument(lastArgument, lastArgument);
  const Override substitution(substitutionStatus_, substitutionStatus_);
  const Override name(builtinName, "");
  const Override level(traceLevel, traceLevel + (label != "exit trap"));
  const int firstLine = !keepsLine ? 1 : pinnedLine_ ? pinnedLine_ : std::max(line(), 1);
  const Override unpinned(pinnedLine_, 0);
  const int result = runSource({.text = action.text(), .label = label, .lineOffset = firstLine - 1, .isCached = true});
  if (unwind == Unwind::None) {
    unwind = savedUnwind;
    status = savedStatus;
    simpleStatus = savedSimple;
    pipeStatus = savedPipe;
  }
  return result;
}

void Shell::runPendingTraps() {
  while (proc.pendingSignals && unwind != Unwind::Exit) {
    const int signal = std::countr_zero(proc.pendingSignals) + 1;
    proc.pendingSignals &= ~signalBit(signal);
    const auto &list = settings->signalTraps;
    const auto trap =
        std::find_if(list.begin(), list.end(), [&](const ShellSettings::Trap &each) { return each.signal == signal; });
    if (trap != list.end()) {
      runTrap(trap->action, "trap", false);
    } else {
      fatalSignal_ = signal;
      beginExit(ExitCause::AtOnce);
    }
  }
}

bool Shell::runDebugTrap() {
  if (runningTraps_ & kInDebugTrap)
    return true;
  const Override running(runningTraps_, runningTraps_ | kInDebugTrap);
  const int result = runTrap(traps.debug, "debug trap", true);
  if (!is(ShellOption::ExtDebug))
    return true;
  if (result == 2 && functionDepth + sourceDepth > 0 && unwind == Unwind::None) {
    unwind = Unwind::Return;
    status = result;
  }
  return result == 0;
}

void Shell::runReturnTrap() {
  if (traps.functionReturn.isEmpty() || runningTraps_ & kInReturnTrap || unwind != Unwind::None)
    return;
  const Override running(runningTraps_, runningTraps_ | kInReturnTrap);
  runTrap(traps.functionReturn, "return trap", true);
  if (unwind == Unwind::Return)
    unwind = Unwind::None;
}

void Shell::commandFailed(bool isSimple) {
  if (ignoresErrors)
    return;
  if (!std::exchange(errorTrapIsNew_, false) && !traps.error.isEmpty() && !(runningTraps_ & kInErrorTrap)) {
    const Override running(runningTraps_, runningTraps_ | kInErrorTrap);
    runTrap(traps.error, "error trap", true);
  }
  if (is(ShellOption::ErrExit) && unwind == Unwind::None)
    beginExit(isSimple ? ExitCause::FailedSimpleCommand : ExitCause::FailedCommand);
}

int Shell::waitUntil(llvm::function_ref<bool()> done) {
  while (!done()) {
    if (const SignalSet interrupting = proc.pendingSignals & ~signalBit(kSigChild))
      return std::countr_zero(interrupting) + 1;
    proc.block(&proc.childChanged, "a job to end");
  }
  return 0;
}

} // namespace vshvm
