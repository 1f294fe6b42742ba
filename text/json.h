// The inside of a JSON string, in both directions.
#pragma once

#include "text/strings.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace vshvm {

// The first byte that is a quote, a backslash, a control character or not ASCII; or `end`.
inline const char *skipPlainJson(const char *cursor, const char *end) {
#if defined(__SSE2__)
  for (; end - cursor >= 16; cursor += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i *>(cursor));
    const __m128i delimiters =
        _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    // Adding one makes DEL negative, like the bytes above it.
    const __m128i unprintable = _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(1)), _mm_set1_epi8(' ' + 1));
    if (const int mask = _mm_movemask_epi8(_mm_or_si128(delimiters, unprintable)))
      return cursor + __builtin_ctz(mask);
  }
#endif
  while (cursor < end && isPrintable(*cursor) && *cursor != '"' && *cursor != '\\')
    ++cursor;
  return cursor;
}

// The most that escaping multiplies a size by.
inline constexpr size_t kJsonEscapeGrowth = 6;

// Escapes valid UTF-8, without the quotes around it, and returns the end of what it wrote.
char *escapeJson(char *out, std::string_view text, bool asciiOnly = false);

enum class JsonEscapeError : uint8_t { None, Truncated, UnknownLetter, ShortCode, BadCode, BrokenPair };

// Decodes the escape whose backslash is at `cursor`, and moves both pointers past it. It never writes more than it
// reads. The second half of a surrogate pair, alone, becomes U+FFFD.
JsonEscapeError decodeJsonEscape(const char *&cursor, const char *end, char *&out);

} // namespace vshvm
