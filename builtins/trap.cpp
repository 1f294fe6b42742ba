#include "builtins/arguments.h"
#include "text/quote.h"

namespace vshvm {
namespace {

// The conditions that are not signals are numbered around them.
constexpr int kExit = 0, kDebug = kLastSignal + 1, kError = kDebug + 1, kReturn = kError + 1;

String conditionName(int condition) {
  return condition == kExit     ? "EXIT"
         : condition == kDebug  ? "DEBUG"
         : condition == kError  ? "ERR"
         : condition == kReturn ? "RETURN"
                                : concat("SIG", signalName(condition));
}

std::optional<int> parseCondition(std::string_view text) {
  for (const int condition : {kExit, kDebug, kError, kReturn})
    if (equalsIgnoringAsciiCase(text, conditionName(condition)))
      return condition;
  return parseSignal(text);
}

// Null for a signal.
Value *placeOf(Traps &traps, int condition) {
  return condition == kExit     ? &traps.exit
         : condition == kDebug  ? &traps.debug
         : condition == kError  ? &traps.error
         : condition == kReturn ? &traps.functionReturn
                                : nullptr;
}

void printTrap(Shell &shell, int condition) {
  const Value *place = placeOf(shell.traps, condition);
  Value action = place ? *place : shell.settings->ignoredAtStart & signalBit(condition) ? Value::emptyText() : Value();
  for (const ShellSettings::Trap &trap : shell.settings->signalTraps)
    if (trap.signal == condition)
      action = trap.action;
  if (action.isUnset())
    return;
  String line = "trap -- ";
  appendSingleQuoted(line, action.text());
  shell.proc.out().print(line, ' ', conditionName(condition).substr(!place && shell.is(ShellOption::Posix) ? 3 : 0),
                         '\n');
}

int runTrap(Shell &shell, Words words) {
  const Flags flags(shell, words, "lp");
  if (flags.failed())
    return kUsageStatus;
  if (flags.has('l'))
    return shell.write(signalTable());
  for (int condition = kExit; condition <= kReturn && words.empty(); ++condition)
    printTrap(shell, condition);
  if (words.empty())
    return 0;
  Value action;
  if (!flags.has('p')) {
    const std::string_view first = words[0].text();
    const bool resets = (isAllDigits(first) || words.size() == 1) && parseCondition(first);
    if (!resets && words.size() == 1)
      return printUsage(shell);
    if (!resets && first != "-")
      action = words[0];
    words = words.subspan(!resets);
    shell.dropInheritedTraps();
  }
  int status = 0;
  for (Value &word : words) {
    const std::optional<int> condition = parseCondition(word.text());
    if (!condition)
      status = shell.warn(word.text(), ": invalid signal specification");
    else if (flags.has('p'))
      printTrap(shell, *condition);
    else if (Value *place = placeOf(shell.traps, *condition))
      *place = action;
    else
      shell.setSignalTrap(*condition, action);
  }
  shell.updateCaughtSignals();
  shell.updateCareful();
  return status;
}

} // namespace

extern constexpr Builtin trapBuiltin{"trap", runTrap, "trap [-lp] [[arg] signal_spec ...]",
                                     "Run commands on a signal, or on EXIT, ERR, DEBUG or RETURN.", true};

} // namespace vshvm
