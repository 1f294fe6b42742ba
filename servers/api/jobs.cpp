// The background jobs of a session.
#include "servers/api/api.h"
#include "servers/api/json.h"
#include "text/strings.h"
#include "text/utf8.h"

#include <csignal>

namespace vshvm::servers {
namespace {

using namespace std::chrono_literals;

struct FoundJob {
  JobBoard board; // Of the shell that started it.
  JobLog log;
};

FoundJob findJob(const Visit &visit, const StoredSession &session) {
  const int pid = static_cast<int>(std::clamp<int64_t>(parseInteger(visit.values[1]).value_or(0), 0, INT32_MAX));
  const uint64_t outOffset = numberParameter(visit.request, "stdout_offset").value_or(0),
                 errOffset = numberParameter(visit.request, "stderr_offset").value_or(0);
  for (const JobBoard &board : session.jobBoards())
    if (std::optional<JobLog> log = board.read(pid, outOffset, errOffset))
      return {board, std::move(*log)};
  throw Refusal(404, "the session has no job '" + visit.values[1] + "'");
}

void replyWith(const Visit &visit, const JobLog &log) {
  JsonWriter json;
  writeJob(json.beginObject(), log.job);
  const auto writeStream = [&](const std::string &name, const JobLog::Stream &stream) {
    std::string_view bytes = stream.bytes;
    bytes.remove_suffix(log.job.state == JobInfo::State::Ended ? 0 : incompleteSuffixLength(bytes));
    writeBytes(json, name, bytes);
    json.member(name + "_start", stream.start).member(name + "_end", stream.start + bytes.size());
  };
  writeStream("stdout", log.out);
  writeStream("stderr", log.err);
  visit.replyJson(json.endObject());
}

} // namespace

void listJobs(const Visit &visit) {
  JsonWriter json;
  json.beginList();
  for (const JobBoard &board : visit.session()->jobBoards()) {
    for (const JobInfo &job : board.list()) {
      writeJob(json.beginObject(), job);
      json.endObject();
    }
  }
  visit.replyJson(json.endList());
}

void readJob(const Visit &visit) { replyWith(visit, findJob(visit, *visit.session()).log); }

void killJob(const Visit &visit) {
  const int64_t signal = numberParameter(visit.request, "signal").value_or(SIGKILL);
  if (signal < 1 || signal > 64)
    throw InvalidInput("'signal' must be from 1 to 64");
  const Lease session = visit.session();
  const Change change(*session);
  const auto [board, log] = findJob(visit, *session);
  board.signal(log.job.pid, static_cast<int>(signal));
  // So that the answer can say that it has ended.
  for (int tries = 0; tries < 20 && findJob(visit, *session).log.job.state == JobInfo::State::Running; ++tries)
    if (board.run(2ms) > 0ns)
      std::this_thread::sleep_for(2ms);
  replyWith(visit, findJob(visit, *session).log);
}

} // namespace vshvm::servers
