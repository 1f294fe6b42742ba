// grep's output.
#pragma once

#include "coreutils/search/line_search.h"

namespace vshvm {

enum class BinaryFiles : uint8_t { Summarized, Text, Skipped };

struct GrepStyle {
  std::optional<std::string_view> groupSeparator;
  BinaryFiles binaryFiles = BinaryFiles::Summarized;
  bool showsName = false, showsOffset = false, onlyMatches = false, alignsTabs = false, nulAfterName = false;
  bool flushesLines = false, usesColor = false, utf8 = false;
};

class GrepPrinter final : public LineSink {
public:
  GrepPrinter(Process &proc, Regex &regex, const SearchSettings &settings, const GrepStyle &style);

  void startFile(std::string_view name, const OpenFile *file);
  bool inspectBlock(std::string_view block, uint64_t offset) override;
  bool takeLine(const FoundLine &line) override;
  Writer *plainOutputFor(std::string_view lines) override;
  // Whether a selected line was held back for being binary, and whether the file was given up for it.
  bool hidLines() const { return hidLines_; }
  bool skippedFile() const { return skippedFile_; }

  void printName(char following);
  void printCount(uint64_t count);

private:
  // As GREP_COLORS names them.
  enum Color : uint8_t {
    kSelectedMatch,
    kContextMatch,
    kSelectedLine,
    kContextLine,
    kName,
    kNumber,
    kOffset,
    kSeparator,
    kColorCount
  };

  void readColors();
  void paint(Color color, std::string_view text);
  void printNumber(Color color, uint64_t number, char separator);
  void printPrefix(const FoundLine &line, size_t column, bool hasText);
  std::string_view paintLine(const FoundLine &line, bool hasMatches, Color matchColor);
  bool hides(std::string_view text, bool isSelected);

  Process &proc_;
  Writer &out_;
  Regex &regex_;
  const SearchSettings &settings_;
  const GrepStyle &style_;
  std::string_view name_;
  std::string_view colors_[kColorCount];
  std::string_view eraseToEnd_ = "\033[K";
  std::string_view block_;
  size_t numberWidth_ = 0, linesChecked_ = 0;
  bool hasPrinted_ = false, isBinary_ = false, swapsLineColors_ = false, hidLines_ = false, skippedFile_ = false;
};

} // namespace vshvm
