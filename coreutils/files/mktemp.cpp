#include "coreutils/common/arguments.h"
#include "coreutils/common/paths.h"

namespace vshvm {
namespace {

struct MktempOptions {
  bool makesDirectory = false, isDryRun = false, isQuiet = false, isPlainName = false;
  std::optional<std::string_view> directory, suffix;
};

constexpr Option kOptions[] = {
    flag<&MktempOptions::makesDirectory>('d', "directory", "make a directory"),
    flag<&MktempOptions::isDryRun>('u', "dry-run", "only write a name"),
    flag<&MktempOptions::isQuiet>('q', "quiet", "do not report a failure to make it"),
    value<&MktempOptions::suffix>(0, "suffix", "SUFFIX", "add SUFFIX to the name"),
    value<&MktempOptions::directory>('p', "", "DIRECTORY", "make it in DIRECTORY"),
    value<&MktempOptions::directory>(0, "tmpdir", "[DIRECTORY]", "the same, by default $TMPDIR or /tmp"),
    flag<&MktempOptions::isPlainName>('t', "", "make it in $TMPDIR, the directory of -p, or /tmp"),
};

Error create(Process &proc, const MktempOptions &options, std::string_view path) {
  if (options.isDryRun) {
    const Error error = proc.files().stat(path, Follow::No).error();
    return !error ? Error(EEXIST) : error.is(ENOENT) ? Error() : error;
  }
  return options.makesDirectory ? proc.files().makeDirectory(path, 0700)
                                : proc.files().open(path, kOpenWrite | kOpenCreate | kOpenExclusive, 0600).error();
}

std::string_view chooseDirectory(Process &proc, const MktempOptions &options) {
  std::string_view first = options.directory.value_or(""), second = proc.getenv("TMPDIR").value_or("");
  if (options.isPlainName)
    std::swap(first, second);
  return !first.empty() ? first : !second.empty() ? second : "/tmp";
}

int runMktemp(Process &proc, MktempOptions &options, Args operands) {
  if (operands.size() > 1)
    return usageError(proc, "too many templates");
  const std::string_view given = operands.empty() ? "tmp.XXXXXXXXXX" : operands[0];
  if (options.suffix && !given.ends_with('X'))
    return proc.warn("with --suffix, template ", quoted(proc, given), " must end in X");
  const size_t end = given.rfind('X') + 1, count = end - (given.substr(0, end).find_last_not_of('X') + 1);
  const std::string_view suffix = options.suffix.value_or(given.substr(end));
  String pattern = concat(given.substr(0, end), suffix);
  if (end > 0 && contains(suffix, '/'))
    return proc.warn("invalid suffix ", quoted(proc, suffix), ", contains directory separator");
  if (count < 3)
    return proc.warn("too few X's in template ", quoted(proc, pattern));
  if (options.isPlainName && contains(given, '/'))
    return proc.warn("invalid template, ", quoted(proc, pattern), ", contains directory separator");
  if (options.directory && given.starts_with('/'))
    return proc.warn("invalid template, ", quoted(proc, pattern), "; with --tmpdir, it may not be absolute");
  if (operands.empty() || options.directory || options.isPlainName)
    pattern = joinPath(chooseDirectory(proc, options), pattern);

  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  String path = pattern;
  Error error(EEXIST);
  for (int tries = 0; error.is(EEXIST) && tries < 62 * 62 * 62; ++tries) {
    for (size_t i = 1; i <= count; ++i)
      path[path.size() - suffix.size() - i] = kLetters[proc.random() % kLetters.size()];
    error = create(proc, options, path);
  }
  if (error && !options.isQuiet)
    proc.warn("failed to create ", options.makesDirectory ? "directory" : "file", " via template ",
              quoted(proc, pattern), ": ", error.message());
  if (!error)
    proc.out().writeLine(path);
  return static_cast<bool>(error);
}

} // namespace

extern constexpr Command mktempCommand = makeCommand<runMktemp>(
    {.name = "mktemp",
     .usage = "[OPTION]... [TEMPLATE]",
     .summary = "Make a file with a new name, and write the name. The last run of X in TEMPLATE is filled in.",
     .options = kOptions});

} // namespace vshvm
