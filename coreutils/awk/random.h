// The sequence behind gawk's rand(), so that a seeded script prints the same here: BSD's additive generator, shuffled.
#pragma once

#include "base/containers.h"

namespace vshvm::awk {

class Random {
public:
  void seed(uint32_t seed) {
    seed_ = seed;
    words_.clear();
  }
  // From 0 up to 1.
  double next();

private:
  static constexpr size_t kDegree = 63, kShuffled = 512;
  void start();
  uint32_t nextWord();
  uint32_t nextShuffled();

  uint32_t seed_ = 1, last_ = 0;
  size_t rear_ = 0;
  Vector<uint32_t> words_; // The generator's state, and then the table that shuffles.
};

} // namespace vshvm::awk
