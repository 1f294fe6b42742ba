// RFC 1321. Each step waits for the one before, so all that can be added without its result is added first.
#include "coreutils/archives/md5.h"

#include "base/switches.h"

#include <nettle/md5.h>

#include <bit>
#include <cstring>

namespace vshvm {
namespace {

constexpr uint32_t kSines[64] = {
    0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A, 0xA8304613, 0xFD469501,
    0x698098D8, 0x8B44F7AF, 0xFFFF5BB1, 0x895CD7BE, 0x6B901122, 0xFD987193, 0xA679438E, 0x49B40821,
    0xF61E2562, 0xC040B340, 0x265E5A51, 0xE9B6C7AA, 0xD62F105D, 0x02441453, 0xD8A1E681, 0xE7D3FBC8,
    0x21E1CDE6, 0xC33707D6, 0xF4D50D87, 0x455A14ED, 0xA9E3E905, 0xFCEFA3F8, 0x676F02D9, 0x8D2A4C8A,
    0xFFFA3942, 0x8771F681, 0x6D9D6122, 0xFDE5380C, 0xA4BEEA44, 0x4BDECFA9, 0xF6BB4B60, 0xBEBFBC70,
    0x289B7EC6, 0xEAA127FA, 0xD4EF3085, 0x04881D05, 0xD9D4D039, 0xE6DB99E5, 0x1FA27CF8, 0xC4AC5665,
    0xF4292244, 0x432AFF97, 0xAB9423A7, 0xFC93A039, 0x655B59C3, 0x8F0CCC92, 0xFFEFF47D, 0x85845DD1,
    0x6FA87E4F, 0xFE2CE6E0, 0xA3014314, 0x4E0811A1, 0xF7537E82, 0xBD3AF235, 0x2AD7D2BB, 0xEB86D391};
constexpr int kRotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
constexpr size_t kFirstWord[4] = {0, 1, 5, 0}, kWordStride[4] = {1, 5, 3, 7};

// Keeps the compiler from reordering a sum.
[[gnu::always_inline]] inline uint32_t settled(uint32_t sum) {
  asm("" : "+r"(sum));
  return sum;
}

void compress(uint32_t (&state)[4], const uint8_t *block) {
  static_assert(std::endian::native == std::endian::little);
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 64
  for (size_t step = 0; step < 64; ++step) {
    const size_t round = step / 16;
    uint32_t word = 0;
    std::memcpy(&word, block + sizeof word * ((kFirstWord[round] + kWordStride[round] * step) % 16), sizeof word);
    const uint32_t early = settled(a + word + kSines[step] + (round == 1 ? c & ~d : 0));
    const uint32_t late = round == 0   ? d ^ (b & settled(c ^ d))
                          : round == 1 ? b & d
                          : round == 2 ? b ^ settled(c ^ d)
                                       : c ^ (b | settled(~d));
    a = d;
    d = c;
    c = b;
    b += std::rotl(early + late, kRotations[round][step % 4]);
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
}

void update(void *context, size_t size, const uint8_t *bytes) {
  auto &md5 = *static_cast<md5_ctx *>(context);
  for (; size >= MD5_BLOCK_SIZE && md5.index == 0 && takesQuickPaths(); size -= MD5_BLOCK_SIZE) {
    compress(md5.state, bytes);
    bytes += MD5_BLOCK_SIZE;
    ++md5.count;
  }
  md5_update(&md5, size, bytes);
}

} // namespace

constexpr nettle_hash kQuickMd5 = {
    "md5",
    sizeof(md5_ctx),
    MD5_DIGEST_SIZE,
    MD5_BLOCK_SIZE,
    [](void *context) { nettle_md5.init(context); },
    update,
    [](void *context, size_t size, uint8_t *digest) { nettle_md5.digest(context, size, digest); }};

} // namespace vshvm
