#include "builtins/arguments.h"

#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

const Builtin &runningBuiltin(Shell &shell) { return *shell.world.builtinAt(shell.slotOf(shell.builtinName)); }

} // namespace

void Flags::parse(Shell &shell, Words &words, std::string_view letters) {
  const bool allowsPlus = letters.starts_with('+');
  while (!words.empty() && !words[0].isList() && !failed_) {
    const std::string_view word = words[0].text();
    if (word.size() < 2 || (word[0] != '-' && !(allowsPlus && word[0] == '+')))
      return;
    words = words.subspan(1);
    if (word == "--")
      return;
    if ((failed_ = word == "--help"))
      return printBuiltinHelp(shell.proc.out(), runningBuiltin(shell));
    for (size_t i = 1; i < word.size() && !failed_; ++i) {
      const size_t place = isAlpha(word[i]) ? letters.find(word[i]) : kNotFound;
      if (place == kNotFound) {
        failed_ = invalidOption(shell, concat(word[0], word[i]));
        return;
      }
      Given option{word[i], word[0] == '+'};
      if (letters.substr(place + 1).starts_with(':')) {
        if (i + 1 == word.size() && words.empty()) {
          shell.warn(word[0], word[i], ": option requires an argument");
          failed_ = printUsage(shell);
          return;
        }
        option.argument = i + 1 < word.size() ? word.substr(i + 1) : std::exchange(words, words.subspan(1))[0].text();
        i = word.size();
      }
      (option.isPlus ? off_ : on_) |= bitOf(option.letter);
      given_[count_ < kMostKept ? count_++ : kMostKept - 1] = option;
    }
  }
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
    shell.beginExit(ExitCause::Misuse);
  return status;
}

void printBuiltinHelp(Writer &out, const Builtin &builtin) {
  out.print(builtin.name, ": ", builtin.usage, "\n    ", builtin.summary, '\n');
}

std::optional<int64_t> toNumber(std::string_view text) { return parseInteger(trim(text)); }

std::optional<int64_t> toNumber(const Value &word) { return word.isInteger() ? word.integer() : toNumber(word.view()); }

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

Vector<std::string_view> textsOf(Words words) {
  Vector<std::string_view> texts;
  texts.reserve(words.size());
  for (Value &word : words)
    texts.push_back(word.text());
  return texts;
}

String joinWords(Words words) {
  String text;
  for (Value &word : words)
    text.append(&word != words.data(), ' ').append(word.text());
  return text;
}

} // namespace vshvm
