#include "host/text.h"
#include "profiler/recorder.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr size_t kShownRows = 20;

const ProfileRecorder &recorded(const CallObserver &observer) { return static_cast<const ProfileRecorder &>(observer); }

std::vector<ProfileEntry> slowestFirst(const ProfileRecorder::Entries &entries) {
  std::vector<ProfileEntry> all;
  all.reserve(entries.size());
  for (const auto &[key, entry] : entries)
    all.push_back(entry);
  std::sort(all.begin(), all.end(), [](const ProfileEntry &left, const ProfileEntry &right) {
    return left.running + left.waiting > right.running + right.waiting;
  });
  return all;
}

std::string tableOf(const std::vector<ProfileEntry> &entries, const std::string &subject) {
  using Seconds = std::chrono::duration<double>;
  Seconds total(1e-12);
  for (const ProfileEntry &entry : entries)
    total += entry.running + entry.waiting;
  const auto shown = [](Seconds time) { return time.count() > 0 ? formatSeconds(time.count()) : ""; };
  std::vector<std::vector<std::string>> rows{{"share", "running", "waiting", "runs", subject}};
  for (const ProfileEntry &entry : std::span(entries).first(std::min(entries.size(), kShownRows))) {
    const std::string place =
        entry.line ? joinAll(entry.source, entry.source.empty() ? "" : ":", entry.line, ": ") : "";
    rows.push_back({formatFixed(100 * ((entry.running + entry.waiting) / total), 1) + '%', shown(entry.running),
                    shown(entry.waiting), entry.runs ? formatCount(entry.runs) : "", makeVisible(place + entry.text)});
  }
  return joinAll("Time by ", subject, '\n', formatTable(rows, ">>>><"),
                 entries.size() > kShownRows ? joinAll("  and ", entries.size() - kShownRows, " more\n") : "");
}

} // namespace

Profiler::Profiler(ProfilerOptions options) : recorder_(std::make_unique<ProfileRecorder>(options)) {}
Profiler::~Profiler() = default;

std::vector<ProfileEntry> Profiler::commands() const { return slowestFirst(recorded(*recorder_).commands); }
std::vector<ProfileEntry> Profiler::lines() const { return slowestFirst(recorded(*recorder_).lines); }
std::string Profiler::chromeTrace() const { return recorded(*recorder_).timeline.json(); }

std::string Profiler::table() const {
  return (recorded(*recorder_).options.wantsLines ? tableOf(lines(), "line") + '\n' : "") +
         tableOf(commands(), "command");
}

} // namespace vshvm
