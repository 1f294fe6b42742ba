// A session's standard input, output and error. They look like pipes, and last from call to call, because jobs do.
#pragma once

#include "vm/kernel/kernel.h"

#include <vshvm/exec.h>

namespace vshvm {

class JobLogs;

class SessionInput final : public OpenFile, public HostEvent {
public:
  explicit SessionInput(Kernel &kernel) : OpenFile(kOpenRead), kernel_(kernel), id_(kernel.machine.nextPipeId()) {}

  void begin(const ExecOptions &options);
  void end();

  Result<Chunk> read(Process &proc) override;
  void unread(Chunk tail) noexcept override { pending_ = std::move(tail); }
  WaitQueue *readBlocker(Process &proc) override;
  Stat stat() const override;
  bool isTerminal() const override { return kernel_.terminal; }
  bool waitOnHost(Nanoseconds timeout) override { return !stream_ || stream_->wait(std::chrono::nanoseconds(timeout)); }

private:
  size_t fill(char *buffer);

  Kernel &kernel_;
  const InodeId id_;
  std::string_view text_;
  InputStream *stream_ = nullptr;
  Chunk pending_;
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
  // Whether any process could still write to it.
  bool isOpen() const { return openFiles_ > 0; }

  JobLogs *jobLogs = nullptr;

private:
  class File;
  struct Destination {
    const OutputStream *stream = nullptr;
    std::string *captured = nullptr;
    bool isBroken = false;
    bool alsoCaptures = false;
  };

  void send(int descriptor, std::string_view bytes);

  Kernel &kernel_;
  Destination destinations_[2];
  std::string *combined_ = nullptr;
  uint64_t room_ = 0;
  std::string held_; // For one stream at a time, which keeps the two in order.
  int heldFor_ = kStdout;
  int openFiles_ = 0;
};

} // namespace vshvm
