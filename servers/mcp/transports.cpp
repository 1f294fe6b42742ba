#include "servers/mcp/transports.h"

#include "text/strings.h"

#include <algorithm>

namespace vshvm::servers::mcp {
namespace {

constexpr std::string_view kEventsType = "text/event-stream", kPostsPath = "/messages";
constexpr const char *kSessionHeader = "Mcp-Session-Id";
// Clients and proxies give up on a stream that is silent for minutes.
constexpr std::chrono::seconds kKeepAliveInterval(15);

// Gives refusals the form of the protocol's errors.
void answering(Exchange &exchange, const std::function<void()> &serve) {
  try {
    serve();
  } catch (const Refusal &refusal) {
    exchange.replyHeaders.insert(exchange.replyHeaders.end(), refusal.headers.begin(), refusal.headers.end());
    exchange.reply(refusal.status, kJsonType, errorAnswer(ErrorCode::InvalidRequest, refusal.what()));
  } catch (const StoreFull &full) {
    exchange.reply(503, kJsonType, errorAnswer(ErrorCode::Internal, full.what()));
  }
}

void requireJson(const Request &request) {
  std::string type(request.header("Content-Type").value_or(""));
  std::transform(type.begin(), type.end(), type.begin(), toLower);
  if (type.substr(0, type.find_first_of("; ")) != kJsonType)
    throw Refusal(415, "the Content-Type must be application/json");
}

[[noreturn]] void refuseMethod(const std::string &allowed) {
  throw Refusal(405, "this path takes only " + allowed, {{"Allow", allowed}});
}

[[noreturn]] void refuseSession() { throw Refusal(404, "there is no such session; initialize another"); }

void post(Protocol &protocol, Exchange &exchange, const std::string &session) {
  requireJson(exchange.request);
  auto message = std::make_unique<Message>(protocol, session, exchange.request.body);
  if (message->isMalformed())
    return exchange.reply(400, kJsonType, message->answer());
  if (message->isInitialisation()) {
    exchange.replyHeaders.emplace_back(kSessionHeader, protocol.openSession()->id);
    exchange.replyHeaders.emplace_back("Access-Control-Expose-Headers", kSessionHeader);
  } else if (session.empty()) {
    throw Refusal(400, "the header Mcp-Session-Id is missing; initialize, with a protocolVersion, gives it");
  } else if (!protocol.store.find(session)) {
    refuseSession();
  }
  if (!message->hasRequests())
    return exchange.reply(202);
  const std::string answer = message->answer();
  message.reset();
  // A cancelled call has no answer, which only a stream can say.
  answer.empty() ? exchange.beginStream(kEventsType) : exchange.reply(200, kJsonType, answer);
}

} // namespace

void serveStreamable(Protocol &protocol, Exchange &exchange) {
  answering(exchange, [&] {
    const Request &request = exchange.request;
    if (request.path != kStreamablePath)
      throw Refusal(404, "the server is at " + std::string(kStreamablePath));
    if (const auto version = request.header("MCP-Protocol-Version"); version && !isSupportedVersion(*version))
      throw Refusal(400, "the protocol version '" + std::string(*version) + "' is not supported");
    const std::string session(request.header(kSessionHeader).value_or(""));
    if (request.method == "POST")
      return post(protocol, exchange, session);
    if (request.method != "DELETE")
      refuseMethod("POST, DELETE");
    protocol.store.remove(session) ? exchange.reply(204) : refuseSession();
  });
}

void EventTransport::serve(Exchange &exchange) {
  answering(exchange, [&] {
    const Request &request = exchange.request;
    if (request.path == kEventsPath)
      return request.method == "GET" ? stream(exchange) : refuseMethod("GET");
    if (request.path == kPostsPath)
      return request.method == "POST" ? post(exchange) : refuseMethod("POST");
    throw Refusal(404, "the server is at " + std::string(kEventsPath));
  });
}

void EventTransport::stream(Exchange &exchange) {
  constexpr std::string_view kNoMessage = ":";
  const auto channel = std::make_shared<Channel>(protocol_, [&](std::string_view message) {
    return exchange.send(message == kNoMessage ? ":\n\n" : "event: message\ndata: " + std::string(message) + "\n\n");
  });
  if (!exchange.connection.enter(Connection::State::Lasting))
    throw StoreFull("the server is stopping");
  exchange.beginStream(kEventsType);
  std::unique_lock lock(mutex_);
  channels_[channel->id()] = channel;
  const bool isHeard =
      exchange.send("event: endpoint\ndata: " + std::string(kPostsPath) + "?sessionId=" + channel->id() + "\n\n");
  lock.unlock();
  SteadyClock::time_point lastSign = SteadyClock::now();
  channel->serve([&] {
    if (SteadyClock::now() - lastSign > kKeepAliveInterval) {
      channel->send(kNoMessage);
      lastSign = SteadyClock::now();
    }
    return !isHeard || exchange.connection.peerHasGone();
  });
  lock.lock();
  channels_.erase(channel->id());
  lock.unlock();
}

void EventTransport::post(Exchange &exchange) {
  requireJson(exchange.request);
  std::unique_lock lock(mutex_);
  const auto found = channels_.find(exchange.request.parameter("sessionId").value_or(""));
  if (found == channels_.end())
    refuseSession();
  const std::shared_ptr<Channel> channel = found->second;
  lock.unlock();
  exchange.reply(channel->receive(exchange.request.body) ? 202 : 400);
}

} // namespace vshvm::servers::mcp
