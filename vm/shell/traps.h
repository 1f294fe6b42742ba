// What `trap` has set, and running it.
//
// - The process catches exactly the signals that have an action and, while an EXIT trap is due, the fatal ones.
// - A subshell can list its parent's signal and EXIT traps until it sets one of its own, but never runs them.
// - No ERR, DEBUG or RETURN trap runs inside itself, and the EXIT trap runs at most once.
// - A trap leaves $?, PIPESTATUS and $_ as they were, unless it starts an unwind.
#pragma once

#include "vm/kernel/signals.h"
#include "vm/shell/state.h"

namespace vshvm {

class Traps {
public:
  // A condition is a signal's number, or one of these.
  static constexpr int kExit = 0, kDebug = kLastSignal + 1, kError = kDebug + 1, kReturn = kError + 1;

  struct SignalAction {
    int signal;
    Value action;
  };
  struct SignalActions : Counted {
    Vector<SignalAction> items;
  };
  // Each is unset where there is no trap, and empty where the condition is ignored.
  struct Actions {
    Value exit, error, debug, functionReturn;
    Ref<SignalActions> signals; // Null until one is set.
  };
  class Hidden;

  explicit Traps(Shell &shell) : shell_(shell) {}
  Traps(Shell &shell, const Shell &parent, Subshell kind);
  // At the start and the end of a shell, or of one call of a session.
  void begin();
  void reset() noexcept;

  Value actionFor(int condition) const;
  // An unset action restores the default.
  void set(std::span<const int> conditions, const Value &action);
  const Actions &actions() const { return actions_; }
  void replaceAll(Actions actions);

  bool hasDebug() const { return !actions_.debug.isUnset(); }
  bool hasError() const { return !actions_.error.isUnset(); }
  bool hasReturn() const { return !actions_.functionReturn.isUnset(); }
  bool isExitDue() const { return !actions_.exit.isEmpty() && !areInherited_ && !hasExitStarted_; }
  bool hasExitStarted() const { return hasExitStarted_; }
  // Those that have come and will end the shell, once the EXIT trap has run.
  SignalSet pendingFatalSignals() const;
  // In any trap but DEBUG.
  std::optional<int> statusBeforeTrap() const { return statusBeforeTrap_; }

  void runPending();
  // These two run as if on `line`, or on the current one if that is 0. False if the command is to be skipped.
  bool runDebug(int line = 0);
  void runReturn(int line = 0);
  void runError();
  void runExit();
  // For the function that has just failed, if it set the ERR trap itself.
  void skipNextError(bool skips) { skipsNextError_ = skips; }

private:
  int run(Value action, int condition, int line);
  void setSignal(int signal, const Value &action);
  SignalSet trappedSignals() const;
  void updateCaughtSignals();

  Actions actions_;
  SignalSet ignoredAtStart_ = 0; // These cannot be trapped.
  std::optional<int> statusBeforeTrap_;
  bool isInError_ = false, isInDebug_ = false, isInReturn_ = false;
  bool areInherited_ = false, hasExitStarted_ = false, skipsNextError_ = false;
  Shell &shell_;
};

// Hides the traps that a function or a sourced file does not inherit. Each comes back unless another was set meanwhile.
class Traps::Hidden {
public:
  Hidden(Traps &traps, const Function &function);
  explicit Hidden(Traps &traps); // For a file.
  ~Hidden();
  Hidden(const Hidden &) = delete;

private:
  Traps &traps_;
  Value error_, debug_, return_;
};

} // namespace vshvm
