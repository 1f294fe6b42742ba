#include "coreutils/archives/blake2b.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace vshvm {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kInitial[] = {0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
                                 0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179};
// The order in which each round takes the words of a block, as hexadecimal digits.
constexpr uint64_t kOrders[] = {0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194, 0x7931DCBE265A40F8,
                                0x905724AFE1BC683D, 0x2C6A0B834D75FE19, 0xC51FED4A0763928B, 0xDB7EC13950F4862A,
                                0x6FE9B308C2D714A5, 0xA2847615FB9E3CD0};

} // namespace

Blake2b::Blake2b(size_t digestSize) {
  std::copy_n(kInitial, 8, state_);
  state_[0] ^= 0x01010000 | digestSize;
}

void Blake2b::compress(const char *block, size_t size, bool isLast) {
  uint64_t words[16], work[16];
  std::memcpy(words, block, kBlockSize);
  std::copy_n(state_, 8, work);
  std::copy_n(kInitial, 8, work + 8);
  work[12] ^= count_ += size;
  work[14] ^= isLast ? UINT64_MAX : 0;
#pragma GCC unroll 12
  for (size_t round = 0; round < 12; ++round) {
#pragma GCC unroll 8
    for (size_t step = 0; step < 8; ++step) {
      const size_t slant = step / 4; // Four columns, then four diagonals.
      uint64_t &a = work[step % 4], &b = work[4 + (step + slant) % 4], &c = work[8 + (step + 2 * slant) % 4],
               &d = work[12 + (step + 3 * slant) % 4];
      const uint64_t order = kOrders[round % 10] >> (56 - 8 * step);
      d = std::rotr(d ^ (a += words[order >> 4 & 15] + b), 32);
      b = std::rotr(b ^ (c += d), 24);
      d = std::rotr(d ^ (a += words[order & 15] + b), 16);
      b = std::rotr(b ^ (c += d), 63);
    }
  }
#pragma GCC unroll 8
  for (size_t index = 0; index < 8; ++index)
    state_[index] ^= work[index] ^ work[index + 8];
}

void Blake2b::update(std::string_view bytes) {
  while (!bytes.empty()) { // The last block is held back, as it is compressed in another way.
    if (heldSize_ == kBlockSize) {
      compress(held_, kBlockSize, false);
      heldSize_ = 0;
    }
    for (; !heldSize_ && bytes.size() > kBlockSize; bytes.remove_prefix(kBlockSize))
      compress(bytes.data(), kBlockSize, false);
    const size_t size = bytes.copy(held_ + heldSize_, kBlockSize - heldSize_);
    heldSize_ += size;
    bytes.remove_prefix(size);
  }
}

std::string_view Blake2b::finish() {
  std::fill(held_ + heldSize_, held_ + kBlockSize, 0);
  compress(held_, heldSize_, true);
  return {reinterpret_cast<const char *>(state_), kLongestDigest};
}

} // namespace vshvm
