// The Model Context Protocol's messages, whichever transport brings them.
#pragma once

#include "servers/session_store.h"

#include <vshvm/tools.h>

namespace vshvm {
struct JsonNode;
}

namespace vshvm::servers::mcp {

// JSON-RPC's.
enum class ErrorCode : int {
  Parse = -32700,
  InvalidRequest = -32600,
  UnknownMethod = -32601,
  InvalidParameters = -32602,
  Internal = -32603,
};

// `id` is JSON.
std::string errorAnswer(ErrorCode code, std::string_view message, std::string_view id = "null");
bool isSupportedVersion(std::string_view version);

struct ProtocolOptions {
  ToolOptions tools;
  std::vector<Mount> mounts; // For the description of the bash tool.
};

// What all clients share.
class Protocol {
public:
  Protocol(SessionStore &store, ProtocolOptions options) : store(store), options(std::move(options)) {}

  // Throws StoreFull.
  Lease openSession();

  SessionStore &store;
  const ProtocolOptions options;

private:
  friend class Message;
  // By session, and then by the id of the request: whether each call that has no answer yet is cancelled.
  using Calls = std::map<std::string, std::atomic<bool>>;

  std::mutex mutex_;
  std::map<std::string, Calls> calls_;
};

// One message or batch from a client. From its making, its calls can be cancelled, and its cancellations have effect.
class Message {
public:
  Message(Protocol &protocol, std::string session, std::string_view text);
  Message(const Message &) = delete;
  ~Message();

  bool isMalformed() const { return isMalformed_; }
  bool isInitialisation() const { return isInitialisation_; }
  bool hasRequests() const { return !requests_.empty(); }
  bool hasCalls() const;

  // Empty if nothing is to be sent. While a tool runs, it asks now and then whether the client has gone.
  std::string answer(const std::function<bool()> &hasGone = [] { return false; });

private:
  struct Request {
    std::string id;
    std::string answer; // If it is known already.
    std::string tool, arguments;
    std::atomic<bool> *isCancelled = nullptr; // Of a call.
  };

  void read(const JsonNode &message);
  void readCall(Request &request, const JsonNode *parameters);
  void cancel(const JsonNode *parameters);
  std::string resultOf(const Request &request, const std::function<bool()> &hasGone);

  Protocol &protocol_;
  const std::string session_;
  std::vector<Request> requests_;
  bool isBatch_ = false, isMalformed_ = false, isInitialisation_ = false;
};

} // namespace vshvm::servers::mcp
