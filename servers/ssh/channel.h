// One SSH channel: its requests, and the bytes between it and its command. Only the connection's thread uses it.
#pragma once

#include "servers/ssh/library.h"
#include "servers/ssh/remote_command.h"

namespace vshvm::servers {

class Channel {
public:
  Channel(ssh_session session, SessionStore &store, std::string id, std::function<void()> wake);
  Channel(const Channel &) = delete;
  ~Channel();

  ssh_channel handle() const { return channel_.get(); }
  // Moves what can be moved without waiting. False if there was nothing.
  bool pump();
  bool isClosed() const { return libssh().ssh_channel_is_closed(handle()); }
  // Whether a server that is stopping waits for it: it does for a command, and not for a shell.
  bool isBusy() const { return isCommand_ && !isClosed(); }

private:
  int start(const char *script) noexcept;
  bool moveInput();
  bool moveOutput();

  SessionStore &store_;
  const std::string id_;
  const std::function<void()> wake_;
  ssh_channel_callbacks_struct callbacks_{};
  const SshOwner<ssh_channel> channel_;
  std::optional<RemoteCommand::Size> size_;
  std::optional<RemoteCommand> command_;
  bool isCommand_ = false;
};

} // namespace vshvm::servers
