#include "coreutils/common/arguments.h"
#include "coreutils/common/paths.h"

namespace vshvm {
namespace {

struct ReadlinkOptions {
  std::optional<MustExist> mustExist;
  bool omitsTerminator = false, isVerbose = false;
  char terminator = '\n';
};

constexpr Option kOptions[] = {
    flag<&ReadlinkOptions::mustExist, MustExist::AllButLast>('f', "canonicalize",
                                                             "follow every link; the last part may be missing"),
    flag<&ReadlinkOptions::mustExist, MustExist::Everything>('e', "canonicalize-existing",
                                                             "the same; every part must exist"),
    flag<&ReadlinkOptions::mustExist, MustExist::Nothing>('m', "canonicalize-missing",
                                                          "the same; any part may be missing"),
    flag<&ReadlinkOptions::omitsTerminator>('n', "no-newline", "leave out the newline"),
    flag<&ReadlinkOptions::isVerbose, false>('q', "quiet", "do not report errors, as by default"),
    flag<&ReadlinkOptions::isVerbose, false>('s', "silent", ""),
    flag<&ReadlinkOptions::isVerbose>('v', "verbose", "report errors"),
    flag<&ReadlinkOptions::terminator, '\0'>('z', "zero", "end each name with NUL"),
};

int runReadlink(Process &proc, ReadlinkOptions &options, Args paths) {
  requireOperands(proc, paths, 1);
  if (paths.size() > 1 && std::exchange(options.omitsTerminator, false))
    proc.warn("ignoring --no-newline with multiple arguments");
  int status = 0;
  for (const std::string_view path : paths) {
    if (const Result<String> target =
            options.mustExist ? canonicalPath(proc, path, *options.mustExist) : proc.files().readLink(path))
      proc.out().print(*target, std::string_view(&options.terminator, !options.omitsTerminator));
    else
      status = options.isVerbose ? warnOfFile(proc, path, target.error()) : 1;
  }
  return status;
}

} // namespace

extern constexpr Command readlinkCommand = makeCommand<runReadlink>(
    {.name = "readlink", .usage = "[OPTION]... FILE...", .summary = "Write where links point.", .options = kOptions});

} // namespace vshvm
