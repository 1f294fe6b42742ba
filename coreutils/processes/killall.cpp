// killall and pidof: processes by name.
#include "coreutils/common/arguments.h"
#include "coreutils/common/paths.h"
#include "coreutils/processes/process_list.h"
#include "text/regex/regex.h"
#include "text/scan.h"

namespace vshvm {
namespace {

// The kernel keeps only the start of a long name, so the rest is looked for among the arguments.
bool isNamed(const ProcessFacts &process, std::string_view name) {
  name = baseName(name);
  if (name.size() <= kLongestProcessName || process.name != name.substr(0, kLongestProcessName))
    return process.name == name;
  for (const std::string_view argument : split(process.arguments, '\0'))
    if (baseName(argument) == name)
      return true;
  return false;
}

struct KillallOptions {
  std::string_view signal = "TERM";
  std::optional<std::string_view> user;
  bool ignoresCase = false, takesGroups = false, lists = false, isQuiet = false, usesRegex = false;
  bool isVerbose = false, waits = false;
};

constexpr Option kKillallOptions[] = {
    noEffect('e', "exact", "", "long names always match whole"),
    flag<&KillallOptions::takesGroups>('g', "process-group", "signal each one's process group"),
    flag<&KillallOptions::ignoresCase>('I', "ignore-case", "ignore case"),
    flag<&KillallOptions::lists>('l', "list", "list the signals"),
    flag<&KillallOptions::isQuiet>('q', "quiet", "do not complain"),
    flag<&KillallOptions::usesRegex>('r', "regexp", "take each NAME as an extended regular expression"),
    value<&KillallOptions::signal>('s', "signal", "SIGNAL", "send this in place of TERM; -SIGNAL will do"),
    value<&KillallOptions::user>('u', "user", "USER", "only the processes of USER"),
    flag<&KillallOptions::isVerbose>('v', "verbose", "report each one"),
    flag<&KillallOptions::waits>('w', "wait", "wait until they have ended"),
};

void listSignals(Writer &out) {
  constexpr int kLastOnFirstLine = 16, kPoll = 29, kLastStandard = 31;
  for (int signal = 1; signal <= kLastStandard; ++signal)
    out.print(signal == kPoll ? "POLL" : signalName(signal),
              signal == kLastOnFirstLine || signal == kLastStandard ? '\n' : ' ');
}

bool matches(Process &proc, const KillallOptions &options, const ProcessFacts &process, std::string_view name) {
  if (!options.usesRegex)
    return isNamed(process, name) || (options.ignoresCase && equalsIgnoringAsciiCase(process.name, name));
  String error;
  const Ref<Regex> regex =
      Regex::cached(proc.cache(), name, RegexDialect::Extended, options.ignoresCase ? kRegexIgnoreCase : 0, error);
  if (!regex)
    proc.die(1, "Bad regular expression: ", name);
  return regex->matches(process.name);
}

// Whether it was sent.
bool send(Process &proc, const KillallOptions &options, const ProcessFacts &process, int signal) {
  const Pid target = options.takesGroups ? process.group : process.pid;
  const Error error = proc.kill(options.takesGroups ? -target : target, signal);
  if (error.is(EPERM) && !options.isQuiet)
    proc.printError(process.name, '(', target, "): ", error.message(), '\n');
  if (!error && options.isVerbose)
    proc.printError("Killed ", process.name, '(', options.takesGroups ? "pgid " : "", target, ") with signal ", signal,
                    '\n');
  return !error;
}

int runKillall(Process &proc, KillallOptions &options, Args names) {
  if (options.lists) {
    listSignals(proc.out());
    return 0;
  }
  const std::optional<int> signal = parseSignal(options.signal);
  if (!signal) {
    proc.printError(options.signal, ": unknown signal; killall -l lists signals.\n");
    return 1;
  }
  if (names.empty() && !options.user)
    return usageError(proc, "missing operand");
  const std::optional<UserEntry> user = options.user ? Accounts(proc).findUser(*options.user) : std::nullopt;
  if (options.user && !user) {
    proc.printError("Cannot find user ", *options.user, '\n');
    return 1;
  }
  Vector<char> wasFound(names.size());
  Vector<Pid> signalled;
  for (const ProcessFacts &process : describeProcesses(proc)) {
    size_t index = 0;
    while (index < names.size() && !matches(proc, options, process, names[index]))
      ++index;
    proc.work(1 + index);
    const bool isChosen =
        (names.empty() || index < names.size()) && (!user || user->id == process.credentials.real.user);
    if (!isChosen || process.pid == proc.pid() || !send(proc, options, process, *signal))
      continue;
    signalled.push_back(process.pid);
    if (!names.empty())
      wasFound[index] = true;
  }
  int status = signalled.empty();
  for (size_t index = 0; index < names.size(); ++index) {
    if (!wasFound[index] && !options.isQuiet)
      proc.printError(names[index], ": no process found\n");
    status |= !wasFound[index];
  }
  proc.yield();
  for (const Pid pid : signalled)
    while (options.waits && findProcess(proc, pid))
      proc.sleep(kSecond / 10);
  return status;
}

struct PidofOptions {
  Vector<std::string_view> omitted;
  std::string_view separator = " ";
  bool takesOne = false, takesScripts = false, isQuiet = false;
};

constexpr Option kPidofOptions[] = {
    value<&PidofOptions::separator>('d', "", "TEXT", "put this between them"),
    value<&PidofOptions::omitted>('o', "", "PIDS", "leave these out; %PPID is the caller"),
    flag<&PidofOptions::isQuiet>('q', "", "print nothing"),
    flag<&PidofOptions::takesOne>('s', "", "print one for each NAME"),
    flag<&PidofOptions::takesScripts>('x', "", "also find shells that run a script of that name"),
};

int runPidof(Process &proc, PidofOptions &options, Args names) {
  const Vector<ProcessFacts> all = describeProcesses(proc);
  const auto isOmitted = [&](Pid pid) {
    for (const std::string_view list : options.omitted)
      if (listHas(list, pid) || (contains(list, "%PPID") && pid == proc.parentPid()))
        return true;
    return false;
  };
  String pids;
  for (const std::string_view name : names) {
    proc.work(all.size());
    for (auto process = all.rbegin(); process != all.rend(); ++process) {
      const bool isProgram = baseName(process->arguments.c_str()) == baseName(name);
      if (!(isProgram || (options.takesScripts && isNamed(*process, name))) || isOmitted(process->pid))
        continue;
      append(pids, pids.empty() ? "" : options.separator, process->pid);
      if (options.takesOne)
        break;
    }
  }
  if (!pids.empty() && !options.isQuiet)
    proc.out().writeLine(pids);
  return pids.empty();
}

constexpr Command kKillall = makeCommand<runKillall>(
    {"killall", "[OPTION]... NAME...", "Signal processes by name.", kKillallOptions, 1, Syntax::Gnu, kPsmiscVersion});

} // namespace

extern constexpr Command killallCommand = withOldSyntax<kKillall, spellOutSignalAnywhere>();
extern constexpr Command pidofCommand = makeCommand<runPidof>(
    {"pidof", "[OPTION]... NAME...", "Print the pids of programs.", kPidofOptions, 1, Syntax::Gnu, "(sysvinit) 3.06"});

} // namespace vshvm
