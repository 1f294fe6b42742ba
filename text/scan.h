// Fast loops over bytes. None charges work: the caller does, for the bytes that it passes.
#pragma once

#include "text/strings.h"

namespace vshvm {

class ByteSet {
public:
  constexpr ByteSet() = default;
  constexpr explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes)
      add(byte);
  }

  constexpr void add(unsigned char byte) { words_[byte >> 6] |= uint64_t{1} << (byte & 63); }
  constexpr void remove(unsigned char byte) { words_[byte >> 6] &= ~(uint64_t{1} << (byte & 63)); }
  constexpr void addRange(unsigned first, unsigned last) {
    for (unsigned word = first >> 6; first <= last && word <= last >> 6; ++word) {
      const uint64_t from = word == first >> 6 ? ~uint64_t{0} << (first & 63) : ~uint64_t{0};
      words_[word] |= word == last >> 6 ? from & (~uint64_t{0} >> (63 - (last & 63))) : from;
    }
  }
  constexpr void add(const ByteSet &other) {
    for (size_t i = 0; i < kWords; ++i)
      words_[i] |= other.words_[i];
  }
  constexpr void invert() {
    for (uint64_t &word : words_)
      word = ~word;
  }
  constexpr ByteSet operator&(ByteSet other) const {
    for (size_t i = 0; i < kWords; ++i)
      other.words_[i] &= words_[i];
    return other;
  }
  constexpr bool operator==(const ByteSet &) const = default;

  constexpr bool has(unsigned char byte) const { return (words_[byte >> 6] >> (byte & 63)) & 1; }
  constexpr bool empty() const { return !(words_[0] | words_[1] | words_[2] | words_[3]); }
  constexpr bool isAllAscii() const { return !(words_[2] | words_[3]); }
  size_t size() const;
  // The lowest member that is at least `from`, or 256.
  unsigned next(unsigned from) const;

  // The offset of the first byte from `from` on that is a member, or kNotFound.
  size_t findIn(std::string_view text, size_t from = 0) const {
    for (; from < text.size(); ++from)
      if (has(text[from]))
        return from;
    return kNotFound;
  }
  // The end of the run of members that starts at `from`.
  size_t skipIn(std::string_view text, size_t from = 0) const {
    while (from < text.size() && has(text[from]))
      ++from;
    return from;
  }

private:
  static constexpr size_t kWords = 4;
  uint64_t words_[kWords] = {};
};

size_t countByte(std::string_view text, char byte);
// These give an offset or kNotFound.
size_t findLastByte(std::string_view text, char byte);
size_t findEitherByte(std::string_view text, char first, char second, size_t from = 0);
// Linear in the size of the text, whatever the needle.
size_t findLiteral(std::string_view text, std::string_view needle, size_t from = 0);

// Appends `text` with a backslash before each byte that is in `special`.
void appendWithBackslashes(String &out, std::string_view text, const ByteSet &special);

bool equalsIgnoringAsciiCase(std::string_view left, std::string_view right);

// For a needle that is searched for often: it picks the two rarest bytes to scan for, once.
class LiteralFinder {
public:
  LiteralFinder() = default;
  // The needle must outlive the finder. Only ASCII letters are folded.
  explicit LiteralFinder(std::string_view needle, bool ignoreCase = false);

  size_t find(std::string_view text, size_t from = 0) const;
  std::string_view needle() const { return needle_; }

private:
  friend struct LiteralScan;
  std::string_view needle_;
  size_t rarest_ = 0, secondRarest_ = 0;
  bool ignoreCase_ = false;
};

// A guess at how common a byte is in text, from 0 to 255.
unsigned byteCommonness(unsigned char byte);

} // namespace vshvm
