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

void keep(const Visit &visit, const std::string &id, Sandbox sandbox) {
  const Lease made = visit.store.put(id == "new" ? SessionStore::randomId() : id, std::move(sandbox));
  JsonWriter json;
  visit.replyJson(json.beginObject().member("session_id", made->id).member("cwd", made->sandbox.cwd()).endObject());
}

} // namespace

void listSessions(const Visit &visit) {
  JsonWriter json;
  json.beginList();
  for (const std::shared_ptr<StoredSession> &session : visit.store.all()) {
    const auto idle = session->users ? SteadyClock::duration() : SteadyClock::now() - session->lastUsed.load();
    json.beginObject().member("id", session->id).member("cwd", session->sandbox.cwd());
    json.member("created_at", timestamp(session->created)).member("last_used_at", timestamp(SystemClock::now() - idle));
    json.member("memory", session->sandbox.memoryUsed()).endObject();
  }
  visit.replyJson(json.endList());
}

void deleteSession(const Visit &visit) {
  visit.store.remove(visit.session()->id);
  visit.exchange.reply(204);
}

void forkSession(const Visit &visit) {
  std::string id = "new";
  JsonBody body(visit.request.body);
  body.readFields({{"session_id", body.into(id)}});
  const Lease original = visit.session();
  visit.store.checkMemory();
  if (visit.store.find(id))
    throw Refusal(409, "there is a session '" + id + "' already");
  keep(visit, id, original->sandbox.fork());
}

void exportSnapshot(const Visit &visit) {
  const Lease session = visit.session();
  JsonWriter json;
  json.beginObject().member("version", kEnvelopeVersion).member("snapshot", Base64{session->sandbox.snapshot()});
  visit.replyJson(json.endObject());
}

void importSnapshot(const Visit &visit) {
  double version = 0;
  std::optional<std::string_view> encoded;
  JsonBody body(visit.request.body);
  body.readFields({{"version", body.into(version)}, {"snapshot", body.into(encoded)}});
  if (!encoded || version != kEnvelopeVersion)
    throw InvalidInput("the body must be what GET /session/{id}/snapshot gives, with a 'snapshot' and 'version' 1");
  visit.store.checkMemory();
  try {
    keep(visit, visit.values.front(), visit.store.options.restoreSandbox(fromBase64("snapshot", *encoded), {}));
  } catch (const SandboxError &error) {
    throw InvalidInput(error.what());
  }
}

} // namespace vshvm::servers
