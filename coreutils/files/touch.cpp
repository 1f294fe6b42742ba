#include "coreutils/common/arguments.h"
#include "text/time/time.h"
#include "vm/kernel/local_time.h"

namespace vshvm {
namespace {

struct TouchOptions {
  bool setsAccess = false, setsModification = false, creates = true;
  Follow follow = Follow::Yes;
  std::optional<std::string_view> date, stamp, reference;
};

void chooseTime(Process &proc, TouchOptions &options, std::string_view word) {
  const bool isAccess = choose<bool>(
      proc, "--time", word, {{"atime", true}, {"access", true}, {"use", true}, {"mtime", false}, {"modify", false}});
  (isAccess ? options.setsAccess : options.setsModification) = true;
}

constexpr Option kOptions[] = {
    flag<&TouchOptions::setsAccess>('a', "", "set only the time of access"),
    flag<&TouchOptions::creates, false>('c', "no-create", "do not create files"),
    value<&TouchOptions::date>('d', "date", "DATE", "use this time, in any form that date -d takes"),
    noEffect('f', "", "", "force"),
    flag<&TouchOptions::follow, Follow::No>('h', "no-dereference", "change links themselves"),
    flag<&TouchOptions::setsModification>('m', "", "set only the time of modification"),
    value<&TouchOptions::reference>('r', "reference", "FILE", "use the times of FILE"),
    value<&TouchOptions::stamp>('t', "", "STAMP", "use the time [[CC]YY]MMDDhhmm[.ss]"),
    handler<chooseTime>(0, "time", "WORD", "access is -a, and modify is -m"),
};

Nanoseconds resolveTime(Process &proc, const TouchOptions &options, Nanoseconds base) {
  if (!options.date && !options.stamp)
    return base;
  const TimeZone zone = localTimeZone(proc);
  const Instant now = Instant::fromNanoseconds(base);
  const std::optional<Instant> time =
      options.date ? parseDatePhrase(*options.date, now, zone) : parseTimeStamp(*options.stamp, now, zone);
  if (!time)
    proc.die(1, "invalid date format ", quoted(proc, options.date ? *options.date : *options.stamp));
  return time->toNanoseconds();
}

int runTouch(Process &proc, TouchOptions &options, Args paths) {
  if (options.stamp && (options.date || options.reference))
    return usageError(proc, "cannot specify times from more than one source");
  Stat base;
  base.accessed = base.modified = proc.now();
  if (options.reference) {
    const Result<Stat> file = proc.files().stat(*options.reference, options.follow);
    if (!file)
      return warnOfFailure(proc, "failed to get attributes of", *options.reference, file.error());
    base = *file;
  }
  std::optional<Nanoseconds> accessed, modified;
  if (options.setsAccess || !options.setsModification)
    accessed = resolveTime(proc, options, base.accessed);
  if (options.setsModification || !options.setsAccess)
    modified = resolveTime(proc, options, base.modified);
  if (paths.empty())
    return usageError(proc, "missing file operand");
  int status = 0;
  for (const std::string_view operand : paths) {
    const std::string_view path = operand == "-" ? "/dev/stdout" : operand;
    const bool creates = options.creates && options.follow == Follow::Yes;
    const Error openError = creates ? proc.files().open(path, kOpenWrite | kOpenCreate).error() : Error();
    if (!options.date && !options.stamp && !options.reference && accessed && modified)
      accessed = modified = proc.now(); // Anyone who may write can set that time, but not one that has passed.
    const Error error = proc.files().setTimes(path, accessed, modified, options.follow);
    if (error && openError && !openError.is(EISDIR))
      status = warnOfFailure(proc, "cannot touch", path, openError);
    else if (error && (options.creates || !error.is(ENOENT)))
      status = warnOfFailure(proc, "setting times of", path, error);
  }
  return status;
}

} // namespace

extern constexpr Command touchCommand =
    makeCommand<runTouch>({.name = "touch",
                           .usage = "[OPTION]... FILE...",
                           .summary = "Set the times of files, creating those that are missing.",
                           .options = kOptions});

} // namespace vshvm
