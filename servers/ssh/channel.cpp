#include "servers/ssh/channel.h"

namespace vshvm::servers {
namespace {

constexpr size_t kPacketSize = 32 << 10;
constexpr int kRefused = 1;

Channel &self(void *data) { return *static_cast<Channel *>(data); }

RemoteCommand::Size sizeOf(int columns, int rows) {
  return {static_cast<unsigned>(std::max(columns, 0)), static_cast<unsigned>(std::max(rows, 0))};
}

} // namespace

Channel::Channel(ssh_session session, SessionStore &store, std::string id, std::function<void()> wake)
    : store_(store), id_(std::move(id)), wake_(std::move(wake)),
      channel_(libssh().ssh_channel_new(session), libssh().ssh_channel_free) {
  if (!channel_)
    throw std::bad_alloc();
  ssh_callbacks_init(&callbacks_);
  callbacks_.userdata = this;
  callbacks_.channel_pty_request_function = [](ssh_session, ssh_channel, const char *, int columns, int rows, int, int,
                                               void *data) { return self(data).size_ = sizeOf(columns, rows), 0; };
  callbacks_.channel_pty_window_change_function = [](ssh_session, ssh_channel, int columns, int rows, int, int,
                                                     void *data) {
    if (self(data).command_)
      self(data).command_->resize(sizeOf(columns, rows));
    return 0;
  };
  callbacks_.channel_shell_request_function = [](ssh_session, ssh_channel, void *data) {
    return self(data).start(nullptr);
  };
  callbacks_.channel_exec_request_function = [](ssh_session, ssh_channel, const char *script, void *data) {
    return self(data).start(script);
  };
  libssh().ssh_set_channel_callbacks(handle(), &callbacks_);
}

Channel::~Channel() { libssh().ssh_remove_channel_callbacks(handle(), &callbacks_); }

int Channel::start(const char *script) noexcept {
  if (command_)
    return kRefused;
  try {
    command_.emplace(store_, id_, script ? std::optional<std::string>(script) : std::nullopt, size_, wake_);
  } catch (const std::exception &) {
    return kRefused;
  }
  isCommand_ = script;
  return 0;
}

bool Channel::moveInput() {
  if (!command_->wantsInput())
    return false;
  char buffer[kPacketSize];
  const int size = libssh().ssh_channel_read_nonblocking(handle(), buffer, sizeof buffer, /*is_stderr=*/0);
  if (size > 0)
    command_->addInput({buffer, static_cast<size_t>(size)});
  else if (size != 0 && size != SSH_AGAIN)
    command_->endInput();
  return size > 0;
}

bool Channel::moveOutput() {
  const SshLibrary &ssh = libssh();
  const RemoteCommand::Output output =
      command_->takeOutput(std::min<size_t>(ssh.ssh_channel_window_size(handle()), kPacketSize));
  if (output.bytes.empty())
    return false;
  const auto write = output.isError ? ssh.ssh_channel_write_stderr : ssh.ssh_channel_write;
  if (write(handle(), output.bytes.data(), output.bytes.size()) != static_cast<int>(output.bytes.size()))
    ssh.ssh_channel_close(handle());
  return true;
}

bool Channel::pump() {
  if (!command_ || isClosed())
    return false;
  const bool movedInput = moveInput(), movedOutput = moveOutput();
  if (const std::optional<int> status = command_->status()) {
    libssh().ssh_channel_request_send_exit_status(handle(), *status);
    libssh().ssh_channel_send_eof(handle());
    libssh().ssh_channel_close(handle());
  }
  return movedInput || movedOutput;
}

} // namespace vshvm::servers
