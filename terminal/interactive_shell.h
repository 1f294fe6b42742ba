// The steps of an interactive shell, each of which is one call of its session.
#pragma once

#include "embed/running_call.h"
#include "terminal/console.h"

#include <vshvm/terminal.h>

namespace vshvm {

class InteractiveShell {
public:
  InteractiveShell(SessionState &session, const TerminalOptions &options, Keyboard &keyboard, Console &console);

  void start();
  // PS1, once jobs have been announced and PROMPT_COMMAND has run. It also fetches the history.
  std::string prompt(std::vector<std::string> &history);
  // PS2, or nothing if the text is complete.
  std::optional<std::string> promptForMore(std::string_view text);
  Completions complete(std::string_view line);
  void enter(std::string_view text);
  // Ctrl-D at an empty prompt.
  void endInput();
  // As any other call of the session, but on the terminal.
  int runOnce(std::string_view script) { return call({script}).status; }
  // Sets $?, as after an interrupt at the prompt.
  void setStatus(int status);
  // Runs background jobs for a moment, or until something is typed. False if there are none.
  bool runJobs();

  // For any thread.
  void hangUp() noexcept;
  bool isHungUp() const { return isHungUp_; }

  std::optional<int> exitStatus;

private:
  class Device;

  ExecResult call(const RunningCall::Request &request);
  // With the options and traps that the last step left.
  ExecResult step(llvm::function_ref<void(Shell &)> action);
  void runCommands(llvm::function_ref<bool(Shell &)> commands);

  SessionState &session_;
  const TerminalOptions &options_;
  Keyboard &keyboard_;
  Console &console_;
  ExecOptions execOptions_;
  bool hasWarnedOfJobs_ = false;
  int64_t endsIgnored_ = 0; // Since the last command.
  std::atomic<bool> isHungUp_{false};
  std::mutex mutex_;
  RunningCall *running_ = nullptr;
};

} // namespace vshvm
