#include "servers/websocket.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <sys/socket.h>

namespace vshvm::servers {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using ErrorCode = boost::system::error_code;

constexpr size_t kLargestMessage = size_t{64} << 20;
constexpr std::chrono::seconds kPingInterval(15);
constexpr int kMostUnansweredPings = 2;

asio::io_context &unusedContext() {
  static asio::io_context context; // Beast's stream wants one for timers, which only its asynchronous calls start.
  return context;
}

// A connection as Beast wants it. Beast is entered only with the mutex held, which a read gives up while it waits.
struct Transport {
  using executor_type = asio::io_context::executor_type;

  executor_type get_executor() { return unusedContext().get_executor(); }

  // A network can drop without a word, and the connection would then hold its session for hours.
  void receive() {
    char bytes[16 << 10];
    for (int pings = 0; pings <= kMostUnansweredPings; ++pings) {
      if (pings > 0)
        connection.write({"\x89\x00", 2});
      const SteadyClock::time_point deadline = SteadyClock::now() + kPingInterval;
      mutex.unlock();
      const size_t size = connection.read(bytes, deadline);
      mutex.lock();
      unread.assign(bytes, size);
      if (size > 0 || SteadyClock::now() < deadline)
        return;
    }
    connection.cut();
  }

  template <class Buffers> size_t read_some(const Buffers &buffers, ErrorCode &error) {
    if (unread.empty())
      receive();
    error = unread.empty() ? ErrorCode(asio::error::eof) : ErrorCode();
    const size_t size = asio::buffer_copy(buffers, asio::buffer(unread));
    unread.erase(0, size);
    return size;
  }

  template <class Buffers> size_t write_some(const Buffers &buffers, ErrorCode &error) {
    std::string bytes(asio::buffer_size(buffers), '\0');
    asio::buffer_copy(asio::buffer(bytes), buffers);
    error = connection.write(bytes) ? ErrorCode() : ErrorCode(asio::error::broken_pipe);
    return error ? 0 : bytes.size();
  }

  // Beast requires the forms that throw, and never calls them here.
  template <class Buffers> size_t read_some(const Buffers &buffers);
  template <class Buffers> size_t write_some(const Buffers &buffers);

  friend void teardown(beast::role_type, Transport &transport, ErrorCode &) { transport.connection.cut(); }

  Connection &connection;
  std::mutex &mutex;
  std::string unread;
};

} // namespace

struct WebSocket::State {
  State(Connection &connection, std::string unread) : stream(Transport{connection, mutex, std::move(unread)}) {}

  std::mutex mutex;
  beast::websocket::stream<Transport, /*deflateSupported=*/false> stream;
  bool isClosed = false;
};

WebSocket::WebSocket(Exchange &exchange, std::string_view protocol) {
  beast::http::request<beast::http::empty_body> request(beast::http::verb::get, exchange.request.path, 11);
  for (const auto &[name, value] : exchange.request.headers)
    request.insert(name, value);
  if (!beast::websocket::is_upgrade(request))
    throw Refusal(426, "this address is for a WebSocket", {{"Upgrade", "websocket"}});
  const std::string chosen(request["Sec-WebSocket-Protocol"].contains(protocol) ? protocol : "");
  state_ = std::make_unique<State>(exchange.connection, exchange.takeOver());
  state_->stream.read_message_max(kLargestMessage);
  state_->stream.auto_fragment(false);
  state_->stream.set_option(beast::websocket::stream_base::decorator([chosen](beast::websocket::response_type &answer) {
    answer.set("Server", "vshvm");
    if (!chosen.empty())
      answer.set("Sec-WebSocket-Protocol", chosen);
  }));
  ErrorCode error;
  state_->stream.accept(request, error);
  state_->isClosed = error || !exchange.connection.enter(Connection::State::Lasting);
}

WebSocket::~WebSocket() = default;

std::optional<WebSocket::Message> WebSocket::receive() {
  const std::lock_guard lock(state_->mutex);
  beast::flat_buffer buffer;
  ErrorCode error;
  if (!state_->isClosed)
    state_->stream.read(buffer, error);
  if ((state_->isClosed = state_->isClosed || error))
    return std::nullopt;
  return Message{state_->stream.got_text(), {static_cast<const char *>(buffer.data().data()), buffer.size()}};
}

bool WebSocket::send(std::string_view bytes, bool isText) {
  const std::lock_guard lock(state_->mutex);
  if (state_->isClosed)
    return false;
  ErrorCode error;
  state_->stream.text(isText);
  state_->stream.write(asio::buffer(bytes), error);
  return !error;
}

// Beast's own close reads the peer's answer, which the receiving thread may be waiting for already.
void WebSocket::close() {
  const std::lock_guard lock(state_->mutex);
  const Connection &connection = state_->stream.next_layer().connection;
  state_->isClosed = true;
  connection.write("\x88\x02\x03\xE8"); // A close frame with the code 1000.
  shutdown(connection.socket(), SHUT_RD);
}

} // namespace vshvm::servers
