#include "coreutils/compare/patch/patched_text.h"

#include "coreutils/compare/three_way.h"

#include <algorithm>

namespace vshvm::patch {

PatchedText::PatchedText(std::string_view original, bool ignoresSpace) : ignoresSpace_(ignoresSpace) {
  chargeScan(original.size());
  lines_.reserve(countByte(original, '\n') + 1);
  appendLines(lines_, original);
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
  const int64_t size = std::ssize(old), fileSize = std::ssize(lines_);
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

diff::Range PatchedText::findLikeliest(const Lines &old, int64_t expected) const {
  const int64_t size = std::ssize(old), fileSize = std::ssize(lines_);
  int64_t best = std::clamp(expected, copied_, fileSize), bestCount = 0;
  for (int64_t start = copied_; start < fileSize; ++start) {
    int64_t count = 0;
    for (int64_t index = 0; index < std::min(size, fileSize - start); ++index)
      count += isSame(lines_[start + index], old[index]);
    if (count > bestCount || (count && count == bestCount && std::abs(start - expected) < std::abs(best - expected))) {
      best = start;
      bestCount = count;
    }
  }
  // Lines may have come or gone inside it, so its ends are looked for again nearby.
  const int64_t low = std::max(copied_, best - size), high = std::min(fileSize, best + 2 * size);
  const auto nearest = [&](std::string_view line, int64_t centre) {
    for (int64_t distance = 0; distance <= size; ++distance)
      for (const int64_t index : {centre + distance, centre - distance})
        if (index >= low && index < high && isSame(lines_[index], line))
          return index;
    return centre;
  };
  const int64_t start = size ? nearest(old.front(), best) : best,
                end = size ? nearest(old.back(), best + size - 1) + 1 : best;
  return {static_cast<size_t>(start), static_cast<size_t>(std::clamp(end, start, fileSize))};
}

Vector<PatchedText::Merged> PatchedText::merge(const Hunk &hunk, bool showsOriginal) {
  enum : uint8_t { kFile, kOld, kNew };
  const Lines old = hunk.without('+'), recent = hunk.without('-');
  Hunk reversed = hunk;
  reversed.reverse();
  const std::optional<size_t> applied = recent.empty() ? std::nullopt : locate(reversed, 0);
  const diff::Range place = applied >= static_cast<size_t>(copied_)
                                ? diff::Range{applied.value_or(0), applied.value_or(0) + recent.size()}
                                : findLikeliest(old, hunk.oldStart + offset_);
  const auto start = static_cast<int64_t>(place.start);
  const Lines present(lines_.begin() + start, lines_.begin() + static_cast<int64_t>(place.end));
  const std::array texts = {&present, &old, &recent};
  Vector<Merged> outcomes;
  for (const diff::ThreeWayBlock &block : diff::compareThree(texts, kOld)) {
    if (block.oddOneOut == kFile)
      continue;
    const auto addAll = [&](size_t text, std::string_view marker) {
      if (!marker.empty())
        add(marker);
      growth_ += static_cast<int64_t>(block.ranges[text].size()) + !marker.empty();
      for (size_t index = block.ranges[text].start; index < block.ranges[text].end; ++index)
        add((*texts[text])[index]);
    };
    copyUpTo(start + static_cast<int64_t>(block.ranges[kFile].start));
    const int64_t first = copied_ + growth_ + 1;
    const bool conflicts = block.oddOneOut == diff::ThreeWayBlock::kAllDiffer;
    if (conflicts)
      addAll(kFile, "<<<<<<<\n");
    if (conflicts && showsOriginal)
      addAll(kOld, "|||||||\n");
    addAll(kNew, conflicts ? "=======\n" : "");
    if (conflicts)
      add(">>>>>>>\n");
    copied_ += static_cast<int64_t>(block.ranges[kFile].size());
    growth_ += conflicts - static_cast<int64_t>(block.ranges[kFile].size());
    using enum Merged::Kind;
    outcomes.push_back({conflicts                 ? Conflict
                        : block.oddOneOut == kOld ? AlreadyApplied
                                                  : Clean,
                        first, copied_ + growth_});
  }
  offset_ = start - hunk.oldStart;
  return outcomes;
}

Vector<std::string_view> PatchedText::finish() {
  copyUpTo(std::ssize(lines_));
  return std::move(result_);
}

void PatchedText::copyUpTo(int64_t end) {
  end = std::min<int64_t>(end, std::ssize(lines_));
  if (copied_ >= end)
    return;
  add(textBetween(lines_[copied_].begin(), lines_[end - 1].end()));
  copied_ = end;
}

void PatchedText::add(std::string_view line) {
  chargeWork(1);
  if (!result_.empty() && !result_.back().ends_with('\n'))
    result_.emplace_back("\n");
  if (!line.empty())
    result_.push_back(line);
}

} // namespace vshvm::patch
