// An HTTP/1.1 server that is safe by default. A handler sees only whole requests that have passed the checks of Host,
// Origin, key and size, and runs on the connection's own thread.
#pragma once

#include "servers/listener.h"

#include <optional>
#include <vector>

namespace vshvm::servers {

using Headers = std::vector<std::pair<std::string, std::string>>;

inline constexpr std::string_view kJsonType = "application/json";

struct Request {
  // By its name in any case.
  std::optional<std::string_view> header(std::string_view name) const;
  // Of the query, decoded.
  std::optional<std::string> parameter(std::string_view name) const;
  // The same for a file's path, where + is a space, as in a form. In a session's id it is itself.
  std::optional<std::string> pathParameter(std::string_view name) const;
  // Of the path, decoded.
  std::vector<std::string> segments() const;

  std::string method; // GET for HEAD too.
  std::string path, query;
  Headers headers;
  std::string body;
};

// A handler throws it to answer with {"error": message}. InvalidInput is the same with 400, and anything else with 500.
struct Refusal : std::runtime_error {
  Refusal(int status, const std::string &message, Headers headers = {})
      : runtime_error(message), status(status), headers(std::move(headers)) {}

  int status;
  Headers headers;
};

// One request and its answer. One thread at a time may use it, until the handler returns.
class Exchange {
public:
  explicit Exchange(Connection &connection) : connection(connection) {}

  void reply(int status, std::string_view contentType = {}, std::string_view body = {});
  // Or an answer in parts, which ends when the handler returns. send() is false once the client has gone.
  void beginStream(std::string_view contentType);
  bool send(std::string_view bytes);
  // Or the handler takes the connection for another protocol, with what has been read beyond the request.
  std::string takeOver();

  Request request;
  Headers replyHeaders;
  Connection &connection; // A stream with no end of its own enters State::Lasting, and watches peerHasGone().

private:
  friend class HttpConnection;
  enum class Progress : uint8_t { Unanswered, Streaming, Answered };

  std::string head(int status, std::string_view contentType, std::optional<size_t> length);

  Progress progress_ = Progress::Unanswered;
  std::string *unread_ = nullptr;
  int status_ = 0;
  bool keepsAlive_ = false, isHead_ = false, isChunked_ = true;
};

struct HttpOptions {
  std::string address = "127.0.0.1:8080";
  std::string apiKey;                    // As `Authorization: Bearer KEY` or `X-API-Key: KEY`.
  std::vector<std::string> corsOrigins;  // Other sites whose pages may use it. "*" needs a key.
  std::vector<std::string> allowedHosts; // What a proxy may call a server on loopback.
  std::vector<std::string> publicPaths;  // These need no key for GET.
  size_t maxRequestBytes = size_t{64} << 20;
  size_t maxConnections = 2048;
};

class HttpServer {
public:
  // Throws ServerError, as for an address beyond loopback without a key.
  HttpServer(HttpOptions options, std::function<void(Exchange &)> handler);

  // By the hundreds of their status, from 1 to 5.
  uint64_t answerCount(int hundreds) const { return answers_[hundreds]; }

private:
  friend class HttpConnection;

  const HttpOptions options_;
  const std::function<void(Exchange &)> handler_;
  std::atomic<size_t> bodyBytes_{0}; // Of all the requests in hand.
  std::atomic<uint64_t> answers_[6] = {};

public:
  Listener listener; // Last, so that its threads have ended before the rest goes.
};

} // namespace vshvm::servers
