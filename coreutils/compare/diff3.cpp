#include "coreutils/common/inputs.h"
#include "coreutils/compare/three_way.h"
#include "coreutils/compare/usage.h"

#include <algorithm>

namespace vshvm {
namespace diff {
namespace {

enum : uint8_t { kMine, kOlder, kYours };

struct Diff3Options {
  char selection = 0; // The letter of the option that chooses the changes.
  bool merges = false, saves = false, isText = false, stripsReturns = false, initialTab = false;
  Vector<std::string_view> labels;
};

template <char kLetter> void select(Process &proc, Diff3Options &options, std::string_view /*none*/) {
  if (const char earlier = std::exchange(options.selection, kLetter); earlier && earlier != kLetter)
    dieOfBadComparison(proc, "incompatible options");
}

constexpr Option kOptions[] = {
    handler<select<'A'>>('A', "show-all", "", "take all changes from OLD to YOURS, and bracket conflicts"),
    handler<select<'e'>>('e', "ed", "", "take those that are not in MINE already"),
    handler<select<'E'>>('E', "show-overlap", "", "the same, and bracket conflicts"),
    handler<select<'3'>>('3', "easy-only", "", "take only those that do not conflict"),
    handler<select<'x'>>('x', "overlap-only", "", "take only those that do"),
    handler<select<'X'>>('X', "", "", ""),
    flag<&Diff3Options::saves>('i', "", "end the ed script with w and q"),
    flag<&Diff3Options::merges>('m', "merge", "write the merged text, not an ed script"),
    flag<&Diff3Options::isText>('a', "text", "take binary files as text"),
    flag<&Diff3Options::stripsReturns>(0, "strip-trailing-cr", "read CRLF as a newline"),
    flag<&Diff3Options::initialTab>('T', "initial-tab", "put a tab before each line"),
    value<&Diff3Options::labels>('L', "label", "TEXT", "show TEXT in place of the next file's name"),
};

class Printer {
public:
  Printer(Writer &out, const Diff3Options &options, const std::array<const Lines *, 3> &texts)
      : out_(out), options_(options), texts_(texts), blocks_(compareThree(texts, options.selection ? kOlder : kYours)) {
  }

  // Says whether it bracketed a conflict.
  bool print() {
    if (!options_.selection) {
      for (const ThreeWayBlock &block : blocks_)
        printListed(block);
      return false;
    }
    std::erase_if(blocks_, [&](const ThreeWayBlock &block) { return !isSelected(block); });
    options_.merges ? printMerged() : printScript();
    return std::any_of(blocks_.begin(), blocks_.end(), [&](const ThreeWayBlock &block) { return isConflict(block); });
  }

private:
  bool isSelected(const ThreeWayBlock &block) const {
    return block.oddOneOut == kOlder   ? options_.selection == 'A'
           : block.oddOneOut == kYours ? toLower(options_.selection) != 'x'
                                       : block.oddOneOut != kMine && options_.selection != '3';
  }
  bool isConflict(const ThreeWayBlock &block) const {
    return block.oddOneOut != kYours && contains("AE", options_.selection);
  }

  static String command(Range range) {
    return range.size() > 1 ? concat(range.start + 1, ',', range.end) : concat(range.end);
  }

  // In a script, a line that starts with a dot gets another. Says whether any did.
  bool printLines(size_t text, Range range, std::string_view prefix = {}) {
    if (options_.merges) {
      for (size_t index = range.start; index < range.end; ++index)
        writeShort(out_, (*texts_[text])[index]);
      return false;
    }
    bool hasDots = false;
    for (const std::string_view line : std::span(*texts_[text]).subspan(range.start, range.size())) {
      const bool isEscaped = options_.selection && line.starts_with('.');
      out_.print(isEscaped ? "." : prefix, line, line.ends_with('\n') ? "" : "\n",
                 line.ends_with('\n') || options_.selection ? "" : "\\ No newline at end of file\n");
      hasDots |= isEscaped;
    }
    return hasDots;
  }

  // Of two texts that are the same here, only the second is shown.
  void printListed(const ThreeWayBlock &block) {
    const size_t odd = block.oddOneOut, unshown = odd == ThreeWayBlock::kAllDiffer ? odd : odd == kMine;
    out_.print("====", odd == ThreeWayBlock::kAllDiffer ? "" : concat(odd + 1), '\n');
    for (const size_t text : odd == kOlder ? std::array{0, 2, 1} : std::array{0, 1, 2}) {
      out_.print(text + 1, ':', command(block.ranges[text]), block.ranges[text].size() ? "c\n" : "a\n");
      if (text != unshown)
        printLines(text, block.ranges[text], options_.initialTab ? "\t" : "  ");
    }
  }

