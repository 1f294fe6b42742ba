#include "base/hash.h"

#include "base/folded_product.h"

#include <cstring>

namespace vshvm {
namespace {

constexpr uint64_t kGolden = 0x9e3779b97f4a7c15, kOther = 0xbf58476d1ce4e5b9;

uint64_t wordAt(const char *bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Two chains of words, the last round overlapping the one before.
uint64_t hashLong(std::string_view text) {
  uint64_t even = text.size(), odd = kOther;
  const auto take = [&](const char *bytes) {
    even = foldedProduct(even ^ wordAt(bytes), kGolden);
    odd = foldedProduct(odd ^ wordAt(bytes + 8), kOther);
  };
  for (size_t offset = 0; offset + 16 < text.size(); offset += 16)
    take(text.data() + offset);
  take(text.data() + text.size() - 16);
  return foldedProduct(even + odd, kGolden);
}

} // namespace

uint64_t hashBytes(std::string_view text) {
  const size_t size = text.size();
  if (size == 0 || size > 16)
    return size == 0 ? kGolden : hashLong(text);
  // Most names and keys are this short. Loads from both ends cover every byte, and a wide product mixes them.
  uint64_t first = 0, last = 0;
  if (size >= 8) {
    std::memcpy(&first, text.data(), 8);
    std::memcpy(&last, text.data() + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(&first, text.data(), 4);
    std::memcpy(&last, text.data() + size - 4, 4);
  } else {
    first = static_cast<uint8_t>(text[0]) | static_cast<uint8_t>(text[size / 2]) << 8;
    last = static_cast<uint8_t>(text[size - 1]);
  }
  return foldedProduct(foldedProduct(first ^ uint64_t{size} << 56 ^ kOther, kGolden) ^ last, kOther);
}

} // namespace vshvm
