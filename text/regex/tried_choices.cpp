#include "text/regex/tried_choices.h"

#include "base/check.h"
#include "base/switches.h"

#include <algorithm>
#include <bit>

namespace vshvm::regex {
namespace {

constexpr size_t kMostDenseChoices = 2048, kWordBits = 64;

// False if it was set already.
bool setBit(uint64_t &word, size_t bit) {
  const uint64_t mask = uint64_t{1} << (bit % kWordBits);
  const bool isNew = !(word & mask);
  word |= mask;
  return isNew;
}

} // namespace

TriedChoices::TriedChoices(size_t choiceCount)
    : choiceCount_(choiceCount), isSparse_(choiceCount > bufferSize(kMostDenseChoices)) {}

void TriedChoices::clear(size_t firstPosition) {
  words_.clear();
  base_ = firstPosition;
  keyCount_ = 0;
}

bool TriedChoices::addBit(uint32_t choice, size_t position, size_t floor) {
  CHECK(choice < choiceCount_ && base_ <= position && floor <= position);
  size_t bit = (position - base_) * choiceCount_ + choice;
  if (bit / kWordBits >= words_.size()) [[unlikely]] {
    const size_t dropped = (floor - base_) / kWordBits * choiceCount_;
    if (2 * dropped > words_.size()) {
      words_.erase(words_.begin(), words_.begin() + static_cast<ptrdiff_t>(std::min(dropped, words_.size())));
      base_ += dropped / choiceCount_ * kWordBits;
      bit -= kWordBits * dropped;
    }
    words_.resize(std::max(words_.size(), bit / kWordBits + 16));
  }
  return setBit(words_[bit / kWordBits], bit);
}

// A key stands for one choice at 64 positions. It is never 0, which marks a free pair.
bool TriedChoices::addToTable(uint32_t choice, size_t position, size_t floor) {
  if (4 * keyCount_ >= words_.size()) [[unlikely]]
    rebuildTable(floor);
  return setBit(wordFor(position / kWordBits * choiceCount_ + choice + 1), position);
}

uint64_t &TriedChoices::wordFor(uint64_t key) {
  for (size_t slot = key * 0x9E3779B97F4A7C15 >> 32;; ++slot) {
    const size_t pair = 2 * slot & (words_.size() - 1);
    if (words_[pair] == 0) {
      words_[pair] = key;
      ++keyCount_;
    }
    if (words_[pair] == key)
      return words_[pair + 1];
  }
}

void TriedChoices::rebuildTable(size_t floor) {
  constexpr size_t kLeastWords = 256;
  const uint64_t firstLiveKey = floor / kWordBits * choiceCount_ + 1;
  const Vector<uint64_t> old = std::move(words_);
  size_t live = 0;
  for (size_t pair = 0; pair < old.size(); pair += 2)
    if (old[pair] >= firstLiveKey)
      ++live;
  words_.assign(std::bit_ceil(std::max(8 * live, kLeastWords)), 0);
  keyCount_ = 0;
  for (size_t pair = 0; pair < old.size(); pair += 2)
    if (old[pair] >= firstLiveKey)
      wordFor(old[pair]) = old[pair + 1];
}

} // namespace vshvm::regex
