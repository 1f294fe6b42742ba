#include "servers/mcp/transports.h"

#include "host/json_document.h"
#include "servers/mcp/tool_forms.h"
#include "text/strings.h"

#include <algorithm>
#include <utility>

namespace vshvm::servers::mcp {
namespace {

constexpr std::string_view kEventsType = "text/event-stream", kPostsPath = "/messages";
constexpr const char *kSessionHeader = "Mcp-Session-Id", *kVersionHeader = "MCP-Protocol-Version";
// Clients and proxies give up on a stream that is silent for minutes.
constexpr std::chrono::seconds kKeepAliveInterval(15);

// Gives refusals the form of the protocol's errors.
void answering(Exchange &exchange, const std::function<void()> &serve) {
  try {
    serve();
  } catch (const Refusal &refusal) {
    exchange.replyHeaders.insert(exchange.replyHeaders.end(), refusal.headers.begin(), refusal.headers.end());
    exchange.reply(refusal.status, kJsonType, errorAnswer(ErrorCode::InvalidRequest, refusal.what()));
  } catch (const InvalidInput &invalid) {
    exchange.reply(400, kJsonType, errorAnswer(ErrorCode::InvalidRequest, invalid.what()));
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

std::string eventOf(std::string_view message) { return "event: message\ndata: " + std::string(message) + "\n\n"; }

// The answer is plain JSON, unless there is progress to report first.
void reply(Exchange &exchange, std::unique_ptr<Message> message, Link link = {}) {
  bool isStreaming = false;
  const auto sendEvent = [&](std::string_view text) {
    if (!std::exchange(isStreaming, true)) {
      exchange.replyHeaders.emplace_back("X-Accel-Buffering", "no");
      exchange.beginStream(kEventsType);
    }
    if (!text.empty())
      exchange.send(eventOf(text));
  };
  if (contains(exchange.request.header("Accept").value_or(""), kEventsType))
    link.notify = sendEvent;
  const std::string answer = message->answer(link);
  message.reset(); // Its id is free before the client learns so.
  // A cancelled call has no answer, which only a stream can say.
  isStreaming || answer.empty() ? sendEvent(answer) : exchange.reply(200, kJsonType, answer);
}

// The first header that does not repeat the body, as a proxy may rely on. Empty if there is none.
std::string_view mismatchedHeader(const Request &http, const Message::Request &request) {
  if (http.header(kVersionHeader) != request.version)
    return kVersionHeader;
  if (http.header("Mcp-Method") != request.method)
    return "Mcp-Method";
  // No tool's name needs the encoded form.
  return isToolName(request.tool) && http.header("Mcp-Name") != request.tool ? "Mcp-Name" : "";
}

void refuseHeader(Exchange &exchange, std::string_view header, std::string_view id) {
  const std::string problem = "the header " + std::string(header) + " must be present, and match the body";
  exchange.reply(400, kJsonType, errorAnswer(ErrorCode::HeaderMismatch, problem, id));
}

// Empty unless the URL names a sandbox.
std::string namedSession(const Request &request) {
  const std::optional<std::string> name = request.parameter(kHandleName);
  return name ? "name:" + *name : "";
}

std::optional<Lease> holdNamed(Protocol &protocol, const Request &request) {
  const std::string session = namedSession(request);
  return session.empty() ? std::nullopt : std::optional(protocol.openSession(session));
}

void postWithoutSession(Protocol &protocol, Exchange &exchange, std::string_view version) {
  requireJson(exchange.request);
  const std::string session = namedSession(exchange.request);
  auto message = std::make_unique<Message>(protocol, Client{SessionStore::randomId(), session}, exchange.request.body);
  if (message->isMalformed())
    return exchange.reply(400, kJsonType, message->answer());
  if (message->isBatch())
    throw Refusal(400, "this revision of the protocol has no batches");
  if (message->requests().empty())
    return exchange.reply(202);
  const Message::Request &request = message->requests().front();
  if (version != kStatelessVersion && (request.version.empty() || request.version == version))
    return exchange.reply(400, kJsonType, unsupportedVersionAnswer(version, request.id));
  if (request.version.empty() || request.isIncomplete)
    return exchange.reply(400, kJsonType, errorAnswer(ErrorCode::InvalidParameters, kIncompleteRequest, request.id));
  if (const std::string_view header = mismatchedHeader(exchange.request, request); !header.empty())
    return refuseHeader(exchange, header, request.id);
  if (request.error == ErrorCode::UnknownMethod)
    return exchange.reply(404, kJsonType, request.answer);
  const std::optional<Lease> named = holdNamed(protocol, exchange.request);
  reply(exchange, std::move(message), {.hasGone = [&] { return exchange.connection.peerHasGone(); }});
}

void post(Protocol &protocol, Exchange &exchange, const std::string &session) {
  requireJson(exchange.request);
  auto message = std::make_unique<Message>(protocol, Client{session, session}, exchange.request.body);
  for (const Message::Request &request : message->requests())
    if (!request.version.empty())
      return refuseHeader(exchange, kVersionHeader, request.id);
  if (message->isMalformed())
    return exchange.reply(400, kJsonType, message->answer());
  const std::optional<Lease> named = holdNamed(protocol, exchange.request);
  if (message->isInitialisation() && !named) { // A client that gets no id cannot end the sandbox as it leaves.
    exchange.replyHeaders.emplace_back(kSessionHeader, protocol.openSession()->id);
    exchange.replyHeaders.emplace_back("Access-Control-Expose-Headers", kSessionHeader);
  } else if (session.empty()) {
    throw Refusal(400, "the header Mcp-Session-Id is missing; initialize, with a protocolVersion, gives it");
  } else if (!protocol.store.find(session)) {
    refuseSession();
  }
  message->requests().empty() ? exchange.reply(202) : reply(exchange, std::move(message));
}

} // namespace

void serveStreamable(Protocol &protocol, Exchange &exchange) {
  answering(exchange, [&] {
    const Request &request = exchange.request;
    if (request.path != kStreamablePath)
      throw Refusal(404, "the server is at " + std::string(kStreamablePath));
    if (const auto version = request.header(kVersionHeader); version && !isSessionVersion(*version))
      return request.method == "POST" ? postWithoutSession(protocol, exchange, *version) : refuseMethod("POST");
    const std::string named = namedSession(request), session(request.header(kSessionHeader).value_or(""));
    if (request.method == "POST")
      return post(protocol, exchange, named.empty() ? session : named);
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
    return exchange.send(message == kNoMessage ? ":\n\n" : eventOf(message));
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
