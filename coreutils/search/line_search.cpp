#include "coreutils/search/line_search.h"

#include "base/switches.h"
#include "coreutils/common/lines.h"
#include "text/line_bounds.h"
#include "text/regex/out_of_memory.h"

namespace vshvm {
namespace {

constexpr size_t kLongRun = 256, kManyMatchingLines = 8;

class LineSearch {
public:
  LineSearch(Process &proc, Regex &regex, const SearchSettings &settings, LineSink &sink)
      : proc_(proc), regex_(regex), settings_(settings), sink_(sink), terminator_(settings.terminator),
        after_(settings.givesEveryLine ? UINT64_MAX : settings.after),
        afterLeft_(settings.givesEveryLine ? after_ : 0) {}

  SearchResult run(Reader &input) {
    for (Chunk block; goesOn_ && !isDone();) {
      Chunk next = settings_.spansLines ? input.readAll() : nextLines(input);
      if (!next)
        break;
      // Only now, since most files have one block and no match.
      if (settings_.numbersLines)
        lineNumberAt(block.size());
      block = std::move(next);
      searchBlock(block.view());
      if (selected_ == settings_.mostSelected) // Whoever reads next starts after the last selected line.
        if (isDone() && selectedEnd_ >= blockOffset_)
          input.unread(block.slice(selectedEnd_ - blockOffset_));
      blockOffset_ += block.size();
    }
    return {selected_, blockOffset_};
  }

private:
  // A NUL in the unfinished line that came with them shows that they are of a binary file too.
  Chunk nextLines(Reader &input) const {
    const std::string_view atHand = input.peek();
    if (atHand.empty())
      return {};
    const size_t tail = findLastByte(atHand, terminator_) + 1;
    const bool takesTail = tail > 0 && contains(atHand.substr(tail), '\0');
    Chunk lines = input.nextLines(terminator_);
    if (takesTail)
      lines.append(input.nextLines(terminator_).view());
    return lines;
  }

  bool isDone() const { return selected_ == settings_.mostSelected && afterLeft_ == 0; }
  size_t startOfLine(std::string_view text, size_t offset) const { return findLineStart(text, offset, terminator_); }
  // Past its terminator.
  size_t endOfLine(size_t offset) const {
    return std::min(findLineEnd(block_, offset, terminator_) + 1, block_.size());
  }

  void searchBlock(std::string_view block) {
    block_ = block;
    counted_ = given_ = 0;
    matchSeries_ = touchingSeries_ = {};
    isInspected_ = false;
    if (blockOffset_ == 0)
      inspect();
    if (settings_.countsOnly && !settings_.spansLines && !settings_.inverts && takesQuickPaths())
      return countMatches();
    const uint64_t many = selected_ + bufferSize(kManyMatchingLines);
    for (size_t from = 0; from < block.size() && goesOn_ && selected_ < settings_.mostSelected;) {
      if (selected_ == many && settings_.wantsMatch && !settings_.inverts && writeMatches(from))
        return;
      Span match;
      const Span lines = nextMatchingLines(from, match);
      if (settings_.inverts)
        selectEach(from, lines.start);
      else if (lines.size() > 0)
        select(lines, match);
      from = lines.end;
      proc_.work(8);
    }
    giveAfterContext(block.size());
    if (settings_.before > 0)
      keepTail();
  }

  void countMatches() {
    for (size_t from = 0, hit; selected_ < settings_.mostSelected && (hit = regex_.findLine(block_, from)) != kNotFound;
         proc_.work(8)) {
      from = endOfLine(hit);
      selectedEnd_ = blockOffset_ + from;
      selected_ += goesOn_;
    }
  }

