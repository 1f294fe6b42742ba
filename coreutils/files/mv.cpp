#include "coreutils/files/destinations.h"
#include "coreutils/files/move_across.h"

namespace vshvm {
namespace {

constexpr Option kOwnOptions[] = {
    flag<&DestinationOptions::overwrite, DestinationOptions::Overwrite::Yes>('f', "force",
                                                                             "replace files without asking"),
    noEffect('Z', "context", "", "set the security context"),
};
constexpr auto kOptions = joinOptions(kDestinationOptions, kOverwriteOptions, kOwnOptions);

int move(Process &proc, const DestinationOptions &options, MadeFiles &made, std::string_view from,
         std::string_view to) {
  const Result<Stat> source = proc.files().statWithoutSize(from, Follow::No),
                     existing = proc.files().statWithoutSize(to, Follow::No);
  if (!source)
    return warnOfFailure(proc, "cannot stat", from, source.error());
  if (!existing && !existing.error().is(ENOENT))
    return warnOfFailure(proc, "cannot stat", to, existing.error());
  std::optional<String> backup = String();
  if (existing) {
    // Moving a link over what it points to would lose the file.
    const Stat original = source->isSymlink() && proc.files().stat(from)->id == existing->id ? *existing : *source;
    if (original.id == existing->id && options.overwrite != DestinationOptions::Overwrite::No)
      return reportClash(proc, from, original, to, *existing);
    if (!wantsToReplace(proc, options, *source, to, *existing))
      return 0;
    if (!options.makesBackups && reportClash(proc, from, *source, to, *existing))
      return 1;
    if (!options.makesBackups && !existing->isDirectory() && made.has(existing->id))
      return proc.warn("will not overwrite just-created ", quoteName(to), " with ", quoteName(from));
    if (options.makesBackups && !(backup = backUp(proc, options, to)))
      return 1;
  }
  const Error error = proc.files().rename(from, to);
  if (error.is(EXDEV)) {
    const int status = moveAcross(proc, from, to, options.isVerbose);
    if (const Result<Stat> copy = proc.files().statWithoutSize(to, Follow::No); copy && status == 0)
      made.add(copy->id);
    return status;
  }
  if (error.is(EINVAL))
    return proc.warn("cannot move ", quoteName(from), " to a subdirectory of itself, ", quoteName(to));
  if (error)
    return warnOfFailure(proc, concat("cannot move ", quoteName(from), " to"), to, error);
  made.add(source->id);
  if (options.isVerbose)
    proc.out().print("renamed ", quoteName(from), " -> ", quoteName(to), backupNote(*backup), '\n');
  return 0;
}

int runMv(Process &proc, DestinationOptions &options, Args operands) {
  MadeFiles made;
  return forEachDestination(proc, options, operands, [&](std::string_view from, std::string_view to) {
    return move(proc, options, made, from, to);
  });
}

} // namespace

extern constexpr Command mvCommand = makeCommand<runMv>({.name = "mv",
                                                         .usage = "[OPTION]... SOURCE... DESTINATION",
                                                         .summary = "Rename a file, or move files into a directory.",
                                                         .options = kOptions});

} // namespace vshvm
