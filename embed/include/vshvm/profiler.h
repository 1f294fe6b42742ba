// Where a call's time goes: by command, by line, and as a timeline.
#pragma once

#include <vshvm/exec.h>

namespace vshvm {

struct ProfilerOptions {
  // Lines and builtins, as well as programs. This turns off the shell's quick paths.
  bool wantsLines = false;
  bool wantsTimeline = false;
};

struct ProfileEntry {
  std::string text;   // A command's name, or the text of a line. "(shell)" is the shell's own work.
  std::string source; // Of a line: the file that it is in, unless that is the call's own script.
  int line = 0;
  uint64_t runs = 0; // For a line, the commands that were started on it.
  std::chrono::nanoseconds running{};
  std::chrono::nanoseconds waiting{}; // For a timer, for input or for the host.
};

// It adds up every call that has it in its ExecOptions. Those calls must not overlap.
class VSHVM_API Profiler {
public:
  explicit Profiler(ProfilerOptions options = {});
  ~Profiler();

  // The slowest first.
  std::vector<ProfileEntry> commands() const;
  std::vector<ProfileEntry> lines() const;
  // The top of both, for people.
  std::string table() const;
  // Processes, their waits and their pipes, in the JSON that chrome://tracing and Perfetto read.
  std::string chromeTrace() const;

private:
  friend class RunningCall;
  std::unique_ptr<class CallObserver> recorder_;
};

} // namespace vshvm
