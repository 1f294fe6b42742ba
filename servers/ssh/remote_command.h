// What one SSH channel runs: a command or a shell, with or without a terminal, on a thread of its own. The
// connection's thread moves the bytes.
#pragma once

#include "servers/session_store.h"

#include <vshvm/terminal.h>

#include <deque>

namespace vshvm::servers {

class RemoteCommand final : private InputStream {
public:
  struct Size {
    unsigned columns, rows;
  };
  struct Output {
    bool isError;
    std::string bytes;
  };

  // `wake` is called whenever there is more to move.
  RemoteCommand(SessionStore &store, std::string id, std::optional<std::string> script, std::optional<Size> size,
                std::function<void()> wake);
  ~RemoteCommand() override;

  // Passes on what it holds, if it can, and says whether it has room for more.
  bool wantsInput();
  void addInput(std::string_view bytes);
  void endInput();
  void resize(Size size);
  void cancel();
  // Empty if there is none.
  Output takeOutput(size_t most);
  // Once it has ended, and all its output has been taken.
  std::optional<int> status();

private:
  bool wait(std::chrono::nanoseconds timeout) override;
  size_t read(char *buffer, size_t capacity) override;
  bool isAbsent() noexcept override;
  bool write(bool isError, std::string_view bytes);
  int run(SessionStore &store, const std::string &id, std::optional<std::string> script);
  int runPlain(const SessionStore &store, StoredSession &session, std::optional<std::string> script);
  int runOnTerminal(SessionStore &store, const Lease &session, std::optional<std::string> script);
  // Makes it reachable from other threads while it runs.
  template <class Runner> auto whileRunning(Runner *&slot, Runner &runner, auto action);

  const std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Size> size_;
  std::string input_;
  std::deque<Output> output_;
  size_t outputSize_ = 0;
  std::optional<bool> isInputAbsent_;
  bool hasHadInput_ = false, hasInputEnded_ = false, isCancelled_ = false;
  std::optional<int> status_;
  Terminal *terminal_ = nullptr;
  Call *call_ = nullptr;
  std::thread thread_;
};

} // namespace vshvm::servers
