#include "coreutils/search/rg_arguments.h"

#include "coreutils/common/option_scanner.h"

#include <algorithm>
#include <bit>

namespace vshvm::rg {
namespace {

using Item = OptionScanner::Item;
using Kind = OptionScanner::Kind;

template <class... Parts> int failWithUsage(Process &proc, const Parts &...parts) {
  proc.printError("error: ", parts..., "\n\nUSAGE:\n    \n");
  for (const std::string_view form : {"PATTERN [PATH ...]", "-e PATTERN ... [PATH ...]",
                                      "-f PATTERNFILE ... [PATH ...]", "--files [PATH ...]", "--type-list"})
    proc.printError("    rg [OPTIONS] ", form, '\n');
  proc.printError("    command | rg [OPTIONS] PATTERN\n    rg [OPTIONS] --help\n    rg [OPTIONS] --version\n\n"
                  "For more information try --help\n\n");
  return kTrouble;
}

// The Jaro-Winkler similarity, from 0 to 1. `known` is shorter than 64 bytes.
double similarity(std::string_view typed, std::string_view known) {
  const size_t reach = std::max<size_t>(std::max(typed.size(), known.size()) / 2, 1) - 1;
  uint64_t used = 0;
  size_t last = 0;
  double swaps = 0;
  for (size_t i = 0; i < typed.size(); ++i) {
    for (size_t j = i - std::min(i, reach); j < std::min(known.size(), i + reach + 1); ++j) {
      if (typed[i] == known[j] && !(used >> j & 1)) {
        used |= uint64_t{1} << j;
        swaps += j < std::exchange(last, j);
        break;
      }
    }
  }
  const double matches = std::popcount(used);
  if (used == 0)
    return 0;
  const double jaro = (matches / static_cast<double>(typed.size()) + matches / static_cast<double>(known.size()) +
                       (matches - swaps) / matches) /
                      3;
  const auto prefix = std::mismatch(typed.begin(), typed.end(), known.begin(), known.end()).first - typed.begin();
  return std::min(1.0, jaro + 0.1 * static_cast<double>(prefix) * (1 - jaro));
}

int failOnUnknown(Process &proc, const Command &command, const Item &item) {
  constexpr size_t kLongestCompared = 100;
  String hint;
  double best = 0.8;
  for (const Option &option : item.letter ? std::span<const Option>() : command.options) {
    if (const double score = similarity(item.name().substr(0, kLongestCompared), option.name); score > best) {
      best = score;
      hint = concat("\n\tDid you mean --", option.name, '?');
    }
  }
  return failWithUsage(proc, "Found argument '", item.letter ? concat('-', item.letter) : concat("--", item.name()),
                       "' which wasn't expected, or isn't valid in this context", hint);
}

String spellingOf(const Option &option) {
  const bool repeats = contains(" PATTERN PATTERNFILE GLOB TYPE TYPE_SPEC ", concat(' ', option.argument, ' '));
  return concat("'--", option.name, " <", option.argument, repeats ? ">...'" : ">'");
}

// What an argument may be follows from its name. Reports a mistake, and then returns true.
bool rejectsArgument(Process &proc, const Option &option, std::string_view text) {
  if (option.argument == "NUM" && (text.empty() || !isAllDigits(text))) {
    proc.printError("error: Invalid value for ", spellingOf(option), ": ",
                    text.empty() ? "cannot parse integer from empty string" : "invalid digit found in string", "\n\n");
    return true;
  }
  const std::string_view choices = option.argument == "WHEN"     ? "always, ansi, auto, never"
                                   : option.argument == "SORTBY" ? "accessed, created, modified, none, path"
                                   : option.argument == "ENGINE" ? "auto, default, pcre2"
                                                                 : "";
  return !choices.empty() && !contains(concat(' ', choices, ','), concat(' ', text, ',')) &&
         failWithUsage(proc, '\'', text, "' isn't a valid value for ", spellingOf(option),
                       "\n\t[possible values: ", choices, "]\n");
}

} // namespace

int parseAndRun(Process &proc, const Command &command, Args arguments) {
  Options options;
  Vector<std::string_view> operands;
  OptionScanner scanner(command.options, arguments, false);
  for (Item item = scanner.next(); item.kind != Kind::End; item = scanner.next()) {
    if (item.kind == Kind::Operand) {
      operands.push_back(item.word);
    } else if (item.kind == Kind::LacksArgument) {
      return failWithUsage(proc, "The argument ", spellingOf(*item.option), " requires a value but none was supplied");
    } else if (item.option) {
      // As in -t=py.
      if (item.argument.end() == item.word.end())
        item.argument.remove_prefix(std::min(item.argument.find_first_not_of('='), item.argument.size()));
      if (rejectsArgument(proc, *item.option, item.argument))
        return kTrouble;
      if (item.option->apply)
        item.option->apply(proc, &options, item.argument);
    } else if (item.letter == 'h' || item.word == "--help") {
      printHelp(proc.out(), command);
      return 0;
    } else if (item.letter == 'V' || item.word == "--version") {
      proc.out().print(command.version, '\n');
      return 0;
    } else {
      return failOnUnknown(proc, command, item);
    }
  }
  if (options.mode != Mode::Files && options.mode != Mode::TypeList && !options.hasPatterns) {
    if (operands.empty())
      return failWithUsage(proc, "The following required arguments were not provided:\n    <PATTERN>");
    options.patterns.emplace_back(operands[0]);
    return run(proc, options, Args(operands).subspan(1));
  }
  return run(proc, options, operands);
}

} // namespace vshvm::rg
