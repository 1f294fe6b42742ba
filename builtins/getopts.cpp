#include "base/sizes.h"
#include "builtins/arguments.h"

namespace vshvm {
namespace {

struct Found {
  char letter = '?';
  Value argument;
  bool isEnd = false;
};

// The meaning of the scanner's letter. A leading colon in `letters` asks for mistakes to be left to the script.
Found readOption(Shell &shell, std::string_view letters, LetterScanner<Value> &scanner) {
  const char letter = scanner.letter();
  const size_t place = letter == ':' ? kNotFound : letters.find(letter);
  const bool isKnown = place != kNotFound;
  if (isKnown) {
    if (!letters.substr(place + 1).starts_with(':'))
      return {letter};
    const std::string_view attached = scanner.takeRestOfWord();
    if (!attached.empty())
      return {letter, Value(attached)};
    if (const Value *word = scanner.takeNextWord())
      return {letter, *word};
  }
  if (letters.starts_with(':'))
    return {isKnown ? ':' : '?', Value(std::string_view(&letter, 1))};
  if (shell.variables.textOf(slots::kOptionErrors) != "0")
    shell.proc.printError(*ValueText(shell.settings->name),
                          isKnown ? ": option requires an argument -- " : ": illegal option -- ", letter, '\n');
  return {};
}

int64_t optionIndex(Shell &shell) {
  const Value &stored = shell.variables.stored(slots::kOptionIndex).value;
  return stored.isInteger() ? stored.integer() : toNumber(shell.variables.get(slots::kOptionIndex)).value_or(1);
}

int runGetopts(Shell &shell, const Flags &, Words words) {
  if (words.size() < 2)
    return printUsage(shell);
  const Words all = words.size() > 2 ? words.subspan(2) : shell.arguments.all();
  const int64_t index = std::max<int64_t>(optionIndex(shell), 1);
  LetterScanner scanner(all.subspan(std::min(toSize(index - 1), all.size())));
  scanner.resumeAt(shell.optionOffset);
  Found found = scanner.next() ? readOption(shell, words[0].text(), scanner) : Found{.isEnd = true};
  // OPTIND counts from 1, and stays at a word until its last letter has been read.
  const size_t wordsStarted = all.size() - scanner.rest().size(), offset = scanner.offsetInWord();
  shell.variables.assignOptionIndex(static_cast<int64_t>(offset ? wordsStarted : wordsStarted + 1),
                                    static_cast<uint32_t>(offset));
  const Variable &old = shell.variables.stored(slots::kOptionArgument);
  if (!found.argument.isUnset())
    shell.variables.assign(slots::kOptionArgument, std::move(found.argument));
  else if (found.letter == '?' && old.exists())
    shell.variables.replace(slots::kOptionArgument, {});
  else if (old.hasValue() && !old.is(kReadonly))
    shell.variables.overwrite(slots::kOptionArgument, {});
  if (!isName(words[1].text()))
    return invalidName(shell, words[1].text());
  return shell.variables.assignNamed(words[1], Value(std::string_view(&found.letter, 1))) ? found.isEnd : kUsageStatus;
}

} // namespace

extern constexpr Builtin getoptsBuiltin{"getopts", withFlags<"", runGetopts>, "getopts optstring name [arg ...]",
                                        "Put the next option in NAME, and its argument in OPTARG."};

} // namespace vshvm
