#include "servers/mcp/protocol.h"

#include "host/json_document.h"
#include "host/json_writer.h"

#include <algorithm>

namespace vshvm::servers::mcp {
namespace {

using Kind = JsonNode::Kind;

// The latest first.
constexpr std::string_view kVersions[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr size_t kMostCalls = 256; // Of one client, without an answer.
constexpr size_t kLongestId = 1024;
constexpr std::chrono::milliseconds kCancellationInterval(10);

const JsonNode *member(const JsonNode *object, std::string_view name, Kind kind) {
  const JsonNode *found = object && object->kind == Kind::Object ? object->find(name) : nullptr;
  return found && found->kind == kind ? found : nullptr;
}

// As JSON, in one spelling. Empty unless it is a string or an integer.
std::string idOf(const JsonNode &id) {
  if (id.kind == Kind::String && id.text.size() <= kLongestId)
    return JsonWriter().value(id.text).take();
  const bool isInteger = id.kind == Kind::Number && id.source.find_first_of(".eE") == kNotFound;
  return isInteger && id.source.size() <= kLongestId ? std::string(id.source) : "";
}

JsonWriter beginAnswer(std::string_view id) {
  JsonWriter json;
  json.beginObject().member("jsonrpc", "2.0").member("id", RawJson{id});
  return json;
}

std::string resultAnswer(std::string_view id, std::string_view result) {
  return beginAnswer(id).member("result", RawJson{result}).endObject().take();
}

std::string greeting(std::string_view wanted) {
  JsonWriter json;
  json.beginObject().member("protocolVersion", isSupportedVersion(wanted) ? wanted : kVersions[0]);
  json.key("capabilities").beginObject().key("tools").beginObject().endObject().endObject();
  json.key("serverInfo").beginObject().member("name", "vshvm").member("version", version()).endObject();
  return json.endObject().take();
}

std::string toolList(const Session &session, std::span<const Mount> mounts) {
  std::vector<ToolDefinition> tools = toolDefinitions();
  tools.front().description = describeSandbox(session, mounts);
  JsonWriter json;
  json.beginObject().key("tools").beginList();
  for (const ToolDefinition &tool : tools)
    json.value(RawJson{formatTool(tool, ToolProvider::Mcp)});
  return json.endList().endObject().take();
}

std::string callResult(const ToolResult &result) {
  JsonWriter json;
  json.beginObject().key("content").beginList();
  json.beginObject().member("type", "text").member("text", result.text).endObject().endList();
  return json.member("structuredContent", RawJson{result.json}).member("isError", result.isError).endObject().take();
}

} // namespace

std::string errorAnswer(ErrorCode code, std::string_view message, std::string_view id) {
  JsonWriter json = beginAnswer(id);
  json.key("error").beginObject().member("code", static_cast<int>(code));
  return json.member("message", keepHeadAndTail(message, 1000)).endObject().endObject().take();
}

bool isSupportedVersion(std::string_view version) {
  return std::find(std::begin(kVersions), std::end(kVersions), version) != std::end(kVersions);
}

Lease Protocol::openSession() {
  Lease lease = store.open(SessionStore::randomId());
  ++lease->terminals; // Its jobs run only during calls, or the model would miss what they write.
  return lease;
}

Message::Message(Protocol &protocol, std::string session, std::string_view text)
    : protocol_(protocol), session_(std::move(session)) {
  const auto refuse = [&](ErrorCode code, std::string_view why) {
    requests_.push_back({.answer = errorAnswer(code, why)});
    isMalformed_ = true;
  };
  JsonDocument document;
  const JsonNode *root = nullptr;
  try {
    root = &document.parse(text);
  } catch (const InvalidInput &invalid) {
    refuse(ErrorCode::Parse, invalid.what());
    return;
  }
  if (root->kind != Kind::Array) {
    read(*root);
    return;
  }
  size_t count = 0;
  for (auto each = root->begin(); each != root->end(); ++each)
    ++count;
  if (count == 0 || count > kMostCalls) {
    refuse(ErrorCode::InvalidRequest, "a batch must have from 1 to " + std::to_string(kMostCalls) + " messages");
    return;
  }
  isBatch_ = true;
  for (const JsonNode &each : *root)
    read(each);
}

Message::~Message() {
  if (!hasCalls())
    return;
  const std::lock_guard lock(protocol_.mutex_);
  Protocol::Calls &calls = protocol_.calls_[session_];
  for (const Request &request : requests_)
    if (request.isCancelled)
      calls.erase(request.id);
  if (calls.empty())
    protocol_.calls_.erase(session_);
}

bool Message::hasCalls() const {
  return std::any_of(requests_.begin(), requests_.end(), [](const Request &request) { return request.isCancelled; });
}

void Message::read(const JsonNode &message) {
  const JsonNode *id = nullptr;
  bool isResponse = false;
  for (const JsonNode &each : message) {
    id = each.key == "id" ? &each : id;
    isResponse |= each.key == "result" || each.key == "error";
  }
  const JsonNode *edition = member(&message, "jsonrpc", Kind::String),
                 *method = member(&message, "method", Kind::String);
  Request request{.id = id ? idOf(*id) : ""};
  const char *problem = !edition || edition->text != "2.0" ? R"(a message must be an object with "jsonrpc": "2.0")"
                        : !method                          ? R"(a request needs a "method", which is a string)"
                        : id && request.id.empty()         ? "an id must be an integer or a short string"
                                                           : nullptr;
  if (edition && isResponse && !method) // Answering a response could go on for ever.
    return;
  if (problem) {
    requests_.push_back(
        {.answer = errorAnswer(ErrorCode::InvalidRequest, problem, request.id.empty() ? "null" : request.id)});
    isMalformed_ = !isBatch_;
    return;
  }
  const JsonNode *parameters = message.find("params");
  if (!id)
    return method->text == "notifications/cancelled" ? cancel(parameters) : void();
  const auto refuse = [&](ErrorCode code, std::string_view why) {
    request.answer = errorAnswer(code, why, request.id);
  };
  if (parameters && parameters->kind != Kind::Object) {
    refuse(ErrorCode::InvalidParameters, R"("params" must be an object)");
  } else if (method->text == "initialize") {
    const JsonNode *wanted = member(parameters, "protocolVersion", Kind::String);
    if (wanted)
      request.answer = resultAnswer(request.id, greeting(wanted->text));
    else
      refuse(ErrorCode::InvalidParameters, R"(initialize needs a "protocolVersion")");
    isInitialisation_ = wanted && !isBatch_;
  } else if (method->text == "ping") {
    request.answer = resultAnswer(request.id, "{}");
  } else if (method->text == "tools/call") {
    readCall(request, parameters);
  } else if (method->text != "tools/list") {
    refuse(ErrorCode::UnknownMethod, "unknown method '" + std::string(method->text) + "'");
  }
  requests_.push_back(std::move(request));
}

void Message::readCall(Request &request, const JsonNode *parameters) {
  const auto refuse = [&](ErrorCode code, std::string_view why) {
    request.answer = errorAnswer(code, why, request.id);
  };
  const JsonNode *name = member(parameters, "name", Kind::String);
  if (!name)
    return refuse(ErrorCode::InvalidParameters, R"(tools/call needs a "name")");
  if (!isToolName(name->text))
    return refuse(ErrorCode::InvalidParameters, "unknown tool '" + std::string(name->text) + "'");
  const JsonNode *arguments = parameters->find("arguments");
  if (arguments && arguments->kind != Kind::Object)
    return refuse(ErrorCode::InvalidParameters, R"("arguments" must be an object)");
  request.tool = name->text;
  request.arguments = arguments ? arguments->source : "{}";
  const std::lock_guard lock(protocol_.mutex_);
  Protocol::Calls &calls = protocol_.calls_[session_];
  if (calls.size() == kMostCalls)
    return refuse(ErrorCode::InvalidRequest, std::to_string(kMostCalls) + " calls are waiting already");
  if (calls.contains(request.id))
    return refuse(ErrorCode::InvalidRequest, "another call has that id");
  request.isCancelled = &calls[request.id];
}

void Message::cancel(const JsonNode *parameters) {
  const JsonNode *id = parameters ? parameters->find("requestId") : nullptr;
  const std::lock_guard lock(protocol_.mutex_);
  if (const auto calls = protocol_.calls_.find(session_); id && calls != protocol_.calls_.end())
    if (const auto call = calls->second.find(idOf(*id)); call != calls->second.end())
      call->second = true;
}

// Of tools/call or tools/list. Empty if it has been cancelled.
std::string Message::resultOf(const Request &request, const std::function<bool()> &hasGone) {
  const std::optional<Lease> lease = protocol_.store.find(session_);
  if (!lease)
    throw SandboxError("the session has ended");
  if (!request.isCancelled)
    return toolList((*lease)->sandbox, protocol_.options.mounts);
  if (*request.isCancelled || hasGone())
    return "";
  protocol_.store.checkMemory();
  ToolCall call((*lease)->sandbox, request.tool, request.arguments, protocol_.options.tools);
  while (!call.runFor(kCancellationInterval))
    if (*request.isCancelled || hasGone())
      return "";
  return callResult(call.finish());
}

std::string Message::answer(const std::function<bool()> &hasGone) {
  std::string all;
  for (Request &request : requests_) {
    try {
      if (request.answer.empty())
        if (const std::string result = resultOf(request, hasGone); !result.empty())
          request.answer = resultAnswer(request.id, result);
    } catch (const std::exception &error) {
      request.answer = errorAnswer(ErrorCode::Internal, error.what(), request.id);
    }
    all.append(all.empty() || request.answer.empty() ? "" : ",").append(request.answer);
  }
  return isBatch_ && !all.empty() ? '[' + all + ']' : all;
}

} // namespace vshvm::servers::mcp
