// The public API: a sandbox with files and one shell session. Use each sandbox from one thread at a time.
#pragma once

#include <vshvm/error.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vshvm {

struct Limits {
  static constexpr uint64_t kUnlimited = UINT64_MAX;

  uint64_t time = 30'000'000'000;       // Nanoseconds a call.
  uint64_t memory = uint64_t{1} << 30;  // Bytes, files included.
  uint64_t output = uint64_t{64} << 20; // Bytes a call that are captured; streamed output is not counted.
  uint64_t processes = 1024;
  uint64_t depth = 5000; // Nested functions, `eval`, `source` and traps.

  static Limits none() { return {kUnlimited, kUnlimited, kUnlimited, kUnlimited, kUnlimited}; }
  // Sets a limit by name. The value is "unlimited" or a number: seconds for time, and otherwise a whole number that
  // may end in K, M or G. Throws SandboxError.
  void set(std::string_view name, std::string_view value);
};

enum class Clock : uint8_t {
  Real,
  Skipping, // Jumps ahead whenever every process sleeps. Skipped time does not count against the time limit.
};

struct SandboxOptions {
  Limits limits;
  Clock clock = Clock::Real;
};

// Standard input that arrives over time.
class InputStream {
public:
  virtual ~InputStream() = default;
  // Whether read() would return at once, after waiting up to that long for it.
  virtual bool wait(int64_t nanoseconds) = 0;
  // Returns 0 at the end.
  virtual size_t read(char *buffer, size_t capacity) = 0;
};

// Returns false once nobody is reading, which the script sees as a broken pipe.
using OutputStream = std::function<bool(std::string_view bytes)>;

struct ExecOptions {
  std::string_view name = "bash"; // $0
  bool isFile = false;            // The script came from the file `name`: this sets BASH_SOURCE and words errors.
  std::vector<std::string_view> arguments;
  std::string_view input;
  InputStream *inputStream = nullptr; // In place of `input`.
  OutputStream onStdout, onStderr;    // In place of capturing.
  // After the script, waits for the jobs that still hold its output, within the time limit, and ends the others.
  bool finishJobs = false;
};

struct ExecResult {
  std::string out, err;
  int status = 0;
  std::string_view limit; // The name of the limit that ended the call, if one did.
};

class Sandbox {
public:
  explicit Sandbox(const SandboxOptions &options = {});
  Sandbox(Sandbox &&) noexcept;
  Sandbox &operator=(Sandbox &&) noexcept;
  ~Sandbox();

  // Runs a script in the session. Files, variables, functions, descriptors and jobs carry over to the next call.
  ExecResult exec(std::string_view script, const ExecOptions &options = {});

  // A copy of the files and shell state, without running jobs, in constant time. It may run on another thread.
  Sandbox fork() const;

  // These create missing directories, take paths relative to the session's directory, and throw SandboxError.
  void writeFile(std::string_view path, std::string_view bytes, std::optional<unsigned> mode = {});
  void makeDirectory(std::string_view path, std::optional<unsigned> mode = {});
  void changeDirectory(std::string_view path);
  // The host directory is read on demand, and writes stay in memory.
  void mount(std::string_view hostDirectory, std::string_view path);
  void setEnvironment(std::string_view name, std::string_view value);

private:
  struct State;
  explicit Sandbox(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// The bytecode of a script, with its source lines. A syntax error shows as the instruction that reports it.
std::string disassemble(std::string_view script);

} // namespace vshvm