  // Empty and at the end of the block if there are none.
  Span nextMatchingLines(size_t from, Span &match) {
    const std::string_view text =
        block_.substr(0, block_.size() - (!settings_.spansLines && block_.back() == terminator_));
    if (settings_.spansLines || (settings_.wantsMatch && !settings_.inverts))
      match = regex_.find(text, from, &matchSeries_);
    else
      match.start = match.end = regex_.findLine(block_, from);
    if (!match.found() || (match.start == block_.size() && block_.back() == terminator_))
      return {block_.size(), block_.size()};
    Span lines{startOfLine(block_, match.start), endOfLine(match.end - (settings_.spansLines && match.size() > 0))};
    // Matches that share a line, or touch, come as one.
    for (Span next = match; settings_.spansLines && next.end < text.size(); proc_.work(8)) {
      next = regex_.find(text, next.end + (next.size() == 0), &touchingSeries_);
      if (!next.found() || next.start >= endOfLine(std::min(lines.end, text.size() - 1)) || next.start == text.size())
        break;
      lines.end = std::max(lines.end, endOfLine(next.end - (next.size() > 0)));
    }
    match = settings_.wantsMatch && !settings_.spansLines ? Span{match.start - lines.start, match.end - lines.start}
                                                          : Span{};
    return lines;
  }

  void selectEach(size_t from, size_t end) {
    if (settings_.countsOnly && settings_.mostSelected == UINT64_MAX && takesQuickPaths()) {
      selected_ +=
          countByte(block_.substr(from, end - from), terminator_) + (end > from && block_[end - 1] != terminator_);
      return;
    }
    if (end - from >= bufferSize(kLongRun) && writeRun({from, end}))
      return;
    for (size_t next; from < end && goesOn_ && selected_ < settings_.mostSelected; from = next, proc_.work(4))
      select({from, next = endOfLine(from)}, {});
  }

  Writer *plainOutputFor(Span lines) {
    if (settings_.countsOnly || settings_.before > 0 || after_ > 0 || settings_.mostSelected != UINT64_MAX ||
        !takesQuickPaths())
      return nullptr;
    inspect();
    return goesOn_ ? sink_.plainOutputFor(lines.in(block_)) : nullptr;
  }

  bool writeRun(Span lines) {
    Writer *out = block_[lines.end - 1] == terminator_ ? plainOutputFor(lines) : nullptr;
    if (!out)
      return false;
    out->write(lines.in(block_));
    selected_ += countByte(lines.in(block_), terminator_);
    return true;
  }

  // To the end of the block, without finding its lines. They go uncounted, so one must have been selected already.
  bool writeMatches(size_t from) {
    Writer *out = plainOutputFor({from, block_.size()});
    if (!out)
      return false;
    const std::string_view text = block_.substr(0, block_.size() - (block_.back() == terminator_));
    SearchSeries series;
    for (Span match; from < text.size() && (match = regex_.find(text, from, &series)).found(); proc_.work(8)) {
      if (match.size() > 0)
        writeLine(*out, match.in(text), terminator_);
      from = match.end;
      if (match.size() == 0 && from < text.size())
        from += decodeCharacter(text, from, settings_.utf8).length;
    }
    return true;
  }

  void select(Span lines, Span match) {
    if (!settings_.countsOnly) {
      giveAfterContext(lines.start);
      if (settings_.before > 0)
        giveBeforeContext(lines.start);
      inspect();
    }
    if (!goesOn_)
      return;
    ++selected_;
    selectedEnd_ = blockOffset_ + lines.end;
    if (!settings_.countsOnly) {
      give(lines, true, match);
      afterLeft_ = after_;
    }
  }

  void inspect() {
    if (!std::exchange(isInspected_, true))
      goesOn_ = goesOn_ && sink_.inspectBlock(block_, blockOffset_);
  }

  uint64_t lineNumberAt(size_t offset) {
    if (offset > counted_)
      linesBefore_ += countByte({block_.data() + counted_, offset - counted_}, terminator_);
    counted_ = offset;
    return linesBefore_ + 1;
  }

