#include "coreutils/common/arguments.h"
#include "coreutils/common/modes.h"
#include "coreutils/files/make_directory.h"

namespace vshvm {
namespace {

struct MkdirOptions {
  std::optional<std::string_view> mode;
  bool makesParents = false, isVerbose = false;
};

constexpr Option kOptions[] = {
    value<&MkdirOptions::mode>('m', "mode", "MODE", "give them this mode, whatever the umask"),
    flag<&MkdirOptions::makesParents>('p', "parents", "make missing parents, and accept directories that exist"),
    flag<&MkdirOptions::isVerbose>('v', "verbose", "name each directory made"),
    noEffect('Z', "", "", "set the security context"),
    noEffect(0, "context", "[CONTEXT]", ""),
};

int runMkdir(Process &proc, MkdirOptions &options, Args paths) {
  requireOperands(proc, paths, 1);
  DirectoryRequest request{{}, options.makesParents, options.isVerbose ? "created directory" : ""};
  if (options.mode) {
    const std::optional<ModeChange> change = ModeChange::parse(*options.mode);
    if (!change)
      return proc.warn("invalid mode ", quoted(proc, *options.mode));
    request.mode = change->apply(0777, true, proc.umask);
    request.keepsInheritedBit = change->apply(kSetGroupId | 0777, true, proc.umask) & kSetGroupId;
  }
  int status = 0;
  for (const std::string_view path : paths)
    status |= !makeDirectory(proc, path, request);
  return status;
}

} // namespace

extern constexpr Command mkdirCommand = makeCommand<runMkdir>(
    {.name = "mkdir", .usage = "[OPTION]... DIRECTORY...", .summary = "Make directories.", .options = kOptions});

} // namespace vshvm
