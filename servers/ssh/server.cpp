#include "servers/ssh/server.h"

#include "servers/access.h"
#include "servers/ssh/channel.h"
#include "servers/ssh/keys.h"

#include <algorithm>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace vshvm::servers {
namespace {

using namespace std::chrono_literals;

constexpr auto kLoginTime = 60s;
constexpr long kLongestStallSeconds = 30;
constexpr int kMostWrongPasswords = 3, kMostWrongKeys = 20;
constexpr size_t kMostChannels = 32;

// Lets other threads end the connection's wait.
class Bell {
public:
  Bell() = default;
  Bell(const Bell &) = delete;
  ~Bell() { close(descriptor); }

  void ring() const { eventfd_write(descriptor, 1); }
  static int answer(int descriptor, int, void *) {
    eventfd_t count = 0;
    return eventfd_read(descriptor, &count), 0;
  }

  const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
};

} // namespace

struct SshServer::Shared {
  Shared(SessionStore &store, SshOptions given) : store(store), options(std::move(given)) {
    const bool readsConfiguration = false;
    ssh.ssh_bind_options_set(bind.get(), SSH_BIND_OPTIONS_PROCESS_CONFIG, &readsConfiguration);
    SshOwner<ssh_key> key = parseHostKey(options.hostKey);
    if (ssh.ssh_bind_options_set(bind.get(), SSH_BIND_OPTIONS_IMPORT_KEY, key.get()) != SSH_OK)
      throw ServerError(options.hostKey.name + ": libssh cannot use this as a host key");
    [[maybe_unused]] const auto *ownedByBind = key.release();
    if (options.authorisedKeys)
      keys = parseAuthorisedKeys(*options.authorisedKeys);
  }

  bool hasNoSecret() const { return options.password.empty() && !options.authorisedKeys; }

  SessionStore &store;
  const SshOptions options;
  const SshLibrary &ssh = libssh();
  const SshOwner<ssh_bind> bind{ssh.ssh_bind_new(), ssh.ssh_bind_free};
  std::vector<SshOwner<ssh_key>> keys;
  std::mutex mutex; // For `bind` and `keys`.
};

class SshServer::Client {
public:
  Client(Shared &shared, Connection &connection) : shared_(shared), connection_(connection) {}

  void serve() {
    if (!session_ || bell_.descriptor < 0 || !accept() || ssh_.ssh_handle_key_exchange(session_.get()) != SSH_OK)
      return;
    const SshOwner<ssh_event> event(ssh_.ssh_event_new(), ssh_.ssh_event_free);
    ssh_.ssh_event_add_session(event.get(), session_.get());
    ssh_.ssh_event_add_fd(event.get(), bell_.descriptor, POLLIN, Bell::answer, nullptr);
    // Serving one channel may read the packets of another, which nothing would then tell of.
    while (pump() && ssh_.ssh_event_dopoll(event.get(), channels_.size() > 1 ? 10 : 250) != SSH_ERROR) {
    }
    channels_.clear();
    ssh_.ssh_event_remove_fd(event.get(), bell_.descriptor);
    ssh_.ssh_event_remove_session(event.get(), session_.get());
    ssh_.ssh_disconnect(session_.get());
  }

private:
  static Client &self(void *data) { return *static_cast<Client *>(data); }

  bool accept() {
    ssh_callbacks_init(&callbacks_);
    callbacks_.userdata = this;
    callbacks_.auth_none_function = [](ssh_session, const char *user, void *data) {
      return self(data).admit(user, self(data).shared_.hasNoSecret() && self(data).connection_.isFromOwnUser());
    };
    callbacks_.auth_password_function = [](ssh_session, const char *user, const char *password, void *data) {
      return self(data).checkPassword(user, password);
    };
    callbacks_.auth_pubkey_function = [](ssh_session, const char *user, ssh_key key, char signature, void *data) {
      return self(data).checkKey(user, key, signature);
    };
    callbacks_.channel_open_request_session_function = [](ssh_session, void *data) { return self(data).openChannel(); };
    const std::lock_guard lock(shared_.mutex);
    const int socket = fcntl(connection_.socket(), F_DUPFD_CLOEXEC, 0); // libssh closes its own.
    if (socket < 0 || ssh_.ssh_bind_accept_fd(shared_.bind.get(), session_.get(), socket) != SSH_OK)
      return false;
    ssh_.ssh_options_set(session_.get(), SSH_OPTIONS_TIMEOUT, &kLongestStallSeconds);
    ssh_.ssh_set_server_callbacks(session_.get(), &callbacks_);
    ssh_.ssh_set_auth_methods(session_.get(), (shared_.options.password.empty() ? 0 : SSH_AUTH_METHOD_PASSWORD) |
                                                  (shared_.options.authorisedKeys ? SSH_AUTH_METHOD_PUBLICKEY : 0));
    return true;
  }

