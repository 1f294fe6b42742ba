// su and runuser.
#include "coreutils/accounts/account_edit.h"
#include "coreutils/accounts/passwords.h"
#include "coreutils/accounts/switching.h"
#include "coreutils/common/arguments.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/short_help.h"
#include "vm/kernel/system.h"

namespace vshvm {

extern const Command suCommand, runuserCommand;

namespace {

constexpr std::string_view kLoginPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/games:/usr/games";

struct SuOptions {
  std::optional<std::string_view> command, group, shell, user;
  Vector<std::string_view> otherGroups, keptLists;
  bool logsIn = false, keepsEnvironment = false, isFast = false;
};

constexpr Option kSharedOptions[] = {
    value<&SuOptions::command>('c', "command", "SCRIPT", "pass this to the shell"),
    value<&SuOptions::command>(0, "session-command", "SCRIPT", ""),
    flag<&SuOptions::isFast>('f', "fast", "pass -f to the shell"),
    value<&SuOptions::group>('g', "group", "GROUP", "for root: the group to run in"),
    value<&SuOptions::otherGroups>('G', "supp-group", "GROUP", "for root: another group"),
    flag<&SuOptions::logsIn>('l', "login", "start afresh, in the user's home; also a lone -"),
    flag<&SuOptions::keepsEnvironment>('m', "preserve-environment", "keep HOME, SHELL, USER and LOGNAME"),
    flag<&SuOptions::keepsEnvironment>('p', "", ""),
    value<&SuOptions::shell>('s', "shell", "PROGRAM", "the shell to run"),
    value<&SuOptions::keptLists>('w', "whitelist-environment", "LIST", "with -l, keep these variables"),
};
constexpr Option kOnlySu[] = {helpLetter<suCommand>()};
constexpr Option kOnlyRunuser[] = {
    value<&SuOptions::user>('u', "user", "USER", "run the operands as a command, without a shell"),
    helpLetter<runuserCommand>(),
};
constexpr auto kSuOptions = joinOptions(kSharedOptions, kOnlySu);
constexpr auto kRunuserOptions = joinOptions(kSharedOptions, kOnlyRunuser);

// Those that -g and -G name, of which the first is the process's own.
Vector<AccountId> chosenGroups(Process &proc, const SuOptions &options, Accounts &accounts) {
  Vector<std::string_view> names = options.otherGroups;
  if (options.group)
    names.insert(names.begin(), *options.group);
  Vector<AccountId> ids;
  for (const std::string_view name : names) {
    const std::optional<GroupEntry> group = accounts.findGroup(name);
    if (!group)
      proc.die(1, "group ", name, " does not exist");
    ids.push_back(group->id);
  }
  if (!ids.empty() && !proc.credentials.isRoot())
    proc.die(1, "only root can specify alternative groups");
  return ids;
}

void admit(Process &proc, const UserEntry &user) {
  if (!proc.credentials.isRoot() && !authenticate(proc, user, "Password: "))
    proc.die(1, "Authentication failure");
  const std::optional<AccountRow> shadow = findShadow(proc, user.name);
  const int64_t expiry = shadow ? parseInteger(shadow->get(kExpiryField)).value_or(-1) : -1;
  if (expiry >= 0 && today(proc) >= expiry) {
    proc.printError("Your account has expired; please contact your system administrator.\n");
    proc.die(1, "Authentication failure");
  }
}

bool isOrdinaryShell(Process &proc, std::string_view shell) {
  const Result<Chunk> file = proc.readFile("/etc/shells");
  return contains(concat('\n', file ? file->view() : "/bin/sh\n/bin/bash", '\n'), concat('\n', shell, '\n'));
}

String chooseShell(Process &proc, const SuOptions &options, const UserEntry &user) {
  std::optional<std::string_view> chosen = options.shell;
  if (!chosen && options.keepsEnvironment)
    chosen = proc.getenv("SHELL");
  if (!chosen || *chosen == shellOf(user))
    return String(shellOf(user));
  if (proc.credentials.isRoot() || isOrdinaryShell(proc, shellOf(user)))
    return String(*chosen);
  proc.warn("using restricted shell ", shellOf(user));
  return String(shellOf(user));
}

void setEnvironment(Process &proc, const SuOptions &options, Process &child, const UserEntry &user,
                    std::string_view shell) {
  if (options.keepsEnvironment)
    return;
  if (options.logsIn)
    child.environment = makeRef<Environment>();
  Environment &variables = child.environment.edit();
  if (options.logsIn) {
    Vector<std::string_view> lists = options.keptLists;
    lists.emplace_back("TERM");
    for (const std::string_view list : lists)
      for (const std::string_view name : split(list, ','))
        if (const std::optional<std::string_view> value = proc.getenv(name))
          variables.set(name, *value);
    variables.set("PATH", user.id == kRootId ? kRootPath : kLoginPath);
  }
  variables.set("HOME", user.home);
  if (!options.user)
    variables.set("SHELL", shell);
  if (options.logsIn || user.id != kRootId) {
    variables.set("USER", user.name);
    variables.set("LOGNAME", user.name);
  }
}

Launch launchOf(const SuOptions &options, const String &shell, Args arguments) {
  Launch launch{{}, {}, "failed to execute"};
  if (options.user) {
    launch.path = arguments[0];
    launch.failureStatus = 1;
  } else {
    launch.path = concat(contains(shell, '/') ? "" : "./", shell); // It is not looked for in PATH.
    launch.words.push_back(concat(options.logsIn ? "-" : "", baseName(shell)));
  }
  if (options.isFast)
    launch.words.emplace_back("-f");
  if (options.command)
    launch.words.insert(launch.words.end(), {"-c", String(*options.command)});
  launch.words.insert(launch.words.end(), arguments.begin(), arguments.end());
  return launch;
}

template <bool kIsRunuser> int runSu(Process &proc, SuOptions &options, Args operands) {
  shortenName(proc);
  if (!operands.empty() && operands[0] == "-") {
    options.logsIn = true;
    operands = operands.subspan(1);
  }
  if (options.logsIn && options.keepsEnvironment) {
    proc.warn("ignoring --preserve-environment, it's mutually exclusive with --login");
    options.keepsEnvironment = false;
  }
  if (options.user && (options.shell || options.isFast || options.command || options.logsIn))
    return proc.warn("options --{shell,fast,command,session-command,login} and --user are mutually exclusive");
  if (options.user && operands.empty())
    return proc.warn("no command was specified");
  std::string_view name = options.user.value_or("root");
  if (!options.user && !operands.empty()) {
    name = operands[0];
    operands = operands.subspan(1);
  }
  Accounts accounts(proc);
  const Vector<AccountId> groups = chosenGroups(proc, options, accounts);
  const std::optional<UserEntry> user = findUserOrRoot(accounts, name);
  if (!user || user->home.empty())
    return proc.warn("user ", name, " does not exist or the user entry does not contain all the required fields");
  if (kIsRunuser && !proc.credentials.isRoot())
    return proc.warn("may not be used by non-root users");
  if (!kIsRunuser)
    admit(proc, *user);

  const String shell = chooseShell(proc, options, *user);
  proc.releaseStreams();
  const Ref<Process> child = proc.fork();
  child->credentials = accounts.credentialsOf(*user);
  if (!groups.empty()) {
    child->credentials = Credentials(Owner{user->id, groups[0]});
    child->credentials.setOtherGroups(groups);
  }
  setEnvironment(proc, options, *child, *user, shell);
  if (!kIsRunuser) // Only su uses pam_mail.
    child->environment.edit().set("MAIL", concat("/var/mail/", user->name));
  if (const Error error = options.logsIn ? child->files().changeDirectory(user->home) : Error())
    proc.warn("warning: cannot change directory to ", user->home, ": ", error.message());
  startProgram(proc, *child, launchOf(options, shell, operands));
  const ExitStatus status = waitAndRelay(proc, *child);
  if (status.signal)
    proc.printError(signalDescription(status.signal), '\n');
  return status.forShell();
}

constexpr std::string_view kVersion = "from util-linux 2.38.1";

} // namespace

extern constexpr Command suCommand =
    makeCommand<runSu<false>>({.name = "su",
                               .usage = "[OPTION]... [-] [USER [ARG]...]",
                               .summary = "Run a shell as another user. All but root must give that user's password.",
                               .options = kSuOptions,
                               .version = kVersion});
extern constexpr Command runuserCommand =
    makeCommand<runSu<true>>({.name = "runuser",
                              .usage = "[OPTION]... {-u USER [--] COMMAND | [-] [USER]} [ARG]...",
                              .summary = "For root: run a command or a shell as another user.",
                              .options = kRunuserOptions,
                              .version = kVersion});

} // namespace vshvm
