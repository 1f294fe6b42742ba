#include "coreutils/processes/launch.h"
#include "vm/kernel/file_locks.h"
#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

constexpr int kUsage = 64, kBadData = 65, kNoInput = 66, kUnavailable = 69, kSystemError = 71;

struct FlockOptions {
  LockMode mode = LockMode::Exclusive;
  bool neverWaits = false, closes = false;
  std::optional<std::string_view> timeout;
  std::string_view conflictStatus = "1";
};

constexpr Option kOptions[] = {
    flag<&FlockOptions::mode, LockMode::Shared>('s', "shared", "take a lock that others may share"),
    flag<&FlockOptions::mode, LockMode::Exclusive>('x', "exclusive", "take one that they may not, the default"),
    flag<&FlockOptions::mode, LockMode::Exclusive>('e', "", ""),
    flag<&FlockOptions::mode, LockMode::None>('u', "unlock", "drop the lock"),
    flag<&FlockOptions::neverWaits>('n', "nonblock", "fail if it is taken"),
    flag<&FlockOptions::neverWaits>(0, "nb", ""),
    value<&FlockOptions::timeout>('w', "timeout", "SECONDS", "wait no longer than this"),
    value<&FlockOptions::timeout>(0, "wait", "SECONDS", ""),
    value<&FlockOptions::conflictStatus>('E', "conflict-exit-code", "STATUS", "the status if it is taken"),
    flag<&FlockOptions::closes>('o', "close", "do not pass the lock on to the command"),
    noEffect('F', "no-fork", "", "run the command in this process"),
    noEffect(0, "verbose", "", "report how long it took"),
};

Ref<OpenFile> openLockFile(Process &proc, Args operands) {
  if (operands.size() == 1) {
    const std::optional<int64_t> number = parseInteger(operands[0]);
    if (!number)
      proc.die(kUsage, "bad file descriptor: '", operands[0], '\'');
    OpenFile *file = proc.descriptor(static_cast<int>(std::min<int64_t>(*number, INT32_MAX)));
    if (!file)
      proc.die(kBadData, *number, ": Bad file descriptor");
    return Ref<OpenFile>::share(file);
  }
  Result<Ref<OpenFile>> file = proc.open(operands[0], kOpenRead | kOpenCreate);
  if (file.error().is(EISDIR))
    file = proc.open(operands[0], kOpenRead);
  if (!file)
    proc.die(kNoInput, "cannot open lock file ", operands[0], ": ", file.error().message());
  return std::move(*file);
}

int runFlock(Process &proc, FlockOptions &options, Args operands) {
  if (operands.empty())
    return usageError(proc, "not enough arguments"), kUsage;
  const std::optional<Nanoseconds> patience = options.neverWaits ? 0
                                              : options.timeout  ? parseDuration(*options.timeout)
                                                                 : kForever;
  const std::optional<int64_t> conflictStatus = parseInteger(options.conflictStatus);
  if (!patience || !conflictStatus)
    proc.die(kUsage, patience ? "invalid exit code: '" : "invalid timeout value: '",
             patience ? options.conflictStatus : options.timeout.value_or(""), '\'');
  const bool usesShell = operands.size() > 1 && (operands[1] == "-c" || operands[1] == "--command");
  if (usesShell && operands.size() != 3)
    proc.die(kUsage, operands[1], " requires exactly one command argument");
  const Ref<OpenFile> file = openLockFile(proc, operands);
  const Error error = waitForLock(proc, *file, options.mode, *patience);
  if (error.is(EAGAIN))
    return static_cast<int>(*conflictStatus);
  if (error)
    proc.die(error.is(ENOLCK) ? kSystemError : kBadData, operands[0], ": ", error.message());
  if (operands.size() == 1)
    return 0;
  const Ref<Process> child = proc.fork();
  if (!options.closes)
    child->setDescriptor(child->freeDescriptor(kStderr + 1), file);
  const std::string_view script[] = {"/bin/sh", "-c", operands.back()};
  const Result<ExitStatus> status = proc.run(*child, usesShell ? Args(script) : operands.subspan(1));
  if (!status)
    proc.die(kUnavailable, "failed to execute ", operands[1], ": ", status.error().message());
  return status->forShell();
}

} // namespace

extern constexpr Command flockCommand =
    makeCommand<runFlock>({.name = "flock",
                           .usage = "[OPTION]... {FILE COMMAND [ARG]... | FILE -c SCRIPT | DESCRIPTOR}",
                           .summary = "Lock a file while a command runs, or while a descriptor is open.",
                           .options = kOptions,
                           .usageStatus = kUsage,
                           .syntax = Syntax::OptionsFirst,
                           .version = "from util-linux 2.38.1"});

} // namespace vshvm
