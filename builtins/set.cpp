// set and shopt.
#include "builtins/arguments.h"
#include "vm/kernel/kernel.h"
#include "vm/shell/history.h"

namespace vshvm {
namespace {

constexpr size_t kNameColumn = 15;

void printOption(Shell &shell, const ShellOptionInfo &info, bool asCommand) {
  const std::string_view name = info.name;
  const bool isOn = shell.is(info.option);
  Writer &out = shell.proc.out();
  if (asCommand && info.option >= ShellOption::AutoCd)
    return out.print(isOn ? "shopt -s " : "shopt -u ", name, '\n');
  if (asCommand)
    return out.print(isOn ? "set -o " : "set +o ", name, '\n');
  out.write(name);
  out.fill(' ', kNameColumn - std::min(name.size(), kNameColumn));
  out.write(isOn ? "\ton\n" : "\toff\n");
}

// What would change how bash runs a script, but is not implemented, is refused. Returns the status.
int changeOption(Shell &shell, ShellOption option, bool on, std::string_view name) {
  const bool isOlderBash = option >= ShellOption::Compat31 && option <= ShellOption::Compat44;
  if (on != shell.is(option) && (on ? isOlderBash : option == ShellOption::ExtQuote)) {
    shell.proc.kernel().noteUnsupported("bash", name);
    return shell.warn(name, ": not supported in this sandbox");
  }
  if (option == ShellOption::History && on && !shell.is(option))
    startHistory(shell);
  shell.setOption(option, on);
  return 0;
}

// The word after -o, unless that is more options. Empty if there is none.
std::string_view takeOptionName(LetterScanner<Value> &scanner) {
  const std::string_view name = scanner.rest().empty() ? "" : scanner.rest()[0].text();
  if (name.empty() || name[0] == '-' || name[0] == '+')
    return "";
  scanner.takeNextWord();
  return name;
}

int runSet(Shell &shell, Words words) {
  if (words.empty())
    return printAllDefinitions(shell);
  if (words[0].view() == "--") { // By far its commonest use in a loop.
    shell.arguments.replaceWith(words.subspan(1));
    return 0;
  }
  // Nothing changes unless every letter is valid.
  LetterScanner checker(words, OptionSigns::AsForSet);
  while (checker.next()) {
    if (checker.letter() == 'o')
      takeOptionName(checker);
    else if (!findOption(checker.letter()))
      return invalidOption(shell, concat(checker.sign(), checker.letter()));
    if (checker.letter() == 'r' && checker.sign() == '+' && shell.is(ShellOption::Restricted)) {
      shell.warn("+r: invalid option");
      printUsage(shell);
      return 1;
    }
  }
  LetterScanner scanner(words, OptionSigns::AsForSet);
  while (scanner.next()) {
    const bool isOn = scanner.sign() == '-', isNamed = scanner.letter() == 'o';
    const std::string_view name = isNamed ? takeOptionName(scanner) : "";
    if (isNamed && name.empty()) {
      for (const ShellOptionInfo &info : setOptions())
        printOption(shell, info, !isOn);
      continue;
    }
    const std::optional<ShellOption> option = isNamed ? findOption(setOptions(), name) : findOption(scanner.letter());
    if (!option) {
      shell.warn(name, ": invalid option name");
      return endIfPosix(shell, kUsageStatus);
    }
    if (changeOption(shell, *option, isOn, name) != 0)
      return kUsageStatus;
  }
  if (scanner.terminator() == "-") {
    shell.setOption(ShellOption::XTrace, false);
    shell.setOption(ShellOption::Verbose, false);
  }
  if (scanner.terminator() == "--" || !scanner.rest().empty())
    shell.arguments = Positionals::copyOf(scanner.rest());
  if (shell.is(ShellOption::NoExec))
    shell.unwind = shell.isSubshell ? Unwind::Exit : Unwind::Abandon;
  return 0;
}

int runShopt(Shell &shell, const Flags &flags, Words words) {
  if (flags.has('s') && flags.has('u'))
    return shell.warn("cannot set and unset shell options simultaneously");
  const std::span<const ShellOptionInfo> known = flags.has('o') ? setOptions() : shoptOptions();
  const bool changes = flags.has('s') || flags.has('u');
  if (words.empty() && !flags.has('q'))
    for (const ShellOptionInfo &info : known)
      if (!changes || shell.is(info.option) == flags.has('s'))
        printOption(shell, info, flags.has('p'));
  int status = 0;
  for (Value &word : words) {
    const std::optional<ShellOption> option = findOption(known, word.text());
    if (!option) {
      shell.warn(word.text(), flags.has('o') ? ": invalid option name" : ": invalid shell option name");
      if (!flags.has('o') || !changes)
        status = 1;
    } else if (!changes) {
      if (!shell.is(*option))
        status = 1;
      if (!flags.has('q'))
        printOption(shell, known[static_cast<size_t>(*option) - static_cast<size_t>(known[0].option)], flags.has('p'));
    } else if (*option != ShellOption::LoginShell && *option != ShellOption::RestrictedShell) {
      status |= changeOption(shell, *option, flags.has('s'), word.text());
    }
  }
  return status;
}

} // namespace

extern constexpr Builtin setBuiltin{"set", runSet, "set [-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]",
                                    "Change options and positional parameters, or list every variable.", true};
extern constexpr Builtin shoptBuiltin{"shopt", withFlags<"psuoq", runShopt>, "shopt [-pqsu] [-o] [optname ...]",
                                      "Turn further options on and off, or show them."};

} // namespace vshvm
