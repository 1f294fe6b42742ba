#include "coreutils/common/arguments.h"

namespace vshvm {
namespace {

constexpr Option kOptions[] = {
    noEffect('d', "data", "", "write only the files' contents"),
    noEffect('f', "file-system", "", "write the whole file system of each FILE"),
};

int runSync(Process &proc, NoOptions &, Args paths) {
  int status = 0;
  for (const std::string_view path : paths)
    if (const Error error = proc.files().stat(path).error())
      status = warnOfFailure(proc, "error opening", path, error);
  return status;
}

} // namespace

extern constexpr Command syncCommand = makeCommand<runSync>(
    {.name = "sync",
     .usage = "[OPTION]... [FILE]...",
     .summary = "Check that each FILE exists. Files are in memory, so nothing waits to be written.",
     .options = kOptions});

} // namespace vshvm