  void give(std::string_view text, uint64_t number, uint64_t offset, bool isSelected, Span match) {
    const bool isTerminated = text.back() == terminator_,
               followsGap = std::exchange(givenEnd_, offset + text.size()) != offset;
    text.remove_suffix(isTerminated);
    goesOn_ = goesOn_ && sink_.takeLine({text, number, offset, isSelected, isTerminated, followsGap, match});
  }

  void give(Span lines, bool isSelected, Span match) {
    inspect();
    give(lines.in(block_), settings_.numbersLines ? lineNumberAt(lines.start) : 0, blockOffset_ + lines.start,
         isSelected, match);
    given_ = lines.end;
    if (settings_.numbersLines && !settings_.spansLines) { // The next line to be given is often the very next.
      ++linesBefore_;
      counted_ = lines.end;
    }
  }

  void giveAfterContext(size_t limit) {
    for (; afterLeft_ > 0 && given_ < limit && goesOn_; --afterLeft_, proc_.work(4))
      give({given_, endOfLine(given_)}, false, {});
  }

  // Where the last `count` lines of the text start. It lowers the count by how many there were.
  size_t startOfLastLines(std::string_view text, uint64_t &count) const {
    size_t start = text.size();
    for (; count > 0 && start > 0; --count, chargeWork(1))
      start = startOfLine(text, start - 1);
    return start;
  }

  void giveBeforeContext(size_t limit) {
    uint64_t wanted = settings_.before;
    size_t start = given_ + startOfLastLines(block_.substr(given_, limit - given_), wanted);
    if (given_ == 0) {
      const uint64_t fromTail = wanted;
      std::string_view rest = std::string_view(tail_).substr(startOfLastLines(tail_, wanted));
      if (!rest.empty())
        inspect();
      for (uint64_t number = linesBefore_ + 1 - (fromTail - wanted); !rest.empty(); proc_.work(4)) {
        const std::string_view line = rest.substr(0, rest.find(terminator_) + 1);
        give(line, number++, blockOffset_ - rest.size(), false, {});
        rest.remove_prefix(line.size());
      }
    }
    for (; start < limit; start = given_, proc_.work(4))
      give({start, endOfLine(start)}, false, {});
  }

  void keepTail() {
    uint64_t wanted = settings_.before;
    const std::string_view rest = block_.substr(given_);
    const size_t start = startOfLastLines(rest, wanted);
    if (given_ > 0 || wanted == 0) {
      tail_.clear();
    } else if (tail_.size() > 2 * trimmedTailSize_) { // Counting its lines at every block would take too long.
      tail_.erase(0, startOfLastLines(tail_, wanted));
      trimmedTailSize_ = tail_.size();
    }
    tail_ += rest.substr(start);
  }

  Process &proc_;
  Regex &regex_;
  const SearchSettings &settings_;
  LineSink &sink_;
  const char terminator_;
  const uint64_t after_;

  std::string_view block_;
  size_t counted_ = 0, given_ = 0; // Offsets in the block.
  // The search for touching matches runs ahead of the other, and a series cannot go back.
  SearchSeries matchSeries_, touchingSeries_;
  bool isInspected_ = false, goesOn_ = true;
  String tail_; // The last lines before the block, if they have not been given.
  size_t trimmedTailSize_ = 0;
  uint64_t blockOffset_ = 0, givenEnd_ = UINT64_MAX, selectedEnd_ = 0;
  uint64_t linesBefore_ = 0, selected_ = 0, afterLeft_;
};

} // namespace

SearchResult searchLines(Process &proc, Reader &input, Regex &regex, const SearchSettings &settings, LineSink &sink) {
  try {
    return LineSearch(proc, regex, settings, sink).run(input);
  } catch (const RegexOutOfMemory &failure) {
    proc.warn(failure.reason);
    return {.gaveUp = true};
  } catch (const RegexGaveUp &) {
    return {.gaveUp = true};
  }
}

} // namespace vshvm
