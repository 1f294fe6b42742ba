#include "builtins/arguments.h"

#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

const Builtin &runningBuiltin(Shell &shell) { return *shell.world.builtinAt(shell.slotOf(shell.builtinName)); }

} // namespace

bool Flags::parse(Shell &shell, Words &words, std::string_view letters) {
  LetterScanner scanner(words, letters.starts_with('+') ? OptionSigns::Both : OptionSigns::Minus);
  while (scanner.next()) {
    Given option{scanner.letter(), scanner.sign() == '+'};
    const size_t place = isAlpha(option.letter) ? letters.find(option.letter) : kNotFound;
    if (place == kNotFound) {
      if (scanner.newWord() == "--help")
        printBuiltinHelp(shell.proc.out(), runningBuiltin(shell));
      else
        invalidOption(shell, concat(scanner.sign(), option.letter));
      return false;
    }
    if (letters.substr(place + 1).starts_with(':')) {
      option.argument = scanner.takeRestOfWord();
      if (option.argument.empty() && scanner.rest().empty()) {
        shell.warn(scanner.sign(), option.letter, ": option requires an argument");
        printUsage(shell);
        return false;
      }
      if (option.argument.empty())
        option.argument = scanner.takeNextWord()->text();
    }
    if (option.isPlus)
      off_ |= bitOf(option.letter);
    else
      on_ |= bitOf(option.letter);
    count_ = std::min(count_ + 1, kMostKept);
    given_[count_ - 1] = option;
  }
  words = scanner.rest();
  return true;
}

std::optional<std::string_view> Flags::argument(char letter) const {
  for (size_t i = count_; i > 0; --i)
    if (given_[i - 1].letter == letter)
      return given_[i - 1].argument;
  return std::nullopt;
}

char Flags::lastOf(std::string_view letters) const {
  for (size_t i = count_; i > 0; --i)
    if (contains(letters, given_[i - 1].letter))
      return given_[i - 1].letter;
  return 0;
}

int printUsage(Shell &shell) {
  shell.proc.printError(shell.builtinName, ": usage: ", runningBuiltin(shell).usage, '\n');
  return kUsageStatus;
}

int invalidOption(Shell &shell, std::string_view option) {
  shell.proc.kernel().noteMissing(shell.builtinName, option);
  shell.warn(option, ": invalid option");
  return printUsage(shell);
}

int invalidName(Shell &shell, std::string_view name) { return shell.warn('`', name, "': not a valid identifier"); }

int endIfPosix(Shell &shell, int status) {
  if (shell.is(ShellOption::Posix) && !shell.isInsideCommandBuiltin)
    shell.ending.begin(ExitCause::Misuse);
  return status;
}

void printBuiltinHelp(Writer &out, const Builtin &builtin) {
  out.print(builtin.name, ": ", builtin.usage, "\n    ", builtin.summary, '\n');
}

std::optional<int64_t> toNumber(std::string_view text) { return parseInteger(trim(text)); }

OpenFile *descriptorArgument(Shell &shell, std::string_view text) {
  const int64_t number = toNumber(text).value_or(-1);
  if (number < 0 || number > INT32_MAX) {
    shell.warn(text, ": invalid file descriptor specification");
    return nullptr;
  }
  OpenFile *file = shell.proc.descriptor(static_cast<int>(number));
  if (!file)
    shell.warn(number, ": invalid file descriptor: Bad file descriptor");
  return file;
}

String joinWords(Words words) {
  String text;
  for (Value &word : words)
    append(text, &word == words.data() ? "" : " ", word.text());
  return text;
}

} // namespace vshvm
