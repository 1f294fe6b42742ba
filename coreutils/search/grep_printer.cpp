#include "coreutils/search/grep_printer.h"

#include "coreutils/common/lines.h"

namespace vshvm {

GrepPrinter::GrepPrinter(Process &proc, Regex &regex, const SearchSettings &settings, const GrepStyle &style)
    : proc_(proc), out_(proc.out()), regex_(regex), settings_(settings), style_(style) {
  if (style.usesColor)
    readColors();
}

void GrepPrinter::readColors() {
  static constexpr std::pair<std::string_view, std::string_view> kDefaults[kColorCount] = {
      {"ms", "01;31"}, {"mc", "01;31"}, {"sl", ""}, {"cx", ""}, {"fn", "35"}, {"ln", "32"}, {"bn", "32"}, {"se", "36"}};
  for (size_t color = 0; color < kColorCount; ++color)
    colors_[color] = kDefaults[color].second;
  const std::string_view old = proc_.getenv("GREP_COLOR").value_or("");
  const bool hasOld = !old.empty() && old.find_first_not_of("0123456789;") == kNotFound;
  if (hasOld)
    std::fill_n(std::begin(colors_), kContextMatch + 1, old);
  for (const std::string_view setting : split(proc_.getenv("GREP_COLORS").value_or(""), ':')) {
    const std::string_view name = setting.substr(0, setting.find('='));
    for (size_t color = 0; color < kColorCount; ++color)
      if (name.size() < setting.size() && (name == kDefaults[color].first || (name == "mt" && color <= kContextMatch)))
        colors_[color] = setting.substr(name.size() + 1);
    if (name == "ne")
      eraseToEnd_ = "";
    if (name == "rv" && settings_.inverts)
      swapsLineColors_ = true;
  }
  if (hasOld && (colors_[0].data() == old.data() || colors_[kContextMatch].data() == old.data()))
    proc_.warn("warning: GREP_COLOR='", old, "' is deprecated; use GREP_COLORS='mt=", old, '\'');
}

void GrepPrinter::startFile(std::string_view name, const OpenFile *file) {
  name_ = name;
  isBinary_ = hidLines_ = skippedFile_ = false;
  if (style_.alignsTabs) {
    const Stat stat = file ? file->stat() : Stat{};
    numberWidth_ = Piece(stat.isRegular() ? stat.size + settings_.numbersLines : INT64_MAX).view().size();
  }
}

bool GrepPrinter::inspectBlock(std::string_view block, uint64_t) {
  if (style_.binaryFiles == BinaryFiles::Text || (settings_.countsOnly && style_.binaryFiles != BinaryFiles::Skipped))
    return true;
  block_ = block;
  linesChecked_ = 0;
  isBinary_ |= settings_.terminator != '\0' && contains(block, '\0');
  skippedFile_ = isBinary_ && style_.binaryFiles == BinaryFiles::Skipped;
  return !skippedFile_;
}

inline bool GrepPrinter::hides(std::string_view text, bool isSelected) {
  constexpr size_t kManyLines = 64, kAllValid = SIZE_MAX;
  if (!style_.utf8 || style_.binaryFiles == BinaryFiles::Text || linesChecked_ == kAllValid)
    return false;
  if (++linesChecked_ == kManyLines && isValidUtf8(block_))
    linesChecked_ = kAllValid;
  const bool isInvalid = !isValidUtf8(text);
  hidLines_ |= isInvalid && isSelected;
  return isInvalid;
}

inline void GrepPrinter::paint(Color color, std::string_view text) {
  if (colors_[color].empty() || text.empty())
    out_.write(text);
  else
    out_.print("\033[", colors_[color], 'm', eraseToEnd_, text, "\033[m", eraseToEnd_);
}

void GrepPrinter::printName(char following) {
  paint(kName, name_);
  if (style_.nulAfterName || following == '\n')
    out_.put(style_.nulAfterName ? '\0' : following);
  else
    paint(kSeparator, {&following, 1});
}

void GrepPrinter::printCount(uint64_t count) {
  if (style_.showsName)
    printName(':');
  out_.print(count, '\n');
}

void GrepPrinter::printNumber(Color color, uint64_t number, char separator) {
  const Piece digits(number);
  if (!style_.usesColor && numberWidth_ == 0)
    return writeLine(out_, digits.view(), separator);
  paint(color, concat(String(numberWidth_ - std::min(numberWidth_, digits.view().size()), ' '), number));
  paint(kSeparator, {&separator, 1});
}

inline void GrepPrinter::printPrefix(const FoundLine &line, size_t column, bool hasText) {
  const char separator = line.isSelected ? ':' : '-';
  if (style_.showsName)
    printName(separator);
  if (settings_.numbersLines)
    printNumber(kNumber, line.number, separator);
  if (style_.showsOffset)
    printNumber(kOffset, line.offset + column, separator);
  if (style_.alignsTabs && hasText && (style_.showsName || settings_.numbersLines || style_.showsOffset))
    out_.put('\t');
}

bool GrepPrinter::takeLine(const FoundLine &line) {
  if (isBinary_) {
    hidLines_ |= line.isSelected;
    return !line.isSelected;
  }
  if (style_.groupSeparator && std::exchange(hasPrinted_, true) && line.followsGap) {
    paint(kSeparator, *style_.groupSeparator);
    out_.put('\n');
  }
  const bool hasMatches = line.isSelected != settings_.inverts;
  const Color matchColor = line.isSelected ? kSelectedMatch : kContextMatch;
  if (style_.onlyMatches) {
    if (hasMatches)
      forEachMatch(regex_, line, style_.utf8, [&](Span match) {
        if (match.size() == 0 || hides(match.in(line.text), line.isSelected))
          return;
        printPrefix(line, match.start, true);
        if (style_.usesColor)
          paint(matchColor, match.in(line.text));
        writeLine(out_, style_.usesColor ? "" : match.in(line.text), settings_.terminator);
      });
  } else if (!hides(line.text, line.isSelected)) {
    printPrefix(line, 0, !line.text.empty());
    writeLine(out_, style_.usesColor ? paintLine(line, hasMatches, matchColor) : line.text, settings_.terminator);
  }
  if (style_.flushesLines)
    out_.flush();
  return true;
}

Writer *GrepPrinter::plainOutputFor(std::string_view lines) {
  const bool isDecorated = style_.showsName || settings_.numbersLines || style_.showsOffset || style_.usesColor ||
                           style_.groupSeparator || (style_.onlyMatches && settings_.inverts);
  return isDecorated || isBinary_ || style_.flushesLines || (style_.utf8 && !isValidUtf8(lines)) ? nullptr : &out_;
}

// Returns what is left to write: a carriage return stays outside the colour.
std::string_view GrepPrinter::paintLine(const FoundLine &line, bool hasMatches, Color matchColor) {
  const Color lineColor = line.isSelected != swapsLineColors_ ? kSelectedLine : kContextLine;
  size_t done = 0;
  if (hasMatches && !colors_[matchColor].empty())
    forEachMatch(regex_, line, style_.utf8, [&](Span match) {
      if (match.size() == 0)
        return;
      if (!colors_[lineColor].empty())
        out_.print("\033[", colors_[lineColor], 'm', eraseToEnd_);
      out_.write(line.text.substr(done, match.start - done));
      paint(matchColor, match.in(line.text));
      done = match.end;
    });
  const size_t end = std::max(done, line.text.size() - line.text.ends_with('\r'));
  paint(lineColor, line.text.substr(done, end - done));
  return line.text.substr(end);
}

} // namespace vshvm