  bool hasTriedTooOften() const { return wrongPasswords_ >= kMostWrongPasswords || wrongKeys_ >= kMostWrongKeys; }

  int admit(const char *user, bool isRight) {
    if (!isRight || !*user || user_ || hasTriedTooOften())
      return SSH_AUTH_DENIED;
    user_ = user;
    return SSH_AUTH_SUCCESS;
  }

  int checkPassword(const char *user, const char *password) {
    const bool isRight = !shared_.options.password.empty() && isSameSecret(password, shared_.options.password);
    wrongPasswords_ += !isRight;
    return admit(user, isRight);
  }

  int checkKey(const char *user, ssh_key key, char signature) {
    const std::lock_guard lock(shared_.mutex);
    const bool isKnown = std::any_of(shared_.keys.begin(), shared_.keys.end(), [&](const SshOwner<ssh_key> &each) {
      return ssh_.ssh_key_cmp(each.get(), key, SSH_KEY_CMP_PUBLIC) == 0;
    });
    wrongKeys_ += !isKnown;
    if (isKnown && signature == SSH_PUBLICKEY_STATE_NONE)
      return SSH_AUTH_SUCCESS; // It only asks whether the key would do.
    return admit(user, isKnown && signature == SSH_PUBLICKEY_STATE_VALID);
  }

  ssh_channel openChannel() noexcept {
    if (!user_ || channels_.size() >= kMostChannels || connection_.isDraining())
      return nullptr;
    try {
      return channels_.emplace_back(session_.get(), shared_.store, *user_, [this] { bell_.ring(); }).handle();
    } catch (const std::exception &) {
      return nullptr;
    }
  }

  // False if the connection is to end.
  bool pump() {
    if (!user_)
      return !hasTriedTooOften() && SteadyClock::now() - start_ < kLoginTime && isAlive();
    for (bool moved = true; moved && isAlive() && enterState();) {
      moved = false;
      for (Channel &channel : channels_)
        moved = channel.pump() || moved;
    }
    channels_.remove_if([](const Channel &channel) { return channel.isClosed(); });
    return isAlive() && enterState();
  }

  bool isAlive() const { return !(ssh_.ssh_get_status(session_.get()) & (SSH_CLOSED | SSH_CLOSED_ERROR)); }

  bool enterState() {
    const bool isBusy = std::any_of(channels_.begin(), channels_.end(), std::mem_fn(&Channel::isBusy));
    // Once its last command has ended, the client has a moment to close the connection itself.
    if (isBusy)
      lastBusy_ = SteadyClock::now();
    return connection_.enter(isBusy ? Connection::State::Busy : Connection::State::Lasting) ||
           SteadyClock::now() - lastBusy_ < 200ms;
  }

  Shared &shared_;
  Connection &connection_;
  const SshLibrary &ssh_ = libssh();
  const SteadyClock::time_point start_ = SteadyClock::now();
  SteadyClock::time_point lastBusy_;
  const Bell bell_;
  ssh_server_callbacks_struct callbacks_{};
  const SshOwner<ssh_session> session_{ssh_.ssh_new(), ssh_.ssh_free};
  std::optional<std::string> user_;
  int wrongPasswords_ = 0, wrongKeys_ = 0;
  std::list<Channel> channels_;
};

SshServer::SshServer(SessionStore &store, SshOptions options)
    : shared_(std::make_unique<Shared>(store, std::move(options))), listener_(shared_->options.address) {
  if (!listener_.isLoopback() && shared_->hasNoSecret())
    throw ServerError("refusing to serve SSH on " + shared_->options.address +
                      ", which is not a loopback address, without --api-key or --ssh-authorized-keys");
  listener_.start(shared_->options.maxConnections, "vshvm: too many connections; see --max-connections\r\n",
                  [this](Connection &connection) { Client(*shared_, connection).serve(); });
}

SshServer::~SshServer() = default;

} // namespace vshvm::servers
