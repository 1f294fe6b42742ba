// POST /run and POST /analyze
#include "servers/api/api.h"
#include "servers/api/json.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace vshvm::servers {
namespace {

constexpr const char *kScriptIsMissing = R"(the body needs a script, as in {"script": "echo hi"})";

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

// Ends the object.
JsonWriter &writeEnding(const Visit &visit, JsonWriter &json, const ExecResult &result, const Lease &session) {
  json.member("exit_code", result.status).member("cwd", result.cwd);
  json.member("pager", result.isPaged).member("error", errorOf(result));
  if (!result.limit.empty())
    json.member("limit", result.limit);
  if (result.usedHostPrograms)
    json.member("used_host_programs", true);
  if (!result.unsupported.empty())
    json.key("unsupported").list(result.unsupported);
  if (const std::vector<std::string> hints = hintsFor(result.missing, result.unsupported); !hints.empty())
    json.key("hints").list(hints);
  if (!session->id.empty())
    json.member("session_id", session->id);
  if (session.isNew)
    json.member("is_new", true);
  if (session->isUnsaved)
    json.member("warning", "this session could not be saved, so a restart would lose changes; see the server's log");
  else if (visit.request.header("X-Session-ID") == "new")
    json.member("warning",
                "'X-Session-ID: new' starts afresh each time; to go on in this session, send its id, " + session->id);
  return json.endObject();
}

// One JSON object a line, or the same as server-sent events.
class EventStream {
public:
  explicit EventStream(Exchange &exchange)
      : exchange_(exchange), isSse_(contains(exchange.request.header("Accept").value_or(""), "text/event-stream")) {
    exchange.beginStream(isSse_ ? "text/event-stream" : "application/x-ndjson");
  }

  bool send(const std::string &json) { return exchange_.send(isSse_ ? "data: " + json + "\n\n" : json + '\n'); }
  bool sendOutput(const std::string &name, std::string_view bytes) {
    JsonWriter json;
    writeBytes(json.beginObject(), name, bytes);
    return bytes.empty() || send(json.endObject().take());
  }
  // A character that is split between two writes waits in `held` for its end.
  OutputStream output(const std::string &name, std::string &held) {
    return [this, name, &held](std::string_view bytes) {
      held += bytes;
      const size_t whole = held.size() - incompleteSuffixLength(held);
      const bool isRead = sendOutput(name, std::string_view(held).substr(0, whole));
      held.erase(0, whole);
      return isRead;
    };
  }

private:
  Exchange &exchange_;
  const bool isSse_;
};

void runStreaming(const Visit &visit, const Lease &session, std::string_view script, ExecOptions &options) {
  EventStream events(visit.exchange);
  std::string heldOut, heldErr;
  options.onStdout = events.output("stdout", heldOut);
  options.onStderr = events.output("stderr", heldErr);
  ExecResult result;
  try {
    result = session->sandbox.exec(script, options);
  } catch (const SandboxError &error) {
    events.send(jsonObject("error", error.what()));
    return;
  }
  visit.metrics.count(result);
  events.sendOutput("stdout", heldOut);
  events.sendOutput("stderr", heldErr);
  JsonWriter json;
  events.send(writeEnding(visit, json.beginObject(), result, session).take());
}

void runWhole(const Visit &visit, const Lease &session, std::string_view script, ExecOptions &options) {
  options.wantsCombined = true;
  const ExecResult result = session->sandbox.exec(script, options);
  visit.metrics.count(result);
  JsonWriter json;
  json.beginObject().member("output", result.combined);
  writeBytes(json, "stdout", result.out);
  writeBytes(json, "stderr", result.err);
  visit.replyJson(writeEnding(visit, json, result, session));
}

void startJob(const Visit &visit, const Lease &session, std::string_view script) {
  JsonWriter json;
  json.beginObject().member("session_id", session->id).key("job").beginObject();
  writeJob(json, session->jobs.start(script));
  visit.replyJson(json.endObject().endObject(), 202);
}

} // namespace

void runScript(const Visit &visit) {
  ExecOptions options;
  std::optional<std::string_view> script, encodedInput;
  std::optional<double> timeout;
  bool streams = false, isBackground = false;
  JsonBody body(visit.request.body);
  body.readFields({{"script", body.into(script)},
                   {"stdin_base64", body.into(encodedInput)},
                   {"timeout", body.into(timeout)},
                   {"stream", body.into(streams)},
                   {"background", body.into(isBackground)}},
                  &options);
  if (!script)
    throw InvalidInput(kScriptIsMissing);
  if (options.input && encodedInput)
    throw InvalidInput("'stdin' must be absent if 'stdin_base64' is given");
  const std::string decodedInput = fromBase64("stdin_base64", encodedInput.value_or(""));
  if (encodedInput)
    options.input = decodedInput;
  if (timeout && !(*timeout > 0))
    throw InvalidInput("'timeout' must be above 0");
  if (isBackground && (streams || timeout || options.cwd || !options.env.empty() || !options.arguments.empty() ||
                       !options.input.value_or("").empty()))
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
      startJob(visit, session, *script);
    else if (streams)
      runStreaming(visit, session, *script, options);
    else
      runWhole(visit, session, *script, options);
  } catch (const SandboxError &error) { // As for a directory that is not there.
    throw InvalidInput(error.what());
  }
}

void analyzeScript(const Visit &visit) {
  std::optional<std::string_view> script;
  JsonBody body(visit.request.body);
  body.readFields({{"script", body.into(script)}});
  if (!script)
    throw InvalidInput(kScriptIsMissing);
  std::optional<Lease> found = visit.store.find(std::string(visit.request.header("X-Session-ID").value_or("")));
  const Lease session = found ? std::move(*found) : visit.store.open("");
  visit.store.runStartup(*session);
  try {
    visit.exchange.reply(200, kJsonType, session->sandbox.analyze(*script).json() + '\n');
  } catch (const SandboxError &error) {
    throw InvalidInput(error.what());
  }
}

} // namespace vshvm::servers
