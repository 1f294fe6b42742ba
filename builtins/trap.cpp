#include "builtins/arguments.h"
#include "text/quote.h"

namespace vshvm {
namespace {

String conditionName(int condition, std::string_view signalPrefix = "SIG") {
  switch (condition) {
  case Traps::kExit: return "EXIT";
  case Traps::kDebug: return "DEBUG";
  case Traps::kError: return "ERR";
  case Traps::kReturn: return "RETURN";
  default: return concat(signalPrefix, signalName(condition));
  }
}

std::optional<int> parseCondition(std::string_view text) {
  for (const int condition : {Traps::kExit, Traps::kDebug, Traps::kError, Traps::kReturn})
    if (equalsIgnoringAsciiCase(text, conditionName(condition)))
      return condition;
  return parseSignal(text);
}

void printTrap(Shell &shell, int condition) {
  Value action = shell.traps.actionFor(condition);
  if (action.isUnset())
    return;
  String line = "trap -- ";
  appendSingleQuoted(line, action.text());
  shell.proc.out().print(line, ' ', conditionName(condition, shell.is(ShellOption::Posix) ? "" : "SIG"), '\n');
}

int runTrap(Shell &shell, const Flags &flags, Words words) {
  if (flags.has('l'))
    return shell.write(signalTable());
  if (words.empty()) {
    for (int condition = Traps::kExit; condition <= Traps::kReturn; ++condition)
      printTrap(shell, condition);
    return 0;
  }
  const std::string_view first = words[0].text();
  const bool resets = (isAllDigits(first) || words.size() == 1) && parseCondition(first);
  Value action;
  if (!flags.has('p') && !resets) {
    if (words.size() == 1)
      return printUsage(shell);
    if (first != "-")
      action = words[0];
    words = words.subspan(1);
  }
  Vector<int> conditions;
  int status = 0;
  for (Value &word : words) {
    const std::optional<int> condition = parseCondition(word.text());
    if (!condition)
      status = shell.warn(word.text(), ": invalid signal specification");
    else if (flags.has('p'))
      printTrap(shell, *condition);
    else
      conditions.push_back(*condition);
  }
  if (!flags.has('p'))
    shell.traps.set(conditions, action);
  return status;
}

} // namespace

extern constexpr Builtin trapBuiltin{"trap", withFlags<"lp", runTrap>, "trap [-lp] [[arg] signal_spec ...]",
                                     "Run commands on a signal, or on EXIT, ERR, DEBUG or RETURN.", true};

} // namespace vshvm
