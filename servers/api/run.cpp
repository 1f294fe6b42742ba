// POST /run
#include "servers/api/api.h"
#include "servers/api/json.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace vshvm::servers {
namespace {

std::string_view textOf(const JsonNode &node, std::string_view field) {
  if (node.kind != JsonNode::Kind::String)
    throw InvalidInput("'" + std::string(field) + "' must hold only strings");
  return node.text;
}

ExecOptions optionsOf(const JsonBody &body) {
  ExecOptions options;
  if (const std::optional<std::string_view> cwd = body.text("cwd"))
    options.cwd = *cwd;
  if (const JsonNode *env = body.find("env", JsonNode::Kind::Object))
    for (const JsonNode &member : *env)
      options.env[std::string(member.key)] = textOf(member, "env");
  if (const JsonNode *arguments = body.find("args", JsonNode::Kind::Array))
    for (const JsonNode &element : *arguments)
      options.arguments.push_back(textOf(element, "args"));
  return options;
}

Limits shortened(Limits limits, double seconds) {
  const std::chrono::duration<double> wanted(seconds);
  if (wanted < limits.time)
    limits.time = std::chrono::duration_cast<std::chrono::nanoseconds>(wanted);
  return limits;
}

std::string errorOf(const ExecResult &result) {
  if (result.limit == "cancelled" || result.limit == "deadlock" || result.limit == "internal_error")
    return std::string(result.limit);
  if (!result.limit.empty())
    return std::string(result.limit) + " limit exceeded";
  return result.status ? "exit status " + std::to_string(result.status) : "";
}

std::string describe(JsonObject json, const ExecResult &result, const StoredSession &session) {
  json.number("exit_code", result.status).text("cwd", result.cwd);
  json.raw("pager", result.isPaged ? "true" : "false").text("error", errorOf(result));
  if (!result.limit.empty())
    json.text("limit", result.limit);
  if (!session.id.empty())
    json.text("session_id", session.id);
  if (session.isUnsaved)
    json.text("warning", "this session could not be saved, so a restart would lose changes; see the server's log");
  return json.finish();
}

// One JSON object a line, or the same as server-sent events.
class EventStream {
public:
  explicit EventStream(Exchange &exchange)
      : exchange_(exchange), isSse_(contains(exchange.request.header("Accept").value_or(""), "text/event-stream")) {
    exchange.beginStream(isSse_ ? "text/event-stream" : "application/x-ndjson");
  }

  bool send(const std::string &json) { return exchange_.send(isSse_ ? "data: " + json + "\n\n" : json + '\n'); }
  bool sendOutput(std::string_view name, std::string_view bytes) {
    return bytes.empty() || send(JsonObject().bytes(name, bytes).finish());
  }
  // A character that is split between two writes waits in `held` for its end.
  OutputStream output(std::string_view name, std::string &held) {
    return [this, name, &held](std::string_view bytes) {
      const size_t whole = (held += bytes).size() - incompleteSuffixLength(held);
      const bool isRead = sendOutput(name, std::string_view(held).substr(0, whole));
      held.erase(0, whole);
      return isRead;
    };
  }

private:
  Exchange &exchange_;
  const bool isSse_;
};

void runStreaming(const Visit &visit, StoredSession &session, std::string_view script, ExecOptions &options) {
  EventStream events(visit.exchange);
  std::string heldOut, heldErr;
  options.onStdout = events.output("stdout", heldOut);
  options.onStderr = events.output("stderr", heldErr);
  ExecResult result;
  try {
    result = session.sandbox.exec(script, options);
  } catch (const SandboxError &error) {
    return void(events.send(JsonObject().text("error", error.what()).finish()));
  }
  visit.metrics.count(result);
  events.sendOutput("stdout", heldOut);
  events.sendOutput("stderr", heldErr);
  events.send(describe({}, result, session));
}

void runWhole(const Visit &visit, StoredSession &session, std::string_view script, ExecOptions &options) {
  options.wantsCombined = true;
  const ExecResult result = session.sandbox.exec(script, options);
  visit.metrics.count(result);
  JsonObject json;
  json.text("output", result.combined).bytes("stdout", result.out).bytes("stderr", result.err);
  visit.replyJson(describe(std::move(json), result, session));
}

} // namespace

void runScript(const Visit &visit) {
  const JsonBody body(visit.request.body,
                      {"script", "stdin", "stdin_base64", "args", "env", "cwd", "timeout", "stream", "background"});
  const std::optional<std::string_view> script = body.text("script");
  if (!script)
    throw InvalidInput(R"(the body needs a script, as in {"script": "echo hi"})");
  const std::optional<std::string> input = body.bytes("stdin");
  const std::optional<double> timeout = body.number("timeout");
  const bool streams = body.flag("stream"), isBackground = body.flag("background");
  ExecOptions options = optionsOf(body);
  options.input = input;
  if (timeout && !(*timeout > 0))
    throw InvalidInput("'timeout' must be above 0");
  if (isBackground && (streams || timeout || options.cwd || !options.env.empty() || !options.arguments.empty() ||
                       !input.value_or("").empty()))
    throw InvalidInput("'background' goes with no other field but 'script'");

  std::string id(visit.request.header("X-Session-ID").value_or(""));
  if (id == "new" || (id.empty() && isBackground))
    id = SessionStore::randomId();
  const Lease session = visit.store.open(id);
  const Change change(*session);
  if (!id.empty())
    visit.exchange.replyHeaders.emplace_back("X-Session-ID", id);
  if (timeout)
    options.limits = shortened(session->sandbox.limits(), *timeout);
  options.finishJobs = id.empty();
  visit.store.runStartup(*session);
  try {
    if (isBackground)
      visit.replyJson(JsonObject().text("session_id", id).raw("job", jobJson(session->jobs.start(*script))).finish(),
                      202);
    else
      (streams ? runStreaming : runWhole)(visit, *session, *script, options);
  } catch (const SandboxError &error) { // As for a directory that is not there.
    throw InvalidInput(error.what());
  }
}

} // namespace vshvm::servers
