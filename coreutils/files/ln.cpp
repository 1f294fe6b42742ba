#include "coreutils/common/paths.h"
#include "coreutils/files/destinations.h"
#include "vm/fs/looks.h"

namespace vshvm {
namespace {

struct LnOptions : DestinationOptions {
  bool isSymbolic = false, isRelative = false, forces = false;
  Follow followsSource = Follow::No, followsLast = Follow::Yes;
};

void force(Process &, LnOptions &options, std::string_view) {
  options.forces = true;
  options.overwrite = DestinationOptions::Overwrite::Yes;
}

constexpr Option kOwnOptions[] = {
    noEffect('d', "directory", "", "let the superuser link directories"),
    noEffect('F', "", "", ""),
    handler<force>('f', "force", "", "replace files that are in the way"),
    flag<&LnOptions::overwrite, DestinationOptions::Overwrite::Ask>('i', "interactive", "ask before replacing them"),
    flag<&LnOptions::followsSource, Follow::Yes>('L', "logical", "link to what a symbolic link points to"),
    flag<&LnOptions::followsLast, Follow::No>('n', "no-dereference",
                                              "do not enter a last operand that is a link to a directory"),
    flag<&LnOptions::followsSource, Follow::No>('P', "physical", "link to a symbolic link itself"),
    flag<&LnOptions::isRelative>('r', "relative", "with -s, point from where the link is"),
    flag<&LnOptions::isSymbolic>('s', "symbolic", "make symbolic links"),
};
constexpr auto kOptions = joinOptions(kDestinationOptions, kOwnOptions);

int warnOfLink(Process &proc, const LnOptions &options, std::string_view target, std::string_view path, Error error) {
  if (options.isSymbolic ? target.empty() || error.is(ENAMETOOLONG) : !error.is(EEXIST))
    return warnOfFailure(proc,
                         concat("failed to create ", options.isSymbolic ? "symbolic" : "hard", " link ",
                                quoteName(path), options.isSymbolic ? " ->" : " =>"),
                         target, error);
  return warnOfFailure(proc, options.isSymbolic ? "failed to create symbolic link" : "failed to create hard link", path,
                       error);
}

int makeLink(Process &proc, const LnOptions &options, MadeFiles &made, std::string_view source, std::string_view path) {
  String target(source);
  if (!options.isSymbolic) {
    const Result<Stat> file = proc.files().stat(source, options.followsSource);
    if (!file)
      return warnOfFailure(proc, "failed to access", source, file.error());
    if (file->isDirectory())
      return proc.warn(quoteIfNeeded(source), ": hard link not allowed for directory");
  } else if (options.isRelative) {
    const Result<String> from = canonicalPath(proc, directoryName(path), MustExist::Nothing),
                         to = canonicalPath(proc, source, MustExist::Nothing);
    if (from && to)
      target = relativePath(*from, *to);
  }
  std::optional<String> backup = String();
  const bool asks = options.overwrite == DestinationOptions::Overwrite::Ask;
  const bool mayReplace = options.forces || asks || options.makesBackups;
  const Result<Stat> existing = mayReplace ? statDestination(proc, options, path) : Error(ENOENT);
  if (existing) {
    if (existing->isDirectory())
      return proc.warn(quoteIfNeeded(path), ": cannot overwrite directory");
    if (made.reportOverwrite(proc, options, source, path))
      return 1;
    // A backup keeps the file that a symbolic link would otherwise cut off.
    const bool mayLose = !options.makesBackups || !options.isSymbolic;
    if (mayLose &&
        statUnnoted(proc.files(), source, options.isSymbolic ? Follow::Yes : options.followsSource)->id ==
            existing->id &&
        (existing->links == 1 || isSameName(proc, source, path) ||
         (options.isSymbolic && isSameName(proc, *proc.files().realPath(source), path))))
      return warnOfSameFile(proc, source, path);
    if (asks && !confirm(proc, "replace ", quoteName(path)))
      return 0;
    if (options.makesBackups && !(backup = backUp(proc, options, path, options.isSymbolic ? "" : source, "linked")))
      return 1;
  }
  const auto link = [&](std::string_view name) {
    if (options.isSymbolic)
      return proc.files().symlink(target, name);
    const Result<String> file = options.followsSource == Follow::Yes ? proc.files().realPath(source) : target;
    return file ? proc.files().link(*file, name) : file.error();
  };
  Error error = link(path);
  if (error.is(EEXIST) && !options.makesBackups && (existing || options.forces))
    error = replaceWithLink(proc, path, link);
  if (error) {
    warnOfLink(proc, options, source, path, error);
    restoreBackup(proc, *backup, path);
    return 1;
  }
  if (!options.isSymbolic && options.forces)
    made.add(path);
  if (options.isVerbose)
    proc.out().print(backup->empty() ? "" : concat(quoteName(*backup), " ~ "), quoteName(path),
                     options.isSymbolic ? " -> " : " => ", quoteName(options.isSymbolic ? target : source), '\n');
  return 0;
}

int runLn(Process &proc, LnOptions &options, Args operands) {
  if (options.isRelative && !options.isSymbolic && !operands.empty())
    return proc.warn("cannot do --relative without --symbolic");
  if (operands.size() == 1 && !options.directory && !options.isNeverDirectory)
    options.directory = ".";
  MadeFiles made;
  const auto link = [&](std::string_view source, std::string_view path) {
    return makeLink(proc, options, made, source, path);
  };
  return forEachDestination(proc, options, operands, link, options.followsLast);
}

} // namespace

extern constexpr Command lnCommand = makeCommand<runLn>({.name = "ln",
                                                         .usage = "[OPTION]... TARGET... [NAME | DIRECTORY]",
                                                         .summary = "Make hard or symbolic links.",
                                                         .options = kOptions});

} // namespace vshvm