  // All of a conflict that follows the lines of MINE.
  bool printRestOfConflict(const ThreeWayBlock &block) {
    bool hasDots = false;
    if (options_.selection == 'A') {
      out_.print(block.oddOneOut == kOlder ? "<<<<<<< " : "||||||| ", options_.labels[kOlder], '\n');
      hasDots = printLines(kOlder, block.ranges[kOlder]);
    }
    out_.write("=======\n");
    hasDots |= printLines(kYours, block.ranges[kYours]);
    out_.print(">>>>>>> ", options_.labels[kYours], '\n');
    return hasDots;
  }

  void printMerged() {
    size_t copied = 0;
    for (const ThreeWayBlock &block : blocks_) {
      printLines(kMine, {std::exchange(copied, block.ranges[kMine].end), block.ranges[kMine].start});
      if (isConflict(block) && block.oddOneOut != kOlder) {
        out_.print("<<<<<<< ", options_.labels[kMine], '\n');
        printLines(kMine, block.ranges[kMine]);
      }
      isConflict(block) ? printRestOfConflict(block) : printLines(kYours, block.ranges[kYours]);
    }
    printLines(kMine, {copied, texts_[kMine]->size()});
  }

  void endInsertion(bool hasDots, Range inserted) {
    out_.print(".\n", hasDots ? concat(command(inserted), "s/^\\.//\n") : "");
  }

  void printScript() {
    for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
      const Range mine = block->ranges[kMine], yours = block->ranges[kYours];
      const size_t olderSize = options_.selection == 'A' ? block->ranges[kOlder].size() + 1 : 0;
      if (!isConflict(*block)) {
        out_.print(command(mine), !yours.size() ? "d\n" : mine.size() ? "c\n" : "a\n");
        if (yours.size())
          endInsertion(printLines(kYours, yours), {mine.start, mine.start + yours.size()});
      } else if (block->oddOneOut == kOlder) {
        out_.print(mine.end, "a\n>>>>>>> ", options_.labels[kYours], "\n.\n", mine.start, "a\n<<<<<<< ",
                   options_.labels[kOlder], '\n');
        const bool hasDots = printLines(kOlder, block->ranges[kOlder]);
        out_.write("=======\n");
        endInsertion(hasDots, {mine.start + 1, mine.start + olderSize});
      } else {
        out_.print(mine.end, "a\n");
        endInsertion(printRestOfConflict(*block), {mine.end + 1, mine.end + olderSize + yours.size() + 1});
        out_.print(mine.start, "a\n<<<<<<< ", options_.labels[kMine], "\n.\n");
      }
    }
    out_.write(options_.saves ? "w\nq\n" : "");
  }

  Writer &out_;
  const Diff3Options &options_;
  const std::array<const Lines *, 3> &texts_;
  Vector<ThreeWayBlock> blocks_;
};

int runDiff3(Process &proc, Diff3Options &options, Args paths) {
  if (options.merges && !options.selection)
    options.selection = 'A';
  if (options.labels.size() > 3)
    dieOfBadComparison(proc, "too many file label options");
  if ((options.saves && options.merges) || (!options.labels.empty() && !contains("AE", options.selection)))
    dieOfBadComparison(proc, "incompatible options");
  if (paths.size() < 3)
    dieOfBadComparison(proc, "missing operand after '", proc.commandLine.back(), '\'');
  if (paths.size() > 3)
    dieOfBadComparison(proc, "extra operand '", paths[3], '\'');
  options.labels.insert(options.labels.end(), paths.begin() + std::ssize(options.labels), paths.end());
  TextLines texts[3];
  for (size_t index = 0; index < 3; ++index) {
    Reader input = openInputOrDie(proc, paths[index], kTroubleStatus);
    if (!options.isText && contains(input.peek(), '\0'))
      proc.die(kTroubleStatus, paths[index], ": binary file; use -a to compare it as text");
    texts[index] = TextLines(input);
    if (input.error())
      proc.die(kTroubleStatus, paths[index], ": ", input.error().message());
    if (options.stripsReturns)
      texts[index].stripReturns();
    texts[index].split();
  }
  return Printer(proc.out(), options, {&texts[0].lines, &texts[1].lines, &texts[2].lines}).print();
}

} // namespace
} // namespace diff

extern constexpr Command diff3Command =
    makeCommand<diff::runDiff3>({.name = "diff3",
                                 .usage = "[OPTION]... MINE OLD YOURS",
                                 .summary = "Compare three files, or merge two that were made from a third.",
                                 .options = diff::kOptions,
                                 .usageStatus = kTroubleStatus,
                                 .version = "(GNU diffutils) 3.8",
                                 .usageHint = "diff3: Try 'diff3 --help' for more information."});

} // namespace vshvm
