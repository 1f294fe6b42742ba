// Which choices the backtracker has tried at which positions.
#pragma once

#include "base/containers.h"

namespace vshvm::regex {

class TriedChoices {
public:
  explicit TriedChoices(size_t choiceCount);

  void clear(size_t firstPosition);
  // False if it was there already. No position before `floor` is asked about again.
  bool add(uint32_t choice, size_t position, size_t floor) {
    return isSparse_ ? addToTable(choice, position, floor) : addBit(choice, position, floor);
  }

private:
  bool addBit(uint32_t choice, size_t position, size_t floor);
  bool addToTable(uint32_t choice, size_t position, size_t floor);
  void rebuildTable(size_t floor);
  uint64_t &wordFor(uint64_t key);

  const uint64_t choiceCount_;
  // A long list of patterns has very many choices and tries few of them at each position, so a bit for each would take
  // longer to clear than the search does. Only the words that are not zero are kept then, in a hash table.
  const bool isSparse_;
  Vector<uint64_t> words_; // A bit for each choice at each position from base_ on; or pairs of a key and a word.
  size_t base_ = 0, keyCount_ = 0;
};

} // namespace vshvm::regex
