#include "profiler/timeline.h"

#include "host/text.h"

namespace vshvm {
namespace {

constexpr int kProcesses = 1, kPipes = 2;
// A script can make events without end, and viewers load no more than a few hundred megabytes. Waits stop first.
constexpr size_t kMostBytes = size_t{64} << 20, kMostWaitBytes = kMostBytes / 2, kMostPipes = 50'000;

std::string microseconds(Nanoseconds time) { return formatFixed(static_cast<double>(time) / 1e3, 3); }

} // namespace

Timeline::Timeline() {
  events_.beginList();
  for (const int group : {kProcesses, kPipes}) {
    events_.startLine().beginObject().member("ph", "M").member("name", "process_name").member("pid", group);
    events_.member("args", RawJson{jsonObject("name", group == kPipes ? "pipes" : "processes")}).endObject();
  }
}

bool Timeline::admits(size_t mostBytes) {
  if (events_.text().size() < mostBytes)
    return true;
  ++dropped_;
  return false;
}

void Timeline::beginEvent(const char *phase, int group, int track, std::string_view name, Nanoseconds time) {
  events_.startLine().beginObject().member("ph", phase).member("pid", group).member("tid", track);
  events_.member("ts", RawJson{microseconds(time)}).member("name", makeVisible(name));
}

void Timeline::beginSlice(int group, int track, std::string_view name, Nanoseconds start, Nanoseconds end) {
  beginEvent("X", group, track, name, start);
  events_.member("dur", RawJson{microseconds(end - start)});
}

void Timeline::nameTrack(int group, int track, std::string_view name) {
  beginEvent("M", group, track, "thread_name", 0);
  events_.key("args").beginObject().member("name", makeVisible(name)).endObject().endObject();
}

void Timeline::addProcess(int pid, int parent, std::string_view title, Nanoseconds start, Nanoseconds end,
                          std::optional<int> status) {
  if (!admits(kMostBytes))
    return;
  nameTrack(kProcesses, pid, title.substr(0, title.find(' ')));
  beginSlice(kProcesses, pid, title, start, end);
  events_.member("cat", "process").key("args").beginObject();
  if (status)
    events_.member("parent", parent).member("status", *status);
  events_.endObject().endObject();
}

void Timeline::addWait(int pid, std::string_view reason, Nanoseconds start, Nanoseconds end) {
  if (!admits(kMostWaitBytes))
    return;
  beginSlice(kProcesses, pid, "waits for " + std::string(reason), start, end);
  events_.member("cat", "wait").endObject();
}

void Timeline::usePipe(InodeId id, int pid, size_t bytes, bool isWrite, Nanoseconds now) {
  if (pipes_.size() >= kMostPipes && !pipes_.contains(id)) {
    ++dropped_;
    return;
  }
  Pipe &pipe = pipes_[id];
  Use &use = isWrite ? pipe.writing : pipe.reading;
  if (!use.pid)
    use = {pid, now};
  use.bytes += bytes;
  pipe.last = now;
}

void Timeline::closePipes() {
  for (const auto &[id, pipe] : pipes_) {
    const auto &[writing, reading, last] = pipe;
    if (!writing.pid || !admits(kMostBytes)) // A here-document has no writer.
      continue;
    const int number = ++pipeCount_;
    nameTrack(kPipes, number, "pipe");
    beginSlice(kPipes, number, joinAll(writing.pid, " | ", reading.pid ? joinAll(reading.pid) : "nobody"),
               writing.first, last);
    events_.member("cat", "pipe").key("args").beginObject();
    events_.member("written", writing.bytes).member("read", reading.bytes).endObject().endObject();
    if (!reading.pid)
      continue;
    beginEvent("s", kProcesses, writing.pid, "pipe", writing.first);
    events_.member("cat", "pipe").member("id", number).endObject();
    beginEvent("f", kProcesses, reading.pid, "pipe", reading.first);
    events_.member("cat", "pipe").member("bp", "e").member("id", number).endObject();
  }
  pipes_.clear();
}

std::string Timeline::json() const {
  JsonWriter json;
  json.beginObject().key("otherData").beginObject().member("eventsLeftOut", dropped_).endObject();
  return json.member("traceEvents", RawJson{events_.text()}).endList().endObject().take() + '\n';
}

} // namespace vshvm
