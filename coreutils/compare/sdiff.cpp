// sdiff is diff -y with other letters for its options.
#include "coreutils/compare/usage.h"
#include "coreutils/processes/launch.h"

namespace vshvm {
namespace {

void passOn(Process & /*proc*/, void * /*options*/, std::string_view /*argument*/) {}

// Each has the same long name in diff.
constexpr Option kOptions[] = {
    {'w', "width", "N", "fill at most N columns, 130 by default", passOn},
    {'l', "left-column", "", "show common lines only on the left", passOn},
    {'s', "suppress-common-lines", "", "do not show them", passOn},
    {'i', "ignore-case", "", "ignore the case of letters", passOn},
    {'E', "ignore-tab-expansion", "", "take a tab as the spaces that it stands for", passOn},
    {'Z', "ignore-trailing-space", "", "ignore space at the ends of lines", passOn},
    {'b', "ignore-space-change", "", "ignore how much space there is", passOn},
    {'W', "ignore-all-space", "", "ignore space altogether", passOn},
    {'B', "ignore-blank-lines", "", "ignore changes of only blank lines", passOn},
    {'I', "ignore-matching-lines", "REGEX", "ignore changes of only such lines", passOn},
    {0, "strip-trailing-cr", "", "read CRLF as a newline", passOn},
    {'a', "text", "", "take binary files as text", passOn},
    {'t', "expand-tabs", "", "write tabs as spaces", passOn},
    {0, "tabsize", "N", "tab stops are N apart", passOn},
    {'d', "minimal", "", "find the fewest changes, however long it takes", passOn},
    noEffect('H', "speed-large-files", "", "expect many small changes"),
};

int runSdiff(Process &proc, const Command &command, Args arguments) {
  Vector<String> switches;
  Vector<std::string_view> paths;
  const auto collect = [&](const Option &option, std::string_view argument) {
    switches.push_back(concat("--", option.name, argument.data() ? "=" : "", argument));
  };
  if (const std::optional<int> status = scanOptions(proc, command, arguments, collect, paths))
    return *status;
  if (paths.size() < 2)
    dieOfBadComparison(proc, "missing operand after '", proc.commandLine.back(), '\'');
  if (paths.size() > 2)
    dieOfBadComparison(proc, "extra operand '", paths[2], '\'');
  Vector<std::string_view> words = {"diff", "-y"};
  words.insert(words.end(), switches.begin(), switches.end());
  words.insert(words.end(), {"--", paths[0], paths[1]});
  return execOrFail(proc, words);
}

} // namespace

extern constexpr Command sdiffCommand = {.name = "sdiff",
                                         .usage = "[OPTION]... FILE1 FILE2",
                                         .summary = "Show two files side by side.",
                                         .options = kOptions,
                                         .usageStatus = kTroubleStatus,
                                         .version = "(GNU diffutils) 3.8",
                                         .usageHint = "sdiff: Try 'sdiff --help' for more information.",
                                         .main = runSdiff};

} // namespace vshvm
