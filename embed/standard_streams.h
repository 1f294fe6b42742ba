// A session's standard input, output and error. They last from call to call, because jobs do.
#pragma once

#include "base/helper_threads.h"
#include "vm/kernel/kernel.h"

#include <vshvm/exec.h>

namespace vshvm {

class JobLogs;

// Whatever a mount or a policy has made of the path /dev/null.
Ref<OpenFile> openNull(Kernel &kernel, OpenFlags flags);

// It is whatever kind of file the running call was given, and /dev/null if that was none.
class SessionInput final : public OpenFile, public HostEvent {
public:
  explicit SessionInput(Kernel &kernel) : OpenFile(kOpenRead), kernel_(kernel), id_(kernel.machine.nextPipeId()) {}

  void begin(const ExecOptions &options);
  // Gives the position at which a file of the host's is to be left.
  std::optional<uint64_t> end();

  Result<Chunk> read(Process &proc) override;
  void unread(Chunk tail) noexcept override;
  WaitQueue *readBlocker(Process &proc) override;
  Result<uint64_t> seek(int64_t offset, Whence whence) override;
  Stat stat() const override;
  Result<Ref<OpenFile>> reopen(Process &proc, OpenFlags flags) override;
  bool isTerminal() const override;
  bool waitOnHost(Nanoseconds timeout) override { return !stream_ || stream_->wait(std::chrono::nanoseconds(timeout)); }

private:
  class Reopened;

  bool isNull() const;
  bool isFile() const { return kind_ == InputInfo::Kind::File; }
  bool mustRepeat() const;
  size_t fill(char *buffer);
  Chunk readStream();
  // These two move the position of one description of the host's file.
  Chunk readFile(uint64_t &position);
  Result<uint64_t> seekFile(uint64_t &position, int64_t offset, Whence whence) const;

  Kernel &kernel_;
  const InodeId id_;
  std::optional<std::string_view> text_;
  InputStream *stream_ = nullptr;
  InputInfo::Kind kind_ = InputInfo::Kind::Pipe;
  Chunk pending_;
  uint64_t callsEnded_ = 0;
  uint64_t position_ = 0, firstPosition_ = 0;
  Chunk window_; // What was last read of a file. The `read` builtin comes back to it for every line.
  uint64_t windowStart_ = 0;
  bool hasMovedStream_ = false;
};

class SessionOutput final : public HostBuffer {
public:
  explicit SessionOutput(Kernel &kernel) : kernel_(kernel) {}

  Ref<OpenFile> open(int descriptor);
  void begin(const ExecOptions &options, ExecResult &result, uint64_t limit);
  // On the host's stack. No limit applies to the message, which goes to standard error.
  void finish(std::string_view message);
  // Which of the two streams it is, if either.
  static std::optional<int> descriptorOf(const OpenFile &file);
  Error write(Process &proc, int descriptor, std::string_view bytes);
  // Adds a little to what is held back for a stream.
  void hold(std::string_view bytes) { held_ += bytes; }
  void flushOnHost() override;
  // However the call ends, before its streams go.
  void finishLateWrite();
  bool hasLostOutput() const;
  // Whether any process could still write to it.
  bool isOpen() const { return openFiles_ > 0; }

  JobLogs *jobLogs = nullptr;

private:
  class File;
  struct Destination {
    const OutputStream *stream = nullptr;
    std::string *captured = nullptr;
    bool alsoCaptures = false;
    int error = 0;
    bool isErrorSeen = false; // By a process.
  };

  // Standard output that is on its way while the script goes on.
  struct LateWrite {
    const OutputStream *stream = nullptr;
    std::string bytes;
    int error = 0;

    void run();
  };

  void send(int descriptor, std::string_view bytes);
  void sendHeldBehind();

  Kernel &kernel_;
  Destination destinations_[2];
  std::string *combined_ = nullptr;
  uint64_t room_ = 0;
  bool hidesEarlierJobs_ = false;
  std::string held_; // For one stream at a time, which keeps the two in order.
  int heldFor_ = kStdout;
  int openFiles_ = 0;
  bool writesBehind_ = false;
  uint64_t streamedBytes_ = 0;
  SideJob<LateWrite> lateWrite_;
};

} // namespace vshvm
