#pragma once

#include <cstdint>

namespace vshvm {

// The two halves of the product, laid over each other. It is the step that every hash here is made of.
inline uint64_t foldedProduct(uint64_t left, uint64_t right) {
  const unsigned __int128 product = static_cast<unsigned __int128>(left) * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

} // namespace vshvm
