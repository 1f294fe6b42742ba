// Background jobs for a host that looks after many sessions, as a server does. The board keeps each job's output and
// status, even once the shell has forgotten them, and runs jobs without ever waiting for one.
#pragma once

#include <vshvm/sandbox.h>

namespace vshvm {

// What a job wrote after the call that started it. A call that is running meanwhile shows it too.
struct JobLog {
  struct Stream {
    std::string bytes;  // The last megabyte or so.
    uint64_t start = 0; // How many came before them.
  };

  JobInfo job;
  Stream out, err;
};

// A handle that keeps its session alive. Any thread may use it, and only start() waits for the session's calls.
class VSHVM_API JobBoard {
public:
  // A job that has run for longer than `lifetime` is killed by run().
  explicit JobBoard(const Session &session, std::chrono::nanoseconds lifetime = Limits::kUnlimitedTime);

  // As `eval SCRIPT &`, but no call shows its output. Throws SandboxError if a limit leaves no room for it.
  JobInfo start(std::string_view script) const;
  // Oldest first: those that are running, and the last hundred that have ended.
  std::vector<JobInfo> list() const;
  // From those offsets on. Empty if no job has that pid.
  std::optional<JobLog> read(int pid, uint64_t outOffset = 0, uint64_t errOffset = 0) const;
  // Signals a job and its descendants. False if no job has that pid.
  bool signal(int pid, int signal) const;
  // Whether any background process was left after the last call, or the last run(). It takes no lock.
  bool hasProcesses() const;
  // As Session::workDone.
  uint64_t workDone() const;
  // Ends every background process, in a job or not.
  void killAll() const;

  // Runs jobs until none has anything to do, or for about that long. Returns when to call it again, and nothing if
  // no process is left. It does nothing during a call, which runs the jobs itself.
  std::optional<std::chrono::nanoseconds> run(std::chrono::nanoseconds duration) const;

private:
  std::shared_ptr<SessionState> state_;
  std::chrono::nanoseconds lifetime_;
};

} // namespace vshvm
