#include "coreutils/archives/posix_crc.h"

#include "coreutils/archives/codec.h"

#include <algorithm>
#include <cstring>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace vshvm {
namespace {

// Reverses the bits of each byte, in a word or a vector of words.
template <class Words> [[gnu::always_inline]] inline void mirrorBytes(Words &words) {
  words = (words & 0x5555555555555555) << 1 | (words >> 1 & 0x5555555555555555);
  words = (words & 0x3333333333333333) << 2 | (words >> 2 & 0x3333333333333333);
  words = (words & 0x0F0F0F0F0F0F0F0F) << 4 | (words >> 4 & 0x0F0F0F0F0F0F0F0F);
}

// POSIX's CRC is gzip's with the bits in the other order, and there is fast code for gzip's.
uint32_t updateMirrored(uint32_t crc, std::string_view bytes) {
  using Lanes [[gnu::vector_size(16)]] = uint64_t;
  Lanes mirrored[256];
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), sizeof mirrored), count = (size + sizeof(Lanes) - 1) / sizeof(Lanes);
    mirrored[count - 1] = Lanes{};
    std::memcpy(mirrored, bytes.data(), size);
    for (size_t index = 0; index < count; ++index)
      mirrorBytes(mirrored[index]);
    crc = updateCrc32(crc, {reinterpret_cast<char *>(mirrored), size});
    bytes.remove_prefix(size);
  }
  return crc;
}

#if defined(__x86_64__)
constexpr size_t kFoldSize = 256;

// x to that power, modulo the polynomial.
consteval int64_t remainderOfPower(size_t exponent) {
  uint32_t remainder = 1;
  while (exponent--)
    remainder = remainder << 1 ^ (remainder >> 31 ? 0x04C11DB7 : 0);
  return remainder;
}

// Carry-less multiplication folds all whole blocks into one that has the same CRC.
[[gnu::target("avx2,vpclmulqdq")]] uint32_t updateByFolding(uint32_t crc, std::string_view &bytes) {
  constexpr size_t kCount = kFoldSize / sizeof(__m256i);
  const __m256i reversal =
      _mm256_broadcastsi128_si256(_mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  const __m256i factors = _mm256_broadcastsi128_si256(
      _mm_set_epi64x(remainderOfPower(8 * kFoldSize + 64), remainderOfPower(8 * kFoldSize)));
  const auto *next = reinterpret_cast<const __m256i *>(bytes.data());
  const __m256i *const end = next + bytes.size() / kFoldSize * kCount;
  uint64_t start = ~crc;
  mirrorBytes(start);
  __m256i sums[kCount];
  for (__m256i &sum : sums)
    sum = _mm256_shuffle_epi8(_mm256_loadu_si256(next++), reversal);
  sums[0] ^= _mm256_shuffle_epi8(_mm256_set_epi64x(0, 0, 0, static_cast<int64_t>(start)), reversal);
  while (next < end) {
#pragma GCC unroll 8
    for (__m256i &sum : sums)
      sum = _mm256_clmulepi64_epi128(sum, factors, 0x00) ^ _mm256_clmulepi64_epi128(sum, factors, 0x11) ^
            _mm256_shuffle_epi8(_mm256_loadu_si256(next++), reversal);
  }
  for (__m256i &sum : sums)
    sum = _mm256_shuffle_epi8(sum, reversal);
  bytes.remove_prefix(bytes.size() / kFoldSize * kFoldSize);
  return updateMirrored(UINT32_MAX, {reinterpret_cast<char *>(sums), kFoldSize});
}
#endif

} // namespace

void PosixCrc::update(std::string_view bytes) {
#if defined(__x86_64__)
  if (bytes.size() >= 2 * kFoldSize && __builtin_cpu_supports("vpclmulqdq") && __builtin_cpu_supports("avx2"))
    mirrored_ = updateByFolding(mirrored_, bytes);
#endif
  mirrored_ = updateMirrored(mirrored_, bytes);
}

uint32_t PosixCrc::value() const {
  uint64_t crc = mirrored_;
  mirrorBytes(crc);
  return __builtin_bswap32(crc);
}

} // namespace vshvm
