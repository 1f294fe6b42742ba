#include "coreutils/awk/random.h"

#include <utility>

namespace vshvm::awk {

void Random::start() {
  constexpr int64_t kModulus = 0x7FFFFFFF;
  chargeWork(kShuffled);
  words_.resize(kDegree + kShuffled);
  words_[0] = seed_;
  for (size_t i = 1; i < kDegree; ++i) {
    const int64_t previous = words_[i - 1] == 0 ? 123459876 : static_cast<int32_t>(words_[i - 1]);
    words_[i] = (previous * 16807 % kModulus + kModulus) % kModulus;
  }
  rear_ = 0;
  const auto fillTable = [&] {
    for (size_t i = 0; i < kShuffled; ++i)
      words_[kDegree + i] = nextWord();
    last_ = nextWord();
  };
  fillTable();
  for (size_t i = 0; i < 10 * kDegree; ++i)
    nextShuffled();
}

uint32_t Random::nextWord() {
  const uint32_t addend = words_[rear_];
  rear_ = rear_ + 1 == kDegree ? 0 : rear_ + 1;
  return (words_[rear_] += addend) >> 1;
}

uint32_t Random::nextShuffled() { return last_ = std::exchange(words_[kDegree + last_ % kShuffled], nextWord()); }

double Random::next() {
  if (words_.empty())
    start();
  while (true) {
    const double low = nextShuffled(), high = nextShuffled();
    if (const double fraction = (0.5 + (low / 0x1p31 + high) / 0x1p31) - 0.5; fraction < 1)
      return fraction;
  }
}

} // namespace vshvm::awk
