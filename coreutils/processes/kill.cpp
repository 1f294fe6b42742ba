// kill, pgrep and pkill.
#include "coreutils/common/arguments.h"
#include "coreutils/processes/process_list.h"
#include "text/regex/regex.h"

namespace vshvm {
namespace {

constexpr int kBadUsage = 2;

struct KillOptions {
  std::string_view signal = "TERM";
  bool lists = false;
};

constexpr Option kKillOptions[] = {
    value<&KillOptions::signal>('s', "signal", "SIGNAL", "send this in place of TERM; -SIGNAL will do"),
    flag<&KillOptions::lists>('l', "list", "list the signals, or convert those given"),
    flag<&KillOptions::lists>('L', "table", "")};

int signalNamed(Process &proc, std::string_view name, int failure) {
  const std::optional<int> signal = parseSignal(name);
  if (!signal)
    proc.die(failure, "unknown signal name ", name);
  return *signal;
}

int runKill(Process &proc, KillOptions &options, Args operands) {
  if (operands.empty() && !options.lists)
    return usageError(proc, "no process ID specified");
  if (operands.empty())
    proc.out().write(signalTable());
  int status = 0;
  for (const std::string_view operand : operands) {
    const int signal = signalNamed(proc, options.lists ? operand : options.signal, 1);
    const std::optional<int64_t> pid = parseInteger(operand);
    if (options.lists)
      proc.out().writeLine(pid ? signalName(signal) : concat(signal));
    else if (!pid || *pid != static_cast<Pid>(*pid))
      return proc.warn("failed to parse argument: '", operand, '\'');
    else if (const Error error = proc.kill(static_cast<Pid>(*pid), signal))
      status = proc.warn('(', *pid, "): ", error.message());
  }
  proc.yield();
  return status;
}

struct MatchOptions {
  std::string_view signal = "TERM", delimiter = "\n";
  std::optional<std::string_view> parents, groups, users, realUsers;
  bool usesCommandLine = false, isExact = false, ignoresCase = false, inverts = false, counts = false;
  bool onlyNewest = false, onlyOldest = false, showsName = false, showsCommandLine = false;
};

constexpr Option kMatchOptions[] = {
    flag<&MatchOptions::usesCommandLine>('f', "full", "match the whole command line"),
    flag<&MatchOptions::isExact>('x', "exact", "match all of the name"),
    flag<&MatchOptions::ignoresCase>('i', "ignore-case", "ignore case"),
    flag<&MatchOptions::counts>('c', "count", "print how many match"),
    flag<&MatchOptions::onlyNewest>('n', "newest", "only the last to start"),
    flag<&MatchOptions::onlyOldest>('o', "oldest", "only the first to start"),
    value<&MatchOptions::parents>('P', "parent", "PIDS", "only children of these"),
    value<&MatchOptions::groups>('g', "pgroup", "GROUPS", "only in these process groups"),
    value<&MatchOptions::users>('u', "euid", "USERS", "only those that act as these users"),
    value<&MatchOptions::realUsers>('U', "uid", "USERS", "only those that these users started"),
    value<&MatchOptions::signal>(0, "signal", "SIGNAL", "what pkill sends; -SIGNAL will do"),
};
constexpr Option kOnlyPgrep[] = {
    flag<&MatchOptions::inverts>('v', "inverse", "choose those that do not match"),
    flag<&MatchOptions::showsName>('l', "list-name", "print names too"),
    flag<&MatchOptions::showsCommandLine>('a', "list-full", "print command lines too"),
    value<&MatchOptions::delimiter>('d', "delimiter", "TEXT", "put this between them"),
};
constexpr Option kOnlyPkill[] = {flag<&MatchOptions::showsName>('e', "echo", "report each one")};
constexpr auto kPgrepOptions = joinOptions(kMatchOptions, kOnlyPgrep);
constexpr auto kPkillOptions = joinOptions(kMatchOptions, kOnlyPkill);

Vector<ProcessFacts> findMatches(Process &proc, const MatchOptions &options, Args operands) {
  const bool narrows = options.parents || options.groups || options.users || options.realUsers || options.onlyNewest ||
                       options.onlyOldest;
  if (operands.size() > 1 || (operands.empty() && !narrows))
    proc.die(kBadUsage, operands.empty() ? "no matching criteria specified" : "only one pattern can be provided",
             "\nTry `", proc.name, " --help' for more information.");
  String error;
  const std::string_view pattern = operands.empty() ? ".*" : operands[0];
  const Ref<Regex> regex = Regex::cached(proc.cache(), options.isExact ? concat("^(", pattern, ")$") : pattern,
                                         RegexDialect::Extended, options.ignoresCase ? kRegexIgnoreCase : 0, error);
  if (!regex)
    proc.die(kBadUsage, "regex error: ", error);
  Accounts accounts(proc);
  for (const std::optional<std::string_view> list : {options.users, options.realUsers})
    if (const std::optional<std::string_view> unknown = findUnknownUser(accounts, list.value_or("")))
      proc.die(kBadUsage, "invalid user name: ", *unknown);
  Vector<ProcessFacts> entries = describeProcesses(proc);
  std::erase_if(entries, [&](const ProcessFacts &entry) {
    const bool matches =
        (!options.parents || listHas(*options.parents, entry.parent)) &&
        (!options.groups || listHas(*options.groups, entry.group)) &&
        (!options.users || listHasUser(accounts, *options.users, entry.credentials.effective.user)) &&
        (!options.realUsers || listHasUser(accounts, *options.realUsers, entry.credentials.real.user)) &&
        regex->matches(options.usesCommandLine ? entry.commandLine() : entry.name);
    return entry.pid == proc.pid() || matches == options.inverts;
  });
  if (entries.size() > 1 && (options.onlyNewest || options.onlyOldest))
    entries = {options.onlyNewest ? entries.back() : entries.front()};
  if (options.counts)
    proc.out().print(entries.size(), '\n');
  return entries;
}

int runPgrep(Process &proc, MatchOptions &options, Args operands) {
  const Vector<ProcessFacts> entries = findMatches(proc, options, operands);
  for (const ProcessFacts &entry : entries)
    if (!options.counts)
      proc.out().print(entry.pid,
                       options.showsCommandLine ? ' ' + entry.commandLine()
                       : options.showsName      ? ' ' + entry.name
                                                : "",
                       &entry == &entries.back() ? "\n" : options.delimiter);
  return entries.empty();
}

int runPkill(Process &proc, MatchOptions &options, Args operands) {
  const int signal = signalNamed(proc, options.signal, kBadUsage);
  const Vector<ProcessFacts> entries = findMatches(proc, options, operands);
  bool hasSignalled = false;
  for (const ProcessFacts &entry : entries) {
    const Error error = proc.kill(entry.pid, signal);
    if (error.is(EPERM))
      proc.warn("killing pid ", entry.pid, " failed: ", error.message());
    if (!error && options.showsName)
      proc.out().print(entry.name, " killed (pid ", entry.pid, ")\n");
    hasSignalled = hasSignalled || !error;
  }
  proc.yield();
  return !hasSignalled;
}

constexpr Command kKill = makeCommand<runKill>(
    {"kill", "[OPTION]... PID...", "Signal processes.", kKillOptions, 1, Syntax::Numbers, kProcpsVersion});
constexpr Command kPkill = makeCommand<runPkill>({"pkill", "[OPTION]... PATTERN", "Signal the processes that match.",
                                                  kPkillOptions, kBadUsage, Syntax::Gnu, kProcpsVersion});

} // namespace

extern constexpr Command killCommand = withOldSyntax<kKill, spellOutSignal>();
extern constexpr Command pkillCommand = withOldSyntax<kPkill, spellOutSignalAnywhere>();
extern constexpr Command pgrepCommand =
    makeCommand<runPgrep>({"pgrep", "[OPTION]... PATTERN", "Print the pids of the processes that match.", kPgrepOptions,
                           kBadUsage, Syntax::Gnu, kProcpsVersion});

} // namespace vshvm
