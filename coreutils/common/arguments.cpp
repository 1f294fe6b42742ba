#include "coreutils/common/arguments.h"

#include "coreutils/common/choices.h"

namespace vshvm {

int warnOfFile(Process &proc, std::string_view path, Error error) {
  return proc.warn(quoteIfNeeded(path, proc.usesUtf8()), ": ", error.message());
}

int warnOfFailure(Process &proc, std::string_view action, std::string_view path, Error error) {
  return proc.warn(action, ' ', quoteName(path, proc.usesUtf8()), ": ", error.message());
}

int warnOfRoot(Process &proc, std::string_view path) {
  proc.warn("it is dangerous to operate recursively on ", quoteName(path), path == "/" ? "" : " (same as '/')");
  return proc.warn("use --no-preserve-root to override this failsafe");
}

void requireOperands(Process &proc, Args operands, size_t fewest, size_t most) {
  if (operands.size() > most)
    dieOfUsage(proc, "extra operand ", quoted(proc, operands[most]));
  if (operands.size() >= fewest)
    return;
  if (operands.empty())
    dieOfUsage(proc, "missing operand");
  dieOfUsage(proc, "missing operand after ", quoted(proc, operands.back()));
}

int chooseValue(Process &proc, std::string_view option, std::string_view text, std::initializer_list<Choice> choices) {
  return chooseOrHint(proc, option, text, choices, {}, 1);
}

int chooseOrHint(Process &proc, std::string_view option, std::string_view text, std::initializer_list<Choice> choices,
                 std::string_view hint, int status) {
  const Choice *found = nullptr;
  bool isAmbiguous = false;
  for (const Choice &choice : choices) {
    if (choice.name == text)
      return choice.value;
    if (choice.name.starts_with(text)) {
      isAmbiguous |= found && found->value != choice.value;
      found = &choice;
    }
  }
  if (found && !isAmbiguous)
    return found->value;
  String list;
  for (const Choice &choice : choices) {
    const bool isSynonym = &choice != choices.begin() && (&choice)[-1].value == choice.value;
    append(list, isSynonym ? ", " : "\n  - ", quoted(proc, choice.name));
  }
  const String problem = concat(found ? "ambiguous" : "invalid", " argument ", quoted(proc, text), " for ",
                                quoted(proc, option), "\nValid arguments are:", list);
  hint.empty() ? void(usageError(proc, problem)) : proc.printError(proc.name, ": ", problem, '\n', hint);
  proc.exit(status);
}

bool readsYes(Process &proc) {
  std::string_view line;
  return proc.in().readLine(line) && (line.starts_with('y') || line.starts_with('Y'));
}

} // namespace vshvm
