#include "coreutils/compare/patch/patched_text.h"

#include <algorithm>

namespace vshvm::patch {

PatchedText::PatchedText(std::string_view original, bool ignoresSpace) : ignoresSpace_(ignoresSpace) {
  chargeScan(original.size());
  appendLines(lines_, original);
  result_.reserve(original.size());
}

bool PatchedText::isSame(std::string_view left, std::string_view right) const {
  chargeScan(left.size());
  if (!ignoresSpace_)
    return left == right;
  const auto squeeze = [](std::string_view line) {
    String text;
    for (const char c : withoutNewline(line))
      if (!isBlank(c) || !text.ends_with(' '))
        text += isBlank(c) ? ' ' : c;
    return text.erase(text.size() - text.ends_with(' '));
  };
  chargeWork(left.size() + right.size());
  return squeeze(left) == squeeze(right);
}

std::optional<int64_t> PatchedText::locate(const Hunk &hunk, int64_t fuzz) const {
  const Lines old = hunk.without('+');
  const auto size = std::ssize(old), fileSize = std::ssize(lines_);
  const int64_t expected = hunk.oldStart + offset_;
  if (old.empty())
    return std::clamp(expected, copied_, fileSize);
  const auto isChange = [](const HunkLine &line) { return line.mark != ' '; };
  const int64_t above = std::find_if(hunk.lines.begin(), hunk.lines.end(), isChange) - hunk.lines.begin(),
                below = std::find_if(hunk.lines.rbegin(), hunk.lines.rend(), isChange) - hunk.lines.rbegin();
  const int64_t context = std::max(above, below);
  if (fuzz > context)
    return {};
  // Less context at one end means that the hunk was at that end of the file, and it must still be.
  const int64_t skippedAbove = fuzz + above - context, skippedBelow = fuzz + below - context;
  const int64_t first = std::max<int64_t>(skippedAbove, 0), last = size - std::max<int64_t>(skippedBelow, 0);
  const int64_t lowest = std::max<int64_t>(0, copied_ - above), highest = fileSize - last;
  const auto fits = [&](int64_t start) {
    chargeWork(1);
    for (int64_t index = first; index < last; ++index)
      if (start < lowest || start > highest || !isSame(lines_[start + index], old[index]))
        return false;
    return start >= lowest && start <= highest;
  };
  if (skippedAbove < 0 && hunk.oldStart <= 0)
    return fits(0) ? std::optional<int64_t>(0) : std::nullopt;
  if (skippedBelow < 0)
    return fits(highest) ? std::optional(highest) : std::nullopt;
  const int64_t centre = std::max(lowest, std::min(expected, highest));
  for (int64_t distance = 0; centre + distance <= highest || centre - distance >= lowest; ++distance)
    for (const int64_t start : {centre + distance, centre - distance})
      if (fits(start))
        return start;
  return {};
}

void PatchedText::apply(const Hunk &hunk, int64_t start) {
  offset_ = start - hunk.oldStart;
  for (const HunkLine &line : hunk.lines) {
    if (line.mark != ' ')
      copyUpTo(start);
    if (line.mark == '+')
      add(line.text);
    else
      ++start;
    copied_ += line.mark == '-';
    growth_ += (line.mark == '+') - (line.mark == '-');
  }
}

String PatchedText::finish() {
  copyUpTo(std::ssize(lines_));
  return std::move(result_);
}

void PatchedText::copyUpTo(int64_t end) {
  while (copied_ < std::min(end, std::ssize(lines_)))
    add(lines_[copied_++]);
}

void PatchedText::add(std::string_view line) {
  chargeScan(line.size());
  if (!result_.empty() && result_.back() != '\n')
    result_ += '\n';
  result_ += line;
}

} // namespace vshvm::patch
