// A terminal on a stored session, for a WebSocket or an SSH channel. It runs its shell's jobs while it is there.
#pragma once

#include "servers/session_store.h"

#include <vshvm/terminal.h>

namespace vshvm::servers {

class Attachment {
public:
  // `name` is as for StoredSession::attach. `onHangUp` is called, on any thread, if the session is destroyed or another
  // terminal takes the shell. Throws StoreFull.
  Attachment(SessionStore &store, const Lease &lease, const std::string &name, TerminalOptions options,
             std::function<void()> onHangUp);
  Attachment(const Attachment &) = delete;

  Terminal &terminal() { return *terminal_; }
  // As Terminal::run. Afterwards the shell is free for another terminal.
  std::optional<int> run();
  bool isReplaced() const { return isReplaced_; }

private:
  void hangUp(bool isReplaced);

  const std::function<void()> onHangUp_;
  const bool runsOneCommand_;
  std::mutex mutex_;
  std::optional<Terminal> terminal_;
  bool isHungUp_ = false;
  std::atomic<bool> isReplaced_{false};
  std::shared_ptr<TerminalShell> shell_;
  std::unique_ptr<TerminalShell, std::function<void(TerminalShell *)>> claim_; // Last, so that it goes first.
};

} // namespace vshvm::servers
