// JSON-RPC's answers, and the revisions of the protocol.
#pragma once

#include "host/json_writer.h"

namespace vshvm::servers::mcp {

enum class ErrorCode : int {
  Parse = -32700,
  InvalidRequest = -32600,
  UnknownMethod = -32601,
  InvalidParameters = -32602,
  Internal = -32603,
  HeaderMismatch = -32020,
  UnsupportedVersion = -32022,
};

// In this one there is no `initialize` and no session: each request names the revision itself.
inline constexpr std::string_view kStatelessVersion = "2026-07-28";
inline constexpr std::string_view kIncompleteRequest =
    "the request's _meta needs io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities";
// Whether it is one of the earlier ones.
bool isSessionVersion(std::string_view version);

// In all of these, `id` is JSON.
std::string errorAnswer(ErrorCode code, std::string_view message, std::string_view id = "null");
std::string unsupportedVersionAnswer(std::string_view wanted, std::string_view id);
std::string progressNotice(std::string_view token, int64_t seconds);

// Write the result's members to `json`, and then take the whole.
class ResultAnswer {
public:
  ResultAnswer(std::string_view id, bool isStateless);

  // For a result that the stateless revision lets clients keep.
  void forbidCaching();
  std::string take() { return json.endObject().endObject().take(); }

  JsonWriter json;

private:
  const bool isStateless_;
};

std::string initializeAnswer(std::string_view id, std::string_view wantedVersion);
std::string discoverAnswer(std::string_view id);

} // namespace vshvm::servers::mcp
