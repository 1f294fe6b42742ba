// Debian's run-parts.
#include "coreutils/common/short_help.h"
#include "text/regex/regex.h"

#include <algorithm>

namespace vshvm {

extern const Command runPartsCommand;

namespace {

constexpr std::string_view kHint = "Try `run-parts --help' for more information.\n";

struct RunPartsOptions {
  Vector<std::string_view> arguments;
  std::string_view pattern = "^[a-zA-Z0-9_-]+$";
  unsigned umask = 022;
  bool tests = false, lists = false, isVerbose = false, reverses = false, stopsAtFailure = false;
};

void setUmask(Process &proc, RunPartsOptions &options, std::string_view text) {
  options.umask = 0;
  for (const char digit : text) {
    if (!isOctalDigit(digit) || options.umask > 0777)
      proc.die(1, "bad umask value");
    options.umask = options.umask * 8 + (digit - '0');
  }
  options.umask &= 0777;
}

constexpr Option kOptions[] = {
    value<&RunPartsOptions::arguments>('a', "arg", "ARG", "pass this to each"),
    flag<&RunPartsOptions::stopsAtFailure>(0, "exit-on-error", "stop at the first that fails"),
    flag<&RunPartsOptions::lists>(0, "list", "only name the files, executable or not"),
    value<&RunPartsOptions::pattern>(0, "regex", "REGEX", "the names to take"),
    flag<&RunPartsOptions::reverses>(0, "reverse", "go backwards"),
    flag<&RunPartsOptions::tests>(0, "test", "only name those that would run"),
    handler<setUmask>('u', "umask", "MASK", "their umask, by default 022"),
    flag<&RunPartsOptions::isVerbose>('v', "verbose", "name each before it runs"),
    helpLetter<runPartsCommand>(),
    versionLetter<runPartsCommand>(),
};

Vector<String> findParts(Process &proc, const RunPartsOptions &options, std::string_view directory) {
  String problem;
  const Ref<Regex> regex = Regex::cached(proc.cache(), options.pattern, RegexDialect::Extended, 0, problem);
  if (!regex) {
    proc.printError("Unable to build custom regexp: ", problem);
    proc.exit(1);
  }
  const Result<Vector<DirectoryEntry>> entries = proc.files().list(directory);
  if (!entries)
    proc.die(1, "failed to open directory ", directory, ": ", entries.error().message());
  Vector<String> paths;
  for (const DirectoryEntry &entry : *entries) {
    proc.work(50);
    if (regex->matches(entry.name))
      paths.push_back(concat(directory, '/', entry.name));
  }
  std::sort(paths.begin(), paths.end());
  if (options.reverses)
    std::reverse(paths.begin(), paths.end());
  return paths;
}

// Unlike a shell, it does not take a file without #! for a script.
bool isProgram(Process &proc, std::string_view path, const Stat &file) {
  Result<Reader> input = proc.openReader(path);
  return file.program != 0 || !input || input->read(2).view() == "#!";
}

bool runPart(Process &proc, const RunPartsOptions &options, std::string_view path, const Stat &file) {
  Vector<std::string_view> words{path};
  String shown(path);
  for (const std::string_view argument : options.arguments) {
    proc.work(4 + argument.size() / 16);
    words.push_back(argument);
    append(shown, ' ', argument);
  }
  if (options.isVerbose)
    proc.warn("executing ", shown);
  proc.releaseStreams();
  const Ref<Process> child = proc.fork();
  child->umask = options.umask;
  const Result<ExitStatus> status = isProgram(proc, path, file) ? proc.run(*child, words) : Error(ENOEXEC);
  if (!status)
    proc.warn("failed to exec ", path, ": ", status.error().message());
  const int code = status ? status->forShell() : 1;
  if (status && status->signal)
    proc.warn(path, " exited because of uncaught signal ", status->signal);
  else if (code != 0)
    proc.warn(path, " exited with return code ", code);
  return code == 0;
}

int runRunParts(Process &proc, RunPartsOptions &options, Args operands) {
  if (operands.size() != 1 || (options.lists && options.tests)) {
    proc.warn(operands.size() != 1 ? "missing operand" : "--list and --test can not be used together");
    proc.printError(kHint);
    return 1;
  }
  int status = 0;
  for (const String &path : findParts(proc, options, operands[0])) {
    proc.work(50);
    const Result<Stat> file = proc.files().stat(path);
    if (!file) {
      proc.warn("failed to stat component ", path, ": ", file.error().message());
      if (options.stopsAtFailure)
        return 1;
    } else if (!file->isRegular()) {
      if (!file->isDirectory() && !options.lists)
        status = proc.warn("run-parts: component ", path, " is not an executable plain file\n");
    } else if (!proc.permits(*file, options.lists ? kMayRead : kMayExecute)) {
      continue;
    } else if (options.lists || options.tests) {
      proc.out().writeLine(path);
    } else if (!runPart(proc, options, path, *file)) {
      status = 1;
      if (options.stopsAtFailure)
        break;
    }
  }
  return status;
}

} // namespace

extern constexpr Command runPartsCommand =
    makeCommand<runRunParts>({.name = "run-parts",
                              .usage = "[OPTION]... DIRECTORY",
                              .summary = "Run the programs in a directory, in the order of their names.",
                              .options = kOptions,
                              .version = "(debianutils) 5.7",
                              .usageHint = kHint});

} // namespace vshvm
