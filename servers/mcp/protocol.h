// The Model Context Protocol's messages, whichever transport brings them.
#pragma once

#include "servers/mcp/answers.h"
#include "servers/session_store.h"

#include <vshvm/tools.h>

#include <set>

namespace vshvm {
struct JsonNode;
}

namespace vshvm::servers::mcp {

struct ProtocolOptions {
  ToolOptions tools;
  std::vector<Mount> mounts;                       // For the description of the bash tool.
  std::function<void(const std::string &)> onHint; // For the server's owner, once for each.
};

// What all clients share.
class Protocol {
public:
  Protocol(SessionStore &store, ProtocolOptions options) : store(store), options(std::move(options)) {}

  // Throws StoreFull.
  Lease openSession(const std::string &id = SessionStore::randomId());

  SessionStore &store;
  const ProtocolOptions options;

private:
  friend class Message;
  // By session, and then by the id of the request: whether each call that has no answer yet is cancelled.
  using Calls = std::map<std::string, std::atomic<bool>>;

  void showHints(const ToolResult &result);

  std::mutex mutex_;
  std::map<std::string, Calls> calls_;
  std::set<std::string> shownHints_;
};

struct Client {
  std::string id;      // The ids of its requests are its own.
  std::string session; // Empty if each call names its sandbox.
};

// How a message reaches its client while a tool runs.
struct Link {
  std::function<bool()> hasGone = [] { return false; };
  std::function<void(std::string_view notice)> notify = [](std::string_view) {};
};

// One message or batch from a client. From its making, its calls can be cancelled, and its cancellations have effect.
class Message {
public:
  struct Request {
    std::string id, method;
    std::string version; // If it names one of those that have no sessions.
    std::string answer;  // If it is known already.
    std::optional<ErrorCode> error;
    bool isIncomplete = false; // It lacks what the stateless revision wants of every request.
    // Of a call.
    std::string tool, arguments, handle, progressToken;
    std::atomic<bool> *isCancelled = nullptr;

    void refuse(ErrorCode code, std::string_view why);
  };

  Message(Protocol &protocol, Client client, std::string_view text);
  Message(const Message &) = delete;
  ~Message();

  bool isMalformed() const { return isMalformed_; }
  bool isInitialisation() const { return isInitialisation_; }
  bool isBatch() const { return isBatch_; }
  std::span<const Request> requests() const { return requests_; }
  bool hasCalls() const;

  // Empty if nothing is to be sent.
  std::string answer(const Link &link = {});

private:
  void read(const JsonNode &message);
  void readMethod(Request &request, const JsonNode *parameters);
  void readCall(Request &request, const JsonNode *parameters);
  void cancel(const JsonNode *parameters);
  Lease findSession();
  std::string listTools(const Request &request);
  std::string callTool(const Request &request, const Link &link);
  std::optional<ToolResult> callByHandle(const Request &request, const Link &link);
  std::optional<ToolResult> runTool(Session &session, const Request &request, const Link &link);

  Protocol &protocol_;
  const Client client_;
  std::vector<Request> requests_;
  bool isBatch_ = false, isMalformed_ = false, isInitialisation_ = false;
};

} // namespace vshvm::servers::mcp
