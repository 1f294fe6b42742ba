#include "coreutils/common/paths.h"
#include "coreutils/files/destinations.h"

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

bool isSameName(Process &proc, std::string_view left, std::string_view right) {
  return baseName(left) == baseName(right) &&
         proc.files().stat(directoryName(left))->id == proc.files().stat(directoryName(right))->id;
}

int warnOfLink(Process &proc, const LnOptions &options, std::string_view target, std::string_view path, Error error) {
  if (options.isSymbolic ? target.empty() || error.is(ENAMETOOLONG) : !error.is(EEXIST))
    return warnOfFailure(proc,
                         concat("failed to create ", options.isSymbolic ? "symbolic" : "hard", " link ",
                                quoteName(path), options.isSymbolic ? " ->" : " =>"),
                         target, error);
  return warnOfFailure(proc, options.isSymbolic ? "failed to create symbolic link" : "failed to create hard link", path,
                       error);
}

int makeLink(Process &proc, const LnOptions &options, std::string_view source, std::string_view path) {
  String target(source);
  if (!options.isSymbolic) {
    const Result<Stat> file = proc.files().stat(source, options.followsSource);
    if (!file)
      return warnOfFailure(proc, "failed to access", source, file.error());
    if (file->isDirectory())
      return proc.warn(quoteIfNeeded(source), ": hard link not allowed for directory");
    if (options.followsSource == Follow::Yes)
      target = *proc.files().realPath(source);
  } else if (options.isRelative) {
    const Result<String> from = canonicalPath(proc, directoryName(path), MustExist::Nothing),
                         to = canonicalPath(proc, source, MustExist::Nothing);
    if (from && to)
      target = relativePath(*from, *to);
  }
  std::optional<String> backup = String();
  const bool asks = options.overwrite == DestinationOptions::Overwrite::Ask;
  if (const Result<Stat> existing = proc.files().stat(path, Follow::No);
      existing && (options.forces || asks || options.makesBackups)) {
    if (existing->isDirectory())
      return proc.warn(quoteIfNeeded(path), ": cannot overwrite directory");
    if (proc.files().stat(source, options.isSymbolic ? Follow::Yes : options.followsSource)->id == existing->id &&
        (existing->links == 1 || isSameName(proc, source, path)))
      return reportClash(proc, source, *existing, path, *existing);
    if (asks && !confirm(proc, "replace ", quoteName(path)))
      return 0;
    if (options.makesBackups && !(backup = backUp(proc, options, path)))
      return 1;
    if (const Error error = options.makesBackups || target.empty() ? Error() : proc.files().unlink(path))
      return warnOfLink(proc, options, source, path, error);
  }
  if (const Error error = options.isSymbolic ? proc.files().symlink(target, path) : proc.files().link(target, path))
    return warnOfLink(proc, options, source, path, error);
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
  const auto link = [&](std::string_view source, std::string_view path) {
    return makeLink(proc, options, source, path);
  };
  return forEachDestination(proc, options, operands, link, options.followsLast);
}

} // namespace

extern constexpr Command lnCommand = makeCommand<runLn>({.name = "ln",
                                                         .usage = "[OPTION]... TARGET... [NAME | DIRECTORY]",
                                                         .summary = "Make hard or symbolic links.",
                                                         .options = kOptions});

} // namespace vshvm
