#include "text/base64.h"

#include <array>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace vshvm {
namespace {

constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr std::array<int8_t, 256> kValues = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (size_t value = 0; value < kDigits.size(); ++value)
    values[kDigits[value]] = static_cast<int8_t>(value);
  return values;
}();

#if defined(__x86_64__)

[[gnu::target("avx2")]] __m256i inBothHalves(__m128i half) { return _mm256_broadcastsi128_si256(half); }

// 24 bytes a step, by Muła and Lemire's method: multiplications spread the bits, and a shuffle picks what to add.
[[gnu::target("avx2")]] char *encodeVectors(char *out, std::string_view &bytes) {
  const char *in = bytes.data();
  for (const char *end = in + bytes.size(); end - in >= 28; in += 24, out += 32) {
    const __m256i halves =
        _mm256_loadu2_m128i(reinterpret_cast<const __m128i *>(in + 12), reinterpret_cast<const __m128i *>(in));
    const __m256i groups =
        _mm256_shuffle_epi8(halves, inBothHalves(_mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10)));
    const __m256i even =
        _mm256_mulhi_epu16(_mm256_and_si256(groups, _mm256_set1_epi32(0x0FC0FC00)), _mm256_set1_epi32(0x04000040));
    const __m256i odd =
        _mm256_mullo_epi16(_mm256_and_si256(groups, _mm256_set1_epi32(0x003F03F0)), _mm256_set1_epi32(0x01000010));
    const __m256i values = _mm256_or_si256(even, odd);
    // 0 for a capital, 1 for a small letter, 2 to 11 for a digit, then the two signs.
    const __m256i range = _mm256_sub_epi8(_mm256_subs_epu8(values, _mm256_set1_epi8(51)),
                                          _mm256_cmpgt_epi8(values, _mm256_set1_epi8(25)));
    const __m256i shifts =
        inBothHalves(_mm_setr_epi8('A', 'a' - 26, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, -19, -16, 0, 0));
    _mm256_storeu_si256(reinterpret_cast<__m256i *>(out), _mm256_add_epi8(values, _mm256_shuffle_epi8(shifts, range)));
  }
  bytes.remove_prefix(in - bytes.data());
  return out;
}

[[gnu::target("avx2")]] char *decodeVectors(char *out, std::string_view &text) {
  const char *in = text.data();
  for (const char *end = in + text.size(); end - in >= 32; in += 32, out += 24) {
    const __m256i digits = _mm256_loadu_si256(reinterpret_cast<const __m256i *>(in));
    const __m256i high = _mm256_and_si256(_mm256_srli_epi32(digits, 4), _mm256_set1_epi8(15));
    const __m256i low = _mm256_and_si256(digits, _mm256_set1_epi8(15));
    // A bit for each kind of row of the ASCII table, and for each column the kinds of row where it is no digit.
    const __m256i rows = inBothHalves(_mm_setr_epi8(16, 16, 1, 2, 4, 8, 4, 8, 16, 16, 16, 16, 16, 16, 16, 16));
    const __m256i columns = inBothHalves(_mm_setr_epi8(21, 17, 17, 17, 17, 17, 17, 17, 17, 17, 19, 26, 27, 27, 27, 26));
    const __m256i invalid = _mm256_and_si256(_mm256_shuffle_epi8(rows, high), _mm256_shuffle_epi8(columns, low));
    if (_mm256_movemask_epi8(_mm256_cmpgt_epi8(invalid, _mm256_setzero_si256())))
      break;
    const __m256i range = _mm256_add_epi8(high, _mm256_cmpeq_epi8(digits, _mm256_set1_epi8('/')));
    const __m256i shifts = inBothHalves(_mm_setr_epi8(0, 16, 19, 4, -65, -65, -71, -71, 0, 0, 0, 0, 0, 0, 0, 0));
    const __m256i values = _mm256_add_epi8(digits, _mm256_shuffle_epi8(shifts, range));
    const __m256i groups =
        _mm256_madd_epi16(_mm256_maddubs_epi16(values, _mm256_set1_epi32(0x01400140)), _mm256_set1_epi32(0x00011000));
    const __m256i order = inBothHalves(_mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
    _mm256_storeu_si256(
        reinterpret_cast<__m256i *>(out),
        _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(groups, order), _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7)));
  }
  text.remove_prefix(in - text.data());
  return out;
}

#endif

} // namespace

char *encodeBase64(char *out, std::string_view bytes) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2"))
    out = encodeVectors(out, bytes);
#endif
  for (size_t offset = 0; offset < bytes.size(); offset += 3) {
    const size_t left = bytes.size() - offset;
    const auto byte = [&](size_t index) { return index < left ? static_cast<uint8_t>(bytes[offset + index]) : 0U; };
    const uint32_t group = byte(0) << 16 | byte(1) << 8 | byte(2);
    *out++ = kDigits[group >> 18];
    *out++ = kDigits[(group >> 12) & 63];
    *out++ = left > 1 ? kDigits[(group >> 6) & 63] : '=';
    *out++ = left > 2 ? kDigits[group & 63] : '=';
  }
  return out;
}

int base64Value(char digit) { return kValues[static_cast<uint8_t>(digit)]; }

char *decodeBase64Groups(char *out, std::string_view &text) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2"))
    out = decodeVectors(out, text);
#endif
  for (; text.size() >= 4; text.remove_prefix(4)) {
    const int group =
        base64Value(text[0]) << 18 | base64Value(text[1]) << 12 | base64Value(text[2]) << 6 | base64Value(text[3]);
    if (group < 0)
      break;
    for (const int shift : {16, 8, 0})
      *out++ = static_cast<char>(group >> shift);
  }
  return out;
}

char *decodeBase64(char *out, std::string_view text) {
  out = decodeBase64Groups(out, text);
  if (text.size() == 4 && text.ends_with('='))
    text.remove_suffix(text.ends_with("==") ? 2 : 1);
  if (text.size() == 1 || text.size() > 3)
    return nullptr;
  int group = 0;
  for (size_t index = 0; index < text.size(); ++index)
    group |= base64Value(text[index]) << (18 - 6 * index);
  if (group < 0)
    return nullptr;
  for (size_t index = 1; index < text.size(); ++index)
    *out++ = static_cast<char>(group >> (24 - 8 * index));
  return out;
}

} // namespace vshvm
