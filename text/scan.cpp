#include "text/scan.h"

#include "text/byte_vector.h"

#include <algorithm>
#include <utility>

namespace vshvm {
namespace {

#if defined(__x86_64__)
#define VSHVM_WIDE_VECTORS 1
// The same loops compiled for AVX2, and chosen at run time.
struct WideLanes {
  static constexpr size_t kSize = 32;
  using Bytes = char __attribute__((vector_size(kSize)));
  // The lanes that equal `wanted` once `fold` is or-ed in.
  [[gnu::target("avx2")]] static Bytes compare(const char *at, char wanted, char fold) {
    Bytes bytes;
    std::memcpy(&bytes, at, kSize);
    return reinterpret_cast<Bytes>((bytes | fold) == wanted);
  }
  [[gnu::target("avx2")]] static uint32_t equal(const char *at, char wanted) {
    return __builtin_ia32_pmovmskb256(compare(at, wanted, 0));
  }
  [[gnu::target("avx2")]] static uint32_t bothEqual(const char *atA, char wantedA, char foldA, const char *atB,
                                                    char wantedB, char foldB) {
    return __builtin_ia32_pmovmskb256(compare(atA, wantedA, foldA) & compare(atB, wantedB, foldB));
  }
};

bool hasWideVectors() { return __builtin_cpu_supports("avx2"); }
#endif

struct NarrowLanes {
  static constexpr size_t kSize = kVectorSize;
  static uint32_t bothEqual(const char *atA, char wantedA, char foldA, const char *atB, char wantedB, char foldB) {
    return highBits(((loadBytes(atA) | foldA) == wantedA) & ((loadBytes(atB) | foldB) == wantedB));
  }
};

size_t countNarrow(std::string_view text, char byte) {
  constexpr size_t kMostRounds = 255; // What a lane can count to.
  size_t count = 0;
  while (text.size() >= kVectorSize) {
    const size_t length = std::min(text.size() / kVectorSize, kMostRounds) * kVectorSize;
    UnsignedByteVector sums{};
    for (size_t offset = 0; offset < length; offset += kVectorSize)
      sums -= reinterpret_cast<UnsignedByteVector>(loadBytes(text.data() + offset) == byte);
    for (size_t lane = 0; lane < kVectorSize; ++lane)
      count += sums[lane];
    text.remove_prefix(length);
  }
  return count + std::count(text.begin(), text.end(), byte);
}

#ifdef VSHVM_WIDE_VECTORS
[[gnu::target("avx2,popcnt"), gnu::flatten]] size_t countWide(std::string_view text, char byte) {
  size_t count = 0, offset = 0;
  for (; offset + 2 * WideLanes::kSize <= text.size(); offset += 2 * WideLanes::kSize)
    count += __builtin_popcountll(WideLanes::equal(text.data() + offset, byte) |
                                  uint64_t{WideLanes::equal(text.data() + offset + WideLanes::kSize, byte)} << 32);
  return count + countNarrow(text.substr(offset), byte);
}
#endif

} // namespace

// Looks for two of the needle's bytes at their distance apart, and compares the whole needle only there.
struct LiteralScan {
  template <bool kFolds> static bool isAt(std::string_view needle, const char *at) {
    const size_t size = needle.size();
    if (kFolds)
      return equalsIgnoringAsciiCase({at, size}, needle);
    const auto endsAgree = [&](size_t part) {
      return !std::memcmp(at, needle.data(), part) && !std::memcmp(at + size - part, needle.end() - part, part);
    };
    return size > 16   ? needle == std::string_view(at, size)
           : size >= 8 ? endsAgree(8)
           : size >= 4 ? endsAgree(4)
                       : endsAgree(2);
  }

  // Without kFolds, the needle has at least two bytes.
  template <class Lanes, bool kFolds>
  static size_t find(const LiteralFinder &finder, std::string_view text, size_t from) {
    const std::string_view needle = finder.needle_;
    const auto foldFor = [&](size_t index) -> char { return kFolds && isAlpha(needle[index]) ? 0x20 : 0; };
    const char foldA = foldFor(finder.rarest_), foldB = foldFor(finder.secondRarest_);
    const auto wantedA = static_cast<char>(needle[finder.rarest_] | foldA);
    const auto wantedB = static_cast<char>(needle[finder.secondRarest_] | foldB);
    const char *columnA = text.data() + finder.rarest_, *columnB = text.data() + finder.secondRarest_;
    const auto hitsAt = [&](size_t base) -> uint64_t {
      return Lanes::bothEqual(columnA + base, wantedA, foldA, columnB + base, wantedB, foldB);
    };
    const size_t starts = text.size() - needle.size() + 1;
    size_t offset = from, wasted = 0;
    for (size_t step = 0; starts >= Lanes::kSize && offset < starts; offset += step) {
      uint64_t hits = 0;
      for (step = 2 * Lanes::kSize;
           offset + step <= starts && !(hits = hitsAt(offset) | hitsAt(offset + Lanes::kSize) << Lanes::kSize);)
        offset += step;
      if (!hits) { // The last round overlaps the one before.
        const size_t base = std::min(offset, starts - Lanes::kSize);
        hits = hitsAt(base) >> (offset - base);
        step = Lanes::kSize;
      }
      for (; hits; hits &= hits - 1) {
        const size_t start = offset + std::countr_zero(hits);
        if (isAt<kFolds>(needle, text.data() + start))
          return start;
        if ((wasted += needle.size()) > 4096 + 16 * (offset - from)) [[unlikely]] {
          if (!kFolds)
            return findInLinearTime(text, needle, start);
          chargeWork(std::exchange(wasted, 0));
        }
      }
    }
    for (; offset < starts; ++offset)
      if ((columnA[offset] | foldA) == wantedA && isAt<kFolds>(needle, text.data() + offset))
        return offset;
    return kNotFound;
  }

#ifdef VSHVM_WIDE_VECTORS
  template <bool kFolds>
  [[gnu::target("avx2"), gnu::flatten]] static size_t findWide(const LiteralFinder &finder, std::string_view text,
                                                               size_t from) {
    return find<WideLanes, kFolds>(finder, text, from);
  }
#endif

