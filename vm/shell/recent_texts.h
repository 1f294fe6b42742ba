// Tells text that a script compiles again from text that is new each time, by hashes. It may forget.
#pragma once

#include "base/hash.h"

#include <bit>
#include <utility>

namespace vshvm {

class RecentTexts {
public:
  // Whether it was there already.
  bool add(std::string_view text) {
    const uint64_t hash = hashBytes(text);
    const auto mark = static_cast<uint16_t>(hash);
    // Two texts with one place would evict each other for good, so the places change now and then.
    ++count_;
    const uint64_t place =
        std::rotl(hash, static_cast<int>(count_ / kAddsPerLayout * kPlaceBits % 64)) >> (64 - kPlaceBits);
    return std::exchange(marks_[place], mark) == mark;
  }

private:
  static constexpr int kPlaceBits = 9;
  static constexpr uint64_t kAddsPerLayout = 2048;

  uint16_t marks_[1 << kPlaceBits] = {};
  uint64_t count_ = 0;
};

} // namespace vshvm
