#include "text/byte_packing.h"

#include "base/switches.h"

#include "text/byte_vector.h"

#include <array>

namespace vshvm {
namespace {

constexpr size_t kBlockSize = 64;

#if defined(__x86_64__)
// For each mask of eight bits, the places of its ones, a byte each.
constexpr auto kPlaces = [] {
  std::array<uint64_t, 256> places{};
  for (unsigned mask = 0; mask < places.size(); ++mask)
    for (int bit = 7; bit >= 0; --bit)
      if (mask >> bit & 1)
        places[mask] = places[mask] << 8 | bit;
  return places;
}();

[[gnu::target("ssse3,popcnt")]] char *packByShuffling(const char *block, uint64_t kept, char *out) {
  constexpr size_t kPart = sizeof(uint64_t);
  using Words = uint64_t __attribute__((vector_size(kVectorSize)));
#pragma GCC unroll 8
  for (size_t offset = 0; offset < kBlockSize; offset += kPart) {
    const auto mask = static_cast<uint8_t>(kept >> offset);
    uint64_t bytes = 0;
    std::memcpy(&bytes, block + offset, kPart);
    const ByteVector packed = __builtin_ia32_pshufb128(reinterpret_cast<ByteVector>(Words{bytes, 0}),
                                                       reinterpret_cast<ByteVector>(Words{kPlaces[mask], 0}));
    std::memcpy(out, &packed, kPart);
    out += __builtin_popcount(mask);
  }
  return out;
}
#endif

} // namespace

char *packBytes(const char *block, uint64_t kept, char *out) {
  if (kept == UINT64_MAX)
    return static_cast<char *>(std::memmove(out, block, kBlockSize)) + kBlockSize;
#if defined(__x86_64__)
  if (takesQuickPaths() && __builtin_cpu_supports("ssse3") && __builtin_cpu_supports("popcnt"))
    return packByShuffling(block, kept, out);
#endif
  for (size_t i = 0; i < kBlockSize; ++i) {
    *out = block[i];
    out += kept >> i & 1;
  }
  return out;
}

} // namespace vshvm
