#include "coreutils/compare/diff/output.h"
#include "text/utf8.h"

namespace vshvm::diff {
namespace {

class Columns : Comparison {
public:
  explicit Columns(const Comparison &comparison) : Comparison(comparison), out_(proc.out()) {
    constexpr int64_t kGutter = 3;
    const auto width = static_cast<int64_t>(options.width),
               stop = static_cast<int64_t>(options.expandsTabs ? 1 : options.tabSize);
    const int64_t offset = (width + stop + kGutter) / (2 * stop) * stop;
    halfWidth_ = std::max<int64_t>(0, std::min(offset - kGutter, width - offset));
    rightStart_ = halfWidth_ ? offset : width;
  }

  void print() {
    for (const Change &change : changes) {
      if (change.isIgnored)
        continue;
      printCommon(change.before.start, change.after.start);
      while (left_ < change.before.end && right_ < change.after.end)
        printRow(takeLeft(), '|', takeRight());
      while (right_ < change.after.end)
        printRow({}, '>', takeRight());
      while (left_ < change.before.end)
        printRow(takeLeft(), '<', {});
    }
    printCommon(before.text.lines.size(), after.text.lines.size());
  }

private:
  std::string_view takeLeft() { return before.text.lines[left_++]; }
  std::string_view takeRight() { return after.text.lines[right_++]; }

  void printCommon(size_t leftEnd, size_t rightEnd) {
    if (!options.suppressesCommon) {
      while (!options.leftColumn && left_ < leftEnd && right_ < rightEnd)
        printRow(takeLeft(), ' ', takeRight());
      while (!options.leftColumn && right_ < rightEnd)
        printRow({}, ')', takeRight());
      while (left_ < leftEnd)
        printRow(takeLeft(), '(', {});
    }
    left_ = leftEnd;
    right_ = rightEnd;
  }

  size_t moveTo(size_t column, size_t target) {
    for (size_t stop = 0;
         !options.expandsTabs && (stop = column + options.tabSize - column % options.tabSize) <= target; column = stop)
      out_.put('\t');
    out_.fill(' ', target - std::min(column, target));
    return target;
  }

  // Returns how many columns it filled.
  size_t printHalf(std::string_view line, size_t indent) {
    size_t wanted = 0, filled = 0;
    for (line = withoutNewline(line); !line.empty() && wanted <= halfWidth_;) {
      const Character character = decodeCharacter(line, 0, proc.usesUtf8());
      if (character.code == '\t') {
        const size_t stop = wanted + options.tabSize - wanted % options.tabSize;
        if (wanted == filled && (options.expandsTabs || stop < halfWidth_))
          filled = moveTo(filled, std::min(stop, halfWidth_));
        wanted = stop;
      } else if (character.code == '\r') {
        out_.put('\r');
        wanted = filled = moveTo(0, indent) - indent;
      } else if ((wanted += std::max(0, displayWidth(character.code))) <= halfWidth_) {
        out_.write(line.substr(0, character.length));
        filled = wanted;
      }
      line.remove_prefix(character.length);
    }
    return filled;
  }

  void printRow(std::string_view left, char mark, std::string_view right) {
    const bool isColored = options.color && (mark == '<' || mark == '>');
    if (isColored)
      out_.print("\33[", mark == '<' ? options.palette.deleted : options.palette.added, 'm');
    size_t column = printHalf(left, 0);
    if (mark == '|' && left.ends_with('\n') != right.ends_with('\n'))
      mark = left.ends_with('\n') ? '/' : '\\';
    if (mark != ' ') {
      column = moveTo(column, (halfWidth_ + rightStart_ - 1) / 2) + 1;
      out_.put(mark);
    }
    if (!withoutNewline(right).empty())
      printHalf(right, moveTo(column, rightStart_));
    out_.print(left.ends_with('\n') || right.ends_with('\n') ? "\n" : "",
               isColored ? concat("\33[", options.palette.reset, 'm') : "");
  }

  Writer &out_;
  size_t halfWidth_, rightStart_;
  size_t left_ = 0, right_ = 0; // The next lines.
};

} // namespace

void printSideBySide(const Comparison &comparison) { Columns(comparison).print(); }

} // namespace vshvm::diff
