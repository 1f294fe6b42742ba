// Reads requests from a connection, checks them and hands them on.
#include "host/json_document.h"
#include "host/json_writer.h"
#include "host/text.h"
#include "servers/access.h"

#include <vshvm/tools.h>

#include <boost/beast/http/basic_parser.hpp>
#include <sys/socket.h>

namespace vshvm::servers {
namespace {

namespace http = boost::beast::http;
using namespace std::chrono_literals;
using ErrorCode = boost::system::error_code;

constexpr auto kLongestIdle = 2min, kNoTime = 0min;
constexpr auto kRequestTime = 10s; // And more as a body keeps coming.
constexpr size_t kSlowestBytesPerSecond = 16 << 10, kLargestHead = 32 << 10, kReadSize = 64 << 10;
constexpr size_t kLargestRequestsAtOnce = 8, kSmallBody = 64 << 10;

std::string errorJson(std::string_view message) { return jsonObject("error", keepHeadAndTail(message, 2000)) + '\n'; }

class Parser final : public http::basic_parser<true> {
public:
  explicit Parser(Request &request) : request_(request) {}

  bool isHttp11 = true;

private:
  using Text = boost::beast::string_view;

  // A target may be a whole URL, whose host then counts in place of the header (RFC 9112, 3.2.2).
  Text takeAuthority(Text target) {
    const size_t schemeEnd = target.find("://");
    const std::string scheme = inLowerCase(target.substr(0, schemeEnd));
    if (schemeEnd == Text::npos || (scheme != "http" && scheme != "https"))
      return target;
    target.remove_prefix(schemeEnd + 3);
    const Text authority = target.substr(0, target.find_first_of("/?"));
    request_.headers.emplace_back("Host", authority); // The first of a name is the one that is found.
    return target.substr(authority.size());
  }

  void on_request_impl(http::verb, Text method, Text target, int version, ErrorCode &) override {
    target = takeAuthority(target);
    const size_t mark = std::min(target.find('?'), target.size());
    request_.method = method;
    request_.path = mark == 0 ? "/" : target.substr(0, mark);
    request_.query = target.substr(std::min(mark + 1, target.size()));
    isHttp11 = version >= 11;
  }
  void on_field_impl(http::field, Text name, Text value, ErrorCode &) override {
    request_.headers.emplace_back(name, value);
  }
  size_t on_body_impl(Text bytes, ErrorCode &) override { return request_.body.append(bytes), bytes.size(); }
  size_t on_chunk_body_impl(uint64_t, Text bytes, ErrorCode &error) override { return on_body_impl(bytes, error); }
  void on_response_impl(int, Text, int, ErrorCode &) override {}
  void on_header_impl(ErrorCode &) override {}
  void on_body_init_impl(const boost::optional<uint64_t> &, ErrorCode &) override {}
  void on_chunk_header_impl(uint64_t, Text, ErrorCode &) override {}
  void on_finish_impl(ErrorCode &) override {}

  Request &request_;
};

} // namespace

class HttpConnection {
public:
  HttpConnection(HttpServer &server, Connection &connection) : server_(server), connection_(connection) {}
  HttpConnection(const HttpConnection &) = delete;
  ~HttpConnection() { holdBody(0); }

  void serve() {
    while (connection_.enter(Connection::State::Waiting) && awaitRequest() && answer()) {
    }
  }

private:
  bool receive(SteadyClock::duration patience) {
    char buffer[kReadSize];
    const size_t size = connection_.read(buffer, SteadyClock::now() + patience);
    unread_.append(buffer, size);
    return size > 0;
  }

  // Some clients send an empty line after a body.
  bool awaitRequest() {
    const SteadyClock::time_point deadline = SteadyClock::now() + kLongestIdle;
    while (unread_.erase(0, unread_.find_first_not_of("\r\n")).empty())
      if (SteadyClock::now() > deadline || !receive(deadline - SteadyClock::now()))
        return false;
    return true;
  }

  void holdBody(size_t size) {
    if (size = size > kSmallBody ? size : 0; size != heldBody_)
      server_.bodyBytes_ += size - std::exchange(heldBody_, size);
  }

  void parseSome(Parser &parser, const Request &request) {
    const size_t most = server_.options_.maxRequestBytes;
    ErrorCode error = http::error::need_more;
    if (!unread_.empty())
      unread_.erase(0, parser.put(boost::asio::buffer(unread_), error));
    if (error == http::error::body_limit)
      throw Refusal(413, "the request is larger than " + std::to_string(most) + " bytes; see --max-request");
    if (error == http::error::header_limit || (error == http::error::need_more && unread_.size() > 2 * kReadSize))
      throw Refusal(431, "the headers are larger than " + std::to_string(kLargestHead) + " bytes");
    if (error && error != http::error::need_more)
      throw Refusal(400, "not an HTTP request: " + error.message());
    holdBody(request.body.size());
    if (heldBody_ && server_.bodyBytes_ / kLargestRequestsAtOnce > most)
      throw Refusal(503, "too many large requests at once", {{"Retry-After", "1"}});
    const auto allowed = kRequestTime + std::chrono::seconds(request.body.size() / kSlowestBytesPerSecond);
    if (error && !receive(std::max<SteadyClock::duration>(started_ + allowed - SteadyClock::now(), kNoTime)))
      throw Refusal(408, "the request stopped before its end");
  }

