#include "text/character_index.h"

#include "base/switches.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

size_t step() { return std::max(bufferSize(128), kLongestCharacter); }

// Of the character that has the byte at `offset`, which may be the end of the text.
size_t startOfCharacter(std::string_view text, size_t offset) {
  if (offset == text.size() || !isContinuationByte(text[offset]))
    return offset;
  for (size_t back = 1; back < kLongestCharacter && back <= offset; ++back)
    if (!isContinuationByte(text[offset - back]))
      return decodeUtf8(text, offset - back).length > back ? offset - back : offset;
  return offset;
}

// A part that starts or ends inside a character has other characters than the whole.
bool isCutBetweenCharacters(std::string_view whole, std::string_view part) {
  const size_t start = part.data() - whole.data(), end = start + part.size();
  return end <= UINT32_MAX && startOfCharacter(whole, start) == start && startOfCharacter(whole, end) == end;
}

} // namespace

bool CharacterIndex::suits(size_t size) { return size > bufferSize(512) && takesQuickPaths(); }

// False near the end of the text, where more of it could complete a character.
bool CharacterIndex::addMark(std::string_view whole) {
  const size_t place = marks_.size() * step();
  if (place + kLongestCharacter > std::min<size_t>(whole.size(), UINT32_MAX))
    return false;
  chargeScan(step());
  const Mark last = marks_.back();
  const size_t offset = startOfCharacter(whole, place);
  const size_t characters = last.characters + countCharacters(whole.substr(last.offset, offset - last.offset));
  marks_.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(characters)});
  return true;
}

size_t CharacterIndex::countBefore(std::string_view whole, size_t offset) {
  while (marks_.size() <= offset / step() && addMark(whole))
    continue;
  const Mark mark = marks_[std::min(offset / step(), marks_.size() - 1)];
  return mark.characters + countCharacters(whole.substr(mark.offset, offset - mark.offset));
}

size_t CharacterIndex::count(std::string_view whole, std::string_view part) {
  if (!isCutBetweenCharacters(whole, part)) {
    chargeScan(part.size());
    return countCharacters(part);
  }
  const size_t start = part.data() - whole.data();
  return countBefore(whole, start + part.size()) - countBefore(whole, start);
}

size_t CharacterIndex::offsetOf(std::string_view whole, std::string_view part, size_t index) {
  if (index >= part.size())
    return part.size();
  if (index < step() || !isCutBetweenCharacters(whole, part)) {
    chargeScan(index);
    return characterOffset(part, index);
  }
  const size_t start = part.data() - whole.data(), wanted = countBefore(whole, start) + index;
  while (marks_.back().characters < wanted && marks_.back().offset < start + part.size() && addMark(whole))
    continue;
  const auto isNotPast = [&](const Mark &mark) { return mark.characters <= wanted; };
  const Mark mark = *std::prev(std::partition_point(marks_.begin(), marks_.end(), isNotPast));
  if (mark.offset >= start + part.size())
    return part.size();
  const std::string_view rest = whole.substr(mark.offset, start + part.size() - mark.offset);
  return mark.offset + characterOffset(rest, wanted - mark.characters) - start;
}

void CharacterIndex::truncate(size_t size) {
  while (marks_.size() > 1 && (marks_.size() - 1) * step() + kLongestCharacter > size)
    marks_.pop_back();
}

} // namespace vshvm
