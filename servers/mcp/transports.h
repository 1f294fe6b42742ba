// The protocol's two transports over HTTP. Each is a handler for an HttpServer.
#pragma once

#include "servers/http.h"
#include "servers/mcp/channel.h"

namespace vshvm::servers::mcp {

inline constexpr std::string_view kStreamablePath = "/mcp", kEventsPath = "/sse";

// Each POST gets its own answer, and a header names the session. In the stateless revision, the URL's parameter
// `sandbox` does, or else each call.
void serveStreamable(Protocol &protocol, Exchange &exchange);

// The older one: a session lasts as long as a stream of events, which brings the answers to what is posted.
class EventTransport {
public:
  explicit EventTransport(Protocol &protocol) : protocol_(protocol) {}

  void serve(Exchange &exchange);

private:
  void stream(Exchange &exchange);
  void post(Exchange &exchange);

  Protocol &protocol_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Channel>> channels_;
};

} // namespace vshvm::servers::mcp
