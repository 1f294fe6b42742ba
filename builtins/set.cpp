// set and shopt.
#include "builtins/arguments.h"
#include "builtins/listing.h"

namespace vshvm {
namespace {

constexpr size_t kNameColumn = 15;

void printOption(Shell &shell, const ShellOptionInfo &info, bool asCommand) {
  const std::string_view name = info.name;
  const bool isOn = shell.is(info.option);
  Writer &out = shell.proc.out();
  if (asCommand)
    return out.print(info.option >= ShellOption::AutoCd ? (isOn ? "shopt -s " : "shopt -u ")
                     : isOn                             ? "set -o "
                                                        : "set +o ",
                     name, '\n');
  out.write(name);
  out.fill(' ', kNameColumn - std::min(name.size(), kNameColumn));
  out.write(isOn ? "\ton\n" : "\toff\n");
}

// What would change how bash runs a script, but is not implemented, is refused. Returns the status.
int changeOption(Shell &shell, ShellOption option, bool on, std::string_view name) {
  const bool expandsHistory = (option == ShellOption::HistExpand && shell.is(ShellOption::History)) ||
                              (option == ShellOption::History && shell.is(ShellOption::HistExpand));
  const bool isOlderBash = option >= ShellOption::Compat31 && option <= ShellOption::Compat44;
  if (on != shell.is(option) && (on ? expandsHistory || isOlderBash : option == ShellOption::ExtQuote))
    return shell.warn(expandsHistory ? "history expansion" : name, ": not supported in this sandbox");
  shell.setOption(option, on);
  return 0;
}

// Nothing changes unless every letter is valid.
bool checkLetters(Shell &shell, Words words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i].text();
    if (word.size() < 2 || word == "--" || (word[0] != '-' && word[0] != '+'))
      break;
    for (const char letter : word.substr(1)) {
      if (letter == 'o' && i + 1 < words.size() && !words[i + 1].text().starts_with('-'))
        ++i;
      else if (letter != 'o' && !findOption(letter))
        return !invalidOption(shell, concat(word[0], letter));
    }
  }
  return true;
}

int runSet(Shell &shell, Words words) {
  if (words.empty())
    return printAllDefinitions(shell);
  if (!checkLetters(shell, words))
    return kUsageStatus;
  bool replacesArguments = false;
  while (!words.empty() && (words[0].text().starts_with('-') || words[0].text().starts_with('+'))) {
    const std::string_view word = std::exchange(words, words.subspan(1))[0].view();
    const bool isOn = word[0] == '-';
    if (word == "-") {
      shell.setOption(ShellOption::XTrace, false);
      shell.setOption(ShellOption::Verbose, false);
    }
    if ((replacesArguments = word == "--") || word == "-")
      break;
    for (const char letter : word.substr(1)) {
      const std::string_view name = letter == 'o' && !words.empty() ? words[0].text() : "";
      if (letter == 'o' && (name.empty() || name[0] == '-' || name[0] == '+')) {
        for (const ShellOptionInfo &info : setOptions())
          printOption(shell, info, !isOn);
        continue;
      }
      words = words.subspan(letter == 'o');
      const std::optional<ShellOption> option = letter == 'o' ? findOption(setOptions(), name) : findOption(letter);
      if (!option) {
        shell.warn(name, ": invalid option name");
        return endIfPosix(shell, kUsageStatus);
      }
      if (changeOption(shell, *option, isOn, name))
        return kUsageStatus;
    }
  }
  if (replacesArguments || !words.empty())
    shell.setArguments(words);
  if (shell.is(ShellOption::NoExec))
    shell.unwind = shell.isSubshell ? Unwind::Exit : Unwind::Abandon;
  return 0;
}

int runShopt(Shell &shell, Words words) {
  const Flags flags(shell, words, "psuoq");
  if (flags.failed())
    return kUsageStatus;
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
      status = !(flags.has('o') && changes) || status;
    } else if (!changes) {
      status |= !shell.is(*option);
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
extern constexpr Builtin shoptBuiltin{"shopt", runShopt, "shopt [-pqsu] [-o] [optname ...]",
                                      "Turn further options on and off, or show them."};

} // namespace vshvm
