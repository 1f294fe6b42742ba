#include "servers/listener.h"

#include "servers/peer_user.h"
#include "text/strings.h"

#include <cstring>
#include <memory>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

namespace vshvm::servers {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestStall = 30s;

bool waitFor(int socket, short event, SteadyClock::time_point deadline) {
  for (;;) {
    const int64_t left = std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now()).count();
    pollfd request{socket, event, 0};
    const int ready = poll(&request, 1, static_cast<int>(std::clamp<int64_t>(left, 0, INT32_MAX)));
    if (ready > 0 || left <= 0)
      return ready > 0;
  }
}

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(const std::string &address) {
  const size_t colon = address.rfind(':');
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  if (!isAllDigits(port) || parseInteger(port).value_or(INT64_MAX) > UINT16_MAX)
    throw ServerError("expected an address such as 127.0.0.1:8080, not '" + address + "'");
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo *found = nullptr;
  if (const int error = getaddrinfo(host.empty() ? nullptr : host.c_str(), port.c_str(), &hints, &found))
    throw ServerError("cannot listen on " + address + ": " + gai_strerror(error));
  return {found, freeaddrinfo};
}

// Each connection takes a descriptor or two, and the usual allowance is 1,024.
void raiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

} // namespace

bool Connection::enter(State state) {
  if (state == State::Waiting)
    waitingSince_.store(SteadyClock::now(), std::memory_order_relaxed);
  state_ = state;
  return state == State::Busy || !isDraining_;
}

size_t Connection::read(std::span<char> buffer, SteadyClock::time_point deadline) const {
  while (waitFor(socket_, POLLIN, deadline)) {
    const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
    if (size >= 0 || (errno != EAGAIN && errno != EINTR))
      return std::max<ssize_t>(size, 0);
  }
  return 0;
}

bool Connection::write(std::string_view head, std::string_view rest) const {
  while (!head.empty() || !rest.empty()) {
    iovec parts[] = {{const_cast<char *>(head.data()), head.size()}, {const_cast<char *>(rest.data()), rest.size()}};
    const msghdr message{.msg_iov = parts, .msg_iovlen = std::size(parts)};
    if (const ssize_t sent = sendmsg(socket_, &message, MSG_NOSIGNAL); sent >= 0) {
      const size_t ofHead = std::min<size_t>(sent, head.size());
      head.remove_prefix(ofHead);
      rest.remove_prefix(sent - ofHead);
    } else if ((errno != EAGAIN && errno != EINTR) || !waitFor(socket_, POLLOUT, SteadyClock::now() + kLongestStall)) {
      cut();
      return false;
    }
  }
  return true;
}

bool Connection::isFromOwnUser() {
  isFromOwnUser_ = isFromOwnUser_ || peerUser(socket_) == geteuid();
  return isFromOwnUser_;
}

bool Connection::peerHasGone() const { return waitFor(socket_, POLLRDHUP, {}); }
void Connection::cut() const { shutdown(socket_, SHUT_RDWR); }

Listener::Listener(const std::string &address) {
  const Addresses found = resolve(address);
  socket_ = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int yes = 1;
  setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (bind(socket_, found->ai_addr, found->ai_addrlen) != 0) {
    const std::string reason = std::strerror(errno);
    close(socket_);
    throw ServerError("cannot listen on " + address + ": " + reason);
  }
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  getsockname(socket_, reinterpret_cast<sockaddr *>(&bound), &size);
  getnameinfo(reinterpret_cast<sockaddr *>(&bound), size, host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);
  address_ = (bound.ss_family == AF_INET6 ? '[' + std::string(host) + ']' : host) + ':' + port;
  isLoopback_ = address_.starts_with("127.") || address_.starts_with("[::1]");
}

Listener::~Listener() {
  stop();
  close(socket_);
}

size_t Listener::connectionCount() const {
  const std::lock_guard lock(mutex_);
  return connections_.size();
}

void Listener::start(size_t most, std::string refusal, std::function<void(Connection &)> serve) {
  if (listen(socket_, SOMAXCONN) != 0)
    throw ServerError("cannot listen on " + address_ + ": " + std::strerror(errno));
  raiseDescriptorLimit();
  most_ = most;
  refusal_ = std::move(refusal);
  serve_ = std::move(serve);
  acceptor_ = std::thread([this] { acceptAll(); });
}

void Listener::acceptAll() {
  while (!isDraining_) {
    if (const int socket = accept4(socket_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); socket >= 0)
      admit(socket);
    else if (errno != ECONNABORTED && !isDraining_) // Out of descriptors or memory.
      std::this_thread::sleep_for(10ms);
  }
}

// Clients that connect and then say little must not keep others out.
bool Listener::makeRoom() {
  if (connections_.size() - evicted_ < most_)
    return true;
  Connection *oldest = nullptr;
  SteadyClock::time_point since = SteadyClock::now() - 250ms; // One that has only just come may be about to speak.
  for (Connection &each : connections_)
    if (each.state_ == Connection::State::Waiting && !each.isEvicted_ && each.waitingSince_.load() < since)
      since = (oldest = &each)->waitingSince_;
  if (!oldest)
    return false;
  oldest->isEvicted_ = true;
  ++evicted_;
  shutdown(oldest->socket_, SHUT_RD); // A request that has just arrived still gets its answer.
  return true;
}

void Listener::admit(int socket) {
  const int yes = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &yes, sizeof yes);
  const int probeSeconds = 15; // By default the first probe comes after two hours.
  for (const int option : {TCP_KEEPIDLE, TCP_KEEPINTVL})
    setsockopt(socket, IPPROTO_TCP, option, &probeSeconds, sizeof probeSeconds);
  const std::lock_guard lock(mutex_);
  if (makeRoom()) {
    const auto connection = connections_.emplace(connections_.end(), socket, isDraining_);
    try {
      return std::thread([this, connection] {
               try {
                 serve_(*connection);
               } catch (const std::exception &) { // Such as a lack of memory. Only this client is lost.
                 connection->cut();
               }
               const std::lock_guard ownLock(mutex_);
               close(connection->socket_);
               evicted_ -= connection->isEvicted_;
               connections_.erase(connection);
               emptied_.notify_all();
             })
          .detach();
    } catch (const std::system_error &) { // The host has no more threads.
      connections_.erase(connection);
    }
  }
  send(socket, refusal_.data(), refusal_.size(), MSG_NOSIGNAL);
  shutdown(socket, SHUT_WR);
  char unread[4096]; // Closing with bytes unread would reset the connection, and the refusal could be lost.
  recv(socket, unread, sizeof unread, 0);
  close(socket);
}

bool Listener::drain(SteadyClock::time_point deadline) {
  isDraining_ = true;
  if (acceptor_.joinable()) {
    shutdown(socket_, SHUT_RDWR);
    acceptor_.join();
  }
  std::unique_lock lock(mutex_);
  for (const Connection &each : connections_)
    if (each.state_ != Connection::State::Busy)
      shutdown(each.socket_, SHUT_RD);
  return emptied_.wait_until(lock, deadline, [&] { return connections_.empty(); });
}

void Listener::stop() {
  drain({});
  std::unique_lock lock(mutex_);
  for (const Connection &each : connections_)
    each.cut();
  emptied_.wait(lock, [&] { return connections_.empty(); });
}

} // namespace vshvm::servers
