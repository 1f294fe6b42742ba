#include "servers/mcp/answers.h"

#include "host/text.h"

#include <vshvm/tools.h>

#include <algorithm>

namespace vshvm::servers::mcp {
namespace {

// The latest first.
constexpr std::string_view kVersions[] = {kStatelessVersion, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr RawJson kCapabilities{R"({"tools":{}})"};

JsonWriter beginAnswer(std::string_view id) {
  JsonWriter json;
  json.beginObject().member("jsonrpc", "2.0").member("id", RawJson{id});
  return json;
}

JsonWriter beginError(ErrorCode code, std::string_view message, std::string_view id) {
  JsonWriter json = beginAnswer(id);
  json.key("error").beginObject().member("code", static_cast<int>(code));
  json.member("message", keepHeadAndTail(message, 1000));
  return json;
}

void writeServerInfo(JsonWriter &json) {
  json.beginObject().member("name", "vshvm").member("version", version()).endObject();
}

} // namespace

bool isSessionVersion(std::string_view version) {
  return version != kStatelessVersion && std::ranges::count(kVersions, version) != 0;
}

std::string errorAnswer(ErrorCode code, std::string_view message, std::string_view id) {
  return beginError(code, message, id).endObject().endObject().take();
}

std::string unsupportedVersionAnswer(std::string_view wanted, std::string_view id) {
  JsonWriter json =
      beginError(ErrorCode::UnsupportedVersion, joinAll("the protocol version '", wanted, "' is not supported"), id);
  json.key("data").beginObject().key("supported").list(kVersions).member("requested", wanted);
  return json.endObject().endObject().endObject().take();
}

std::string progressNotice(std::string_view token, int64_t seconds) {
  JsonWriter json;
  json.beginObject().member("jsonrpc", "2.0").member("method", "notifications/progress").key("params").beginObject();
  json.member("progressToken", RawJson{token}).member("progress", seconds);
  return json.member("message", joinAll("running for ", seconds, " s")).endObject().endObject().take();
}

ResultAnswer::ResultAnswer(std::string_view id, bool isStateless) : json(beginAnswer(id)), isStateless_(isStateless) {
  json.key("result").beginObject();
  if (!isStateless)
    return;
  writeServerInfo(
      json.member("resultType", "complete").key("_meta").beginObject().key("io.modelcontextprotocol/serverInfo"));
  json.endObject();
}

void ResultAnswer::forbidCaching() {
  if (isStateless_)
    json.member("ttlMs", 0).member("cacheScope", "private");
}

std::string initializeAnswer(std::string_view id, std::string_view wantedVersion) {
  ResultAnswer answer(id, /*isStateless=*/false);
  answer.json.member("protocolVersion", isSessionVersion(wantedVersion) ? wantedVersion : kVersions[1]);
  writeServerInfo(answer.json.member("capabilities", kCapabilities).key("serverInfo"));
  return answer.take();
}

std::string discoverAnswer(std::string_view id) {
  ResultAnswer answer(id, /*isStateless=*/true);
  answer.json.key("supportedVersions").list(kVersions).member("capabilities", kCapabilities);
  answer.forbidCaching();
  return answer.take();
}

} // namespace vshvm::servers::mcp
