// Accepts TCP connections and serves each on a thread of its own, so that no client can hold up another.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>

namespace vshvm::servers {

using SteadyClock = std::chrono::steady_clock;

// Why a server cannot start.
struct ServerError : std::runtime_error {
  using runtime_error::runtime_error;
};

class Connection {
public:
  enum class State : uint8_t {
    Waiting, // For a request or a login. It is closed to make room for another, and when the server stops.
    Busy,    // The server waits for it before it stops.
    Lasting, // A terminal or a stream of events. It is closed when the server stops.
  };

  Connection(int socket, const std::atomic<bool> &isDraining) : socket_(socket), isDraining_(isDraining) {}

  int socket() const { return socket_; }
  // False if the server is stopping, and so this is not to go on.
  bool enter(State state);
  bool isDraining() const { return isDraining_; }

  // 0 at the end, after an error and at the deadline.
  size_t read(std::span<char> buffer, SteadyClock::time_point deadline) const;
  // False if the peer has gone, or has taken nothing for half a minute.
  bool write(std::string_view head, std::string_view rest = {}) const;
  bool peerHasGone() const;
  // Whether the client runs on this machine as the server's own user.
  bool isFromOwnUser();
  // For any thread: ends every read and write.
  void cut() const;

private:
  friend class Listener;

  const int socket_;
  const std::atomic<bool> &isDraining_;
  std::atomic<State> state_{State::Waiting};
  std::atomic<SteadyClock::time_point> waitingSince_{SteadyClock::now()};
  bool isEvicted_ = false, isFromOwnUser_ = false;
};

class Listener {
public:
  // Binds HOST:PORT. Port 0 is any free one. Throws ServerError.
  explicit Listener(const std::string &address);
  Listener(const Listener &) = delete;
  ~Listener();

  // As it was bound, in numbers.
  const std::string &address() const { return address_; }
  bool isLoopback() const { return isLoopback_; }
  size_t connectionCount() const;

  // A connection beyond `most` is sent `refusal` and closed.
  void start(size_t most, std::string refusal, std::function<void(Connection &)> serve);
  // Takes no more connections, and closes those that are not busy. True if all have ended by the deadline.
  bool drain(SteadyClock::time_point deadline);
  // Closes the rest too, and waits for their threads.
  void stop();

private:
  void acceptAll();
  void admit(int socket);
  bool makeRoom();

  int socket_ = -1;
  std::string address_, refusal_;
  bool isLoopback_ = false;
  size_t most_ = 0;
  std::function<void(Connection &)> serve_;
  std::thread acceptor_;
  std::atomic<bool> isDraining_{false};
  mutable std::mutex mutex_;
  std::condition_variable emptied_;
  std::list<Connection> connections_;
  size_t evicted_ = 0; // Of those, the ones that are on their way out.
};

} // namespace vshvm::servers
