#include "servers/api/api.h"

namespace vshvm::servers {
namespace {

void reportHealth(const Visit &visit) {
  JsonWriter json;
  json.beginObject().member("status", "ok").member("uptime", visit.metrics.uptime().count());
  visit.replyJson(json.member("sessions", visit.store.size()).endObject());
}

void reportMetrics(const Visit &visit) {
  visit.exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8",
                       visit.metrics.report(visit.store, visit.server));
}

struct Route {
  std::string_view method, path;
  void (*handler)(const Visit &);
};

constexpr Route kRoutes[] = {
    {"POST", "/run", runScript},
    {"POST", "/analyze", analyzeScript},
    {"GET", "/health", reportHealth},
    {"GET", "/metrics", reportMetrics},
    {"GET", "/terminal", serveTerminal},
    {"GET", "/sessions", listSessions},
    {"DELETE", "/session/*", deleteSession},
    {"POST", "/session/*/fork", forkSession},
    {"GET", "/session/*/snapshot", exportSnapshot},
    {"POST", "/session/*/snapshot", importSnapshot},
    {"GET", "/session/*/file", readFile},
    {"PUT", "/session/*/file", writeFile},
    {"GET", "/session/*/files", listFiles},
    {"GET", "/session/*/diff", showChanges},
    {"GET", "/session/*/jobs", listJobs},
    {"GET", "/session/*/jobs/*", readJob},
    {"DELETE", "/session/*/jobs/*", killJob},
};

bool matches(std::string_view path, const std::vector<std::string> &segments, std::vector<std::string> &values) {
  values.clear();
  for (const std::string &segment : segments) {
    if (path.empty())
      return false;
    const std::string_view part = path.substr(1, path.find('/', 1) - 1);
    if (part == "*")
      values.push_back(segment);
    else if (part != segment)
      return false;
    path.remove_prefix(part.size() + 1);
  }
  return path.empty();
}

HttpOptions withPublicPaths(HttpOptions options) {
  options.publicPaths = webFilePaths();
  options.publicPaths.emplace_back("/health");
  return options;
}

} // namespace

Lease Visit::session() const {
  std::optional<Lease> found = store.find(values.front());
  if (!found)
    throw Refusal(404, "there is no session '" + values.front() + "'");
  return std::move(*found);
}

void Visit::replyJson(JsonWriter &json, int status) const { exchange.reply(status, kJsonType, json.take() + '\n'); }

Api::Api(SessionStore &store, HttpOptions options)
    : store_(store), server_(withPublicPaths(std::move(options)), [this](Exchange &exchange) { route(exchange); }) {}

void Api::route(Exchange &exchange) {
  Visit visit{exchange, exchange.request, store_, metrics_, server_};
  const std::vector<std::string> segments = exchange.request.segments();
  std::string allowed;
  for (const Route &route : kRoutes) {
    if (!matches(route.path, segments, visit.values))
      continue;
    try {
      if (route.method == exchange.request.method)
        return route.handler(visit);
    } catch (const StoreFull &full) {
      throw Refusal(503, full.what(), {{"Retry-After", "1"}});
    }
    allowed.append(allowed.empty() ? "" : ", ").append(route.method);
  }
  if (!allowed.empty())
    throw Refusal(405, exchange.request.path + " takes " + allowed, {{"Allow", allowed}});
  serveWebFile(exchange);
}

} // namespace vshvm::servers
