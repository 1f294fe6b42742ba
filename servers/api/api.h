// The routes of `vshvm serve`. docs/openapi.json describes them.
#pragma once

#include "host/json_writer.h"
#include "servers/api/metrics.h"
#include "servers/http.h"
#include "servers/session_store.h"

namespace vshvm::servers {

// What a route's handler has to work with.
struct Visit {
  // The session that the path names. Throws Refusal.
  Lease session() const;
  void replyJson(JsonWriter &json, int status = 200) const;

  Exchange &exchange;
  const Request &request;
  SessionStore &store;
  Metrics &metrics;
  const HttpServer &server;
  std::vector<std::string> values; // Where the route's path has a *.
};

class Api {
public:
  // Throws ServerError.
  Api(SessionStore &store, HttpOptions options);

  Listener &listener() { return server_.listener; }

private:
  void route(Exchange &exchange);

  SessionStore &store_;
  Metrics metrics_;
  HttpServer server_;
};

// run.cpp
void runScript(const Visit &visit);
void analyzeScript(const Visit &visit);
// files.cpp
void readFile(const Visit &visit);
void writeFile(const Visit &visit);
void listFiles(const Visit &visit);
void showChanges(const Visit &visit);
// sessions.cpp
void listSessions(const Visit &visit);
void deleteSession(const Visit &visit);
void forkSession(const Visit &visit);
void exportSnapshot(const Visit &visit);
void importSnapshot(const Visit &visit);
// jobs.cpp
void listJobs(const Visit &visit);
void readJob(const Visit &visit);
void killJob(const Visit &visit);
// web_terminal.cpp
void serveTerminal(const Visit &visit);
// web_files.cpp. It leaves any other path unanswered.
void serveWebFile(Exchange &exchange);
std::vector<std::string> webFilePaths();

} // namespace vshvm::servers
