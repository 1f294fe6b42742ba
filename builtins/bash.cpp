// The `bash` and `sh` commands: a fresh shell in the process that runs them.
#include "builtins/arguments.h"
#include "builtins/builtins.h"
#include "builtins/script_input.h"
#include "builtins/startup_files.h"
#include "vm/kernel/command.h"
#include "vm/kernel/gaps/gaps.h"
#include "vm/kernel/kernel.h"
#include "vm/shell/environment.h"
#include "vm/shell/expansion.h"
#include "vm/shell/owner.h"

namespace vshvm {
namespace {

// Only for --help and the long names, since +x and `-eo pipefail` are not GNU's syntax.
constexpr Option kOptions[] = {
    noEffect('c', "", "", "run the first operand as a script; the next is $0"),
    noEffect('s', "", "", "read the script from standard input"),
    noEffect('o', "", "OPTION", "as for set, like every letter that set takes; + turns one off"),
    noEffect('O', "", "OPTION", "as for shopt -s"),
    noEffect('l', "login", "", "be a login shell, and so read the profile files"),
    noEffect('i', "", "", "expand aliases and keep a history, as an interactive shell does"),
    noEffect('r', "restricted", "", "be a restricted shell, as under the name rbash"),
    noEffect(0, "posix", "", "follow POSIX where bash differs"),
    noEffect(0, "verbose", "", "the same as -v"),
    noEffect(0, "noediting", "", "accepted: lines are not edited"),
    noEffect(0, "noprofile", "", "as a login shell, read neither /etc/profile nor the user's own"),
    noEffect(0, "norc", "", "with -i, read neither /etc/bash.bashrc nor ~/.bashrc"),
    noEffect(0, "rcfile", "FILE", "with -i, read FILE in place of ~/.bashrc"),
    noEffect(0, "init-file", "FILE", ""),
};

struct Invocation {
  Args operands;
  bool hasCommandString = false, readsInput = false;
  StartupChoices startup;
};

using Scanner = LetterScanner<const std::string_view>;

bool badInvocation(Process &proc, std::string_view what, std::string_view problem) {
  proc.warn(what, ": ", problem);
  return false;
}

// One dash is as good as two. False if the word is no long option.
bool applyLongOption(Shell &shell, Scanner &scanner, StartupChoices &startup) {
  const std::string_view word = scanner.newWord();
  if (word.empty())
    return false;
  const std::string_view name = word.substr(word.starts_with("--") ? 2 : 1);
  const Option *known =
      std::find_if(std::begin(kOptions), std::end(kOptions), [&](const Option &option) { return option.name == name; });
  if (known == std::end(kOptions))
    return false;
  scanner.takeRestOfWord();
  if (const std::string_view *file = known->argument.empty() ? nullptr : scanner.takeNextWord())
    startup.rcFile = *file;
  if (name == "noprofile")
    startup.readsProfile = false;
  if (name == "norc")
    startup.readsRcFile = false;
  if (name == "restricted")
    shell.setOption(ShellOption::RestrictedShell, true);
  if (const auto option = name == "login" ? ShellOption::LoginShell : findOption(setOptions(), name))
    shell.setOption(*option, true);
  return true;
}

// These two return false after a message.
bool applyLetter(Shell &shell, Scanner &scanner, Invocation &invocation) {
  const char letter = scanner.letter();
  std::optional<ShellOption> option = letter == 'l' ? ShellOption::LoginShell : findOption(letter);
  if (letter == 'r') // It takes effect after the start-up files.
    option = ShellOption::RestrictedShell;
  if (toLower(letter) == 'o' && !scanner.rest().empty()) {
    const std::string_view name = *scanner.takeNextWord();
    option = findOption(letter == 'o' ? setOptions() : shoptOptions(), name);
    if (!option && letter == 'o')
      return badInvocation(shell.proc, concat("line 0: ", shell.proc.name, ": ", name), "invalid option name");
    if (!option)
      return badInvocation(shell.proc, concat("line 0: ", name), "invalid shell option name");
  }
  if (option) {
    shell.setOption(*option, scanner.sign() == '-');
  } else if (letter == 'c') {
    invocation.hasCommandString = true;
  } else if (letter == 's') {
    invocation.readsInput = true;
  } else if (letter == 'i') {
    shell.settings.edit().isInteractive = true;
    for (const ShellOption each :
         {ShellOption::ExpandAliases, ShellOption::History, ShellOption::HistExpand, ShellOption::Emacs})
      shell.setOption(each, true);
  } else {
    const bool isLong = scanner.newWord().starts_with("--");
    const String spelling = isLong ? String(scanner.newWord()) : concat(scanner.sign(), letter);
    noteIfRealOption(shell.proc, "bash", spelling);
    return badInvocation(shell.proc, spelling, "invalid option");
  }
  return true;
}

bool applyOptions(Shell &shell, Invocation &invocation) {
  Scanner scanner(invocation.operands, OptionSigns::AsForSet);
  while (scanner.next())
    if (!applyLongOption(shell, scanner, invocation.startup) && !applyLetter(shell, scanner, invocation))
      return false;
  invocation.operands = scanner.rest();
  if (invocation.hasCommandString && invocation.operands.empty())
    return badInvocation(shell.proc, "-c", "option requires an argument");
  return true;
}

// Start-up files tell by PS1 whether anyone is there.
void dropPrompts(Shell &shell) {
  for (const std::string_view name : {"PS1", "PS2"})
    if (const std::optional<Slot> slot = shell.world.names.find(name))
      shell.variables.unset({*slot});
}

int runScriptFile(Shell &shell, Args operands, const StartupChoices &startup) {
  Process &proc = shell.proc;
  Result<Chunk> text = proc.readFile(operands[0]);
  const String path = text.error().is(ENOENT) ? findProgram(shell, operands[0]) : String();
  if (!path.empty())
    text = proc.readFile(path);
  if (!text) {
    proc.printError(text.error().is(EISDIR) ? operands[0] : proc.name, ": ", operands[0], ": ", text.error().message(),
                    '\n');
    return text.error().is(ENOENT) ? 127 : 126;
  }
  if (contains(text->view().substr(0, std::min<size_t>(text->view().find('\n'), 80)), '\0')) {
    proc.printError(operands[0], ": ", operands[0], ": cannot execute binary file\n");
    return 126;
  }
  shell.begin(operands[0], operands.subspan(1), '\0', true);
  runStartupFiles(shell, startup);
  shell.runSource({.text = text->view(), .isFile = true});
  return shell.ending.finish();
}

template <bool kIsPosix> int runShell(Process &proc, NoOptions &, Args arguments) {
  ShellWorld &world = proc.kernel().owner<ShellOwner>().shellWorld();
  Shell shell(proc, world, *world.fresh);
  importEnvironment(shell, *proc.environment);
  const std::string_view name =
      proc.name.substr(std::max<size_t>(proc.name.rfind('/') + 1, proc.name.starts_with('-')));
  const bool isNamedSh = kIsPosix || name == "sh";
  if (isNamedSh)
    shell.setOption(ShellOption::Posix, true);
  shell.setOption(ShellOption::RestrictedShell, name == "rbash");
  if (proc.name.starts_with('-'))
    shell.setOption(ShellOption::LoginShell, true);
  Invocation invocation{.operands = arguments, .startup = {.isNamedSh = isNamedSh}};
  if (!applyOptions(shell, invocation))
    return kUsageStatus;
  if (!shell.is(ShellOption::Privileged))
    proc.credentials.effective = proc.credentials.real;
  if (!isDefaultAccount(proc.credentials))
    importCredentials(shell);
  if (!shell.settings->isInteractive)
    dropPrompts(shell);
  const Args operands = invocation.operands;
  if (invocation.hasCommandString) {
    shell.begin(operands.size() > 1 ? operands[1] : proc.name, operands.subspan(std::min<size_t>(operands.size(), 2)),
                'c', false);
    shell.settings.edit().executionString = Value(operands[0]);
    runStartupFiles(shell, invocation.startup);
    shell.runSource({.text = operands[0], .label = "-c", .isCached = true, .endsProcess = true});
  } else if (operands.empty() || invocation.readsInput) {
    shell.begin(proc.name, operands, 's', false);
    runStartupFiles(shell, invocation.startup);
    runStandardInput(shell);
  } else {
    return runScriptFile(shell, operands, invocation.startup);
  }
  return shell.ending.finish();
}

constexpr Command kDescription{.usage = "[OPTION]... [FILE | -c SCRIPT [NAME]] [ARG]...",
                               .summary = "Run a script in a new shell, which inherits only the environment.",
                               .options = kOptions,
                               .usageStatus = kUsageStatus,
                               .syntax = Syntax::Custom,
                               .version = "(vshvm), as GNU bash, version 5.2.15(1)-release"};

} // namespace

constexpr Command bashCommand = alias("bash", makeCommand<runShell<false>>(kDescription));
constexpr Command shCommand = alias("sh", makeCommand<runShell<true>>(kDescription));

} // namespace vshvm
