#include "coreutils/common/arguments.h"
#include "coreutils/common/modes.h"

namespace vshvm {
namespace {

struct MkfifoOptions {
  std::optional<std::string_view> mode;
};

constexpr Option kOptions[] = {
    value<&MkfifoOptions::mode>('m', "mode", "MODE", "give them this mode, whatever the umask"),
    noEffect('Z', "", "", "set the security context"),
    noEffect(0, "context", "[CONTEXT]", ""),
};

int runMkfifo(Process &proc, MkfifoOptions &options, Args paths) {
  requireOperands(proc, paths, 1);
  unsigned mode = 0666;
  if (options.mode) {
    const std::optional<ModeChange> change = ModeChange::parse(*options.mode);
    if (!change)
      return proc.warn("invalid mode");
    if (mode = change->apply(mode, false, std::exchange(proc.umask, 0)); mode > 0777)
      return proc.warn("mode must specify only file permission bits");
  }
  int status = 0;
  for (const std::string_view path : paths)
    if (const Error error = proc.files().makeFifo(path, mode))
      status = warnOfFailure(proc, "cannot create fifo", path, error);
  return status;
}

} // namespace

extern constexpr Command mkfifoCommand = makeCommand<runMkfifo>(
    {.name = "mkfifo", .usage = "[OPTION]... NAME...", .summary = "Make named pipes.", .options = kOptions});

} // namespace vshvm
