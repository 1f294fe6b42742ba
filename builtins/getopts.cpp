#include "base/sizes.h"
#include "builtins/arguments.h"

namespace vshvm {
namespace {

struct Found {
  char letter = '?';
  Value argument;
  bool isEnd = false;
};

// Moves `index` and the shell's offset past the next option.
Found nextOption(Shell &shell, std::string_view letters, std::span<const Value> words, size_t &index) {
  uint32_t &offset = shell.optionOffset;
  const Value current = index <= words.size() ? words[index - 1] : Value();
  const ValueText word(current);
  if (offset >= word->size())
    offset = 0;
  if (offset == 0 && (word->size() < 2 || word->front() != '-' || *word == "--")) {
    index = std::min(index, words.size() + 1) + (*word == "--");
    return {.isEnd = true};
  }
  offset = std::max(offset, 1U);
  const char letter = (*word)[offset++];
  const std::string_view rest = word->substr(offset);
  const size_t place = letter == ':' ? kNotFound : letters.find(letter);
  const bool takesArgument = place != kNotFound && letters.substr(place + 1).starts_with(':');
  if (rest.empty() || takesArgument) {
    offset = 0;
    ++index;
  }
  if (place != kNotFound && (!takesArgument || !rest.empty() || index <= words.size()))
    return {letter, !takesArgument ? Value() : rest.empty() ? words[index++ - 1] : Value(rest)};
  if (letters.starts_with(':'))
    return {takesArgument ? ':' : '?', Value(std::string_view(&letter, 1))};
  if (shell.textOf(slots::kOptionErrors) != "0")
    shell.proc.printError(*ValueText(shell.settings->name),
                          takesArgument ? ": option requires an argument -- " : ": illegal option -- ", letter, '\n');
  return {};
}

int runGetopts(Shell &shell, Words words) {
  if (Flags(shell, words, "").failed())
    return kUsageStatus;
  if (words.size() < 2)
    return printUsage(shell);
  size_t index = toSize(std::max<int64_t>(toNumber(shell.get(slots::kOptionIndex)).value_or(1), 1));
  Found found = nextOption(shell, words[0].text(), words.size() > 2 ? words.subspan(2) : shell.arguments, index);
  {
    const Override offset(shell.optionOffset, shell.optionOffset); // Storing OPTIND would start the word again.
    shell.assign(slots::kOptionIndex, Value(static_cast<int64_t>(index)));
  }
  if (!found.argument.isUnset())
    shell.assign(slots::kOptionArgument, std::move(found.argument));
  else if (!shell.stored(slots::kOptionArgument).is(kReadonly))
    shell.edit(slots::kOptionArgument).value = {};
  if (!isName(words[1].text()))
    return invalidName(shell, words[1].text());
  return shell.assignNamed(words[1], Value(std::string_view(&found.letter, 1))) ? found.isEnd : kUsageStatus;
}

} // namespace

extern constexpr Builtin getoptsBuiltin{"getopts", runGetopts, "getopts optstring name [arg ...]",
                                        "Put the next option in NAME, and its argument in OPTARG."};

} // namespace vshvm
