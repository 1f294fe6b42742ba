#include "text/option_scanner.h"
#include "text/quote.h"
#include "text/scan.h"
#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct GetoptOptions {
  std::optional<std::string_view> letters;
  Vector<std::string_view> nameLists;
  std::string_view name = "getopt", shell = "bash";
  bool allowsOneDash = false, isQuiet = false, hidesOutput = false, isTest = false, quotes = true;
};

constexpr Option kOptions[] = {
    flag<&GetoptOptions::allowsOneDash>('a', "alternative", "let long options start with one dash"),
    value<&GetoptOptions::nameLists>('l', "longoptions", "NAMES",
                                     "the long options; : after one takes a value, and :: may"),
    value<&GetoptOptions::name>('n', "name", "NAME", "start error messages with NAME"),
    value<&GetoptOptions::letters>('o', "options", "LETTERS", "the short options"),
    flag<&GetoptOptions::isQuiet>('q', "quiet", "do not report errors"),
    flag<&GetoptOptions::hidesOutput>('Q', "quiet-output", "only check the arguments"),
    value<&GetoptOptions::shell>('s', "shell", "SHELL", "quote for sh or bash"),
    flag<&GetoptOptions::isTest>('T', "test", "exit with status 4"),
    flag<&GetoptOptions::quotes, false>('u', "unquoted", "do not quote the output"),
};

struct ScriptOption {
  char letter;
  std::string_view name, argument;
};

// By the colons that a declaration starts with.
std::string_view argumentFor(std::string_view marks) {
  if (marks.starts_with("::"))
    return "[VALUE]";
  return marks.starts_with(':') ? "VALUE" : "";
}

Vector<ScriptOption> declareOptions(std::string_view letters, Args nameLists) {
  Vector<ScriptOption> declared;
  ByteSet seen(":");
  for (size_t index = 0; index < letters.size(); ++index) {
    if (!seen.has(letters[index]))
      declared.push_back({letters[index], "", argumentFor(letters.substr(index + 1))});
    seen.add(letters[index]);
  }
  for (std::string_view list : nameLists) {
    while (!list.empty()) {
      const std::string_view entry = list.substr(0, list.find_first_of(", \t\n"));
      const std::string_view name = entry.substr(0, entry.find(':'));
      declared.push_back({0, name, argumentFor(entry.substr(name.size()))});
      list.remove_prefix(std::min(entry.size() + 1, list.size()));
    }
  }
  return declared;
}

// With -a, whether a word with one dash is a long option.
bool isLongOption(std::string_view word, std::span<const ScriptOption> declared) {
  const std::string_view typed = word.substr(1, word.find('=') - 1);
  bool isLetter = false, isName = false;
  for (const ScriptOption &option : declared) {
    isLetter |= option.letter == word[1];
    isName |= !option.name.empty() && option.name.starts_with(typed);
  }
  return !isLetter || (isName && word.size() > 2);
}

// Writes a script's arguments in a regular order: each option on its own, then --, then the operands.
int normalise(Process &proc, const GetoptOptions &options, Args words) {
  using Kind = OptionScanner::Kind;
  std::string_view letters = *options.letters;
  const bool stopsAtOperand = letters.starts_with('+') || proc.getenv("POSIXLY_CORRECT");
  const bool keepsOrder = letters.starts_with('-');
  if (letters.starts_with('+') || keepsOrder)
    letters.remove_prefix(1);
  const bool isQuiet = options.isQuiet || letters.starts_with(':');
  const Vector<ScriptOption> declared = declareOptions(letters, options.nameLists);
  const auto addValue = [&](String &out, std::string_view value) {
    out += ' ';
    if (options.quotes)
      appendSingleQuoted(out, value);
    else
      out += value;
  };

  String text, operands;
  int status = 0;
  OptionScanner scanner(words);
  for (Kind kind = scanner.next(); kind != Kind::End; kind = scanner.next()) {
    proc.work(4 + declared.size());
    if (kind == Kind::Operand) {
      addValue(keepsOrder && !scanner.haveOptionsEnded() ? text : operands, scanner.word());
      if (stopsAtOperand)
        scanner.endOptions();
      continue;
    }
    if (options.allowsOneDash && scanner.isAtFirstLetter() && isLongOption(scanner.word(), declared))
      scanner.readAsName(1);
    const auto found = scanner.match<ScriptOption>({declared});
    if (found.problem != OptionScanner::Problem::None) {
      if (!isQuiet)
        proc.printError(options.name, ": ", scanner.describe(found, {declared}), '\n');
      status = 1;
      continue;
    }
    if (found.option->letter)
      append(text, " -", found.option->letter);
    else
      append(text, " --", found.option->name);
    if (!found.option->argument.empty())
      addValue(text, found.argument);
  }
  if (!options.hidesOutput)
    proc.out().print(text, " --", operands, '\n');
  return status;
}

int runGetopt(Process &proc, const Command &command, Args arguments) {
  GetoptOptions options;
  Vector<std::string_view> operands;
  // The oldest form has no options of its own, and does not quote.
  if (!arguments.empty() && (!arguments[0].starts_with('-') || proc.getenv("GETOPT_COMPATIBLE"))) {
    options.letters = arguments[0].substr(std::min(arguments[0].find_first_not_of("-+"), arguments[0].size()));
    options.quotes = false;
    return normalise(proc, options, arguments.subspan(1));
  }
  if (const std::optional<int> status = parseOptions(proc, command, arguments, &options, operands))
    return *status;
  if (options.shell != "sh" && options.shell != "bash")
    return 2 * usageError(proc, "unknown shell after -s or --shell argument");
  if (options.isTest)
    return 4;
  if (!options.letters && operands.empty())
    return 2 * usageError(proc, "missing optstring argument");
  const Args words = Args(operands).subspan(!options.letters);
  options.letters = options.letters ? options.letters : operands[0];
  return normalise(proc, options, words);
}

} // namespace

extern constexpr Command getoptCommand = {.name = "getopt",
                                          .usage = "[OPTION]... [-o] LETTERS [--] ARGUMENT...",
                                          .summary = "Put a script's arguments in a regular form, for `eval set --`.",
                                          .options = kOptions,
                                          .usageStatus = 2,
                                          .syntax = Syntax::OptionsFirst,
                                          .version = "from util-linux 2.38.1",
                                          .main = runGetopt};

} // namespace vshvm
