#include "servers/mcp/protocol.h"

#include "host/json_document.h"
#include "host/text.h"
#include "servers/mcp/tool_forms.h"

#include <algorithm>
#include <utility>

namespace vshvm::servers::mcp {
namespace {

using Kind = JsonNode::Kind;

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

// From the request's _meta. False if it has been refused.
bool readVersion(Message::Request &request, const JsonNode *parameters) {
  const JsonNode *meta = member(parameters, "_meta", Kind::Object);
  const JsonNode *version = member(meta, "io.modelcontextprotocol/protocolVersion", Kind::String);
  if (version && !isSessionVersion(version->text))
    request.version = version->text;
  if (request.version.empty() && request.method != "server/discover")
    return true;
  if (!request.version.empty() && request.version != kStatelessVersion) {
    request.error = ErrorCode::UnsupportedVersion;
    request.answer = unsupportedVersionAnswer(request.version, request.id);
  } else if (request.version.empty() || !member(meta, "io.modelcontextprotocol/clientCapabilities", Kind::Object)) {
    request.isIncomplete = true;
    request.refuse(ErrorCode::InvalidParameters, kIncompleteRequest);
  }
  return !request.error;
}

} // namespace

Lease Protocol::openSession(const std::string &id) {
  Lease lease = store.open(id);
  lease->terminals = 1; // Its jobs run only during calls, or the model would miss what they write.
  return lease;
}

void Protocol::showHints(const ToolResult &result) {
  constexpr size_t kMostHints = 100;
  for (const std::string &hint : hintsFor(result.missing, result.unsupported)) {
    const std::lock_guard lock(mutex_);
    if (options.onHint && shownHints_.size() < kMostHints && shownHints_.insert(hint).second)
      options.onHint(hint);
  }
}

void Message::Request::refuse(ErrorCode code, std::string_view why) {
  error = code;
  answer = errorAnswer(code, why, id);
}

Message::Message(Protocol &protocol, Client client, std::string_view text)
    : protocol_(protocol), client_(std::move(client)) {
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
  Protocol::Calls &calls = protocol_.calls_[client_.id];
  for (const Request &request : requests_)
    if (request.isCancelled)
      calls.erase(request.id);
  if (calls.empty())
    protocol_.calls_.erase(client_.id);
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
  request.method = method->text;
  if (parameters && parameters->kind != Kind::Object)
    request.refuse(ErrorCode::InvalidParameters, R"("params" must be an object)");
  else if (readVersion(request, parameters))
    readMethod(request, parameters);
  requests_.push_back(std::move(request));
}

void Message::readMethod(Request &request, const JsonNode *parameters) {
  const bool isStateless = !request.version.empty();
  if (request.method == "initialize" && !isStateless) {
    const JsonNode *wanted = member(parameters, "protocolVersion", Kind::String);
    if (!wanted)
      return request.refuse(ErrorCode::InvalidParameters, R"(initialize needs a "protocolVersion")");
    request.answer = initializeAnswer(request.id, wanted->text);
    isInitialisation_ = !isBatch_;
  } else if (request.method == "ping" && !isStateless) {
    request.answer = ResultAnswer(request.id, isStateless).take();
  } else if (request.method == "server/discover") {
    request.answer = discoverAnswer(request.id);
  } else if (request.method == "tools/call") {
    readCall(request, parameters);
  } else if (request.method != "tools/list") {
    request.refuse(ErrorCode::UnknownMethod, "unknown method '" + request.method + "'");
  }
}

void Message::readCall(Request &request, const JsonNode *parameters) {
  const JsonNode *name = member(parameters, "name", Kind::String);
  if (!name)
    return request.refuse(ErrorCode::InvalidParameters, R"(tools/call needs a "name")");
  request.tool = name->text;
  if (!isToolName(name->text))
    return request.refuse(ErrorCode::InvalidParameters, "unknown tool '" + std::string(name->text) + "'");
  const JsonNode *arguments = parameters->find("arguments");
  if (arguments && arguments->kind != Kind::Object)
    return request.refuse(ErrorCode::InvalidParameters, R"("arguments" must be an object)");
  if (const JsonNode *handle = arguments && client_.session.empty() ? arguments->find(kHandleName) : nullptr)
    request.handle = handle->kind == Kind::String ? handle->text : handle->source;
  if (const JsonNode *meta = member(parameters, "_meta", Kind::Object); meta && meta->find("progressToken"))
    request.progressToken = idOf(*meta->find("progressToken"));
  request.arguments = arguments ? arguments->source : "{}";
  if (client_.session.empty())
    request.arguments = withoutHandle(request.arguments);
  const std::lock_guard lock(protocol_.mutex_);
  Protocol::Calls &calls = protocol_.calls_[client_.id];
  if (calls.size() == kMostCalls)
    return request.refuse(ErrorCode::InvalidRequest, std::to_string(kMostCalls) + " calls are waiting already");
  if (calls.contains(request.id))
    return request.refuse(ErrorCode::InvalidRequest, "another call has that id");
  request.isCancelled = &calls[request.id];
}

void Message::cancel(const JsonNode *parameters) {
  const JsonNode *id = parameters ? parameters->find("requestId") : nullptr;
  const std::lock_guard lock(protocol_.mutex_);
  if (const auto calls = protocol_.calls_.find(client_.id); id && calls != protocol_.calls_.end())
    if (const auto call = calls->second.find(idOf(*id)); call != calls->second.end())
      call->second = true;
}

Lease Message::findSession() {
  std::optional<Lease> lease = protocol_.store.find(client_.session);
  if (!lease)
    throw SandboxError("the session has ended");
  return std::move(*lease);
}

std::string Message::listTools(const Request &request) {
  const bool takesHandles = client_.session.empty();
  const Lease lease = takesHandles ? protocol_.store.open("") : findSession();
  ResultAnswer answer(request.id, !request.version.empty());
  writeToolList(answer.json, lease->sandbox, protocol_.options.mounts, takesHandles);
  answer.forbidCaching();
  return answer.take();
}

// Each of these three gives nothing if the call has been cancelled.
std::optional<ToolResult> Message::runTool(Session &session, const Request &request, const Link &link) {
  protocol_.store.checkMemory();
  ToolCall call(session, request.tool, request.arguments, protocol_.options.tools);
  const SteadyClock::time_point start = SteadyClock::now();
  for (std::chrono::seconds reported(0); !call.runFor(kCancellationInterval);) {
    if (*request.isCancelled || link.hasGone())
      return std::nullopt;
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(SteadyClock::now() - start);
    if (std::exchange(reported, elapsed) != elapsed && !request.progressToken.empty())
      link.notify(progressNotice(request.progressToken, elapsed.count()));
  }
  ToolResult result = call.finish();
  protocol_.showHints(result);
  return result;
}

std::optional<ToolResult> Message::callByHandle(const Request &request, const Link &link) {
  const bool isNew = request.handle.empty();
  const std::string handle = isNew ? SessionStore::randomId() : request.handle;
  // The prefix keeps a model out of the sandboxes that have names.
  const std::string id = "handle:" + handle;
  const std::optional<Lease> lease = isNew ? protocol_.openSession(id) : protocol_.store.find(id);
  if (!lease) {
    const std::string problem = joinAll("there is no sandbox '", handle.substr(0, kLongestId),
                                        "', or it has expired; leave out \"", kHandleName, "\" to get a new one");
    return ToolResult{problem, jsonObject("error", problem), true};
  }
  std::optional<ToolResult> result = runTool((*lease)->sandbox, request, link);
  if (result)
    addHandle(*result, handle, isNew);
  return result;
}

std::string Message::callTool(const Request &request, const Link &link) {
  if (*request.isCancelled || link.hasGone())
    return "";
  const std::optional<ToolResult> result =
      client_.session.empty() ? callByHandle(request, link) : runTool(findSession()->sandbox, request, link);
  if (!result)
    return "";
  ResultAnswer answer(request.id, !request.version.empty());
  writeCallResult(answer.json, *result);
  return answer.take();
}

std::string Message::answer(const Link &link) {
  std::string all;
  for (Request &request : requests_) {
    try {
      if (request.answer.empty())
        request.answer = request.isCancelled ? callTool(request, link) : listTools(request);
    } catch (const std::exception &error) {
      request.answer = errorAnswer(ErrorCode::Internal, error.what(), request.id);
    }
    all.append(all.empty() || request.answer.empty() ? "" : ",").append(request.answer);
  }
  return isBatch_ && !all.empty() ? '[' + all + ']' : all;
}

} // namespace vshvm::servers::mcp
