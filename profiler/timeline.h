// Events in the Chrome trace format. Each process is a track, and so is each pipe.
#pragma once

#include "host/json_writer.h"
#include "vm/fs/stat.h"

#include <map>
#include <string>

namespace vshvm {

class Timeline {
public:
  Timeline();
  // It has no status if it is still running.
  void addProcess(int pid, int parent, std::string_view title, Nanoseconds start, Nanoseconds end,
                  std::optional<int> status);
  void addWait(int pid, std::string_view reason, Nanoseconds start, Nanoseconds end);
  void usePipe(InodeId id, int pid, size_t bytes, bool isWrite, Nanoseconds now);
  void closePipes();
  std::string json() const;

private:
  struct Use {
    int pid = 0;
    Nanoseconds first = 0;
    uint64_t bytes = 0;
  };
  struct Pipe {
    Use writing, reading;
    Nanoseconds last = 0;
  };

  // Leaves the event open for more members.
  void beginEvent(const char *phase, int group, int track, std::string_view name, Nanoseconds time);
  void beginSlice(int group, int track, std::string_view name, Nanoseconds start, Nanoseconds end);
  void nameTrack(int group, int track, std::string_view name);
  bool admits(size_t mostBytes);

  JsonWriter events_; // In a list that is never closed.
  std::map<InodeId, Pipe> pipes_;
  int pipeCount_ = 0;
  uint64_t dropped_ = 0;
};

} // namespace vshvm
