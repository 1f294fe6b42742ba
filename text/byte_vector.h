// Sixteen bytes at a time, in the compiler's portable vector type. A comparison gives 0xFF in each lane that holds.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace vshvm {

inline constexpr size_t kVectorSize = 16;
using ByteVector = char __attribute__((vector_size(kVectorSize)));
using UnsignedByteVector = unsigned char __attribute__((vector_size(kVectorSize)));

inline ByteVector loadBytes(const char *bytes) {
  ByteVector vector;
  std::memcpy(&vector, bytes, kVectorSize);
  return vector;
}

inline ByteVector repeatByte(char byte) { return ByteVector{} + byte; }

// The top bit of each lane, with the first lane lowest.
template <class Lanes> uint32_t highBits(Lanes lanes) {
#if defined(__SSE2__)
  return __builtin_ia32_pmovmskb128(reinterpret_cast<ByteVector>(lanes));
#else
  uint64_t words[2];
  std::memcpy(words, &lanes, kVectorSize);
  const auto gather = [](uint64_t word) { return ((word & 0x8080808080808080) * 0x2040810204081) >> 56; };
  return static_cast<uint32_t>(gather(words[0]) | gather(words[1]) << 8);
#endif
}

// The lanes whose byte is from `first` to `first + span`.
inline auto lanesInRange(ByteVector bytes, unsigned char first, unsigned char span) {
  return reinterpret_cast<UnsignedByteVector>(bytes) - first <= span;
}

} // namespace vshvm
