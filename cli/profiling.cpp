#include "cli/profiling.h"

namespace vshvm::cli {

Profiling::Profiling(OptionParser &parser) {
  parser.add(0, "profile", "", "afterwards show the time by line and by command, on standard error", &showsTable_);
  parser.add(0, "trace", "FILE", "write a timeline of processes and pipes, in the Chrome trace format", &tracePath_);
}

void Profiling::addOutputTo(FileUses &files) const {
  if (tracePath_)
    files.writes(*tracePath_, "the output of --trace", Contents::Trace);
}

Profiler *Profiling::start() {
  if (tracePath_)
    trace_.emplace(*tracePath_);
  if (!showsTable_ && !trace_)
    return nullptr;
  return &profiler_.emplace(ProfilerOptions{.wantsLines = showsTable_, .wantsTimeline = trace_.has_value()});
}

void Profiling::finish() {
  if (showsTable_)
    writeAll(kHostStderr, profiler_->table());
  if (trace_)
    trace_->commit(profiler_->chromeTrace());
}

} // namespace vshvm::cli
