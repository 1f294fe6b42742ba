// less and more. With no terminal to write to, they copy their input.
#include "coreutils/common/inputs.h"
#include "coreutils/system/screen_pager.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/terminal.h"

namespace vshvm {
namespace {

constexpr Option kLessOptions[] = {
    flag<&PagerOptions::quitsAtEnd>('e', "quit-at-eof", "leave at the end"),
    flag<&PagerOptions::quitsAtEnd>('E', "QUIT-AT-EOF", ""),
    noEffect('f', "force", "", "open any kind of file"),
    flag<&PagerOptions::quitsIfItFits>('F', "quit-if-one-screen", "leave if it all fits"),
    flag<&PagerOptions::ignoresCase>('i', "ignore-case", "search without regard to case"),
    flag<&PagerOptions::ignoresCase>('I', "IGNORE-CASE", ""),
    noEffect('K', "quit-on-intr", "", "leave at an interrupt"),
    noEffect('m', "long-prompt", "", "show a longer prompt"),
    noEffect('M', "LONG-PROMPT", "", ""),
    noEffect('n', "line-numbers", "", "do not count lines"),
    flag<&PagerOptions::numbersLines>('N', "LINE-NUMBERS", "show line numbers"),
    value<&PagerOptions::pattern>('p', "pattern", "PATTERN", "start at a match"),
    noEffect('q', "quiet", "", "do not ring the bell"),
    flag<&PagerOptions::passesColours>('r', "raw-control-chars", "pass colours on"),
    flag<&PagerOptions::passesColours>('R', "RAW-CONTROL-CHARS", ""),
    noEffect('s', "squeeze-blank-lines", "", "show one of a run of empty lines"),
    flag<&PagerOptions::chopsLines>('S', "chop-long-lines", "do not wrap lines"),
    noEffect('x', "tabs", "N", "how far apart tab stops are"),
    flag<&PagerOptions::keepsScreen>('X', "no-init", "leave the last page on the screen"),
};

constexpr Option kMoreOptions[] = {
    noEffect('c', "print-over", "", "draw each page over the last"),
    noEffect('d', "silent", "", "show help in place of the bell"),
    noEffect('e', "exit-on-eof", "", "leave at the end"),
    noEffect('f', "logical", "", "count lines as the file has them"),
    noEffect('l', "no-pause", "", "do not stop at form feeds"),
    noEffect('n', "lines", "N", "how many lines a page"),
    noEffect(Option::kDigits, "", "", ""),
    noEffect('p', "clean-print", "", "clear the screen for each page"),
    noEffect('s', "squeeze", "", "show one of a run of empty lines"),
    noEffect('u', "plain", "", "do not underline"),
};

template <bool kIsMore> int runPager(Process &proc, PagerOptions &options, Args operands) {
  for (; !operands.empty() && operands[0].starts_with('+'); operands = operands.subspan(1)) {
    options.startsAtEnd = operands[0] == "+G";
    options.pattern = operands[0].starts_with("+/") ? operands[0].substr(2) : options.pattern;
  }
  if (kIsMore)
    options.quitsAtEnd = options.quitsIfItFits = options.keepsScreen = options.passesColours = true;
  const bool hasScreen = TerminalDevice::behind(proc, kStdout);
  if (hasScreen && operands.empty() && TerminalDevice::behind(proc, kStdin))
    return kIsMore ? usageError(proc, "bad usage")
                   : (proc.printError("Missing filename (\"less --help\" for help)\n"), 0);
  proc.kernel().owner().notePager();
  bool hasShownAny = false;
  for (const std::string_view path : orStandardInput(operands)) {
    Result<Reader> input = proc.openInput(path);
    if (!input) {
      proc.printError(kIsMore ? "more: cannot open " : "", path, ": ", input.error().message(), '\n');
    } else if (input->atEnd() && input->error().is(EISDIR)) {
      proc.printError(path, " is a directory\n");
    } else {
      if (kIsMore && operands.size() > 1 && !hasScreen)
        proc.out().print("::::::::::::::\n", path, "\n::::::::::::::\n");
      if (hasScreen && proc.kernel().terminal)
        pageOnScreen(proc, *input, path == "-" ? "" : path, options);
      else
        copyInput(*input, proc.out());
      hasShownAny = true;
    }
  }
  return !kIsMore && !hasShownAny;
}

constexpr std::string_view kUsage = "[OPTION]... [FILE]...",
                           kSummary = "Show each FILE a screen at a time, or with no terminal, write it all.";

} // namespace

extern constexpr Command lessCommand = makeCommand<runPager<false>>(
    {.name = "less", .usage = kUsage, .summary = kSummary, .options = kLessOptions, .version = "590"});
extern constexpr Command moreCommand = makeCommand<runPager<true>>({.name = "more",
                                                                    .usage = kUsage,
                                                                    .summary = kSummary,
                                                                    .options = kMoreOptions,
                                                                    .version = "from util-linux 2.38.1"});

} // namespace vshvm