  static size_t findInLinearTime(std::string_view text, std::string_view needle, size_t from) {
    const void *found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
    return found ? static_cast<const char *>(found) - text.data() : kNotFound;
  }

  static LiteralFinder byEnds(std::string_view needle) {
    LiteralFinder finder;
    finder.needle_ = needle;
    finder.secondRarest_ = needle.size() - 1;
    return finder;
  }
};

LiteralFinder::LiteralFinder(std::string_view needle, bool ignoreCase) : needle_(needle), ignoreCase_(ignoreCase) {
  const auto commonness = [&](size_t index) {
    return byteCommonness(ignoreCase ? toLower(needle[index]) : needle[index]);
  };
  const size_t considered = std::min<size_t>(needle.size(), 64);
  for (size_t index = 1; index < considered; ++index)
    if (commonness(index) < commonness(rarest_))
      rarest_ = index;
  // Neighbours tend to come together, so they tell less than their rarity suggests.
  const auto cost = [&](size_t index) {
    return commonness(index) + (index == rarest_ ? 1000 : index + 1 == rarest_ || index == rarest_ + 1 ? 30 : 0);
  };
  for (size_t index = 1; index < considered; ++index)
    if (cost(index) < cost(secondRarest_))
      secondRarest_ = index;
}

size_t LiteralFinder::find(std::string_view text, size_t from) const {
  if (from > text.size() || needle_.size() > text.size() - from)
    return kNotFound;
  if (needle_.empty())
    return from;
  if (needle_.size() == 1 && !ignoreCase_)
    return text.find(needle_[0], from);
#ifdef VSHVM_WIDE_VECTORS
  if (text.size() - needle_.size() >= WideLanes::kSize && hasWideVectors())
    return (ignoreCase_ ? LiteralScan::findWide<true> : LiteralScan::findWide<false>)(*this, text, from);
#endif
  return (ignoreCase_ ? LiteralScan::find<NarrowLanes, true> : LiteralScan::find<NarrowLanes, false>)(*this, text,
                                                                                                      from);
}

size_t findLiteral(std::string_view text, std::string_view needle, size_t from) {
  return LiteralScan::byEnds(needle).find(text, from);
}

size_t ByteSet::size() const {
  size_t count = 0;
  for (const uint64_t word : words_)
    count += std::popcount(word);
  return count;
}

unsigned ByteSet::next(unsigned from) const {
  for (; from < 256; from = (from | 63) + 1)
    if (const uint64_t rest = words_[from >> 6] >> (from & 63))
      return from + std::countr_zero(rest);
  return 256;
}

size_t countByte(std::string_view text, char byte) {
#ifdef VSHVM_WIDE_VECTORS
  if (hasWideVectors())
    return countWide(text, byte);
#endif
  return countNarrow(text, byte);
}

size_t findLastByte(std::string_view text, char byte) {
  size_t end = text.size();
  for (; end >= kVectorSize; end -= kVectorSize)
    if (const uint32_t hits = highBits(loadBytes(text.data() + end - kVectorSize) == byte))
      return end - kVectorSize + std::bit_width(hits) - 1;
  return text.substr(0, end).rfind(byte);
}

size_t findEitherByte(std::string_view text, char first, char second, size_t from) {
  for (; from + kVectorSize <= text.size(); from += kVectorSize) {
    const ByteVector bytes = loadBytes(text.data() + from);
    if (const uint32_t hits = highBits((bytes == first) | (bytes == second)))
      return from + std::countr_zero(hits);
  }
  for (; from < text.size(); ++from)
    if (text[from] == first || text[from] == second)
      return from;
  return kNotFound;
}

void appendWithBackslashes(String &out, std::string_view text, const ByteSet &special) {
  size_t done = 0;
  for (size_t at = 0; (at = special.findIn(text, at)) != kNotFound; done = at++) {
    out += text.substr(done, at - done);
    out += '\\';
    chargeWork(2);
  }
  out += text.substr(done);
}

bool equalsIgnoringAsciiCase(std::string_view left, std::string_view right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](char a, char b) { return toLower(a) == toLower(b); });
}

unsigned byteCommonness(unsigned char byte) {
  struct Table {
    unsigned char ranks[256] = {};
    constexpr Table() {
      for (size_t other = 0x80; other < 256; ++other)
        ranks[other] = other < 0xC0 ? 150 : 220; // A few lead bytes start every letter of a script.
      unsigned char rank = 255;
      for (const char c : std::string_view(" etaoinsr\nlhdc01u2mp.,f-g=3:5_4/"
                                           "wyb6897v\"k\t()ETSARIONCxLDP'M;FBU*WH{}G[]<>Vj#qzK$Y+X&\\!?|%@JQZ`~^")) {
        ranks[static_cast<unsigned char>(c)] = rank;
        rank -= 2;
      }
    }
  };
  static constexpr Table kTable;
  return kTable.ranks[byte];
}

} // namespace vshvm
