// Listing, destroying, forking, exporting and importing sessions.
#include "servers/api/api.h"
#include "servers/api/json.h"

#include <ctime>

namespace vshvm::servers {
namespace {

using SystemClock = std::chrono::system_clock;

constexpr int kEnvelopeVersion = 1;

std::string timestamp(SystemClock::time_point time) {
  const time_t seconds = SystemClock::to_time_t(time);
  tm fields{};
  char text[32];
  return {text, std::strftime(text, sizeof text, "%FT%TZ", gmtime_r(&seconds, &fields))};
}

std::string sessionJson(const std::shared_ptr<StoredSession> &session) {
  const auto idle = session->users ? SteadyClock::duration() : SteadyClock::now() - session->lastUsed.load();
  return JsonObject()
      .text("id", session->id)
      .text("cwd", session->sandbox.cwd())
      .text("created_at", timestamp(session->created))
      .text("last_used_at", timestamp(SystemClock::now() - idle))
      .number("memory", session->sandbox.memoryUsed())
      .finish();
}

void keep(const Visit &visit, const std::string &id, Sandbox sandbox) {
  const Lease made = visit.store.put(id == "new" ? SessionStore::randomId() : id, std::move(sandbox));
  visit.replyJson(JsonObject().text("session_id", made->id).text("cwd", made->sandbox.cwd()).finish());
}

} // namespace

void listSessions(const Visit &visit) { visit.replyJson(jsonList(visit.store.all(), sessionJson)); }

void deleteSession(const Visit &visit) {
  visit.store.remove(visit.session()->id);
  visit.exchange.reply(204);
}

void forkSession(const Visit &visit) {
  const std::string id(JsonBody(visit.request.body, {"session_id"}).text("session_id").value_or("new"));
  const Lease original = visit.session();
  visit.store.checkMemory();
  if (visit.store.find(id))
    throw Refusal(409, "there is a session '" + id + "' already");
  keep(visit, id, original->sandbox.fork());
}

void exportSnapshot(const Visit &visit) {
  const Lease session = visit.session();
  visit.replyJson(
      JsonObject().number("version", kEnvelopeVersion).base64("snapshot", session->sandbox.snapshot()).finish());
}

void importSnapshot(const Visit &visit) {
  const JsonBody body(visit.request.body, {"version", "snapshot"});
  const std::optional<std::string_view> encoded = body.text("snapshot");
  if (!encoded || body.number("version") != kEnvelopeVersion)
    throw InvalidInput("the body must be what GET /session/{id}/snapshot gives, with a 'snapshot' and 'version' 1");
  visit.store.checkMemory();
  try {
    keep(visit, visit.values.front(), visit.store.options.restoreSandbox(fromBase64("snapshot", *encoded)));
  } catch (const SandboxError &error) {
    throw InvalidInput(error.what());
  }
}

} // namespace vshvm::servers
