#include "coreutils/common/arguments.h"

namespace vshvm {
namespace {

struct TeeOptions {
  bool appends = false, ignoresInterrupts = false;
  bool survivesPipes = false, exitsOnError = false, reportsPipes = true;
};

void setErrorMode(Process &proc, TeeOptions &options, std::string_view mode) {
  constexpr int kExit = 1, kNoPipe = 2;
  const int choice =
      chooseValue(proc, "--output-error", mode.data() ? mode : "warn-nopipe",
                  {{"warn", 0}, {"warn-nopipe", kNoPipe}, {"exit", kExit}, {"exit-nopipe", kExit | kNoPipe}});
  options.survivesPipes = true;
  options.exitsOnError = choice & kExit;
  options.reportsPipes = !(choice & kNoPipe);
}

constexpr Option kOptions[] = {
    flag<&TeeOptions::appends>('a', "append", "add to each FILE instead of replacing it"),
    flag<&TeeOptions::ignoresInterrupts>('i', "ignore-interrupts", "ignore SIGINT"),
    handler<setErrorMode>('p', "", "", "carry on when a pipe closes"),
    handler<setErrorMode>(0, "output-error", "[MODE]", "on a write error: warn, warn-nopipe, exit or exit-nopipe"),
};

int runTee(Process &proc, TeeOptions &options, Args paths) {
  struct Sink {
    std::string_view name;
    Ref<OpenFile> file;
  };
  proc.ignoredSignals |=
      (options.ignoresInterrupts ? signalBit(kSigInt) : 0) | (options.survivesPipes ? signalBit(kSigPipe) : 0);
  int status = 0;
  Vector<Sink> sinks{{"standard output", Ref<OpenFile>::share(proc.descriptor(kStdout))}};
  for (const std::string_view path : paths) {
    if (Result<Ref<OpenFile>> file = proc.open(path, options.appends ? kOpenExtend : kOpenReplace))
      sinks.push_back({path, std::move(*file)});
    else if (status = warnOfFile(proc, path, file.error()); options.exitsOnError)
      return status;
  }
  for (Chunk chunk; !sinks.empty() && (chunk = proc.in().next());) {
    for (auto sink = sinks.begin(); sink != sinks.end();) {
      proc.work(4 + chunk.size() / Meter::kBytesPerWork);
      const Error error = sink->file ? sink->file->writeChunk(proc, chunk) : Error(EBADF);
      if (error && (!error.is(EPIPE) || (options.survivesPipes && options.reportsPipes)))
        if (status = warnOfFile(proc, sink->name, error); options.exitsOnError)
          return status;
      sink = error ? sinks.erase(sink) : sink + 1;
    }
  }
  return proc.in().error() ? proc.warn("read error: ", proc.in().error().message()) : status;
}

} // namespace

extern constexpr Command teeCommand =
    makeCommand<runTee>({.name = "tee",
                         .usage = "[OPTION]... [FILE]...",
                         .summary = "Pass input through, keeping a copy in each FILE.",
                         .options = kOptions});

} // namespace vshvm
