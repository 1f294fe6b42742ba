// One call of a session, from its place in the queue to its result.
#pragma once

#include "embed/session_state.h"

namespace vshvm {

class RunningCall {
public:
  // What it does. Everything that this points to lasts as long as the call.
  struct Request {
    std::string_view script;
    const CompiledSource *compiled = nullptr;
    llvm::function_ref<void()> action = {}; // In place of a script: runs on the session's fiber.
    std::optional<Nanoseconds> polls;       // In place of either: only runs the jobs, for that long.
    llvm::function_ref<bool()> endsPoll = {};
    TerminalDevice *terminal = nullptr;
    JobStart *privateJob = nullptr;                   // The script starts one job, whose output goes only to its log.
    bool awaitsOutput = false;                        // The poll ends once no job holds the session's output.
    bool hasNewShell = false;                         // With `cwd`: the script gets nothing of the session's shell.
    bool keepsRestartPoint = false, restarts = false; // As for Session::startForTool.
  };

  RunningCall(SessionState &session, const Request &request, const ExecOptions &options);
  RunningCall(const RunningCall &) = delete;
  ~RunningCall();

  // Whether it did not have to queue.
  bool isFirst() const { return isFirst_; }
  // True once it has ended.
  bool runFor(Nanoseconds duration);
  std::optional<Nanoseconds> step(Nanoseconds duration);
  ExecResult finish();
  void cancel() noexcept;
  const std::string &limitMessage() const { return limitMessage_; }

private:
  enum class Phase : uint8_t { Queued, Script, Jobs, Ended };
  class MainTask;

  bool awaitTurn(Nanoseconds duration);
  void begin();
  bool advance(Nanoseconds pauseAt);
  void end();
  int runScript(Shell &shell);
  int runInCopy(Process &proc);
  void noteEnding(Shell &shell);
  void noteLimit(Limit limit);

  SessionState &session_;
  const Request request_;
  const ExecOptions &options_;
  TurnQueue::Place place_;
  Phase phase_ = Phase::Queued;
  bool isFirst_;
  Pace pace_ = Pace::Blocking;
  Nanoseconds idleFor_ = 0;
  Nanoseconds pollsUntil_ = kForever;
  std::optional<uint64_t> inputPosition_;
  ExecResult result_;
  std::string limitMessage_;
  std::exception_ptr error_;
};

} // namespace vshvm
