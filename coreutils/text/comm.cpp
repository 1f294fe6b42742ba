#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"

namespace vshvm {
namespace {

struct CommOptions {
  bool hidesFirst = false, hidesSecond = false, hidesBoth = false, showsTotal = false;
  std::optional<bool> checksOrder; // By default, only once a line has had no match.
  std::optional<std::string_view> delimiter;
  char terminator = '\n';
};

void setDelimiter(Process &proc, CommOptions &options, std::string_view text) {
  if (options.delimiter.value_or(text) != text)
    proc.die(1, "multiple output delimiters specified");
  options.delimiter = text;
}

constexpr Option kOptions[] = {
    flag<&CommOptions::hidesFirst>('1', "", "leave out the lines that are only in FILE1"),
    flag<&CommOptions::hidesSecond>('2', "", "leave out the lines that are only in FILE2"),
    flag<&CommOptions::hidesBoth>('3', "", "leave out the lines that are in both"),
    flag<&CommOptions::checksOrder, true>(0, "check-order", "stop at a line that is out of order"),
    flag<&CommOptions::checksOrder, false>(0, "nocheck-order", "do not check the order"),
    handler<setDelimiter>(0, "output-delimiter", "TEXT", "what goes between the columns"),
    flag<&CommOptions::showsTotal>(0, "total", "end with the count of each column"),
    flag<&CommOptions::terminator, '\0'>('z', "zero-terminated", "lines end with NUL"),
};

struct Side {
  LineCursor lines;
  bool hasLine = false, isDisordered = false;
};

int runComm(Process &proc, CommOptions &options, Args paths) {
  requireOperands(proc, paths, 2, 2);
  const std::string_view delimiter =
      options.delimiter == "" ? std::string_view("\0", 1) : options.delimiter.value_or("\t");
  Side sides[2];
  for (size_t i = 0; i < 2; ++i) {
    sides[i].lines = {openInputOrDie(proc, paths[i]), options.terminator};
    if (sides[i].hasLine = sides[i].lines.advance(); sides[i].lines.error())
      return warnOfFile(proc, paths[i], sides[i].lines.error());
  }
  const bool isHidden[] = {options.hidesFirst, options.hidesSecond, options.hidesBoth};
  const int indents[] = {0, !options.hidesFirst, !options.hidesFirst + !options.hidesSecond};
  uint64_t totals[3] = {};
  Writer &out = proc.out();
  while (sides[0].hasLine || sides[1].hasLine) {
    const int order = !sides[0].hasLine   ? 1
                      : !sides[1].hasLine ? -1
                                          : sides[0].lines.line().compare(sides[1].lines.line());
    const size_t column = order == 0 ? 2 : order > 0;
    ++totals[column];
    if (!isHidden[column]) {
      for (int i = 0; i < indents[column]; ++i)
        writeShort(out, delimiter);
      writeLine(out, sides[column % 2].lines.line(), options.terminator);
    }
    for (size_t i = 0; i < 2; ++i) {
      if (column != 2 && column != i)
        continue;
      Side &side = sides[i];
      side.hasLine = side.lines.advance();
      if (side.isDisordered || !options.checksOrder.value_or(totals[0] + totals[1] > 0) ||
          side.lines.previous() <= side.lines.line())
        continue;
      side.isDisordered = proc.warn("file ", i + 1, " is not in sorted order");
      if (options.checksOrder)
        return 1;
    }
  }
  if (options.showsTotal)
    out.print(totals[0], delimiter, totals[1], delimiter, totals[2], delimiter, "total", options.terminator);
  return sides[0].isDisordered || sides[1].isDisordered ? proc.warn("input is not in sorted order") : 0;
}

} // namespace

extern constexpr Command commCommand = makeCommand<runComm>(
    {.name = "comm",
     .usage = "[OPTION]... FILE1 FILE2",
     .summary = "Compare sorted files, in three columns: only in FILE1, only in FILE2, and in both.",
     .options = kOptions});

} // namespace vshvm
