// Ending a shell. Bash runs the EXIT trap with as much of the call stack as happens to be left, and scripts rely on
// that: `trap 'rm -rf "$dir"' EXIT` must see the local of the function that exits. So each way of ending plans how far
// the frames unwind before the trap runs, and the frames say when they get there.
#pragma once

#include "base/override.h"
#include "vm/shell/state.h"

namespace vshvm {

class Frame;

// Why a shell ends, which decides what its EXIT trap sees.
enum class ExitCause : uint8_t {
  Builtin,             // `exit`
  AtOnce,              // A signal, or an error message under `set -e`.
  FailedSimpleCommand, // Under `set -e`.
  FailedCommand,       // The same for a pipeline, a subshell, (( )) or [[ ]].
  Expansion,           // Such as an unset variable under `set -u`.
  Misuse,              // Of a special builtin.
};

class ShellEnding {
public:
  // Text is what `eval`, `source`, a trap, a `-c` string or $( ) runs.
  struct Text {
    uint32_t depth = 0;
    const Frame *caller = nullptr; // That of the outermost `eval` or `source`.
  };

  explicit ShellEnding(Shell &shell) : shell_(shell) {}
  ShellEnding(Shell &shell, const Shell &parent, Subshell kind);
  void reset() noexcept;

  // These start the unwind.
  void begin(ExitCause cause);
  void beginBySignal(int signal);
  // Once no frame is left: runs the EXIT trap unless it has run, and gives the exit status.
  int finish();
  // Ends the process now if that is the signal which began the unwind.
  void dieIfEndedBy(int signal);

  // While a source runs, which may count as text or not.
  Override<Text> enterSource(bool isText);
  // The points at which the trap may be due.
  void noteTextEnding();
  void noteFunctionEnding();
  void noteFrameEnding();
  void noteRedirectedCallLeft();
  // The trap's BASH_COMMAND.
  void noteLastCommand(std::string_view command) { lastCommand_ = Value(command); }
  // In `f | ...` or `f &`, whether f has yet to be called.
  bool isBeforeStageCall() const;

private:
  enum class TrapTime : uint8_t { AtEnd, Now, AfterText, AfterRedirectedCall };

  TrapTime afterText() const { return text_.depth > 0 ? TrapTime::AfterText : TrapTime::Now; }
  void planAfterFailure();
  void runTrap();

  TrapTime trapTime_ = TrapTime::AtEnd;
  bool wasStartedInText_ = false; // As a subshell.
  int fatalSignal_ = 0;           // Ends the process once the trap has run.
  uint32_t stageDepth_ = 0;       // In `f | ...` or `f &`, the function depth of f. Else 0.
  Text text_;
  Value lastCommand_; // Kept only while the trap is due.
  Shell &shell_;
};

} // namespace vshvm
