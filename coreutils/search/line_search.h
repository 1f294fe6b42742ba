// What grep and rg share: choosing lines and their context. It searches whole blocks, and looks for the bounds of a
// line, or counts lines, only around a match.
#pragma once

#include "text/regex/regex.h"
#include "text/utf8.h"
#include "vm/kernel/process.h"

namespace vshvm {

struct SearchSettings {
  uint64_t before = 0, after = 0;
  uint64_t mostSelected = UINT64_MAX;
  char terminator = '\n';
  bool inverts = false;
  bool numbersLines = false;
  bool countsOnly = false; // The sink is given no lines.
  bool wantsMatch = false; // The sink needs to know where in a line the match is.
  bool spansLines = false; // A match may run over several lines, which then come as one.
  bool givesEveryLine = false;
  bool utf8 = false; // For stepping past an empty match, where the sink has plain output.
};

struct FoundLine {
  std::string_view text; // Without its terminator.
  uint64_t number = 0, offset = 0;
  bool isSelected = false;
  bool isTerminated = true;
  bool followsGap = false; // It is the first, or the line before it was not given.
  Span firstMatch;         // If the settings want it and the line is a selected match.
};

class LineSink {
public:
  // Each returns false to end the search. A block is shown before its first line is given, and so is the first block
  // of the input; others may pass unseen.
  virtual bool inspectBlock(std::string_view block, uint64_t offset) = 0;
  virtual bool takeLine(const FoundLine &line) = 0;
  // Where the selected lines among these, or their matches if it wants those, may be written as they are. Null if it
  // must be given each.
  virtual Writer *plainOutputFor(std::string_view /*lines*/) { return nullptr; }

protected:
  ~LineSink() = default;
};

struct SearchResult {
  uint64_t selected = 0, bytes = 0;
  bool gaveUp = false; // The regex did, so the rest is unknown.
};

// The regex has kRegexLines, unless matches span lines.
SearchResult searchLines(Process &proc, Reader &input, Regex &regex, const SearchSettings &settings, LineSink &sink);

// Calls `use(match)` for each match in the line, empty ones included.
template <class Use> void forEachMatch(Regex &regex, const FoundLine &line, bool utf8, Use &&use) {
  const std::string_view text = line.text;
  size_t count = 0, lastEnd = kNotFound;
  SearchSeries series;
  for (Span match = line.firstMatch.found() ? line.firstMatch : regex.find(text); match.found();) {
    if (match.size() > 0 || match.start != lastEnd)
      use(match);
    if ((lastEnd = match.end) == text.size())
      break;
    if (++count % 16 == 0)
      chargeWork(256);
    match =
        regex.find(text, match.end + (match.size() > 0 ? 0 : decodeCharacter(text, match.end, utf8).length), &series);
  }
}

} // namespace vshvm
