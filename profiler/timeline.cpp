#include "profiler/timeline.h"

#include "host/json_document.h"
#include "host/text.h"

namespace vshvm {
namespace {

constexpr int kProcesses = 1, kPipes = 2;
// A script can make events without end, and viewers load no more than a few hundred megabytes. Waits stop first.
constexpr size_t kMostBytes = size_t{64} << 20, kMostWaitBytes = kMostBytes / 2, kMostPipes = 50'000;

std::string microseconds(Nanoseconds time) { return formatFixed(static_cast<double>(time) / 1e3, 3); }

} // namespace

bool Timeline::admits(size_t mostBytes) {
  dropped_ += events_.size() >= mostBytes;
  return events_.size() < mostBytes;
}

void Timeline::beginEvent(char phase, int group, int track, std::string_view name, Nanoseconds time) {
  appendAll(events_, ",\n", R"({"ph":")", phase, R"(","pid":)", group, R"(,"tid":)", track, R"(,"ts":)",
            microseconds(time), R"(,"name":)");
  appendJsonString(events_, makeVisible(name));
}

void Timeline::beginSlice(int group, int track, std::string_view name, Nanoseconds start, Nanoseconds end) {
  beginEvent('X', group, track, name, start);
  appendAll(events_, R"(,"dur":)", microseconds(end - start));
}

void Timeline::nameTrack(int group, int track, std::string_view name) {
  beginEvent('M', group, track, "thread_name", 0);
  events_ += R"(,"args":{"name":)";
  appendJsonString(events_, makeVisible(name));
  events_ += "}}";
}

void Timeline::addProcess(int pid, std::string_view title, Nanoseconds start, Nanoseconds end,
                          std::string_view ending) {
  if (!admits(kMostBytes))
    return;
  nameTrack(kProcesses, pid, title.substr(0, title.find(' ')));
  beginSlice(kProcesses, pid, title, start, end);
  appendAll(events_, R"(,"cat":"process","args":{)", ending, "}}");
}

void Timeline::addWait(int pid, std::string_view reason, Nanoseconds start, Nanoseconds end) {
  if (!admits(kMostWaitBytes))
    return;
  beginSlice(kProcesses, pid, "waits for " + std::string(reason), start, end);
  events_ += R"(,"cat":"wait"})";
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
    appendAll(events_, R"(,"cat":"pipe","args":{"written":)", writing.bytes, R"(,"read":)", reading.bytes, "}}");
    if (!reading.pid)
      continue;
    beginEvent('s', kProcesses, writing.pid, "pipe", writing.first);
    appendAll(events_, R"(,"cat":"pipe","id":)", number, '}');
    beginEvent('f', kProcesses, reading.pid, "pipe", reading.first);
    appendAll(events_, R"(,"cat":"pipe","bp":"e","id":)", number, '}');
  }
  pipes_.clear();
}

std::string Timeline::json() const {
  return joinAll(R"({"otherData":{"eventsLeftOut":)", dropped_, R"(},"traceEvents":[)", '\n',
                 R"({"ph":"M","name":"process_name","args":{"name":"processes"},"pid":)", kProcesses, "},\n",
                 R"({"ph":"M","name":"process_name","args":{"name":"pipes"},"pid":)", kPipes, '}', events_, "\n]}\n");
}

} // namespace vshvm
