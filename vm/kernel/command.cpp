// Option parsing and --help, in the manner and the words of GNU getopt_long.
#include "vm/kernel/command.h"

#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

constexpr Option kHelp = noEffect(0, "help", "", "show this help and exit");
constexpr Option kVersion = noEffect(0, "version", "", "show the version and exit");
constexpr size_t kHelpColumn = 30;

class OptionParser {
public:
  OptionParser(Process &proc, const Command &command, Args arguments, OptionVisitor visit)
      : proc_(proc), command_(command), rest_(arguments), visit_(visit) {}

  std::optional<int> parse(Vector<std::string_view> &operands) {
    operands.reserve(rest_.size());
    while (!rest_.empty()) {
      const std::string_view word = rest_.front();
      const bool isNumber =
          command_.syntax == Syntax::Numbers && word.size() > 1 && (isDigit(word[1]) || word[1] == '.');
      const bool isOption = word.size() > 1 && word[0] == '-' && !isNumber;
      if (!isOption && command_.syntax != Syntax::Gnu)
        break;
      rest_ = rest_.subspan(1);
      if (word == "--")
        break;
      if (!isOption)
        operands.push_back(word);
      else if (const auto status = word[1] == '-' ? parseLong(word) : parseLetters(word.substr(1)))
        return status;
    }
    operands.insert(operands.end(), rest_.begin(), rest_.end());
    return std::nullopt;
  }

  std::optional<int> apply(const Option &option, std::string_view argument) {
    if (&option == &kHelp) {
      printHelp(proc_.out(), command_);
      return 0;
    }
    if (&option == &kVersion) {
      proc_.out().print(command_.name, ' ', command_.version, '\n');
      return 0;
    }
    visit_(option, argument);
    return std::nullopt;
  }

private:
  template <class... Parts> int fail(const Parts &...parts) {
    if (command_.usageHint.empty())
      usageError(proc_, parts...);
    else
      proc_.printError(proc_.name, ": ", parts..., '\n', command_.usageHint,
                       command_.usageHint.ends_with('\n') ? "" : "\n");
    return command_.usageStatus;
  }

  std::string_view takeArgument() {
    const std::string_view argument = rest_.front();
    rest_ = rest_.subspan(1);
    return argument.data() ? argument : "";
  }

  const Option *findLetter(char letter) const {
    for (const Option &option : command_.options)
      if (option.letter == letter)
        return &option;
    return nullptr;
  }

  std::optional<int> parseLetters(std::string_view letters) {
    while (!letters.empty()) {
      const char letter = letters[0];
      const Option *option = letter == Option::kDigits ? nullptr : findLetter(letter);
      if (!option && isDigit(letter) && (option = findLetter(Option::kDigits))) {
        const std::string_view digits = letters.substr(0, letters.find_first_not_of("0123456789"));
        letters.remove_prefix(digits.size());
        apply(*option, digits);
        continue;
      }
      if (!option) {
        proc_.kernel().noteMissing(command_.name, concat('-', letter));
        return fail("invalid option -- '", letter, '\'');
      }
      letters.remove_prefix(1);
      if (option->argument.empty()) {
        apply(*option, {});
        continue;
      }
      if (!letters.empty())
        return apply(*option, letters);
      if (option->argumentIsOptional())
        return apply(*option, {});
      if (rest_.empty())
        return fail("option requires an argument -- '", letter, '\'');
      return apply(*option, takeArgument());
    }
    return std::nullopt;
  }

  std::optional<int> parseLong(std::string_view word) {
    const size_t equals = word.find('=');
    const std::string_view name = word.substr(0, equals).substr(2);
    const Option *found = nullptr;
    bool isExact = false, isAmbiguous = false;
    String candidates;
    const auto consider = [&](const Option &option) {
      if (isExact || option.name.empty() || !option.name.starts_with(name))
        return;
      isExact = option.name == name;
      isAmbiguous = !isExact && (isAmbiguous || (found && (found->apply != option.apply || !option.apply)));
      if (isExact || !found)
        found = &option;
      if (!isExact)
        append(candidates, " '--", option.name, '\'');
    };
    for (const Option &option : command_.options)
      consider(option);
    consider(kHelp);
    consider(kVersion);
    if (!found) {
      proc_.kernel().noteMissing(command_.name, word.substr(0, equals));
      return fail("unrecognized option '", word, '\'');
    }
    if (isAmbiguous)
      return fail("option '", word, "' is ambiguous; possibilities:", candidates);
    if (equals != kNotFound) {
      if (found->argument.empty())
        return fail("option '--", found->name, "' doesn't allow an argument");
      return apply(*found, word.substr(equals + 1));
    }
    if (found->argument.empty() || found->argumentIsOptional())
      return apply(*found, {});
    if (rest_.empty())
      return fail("option '--", found->name, "' requires an argument");
    return apply(*found, takeArgument());
  }

  Process &proc_;
  const Command &command_;
  Args rest_;
  OptionVisitor visit_;
};

String spellingOf(const Option &option) {
  if (option.letter == Option::kDigits)
    return concat("  -", option.argument.empty() ? "NUM" : option.argument);
  String text = option.letter ? concat("  -", option.letter, option.name.empty() ? "" : ", ") : String(6, ' ');
  if (!option.name.empty())
    append(text, "--", option.name);
  if (option.argumentIsOptional())
    append(text, option.name.empty() ? "[" : "[=", option.argument.substr(1));
  else if (!option.argument.empty())
    append(text, option.name.empty() ? ' ' : '=', option.argument);
  return text;
}

void printOption(Writer &out, const Option &option, std::string_view help, bool hasEffect) {
  const String spelling = spellingOf(option);
  out.write(spelling);
  out.fill(' ', std::max(kHelpColumn, spelling.size() + 2) - spelling.size());
  out.print(help, hasEffect ? "\n" : " (no effect)\n");
}

} // namespace

std::optional<int> parseOptions(Process &proc, const Command &command, Args arguments, void *options,
                                Vector<std::string_view> &operands) {
  const auto apply = [&](const Option &option, std::string_view argument) {
    if (option.apply)
      option.apply(proc, options, argument);
  };
  return scanOptions(proc, command, arguments, apply, operands);
}

std::optional<int> scanOptions(Process &proc, const Command &command, Args arguments, OptionVisitor visit,
                               Vector<std::string_view> &operands) {
  OptionParser parser(proc, command, arguments, visit);
  if (command.syntax != Syntax::Custom && command.syntax != Syntax::Verbatim)
    return parser.parse(operands);
  if (command.syntax == Syntax::Custom && !arguments.empty() &&
      (arguments[0] == "--help" || arguments[0] == "--version"))
    return parser.apply(arguments[0] == "--help" ? kHelp : kVersion, {});
  operands.assign(arguments.begin(), arguments.end());
  return std::nullopt;
}

void printHelp(Writer &out, const Command &command) {
  out.print("Usage: ", command.name, command.usage.empty() ? "" : " ", command.usage, '\n', command.summary, "\n\n");
  const bool parsesItself = command.syntax == Syntax::Custom || command.syntax == Syntax::Verbatim;
  for (const Option &option : command.options)
    printOption(out, option, option.help.empty() ? "the same" : option.help, option.apply || parsesItself);
  printOption(out, kHelp, kHelp.help, true);
  printOption(out, kVersion, kVersion.help, true);
}

} // namespace vshvm