  // False if it has been answered already.
  bool read(Exchange &exchange) {
    Request &request = exchange.request;
    Parser parser(request);
    parser.header_limit(kLargestHead);
    parser.body_limit(server_.options_.maxRequestBytes);
    started_ = SteadyClock::now();
    while (!parser.is_header_done())
      parseSome(parser, request);
    exchange.isChunked_ = parser.isHttp11;
    exchange.isHead_ = request.method == "HEAD";
    if (exchange.isHead_)
      request.method = "GET";
    const bool keepsAlive = parser.keep_alive();
    exchange.keepsAlive_ = keepsAlive && parser.is_done();
    checkSite(server_.options_, server_.listener, exchange);
    if (request.method == "OPTIONS")
      return answerPreflight(exchange), false;
    checkClient(server_.options_, exchange);
    if (request.header("Transfer-Encoding") && !parser.chunked())
      throw Refusal(400, "the only Transfer-Encoding that is understood is chunked");
    if (!parser.is_done() && unread_.empty() && request.header("Expect"))
      connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
    parser.eager(true);
    while (!parser.is_done())
      parseSome(parser, request);
    exchange.keepsAlive_ = keepsAlive;
    return connection_.enter(Connection::State::Busy);
  }

  static void answerPreflight(Exchange &exchange) {
    const std::string wanted(exchange.request.header("Access-Control-Request-Headers").value_or("Authorization"));
    exchange.replyHeaders.insert(exchange.replyHeaders.end(),
                                 {{"Access-Control-Allow-Methods", "GET, POST, PUT, DELETE"},
                                  {"Access-Control-Allow-Headers", wanted},
                                  {"Access-Control-Max-Age", "600"}});
    exchange.reply(204);
  }

  static void refuse(Exchange &exchange, const Refusal &refusal) {
    if (exchange.progress_ != Exchange::Progress::Unanswered)
      return exchange.connection.cut(); // So that the client does not take a part for the whole.
    exchange.replyHeaders.insert(exchange.replyHeaders.end(), refusal.headers.begin(), refusal.headers.end());
    exchange.reply(refusal.status, kJsonType, errorJson(refusal.what()));
  }

  // False if the connection is to be closed.
  bool answer() {
    Exchange exchange(connection_);
    exchange.unread_ = &unread_;
    exchange.request.headers.reserve(8);
    try {
      if (read(exchange))
        server_.handler_(exchange);
      if (exchange.progress_ == Exchange::Progress::Unanswered)
        throw Refusal(404, "there is nothing at " + exchange.request.path);
      if (exchange.progress_ == Exchange::Progress::Streaming && exchange.isChunked_)
        connection_.write("0\r\n\r\n");
    } catch (const Refusal &refusal) {
      refuse(exchange, refusal);
    } catch (const InvalidInput &error) {
      refuse(exchange, {400, error.what()});
    } catch (const std::exception &error) {
      refuse(exchange, {500, error.what()});
    }
    holdBody(0);
    ++server_.answers_[std::min(exchange.status_ / 100, 5)];
    if (!exchange.keepsAlive_ && exchange.status_ >= 400)
      linger();
    return exchange.keepsAlive_;
  }

  // A client that is still sending would otherwise get a reset, and never see why.
  void linger() {
    shutdown(connection_.socket(), SHUT_WR);
    connection_.enter(Connection::State::Waiting);
    const SteadyClock::time_point deadline = SteadyClock::now() + 2s;
    for (char buffer[kReadSize]; SteadyClock::now() < deadline && connection_.read(buffer, deadline);) {
    }
  }

  HttpServer &server_;
  Connection &connection_;
  std::string unread_;
  SteadyClock::time_point started_;
  size_t heldBody_ = 0;
};

HttpServer::HttpServer(HttpOptions options, std::function<void(Exchange &)> handler)
    : options_(std::move(options)), handler_(std::move(handler)), listener(options_.address) {
  checkOptions(options_, listener);
  const std::string body =
      errorJson("the server has " + std::to_string(options_.maxConnections) + " connections; see --max-connections");
  listener.start(options_.maxConnections,
                 "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nRetry-After: 1\r\n"
                 "Connection: close\r\nContent-Length: " +
                     std::to_string(body.size()) + "\r\n\r\n" + body,
                 [this](Connection &connection) { HttpConnection(*this, connection).serve(); });
}

} // namespace vshvm::servers
