#include "text/base64.h"

#include <array>

#if defined(__x86_64__)
#include <tmmintrin.h>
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

__m128i load(const char *bytes) { return _mm_loadu_si128(reinterpret_cast<const __m128i *>(bytes)); }

// Twelve bytes a step, by Muła and Lemire's method: multiplications spread the bits, and a shuffle picks what to add.
[[gnu::target("ssse3")]] char *encodeVectors(char *out, std::string_view &bytes) {
  const char *in = bytes.data();
  for (const char *end = in + bytes.size(); end - in >= 16; in += 12, out += 16) {
    const __m128i groups = _mm_shuffle_epi8(load(in), _mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
    const __m128i even = _mm_mulhi_epu16(_mm_and_si128(groups, _mm_set1_epi32(0x0FC0FC00)), _mm_set1_epi32(0x04000040));
    const __m128i odd = _mm_mullo_epi16(_mm_and_si128(groups, _mm_set1_epi32(0x003F03F0)), _mm_set1_epi32(0x01000010));
    const __m128i values = _mm_or_si128(even, odd);
    // 0 for a capital, 1 for a small letter, 2 to 11 for a digit, then the two signs.
    const __m128i range =
        _mm_sub_epi8(_mm_subs_epu8(values, _mm_set1_epi8(51)), _mm_cmpgt_epi8(values, _mm_set1_epi8(25)));
    const __m128i shifts = _mm_setr_epi8('A', 'a' - 26, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, -19, -16, 0, 0);
    _mm_storeu_si128(reinterpret_cast<__m128i *>(out), _mm_add_epi8(values, _mm_shuffle_epi8(shifts, range)));
  }
  bytes.remove_prefix(in - bytes.data());
  return out;
}

[[gnu::target("ssse3")]] char *decodeVectors(char *out, std::string_view &text) {
  const char *in = text.data();
  for (const char *end = in + text.size(); end - in >= 16; in += 16, out += 12) {
    const __m128i digits = load(in);
    const __m128i high = _mm_and_si128(_mm_srli_epi32(digits, 4), _mm_set1_epi8(15));
    const __m128i low = _mm_and_si128(digits, _mm_set1_epi8(15));
    // A bit for each kind of row of the ASCII table, and for each column the kinds of row where it is no digit.
    const __m128i rows = _mm_setr_epi8(16, 16, 1, 2, 4, 8, 4, 8, 16, 16, 16, 16, 16, 16, 16, 16);
    const __m128i columns = _mm_setr_epi8(21, 17, 17, 17, 17, 17, 17, 17, 17, 17, 19, 26, 27, 27, 27, 26);
    const __m128i invalid = _mm_and_si128(_mm_shuffle_epi8(rows, high), _mm_shuffle_epi8(columns, low));
    if (_mm_movemask_epi8(_mm_cmpgt_epi8(invalid, _mm_setzero_si128())))
      break;
    const __m128i range = _mm_add_epi8(high, _mm_cmpeq_epi8(digits, _mm_set1_epi8('/')));
    const __m128i shifts = _mm_setr_epi8(0, 16, 19, 4, -65, -65, -71, -71, 0, 0, 0, 0, 0, 0, 0, 0);
    const __m128i values = _mm_add_epi8(digits, _mm_shuffle_epi8(shifts, range));
    const __m128i groups =
        _mm_madd_epi16(_mm_maddubs_epi16(values, _mm_set1_epi32(0x01400140)), _mm_set1_epi32(0x00011000));
    const __m128i order = _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
    _mm_storeu_si128(reinterpret_cast<__m128i *>(out), _mm_shuffle_epi8(groups, order));
  }
  text.remove_prefix(in - text.data());
  return out;
}

#endif

} // namespace

char *encodeBase64(char *out, std::string_view bytes) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("ssse3"))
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
  if (__builtin_cpu_supports("ssse3"))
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
