// The `bash` and `sh` commands: a fresh shell in the process that runs them.
#include "builtins/arguments.h"
#include "builtins/builtins.h"
#include "builtins/script_input.h"
#include "vm/kernel/command.h"
#include "vm/kernel/kernel.h"
#include "vm/shell/owner.h"

namespace vshvm {
namespace {

// Parsed by hand, since +x and `-eo pipefail` are not GNU's syntax.
constexpr Option kOptions[] = {
    noEffect('c', "", "", "run the first operand as a script; the next is $0"),
    noEffect('s', "", "", "read the script from standard input"),
    noEffect('o', "", "OPTION", "as for set, like every letter that set takes; + turns one off"),
    noEffect('O', "", "OPTION", "as for shopt -s"),
    noEffect('l', "login", "", "be a login shell"),
    noEffect('i', "", "", "expand aliases and keep a history, as an interactive shell does"),
    noEffect(0, "posix", "", "follow POSIX where bash differs"),
    noEffect(0, "verbose", "", "the same as -v"),
    noEffect(0, "norc", "", "accepted: no start-up file is read"),
    noEffect(0, "noprofile", "", ""),
    noEffect(0, "noediting", "", ""),
    noEffect(0, "rcfile", "FILE", ""),
    noEffect(0, "init-file", "FILE", ""),
};

struct Invocation {
  Args operands;
  bool hasCommandString = false, readsInput = false;
};

int badInvocation(Process &proc, std::string_view what, std::string_view problem) {
  proc.warn(what, ": ", problem);
  return kUsageStatus;
}

std::optional<int> applyLetters(Shell &shell, std::string_view word, Invocation &invocation) {
  const bool isOn = word[0] == '-';
  for (const char letter : word.substr(1)) {
    std::optional<ShellOption> option = letter == 'l' ? ShellOption::LoginShell : findOption(letter);
    if (toLower(letter) == 'o' && !invocation.operands.empty()) {
      const std::string_view name = std::exchange(invocation.operands, invocation.operands.subspan(1))[0];
      if (!(option = findOption(letter == 'o' ? setOptions() : shoptOptions(), name)))
        return badInvocation(shell.proc, concat("line 0: ", letter == 'o' ? concat(shell.proc.name, ": ") : "", name),
                             letter == 'o' ? "invalid option name" : "invalid shell option name");
    }
    if (option)
      shell.setOption(*option, isOn);
    else if (letter == 'c' || letter == 's')
      (letter == 'c' ? invocation.hasCommandString : invocation.readsInput) = true;
    else if (letter == 'i')
      shell.becomeInteractive();
    else
      return badInvocation(shell.proc, concat(word[0], letter), "invalid option");
  }
  return std::nullopt;
}

std::optional<int> applyOptions(Shell &shell, Invocation &invocation) {
  Args &rest = invocation.operands;
  while (!rest.empty() && (rest[0].starts_with('-') || rest[0].starts_with('+'))) {
    const std::string_view word = std::exchange(rest, rest.subspan(1))[0];
    if (word == "-" || word == "--")
      break;
    const std::string_view name = word.substr(word.starts_with("--") ? 2 : 1);
    const Option *known = std::find_if(std::begin(kOptions), std::end(kOptions),
                                       [&](const Option &o) { return o.name == name && !name.empty(); });
    if (known != std::end(kOptions)) {
      if (const auto option = name == "login" ? ShellOption::LoginShell : findOption(setOptions(), name))
        shell.setOption(*option, true);
      rest = rest.subspan(!known->argument.empty() && !rest.empty());
    } else if (word.starts_with("--")) {
      return badInvocation(shell.proc, word, "invalid option");
    } else if (const std::optional<int> failure = applyLetters(shell, word, invocation)) {
      return failure;
    }
  }
  if (invocation.hasCommandString && rest.empty())
    return badInvocation(shell.proc, "-c", "option requires an argument");
  return std::nullopt;
}

void runStartupFile(Shell &shell) {
  const std::optional<Slot> slot = shell.world.names.find("BASH_ENV");
  if (!slot || shell.is(ShellOption::Posix) || shell.get(*slot).isEmpty())
    return;
  const String path = shell.expandPrompt(shell.textOf(*slot));
  if (const Result<Chunk> text = shell.proc.readFile(path))
    shell.runFile(path, text->view(), {});
}

int runScriptFile(Shell &shell, Args operands) {
  Process &proc = shell.proc;
  Result<Chunk> text = proc.readFile(operands[0]);
  if (const String path = text.error().is(ENOENT) ? shell.findCommand(operands[0]) : String(); !path.empty())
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
  runStartupFile(shell);
  shell.runSource({.text = text->view()});
  return shell.finish();
}

template <bool kIsPosix> int runShell(Process &proc, NoOptions &, Args arguments) {
  ShellWorld &world = proc.kernel().owner<ShellOwner>().shellWorld();
  Shell shell(proc, world, *world.fresh);
  shell.importEnvironment(*proc.environment);
  if (kIsPosix)
    shell.setOption(ShellOption::Posix, true);
  Invocation invocation{arguments};
  if (const std::optional<int> failure = applyOptions(shell, invocation))
    return *failure;
  const Args operands = invocation.operands;
  if (invocation.hasCommandString) {
    shell.begin(operands.size() > 1 ? operands[1] : proc.name, operands.subspan(std::min<size_t>(operands.size(), 2)),
                'c', false);
    shell.settings.edit().executionString = Value(operands[0]);
    runStartupFile(shell);
    shell.runSource({.text = operands[0], .label = "-c", .isCached = true, .endsProcess = true});
  } else if (operands.empty() || invocation.readsInput) {
    shell.begin(proc.name, operands, 's', false);
    runStartupFile(shell);
    runStandardInput(shell);
  } else {
    return runScriptFile(shell, operands);
  }
  return shell.finish();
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
