#include "coreutils/common/arguments.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/short_help.h"

namespace vshvm {

extern const Command mountpointCommand;

namespace {

constexpr int kNotMountPoint = 32;

struct MountpointOptions {
  Follow follow = Follow::Yes;
  bool isQuiet = false;
};

constexpr Option kOptions[] = {
    flag<&MountpointOptions::follow, Follow::No>(0, "nofollow", "do not follow a symbolic link"),
    flag<&MountpointOptions::isQuiet>('q', "quiet", "only give the status"),
    helpLetter<mountpointCommand>(),
    versionLetter<mountpointCommand>(),
};

bool isMountPoint(Files files, std::string_view path, const Stat &file) {
  const Result<String> real = files.realPath(path);
  if (!real || file.isSymlink())
    return false;
  return *real == "/" || *real == "/proc" || files.stat(directoryName(*real))->mount != file.mount;
}

int runMountpoint(Process &proc, MountpointOptions &options, Args operands) {
  if (operands.size() != 1)
    return usageError(proc, "bad usage");
  const std::string_view path = operands[0];
  const Result<Stat> file = proc.files().stat(path, options.follow);
  if (!file)
    return options.isQuiet ? 1 : proc.warn(path, ": ", file.error().message());
  const bool isOne = isMountPoint(proc.files(), path, *file);
  if (!options.isQuiet)
    proc.out().print(path, isOne ? " is" : " is not", " a mountpoint\n");
  return isOne ? 0 : kNotMountPoint;
}

} // namespace

extern constexpr Command mountpointCommand =
    makeCommand<runMountpoint>({.name = "mountpoint",
                                .usage = "[OPTION]... PATH",
                                .summary = "Say whether something is mounted there.",
                                .options = kOptions,
                                .version = "from util-linux 2.38.1"});

} // namespace vshvm
