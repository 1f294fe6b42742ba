// less and more, as they behave with no terminal: they copy their input.
#include "coreutils/common/inputs.h"

namespace vshvm {
namespace {

constexpr Option kLessOptions[] = {
    noEffect('e', "quit-at-eof", "", "leave at the end"),
    noEffect('E', "QUIT-AT-EOF", "", ""),
    noEffect('f', "force", "", "open any kind of file"),
    noEffect('F', "quit-if-one-screen", "", "leave if it all fits"),
    noEffect('i', "ignore-case", "", "search without regard to case"),
    noEffect('I', "IGNORE-CASE", "", ""),
    noEffect('K', "quit-on-intr", "", "leave at an interrupt"),
    noEffect('m', "long-prompt", "", "show a longer prompt"),
    noEffect('M', "LONG-PROMPT", "", ""),
    noEffect('n', "line-numbers", "", "do not count lines"),
    noEffect('N', "LINE-NUMBERS", "", "show line numbers"),
    noEffect('p', "pattern", "PATTERN", "start at a match"),
    noEffect('q', "quiet", "", "do not ring the bell"),
    noEffect('r', "raw-control-chars", "", "pass control characters on"),
    noEffect('R', "RAW-CONTROL-CHARS", "", ""),
    noEffect('s', "squeeze-blank-lines", "", "show one of a run of empty lines"),
    noEffect('S', "chop-long-lines", "", "do not wrap lines"),
    noEffect('x', "tabs", "N", "how far apart tab stops are"),
    noEffect('X', "no-init", "", "do not clear the screen"),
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

template <bool kIsMore> int runPager(Process &proc, NoOptions &, Args operands) {
  while (!operands.empty() && operands[0].starts_with('+')) // Where to start on a screen.
    operands = operands.subspan(1);
  bool hasShownAny = false;
  for (const std::string_view path : orStandardInput(operands)) {
    Result<Reader> input = proc.openInput(path);
    if (!input) {
      proc.printError(kIsMore ? "more: cannot open " : "", path, ": ", input.error().message(), '\n');
    } else if (input->atEnd() && input->error().is(EISDIR)) {
      proc.printError(path, " is a directory\n");
    } else {
      if (kIsMore && operands.size() > 1)
        proc.out().print("::::::::::::::\n", path, "\n::::::::::::::\n");
      copyInput(*input, proc.out());
      hasShownAny = true;
    }
  }
  return !kIsMore && !hasShownAny;
}

constexpr std::string_view kUsage = "[OPTION]... [FILE]...", kSummary = "Write each FILE in turn, without paging.";

} // namespace

extern constexpr Command lessCommand = makeCommand<runPager<false>>(
    {.name = "less", .usage = kUsage, .summary = kSummary, .options = kLessOptions, .version = "590"});
extern constexpr Command moreCommand = makeCommand<runPager<true>>({.name = "more",
                                                                    .usage = kUsage,
                                                                    .summary = kSummary,
                                                                    .options = kMoreOptions,
                                                                    .version = "from util-linux 2.38.1"});

} // namespace vshvm
