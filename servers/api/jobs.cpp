// The background jobs of a session.
#include "servers/api/api.h"
#include "servers/api/json.h"
#include "text/strings.h"
#include "text/utf8.h"

#include <csignal>

namespace vshvm::servers {
namespace {

using namespace std::chrono_literals;

JsonObject describe(const JobInfo &job) {
  constexpr std::string_view kStates[] = {"running", "stopped", "ended"};
  JsonObject json;
  json.number("id", job.pid).text("command", job.command).text("state", kStates[static_cast<int>(job.state)]);
  json.raw("exit_code", job.state == JobInfo::State::Ended ? std::to_string(job.status) : "null");
  return json;
}

JobLog logOf(const Visit &visit, const StoredSession &session) {
  const int pid = static_cast<int>(std::clamp<int64_t>(parseInteger(visit.values[1]).value_or(0), 0, INT32_MAX));
  std::optional<JobLog> log = session.jobs.read(pid, numberParameter(visit.request, "stdout_offset").value_or(0),
                                                numberParameter(visit.request, "stderr_offset").value_or(0));
  if (!log)
    throw Refusal(404, "the session has no job '" + visit.values[1] + "'");
  return std::move(*log);
}

void replyWith(const Visit &visit, const JobLog &log) {
  JsonObject json = describe(log.job);
  for (const auto &[name, stream] :
       {std::pair<std::string, const JobLog::Stream *>("stdout", &log.out), {"stderr", &log.err}}) {
    std::string_view bytes = stream->bytes;
    bytes.remove_suffix(log.job.state == JobInfo::State::Ended ? 0 : incompleteSuffixLength(bytes));
    json.bytes(name, bytes).number(name + "_start", stream->start).number(name + "_end", stream->start + bytes.size());
  }
  visit.replyJson(json.finish());
}

} // namespace

std::string jobJson(const JobInfo &job) { return describe(job).finish(); }

void listJobs(const Visit &visit) { visit.replyJson(jsonList(visit.session()->jobs.list(), jobJson)); }

void readJob(const Visit &visit) { replyWith(visit, logOf(visit, *visit.session())); }

void killJob(const Visit &visit) {
  const int64_t signal = numberParameter(visit.request, "signal").value_or(SIGKILL);
  if (signal < 1 || signal > 64)
    throw InvalidInput("'signal' must be from 1 to 64");
  const Lease session = visit.session();
  const Change change(*session);
  session->jobs.signal(logOf(visit, *session).job.pid, static_cast<int>(signal));
  // So that the answer can say that it has ended.
  for (int tries = 0; tries < 20 && logOf(visit, *session).job.state == JobInfo::State::Running; ++tries)
    if (session->terminals > 0 || session->jobs.run(2ms) > 0ns)
      std::this_thread::sleep_for(2ms);
  replyWith(visit, logOf(visit, *session));
}

} // namespace vshvm::servers
