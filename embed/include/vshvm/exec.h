// What goes into one call of a session, and what comes out.
#pragma once

#include <vshvm/error.h>
#include <vshvm/limits.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace vshvm {

class Profiler;

using Variables = std::map<std::string, std::string, std::less<>>;

// What a script finds when it looks at its standard input.
struct InputInfo {
  enum class Kind : uint8_t { Pipe, File, Device, Terminal };

  Kind kind = Kind::Pipe;
  // The rest is for a file.
  uint64_t size = 0, position = 0;
  unsigned mode = 0644;
  std::chrono::nanoseconds modified{}; // Since 1970.
};

// Standard input that arrives over time.
class VSHVM_API InputStream {
public:
  virtual ~InputStream() = default;
  // Whether read() would return at once, after waiting up to that long for it.
  virtual bool wait(std::chrono::nanoseconds timeout) = 0;
  // Returns 0 at the end.
  virtual size_t read(char *buffer, size_t capacity) = 0;

  // These two run on the script's own stack, and must not use the sandbox.
  virtual InputInfo describe() noexcept { return {}; }
  // For a pipe whose sender cannot say beforehand that it has no input to give. If true, it shows as /dev/null.
  virtual bool isAbsent() noexcept { return false; }
  // For a file. When the call ends, it is left just after the last byte that the script used.
  virtual void seek(uint64_t /*position*/) {}
};

// Returns false once nobody is reading, which the script sees as a broken pipe.
using OutputStream = std::function<bool(std::string_view bytes)>;
// An OutputStream may throw this. The script's writes to it then fail with that errno code, such as ENOSPC.
struct VSHVM_API WriteFailure {
  int code;
};

struct ExecOptions {
  std::optional<std::string_view> input;   // It comes through a pipe. With none, standard input is /dev/null.
  std::vector<std::string_view> arguments; // $1 and on.
  // With either of these the script runs in a copy of the shell: only what it does to files lasts.
  std::optional<std::string> cwd;
  Variables env;
  std::optional<Limits> limits; // In place of the session's.

  OutputStream onStdout, onStderr;    // In place of capturing.
  InputStream *inputStream = nullptr; // In place of `input`. It must last as long as the call.
  Profiler *profiler = nullptr;       // So must this. See <vshvm/profiler.h>.
  bool capturesStreams = false;       // What goes to onStdout and onStderr is captured as well, and so is limited.
  // With more threads than one, onStdout may then be called on any of them while the script goes on, so a failure
  // shows a little later. Its calls never overlap those of either stream. It must be quick, and not fork or use the
  // sandbox.
  bool writesBehind = false;
  bool wantsCombined = false;
  bool wantsEnvironment = false;
  // After the script, waits for the jobs that still hold its output, within the time limit, and ends the others.
  bool finishJobs = false;
  bool hideEarlierJobs = false; // What the jobs of earlier calls write meanwhile is dropped.

  std::string_view name = "bash"; // $0
  bool isFile = false;            // The script came from the file `name`: this sets BASH_SOURCE and words errors.
};

struct Usage {
  std::chrono::nanoseconds time{};
  uint64_t work = 0;
  uint64_t memory = 0; // What the sandbox holds afterwards.
  uint64_t processes = 0;
};

struct ExecResult {
  std::string out, err;
  int status = 0;
  // The name of the limit that ended the call, or "deadlock", "cancelled" or "internal_error". It lasts for ever.
  std::string_view limit;
  std::string cwd;
  Usage usage;
  std::vector<std::string> missing; // The first few commands and options that the sandbox lacks: "ps", "ls --hue".
  std::string combined;             // On request: what was captured of both streams, in the order of writing.
  Variables environment;            // On request: what is exported at the end.
  bool isPaged = false;             // The script asked for `less` or `more`.
  bool hasLostOutput = false;       // A stream refused output too late for the script to see it.
  bool usedHostPrograms = false;    // So it may not repeat under a seed.
  // The first few things that the script wanted, which real Linux has and the sandbox lacks. Unlike `missing`, it has
  // no mistakes that would fail anywhere. If it is not empty, the result may not be what Linux gives.
  std::vector<std::string> unsupported;
};

// A script that is compiled once, to run in any number of sandboxes on any threads. Copies share it.
class VSHVM_API Script {
public:
  // A syntax error is reported when the script runs, as in bash. Throws SandboxError past the default limits.
  explicit Script(std::string_view text);

  std::string_view text() const;
  // The bytecode, with its source lines.
  std::string disassemble() const;

private:
  friend class Session;
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

// A call that has its place in a session's order. It makes progress only while a thread is in runFor() or finish(),
// and may move between threads. Destroying it cancels it.
class VSHVM_API Call {
public:
  Call(Call &&) noexcept;
  Call &operator=(Call &&) noexcept;
  ~Call();

  // Runs it for about that long at most. True once it has ended.
  bool runFor(std::chrono::nanoseconds duration);
  // The same for an event loop: it returns in place of sleeping, with how long the call has nothing to do unless the
  // host answers or cancels it. Empty once it has ended. It pauses even in the midst of a long computation, so from
  // then on only this thread may use the sandbox, and any other use of it first runs that computation to its end.
  std::optional<std::chrono::nanoseconds> step(std::chrono::nanoseconds duration);
  // Runs it to its end. Throws what one of its callbacks threw.
  ExecResult finish();
  // From any thread, at any time.
  void cancel() noexcept;

private:
  friend class Session;
  struct Owned;
  explicit Call(std::unique_ptr<Owned> owned);
  std::unique_ptr<Owned> owned_;
};

// For the thread of an event loop, which would be waiting for itself. While this lives, the host's use of a lazy file
// that has no answer yet throws FileError with EAGAIN, and what must wait for a call to end throws SandboxError.
class VSHVM_API NoWaiting {
public:
  NoWaiting();
  ~NoWaiting();
  NoWaiting(const NoWaiting &) = delete;
};

} // namespace vshvm
