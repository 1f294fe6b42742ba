#include "coreutils/common/arguments.h"
#include "coreutils/common/lines.h"
#include "coreutils/text/tr_set.h"
#include "text/byte_packing.h"
#include "text/scan.h"

#include <algorithm>
#include <numeric>

namespace vshvm {
namespace {

struct TrOptions {
  bool isComplement = false, deletes = false, squeezes = false, truncates = false;
};

constexpr Option kOptions[] = {
    flag<&TrOptions::isComplement>('c', "complement", "use the bytes that are not in SET1"),
    flag<&TrOptions::isComplement>('C', "", ""),
    flag<&TrOptions::deletes>('d', "delete", "drop the bytes of SET1"),
    flag<&TrOptions::squeezes>('s', "squeeze-repeats", "keep one of each run of a byte in the last set"),
    flag<&TrOptions::truncates>('t', "truncate-set1", "cut SET1 to the length of SET2"),
};

class Translator {
public:
  Translator() { std::iota(map_, map_ + 256, 0); }

  void translate(std::string_view from, std::string_view to) {
    for (size_t i = 0; i < std::min(from.size(), to.size()); ++i)
      map_[static_cast<unsigned char>(from[i])] = to[i];
    translates_ = true;
  }
  void drop(std::string_view bytes) { dropped_ = ByteSet(bytes); }
  void squeeze(std::string_view bytes) { squeezed_ = ByteSet(bytes); }

  char *convert(std::string_view text, char *out) {
    // Looking for ranges pays only on long input.
    if (text.size() >= 1024 && !hasRanges_)
      findRanges();
    const bool filters = !dropped_.empty() || !squeezed_.empty();
    if (translates_ || !filters) {
      mapBytes(text, out);
      text = {out, text.size()};
    }
    return filters ? filterBytes(text, out) : out + text.size();
  }

private:
  using Bytes = UnsignedByteVector;
  // The bytes from `first` to `last` all become `keep & byte` plus `add`.
  struct Range {
    unsigned char first, last, keep, add;
  };
  static constexpr size_t kMostRanges = 6;

  static Vector<Range> rangesOf(const ByteSet &set) {
    Vector<Range> ranges;
    for (unsigned c = set.next(0); c < 256; c = set.next(c + 1)) {
      if (ranges.empty() || ranges.back().last != c - 1)
        ranges.push_back({static_cast<unsigned char>(c), 0, 0, 0});
      ranges.back().last = static_cast<unsigned char>(c);
    }
    return ranges;
  }

  void findRanges() {
    hasRanges_ = true;
    droppedRanges_ = rangesOf(dropped_);
    squeezedRanges_ = rangesOf(squeezed_);
    for (unsigned c = 0; c < 256; ++c) {
      if (map_[c] == c)
        continue;
      const unsigned first = c, keep = c < 255 && map_[c + 1] == map_[c] ? 0 : 0xFF;
      const auto add = static_cast<unsigned char>(map_[c] - (keep & c));
      while (c < 255 && map_[c + 1] == static_cast<unsigned char>((keep & (c + 1)) + add))
        ++c;
      mapped_.push_back(
          {static_cast<unsigned char>(first), static_cast<unsigned char>(c), static_cast<unsigned char>(keep), add});
    }
  }

  void mapBytes(std::string_view text, char *out) const {
    size_t done = 0;
    if (hasRanges_ && !mapped_.empty() && mapped_.size() <= kMostRanges) {
      done = text.size() - text.size() % sizeof(Bytes);
      for (const Range &range : mapped_)
        mapRange(text.data(), &range == mapped_.data() ? text.data() : out, out, done, range);
    }
    for (; done < text.size(); ++done)
      out[done] = static_cast<char>(map_[static_cast<unsigned char>(text[done])]);
  }

  static void mapRange(const char *original, const char *sofar, char *out, size_t size, Range range) {
    const auto span = static_cast<unsigned char>(range.last - range.first);
    for (size_t i = 0; i < size; i += sizeof(Bytes)) {
      Bytes bytes, result;
      std::memcpy(&bytes, original + i, sizeof bytes);
      std::memcpy(&result, sofar + i, sizeof result);
      result = bytes - range.first <= span ? (bytes & range.keep) + range.add : result;
      std::memcpy(out + i, &result, sizeof result);
    }
  }

  static uint64_t maskOf(const char *block, const Vector<Range> &ranges) {
    uint64_t mask = 0;
    for (const Range &range : ranges)
      mask |= maskOfRange(block, range.first, range.last);
    return mask;
  }

  // A bit for each byte that is the same as the one before it.
  uint64_t maskOfRepeats(const char *block) const {
    uint64_t mask = static_cast<unsigned char>(*block) == last_;
    for (const size_t offset : {size_t{1}, kVectorSize, 2 * kVectorSize, 3 * kVectorSize})
      mask |= uint64_t{highBits(loadBytes(block + offset) == loadBytes(block + offset - 1))} << offset;
    return mask;
  }

  // `out` may be where the text is.
  char *filterBytes(std::string_view text, char *out) {
    const bool usesMasks = hasRanges_ && droppedRanges_.size() + squeezedRanges_.size() <= kMostRanges &&
                           (dropped_.empty() || squeezed_.empty());
    for (; usesMasks && text.size() >= kMaskWidth; text.remove_prefix(kMaskWidth)) {
      uint64_t removed = maskOf(text.data(), droppedRanges_);
      if (!squeezedRanges_.empty())
        removed |= maskOf(text.data(), squeezedRanges_) & maskOfRepeats(text.data());
      last_ = static_cast<unsigned char>(text[kMaskWidth - 1]);
      out = packBytes(text.data(), ~removed, out);
    }
    const ByteSet dropped = dropped_, squeezed = squeezed_;
    int last = last_;
    for (const char c : text) {
      const bool isKept = !dropped.has(c) & !(squeezed.has(c) & (static_cast<unsigned char>(c) == last));
      *out = c;
      out += isKept;
      last = isKept ? static_cast<unsigned char>(c) : last;
    }
    last_ = last;
    return out;
  }

  unsigned char map_[256];
  ByteSet dropped_, squeezed_;
  bool translates_ = false, hasRanges_ = false;
  Vector<Range> mapped_, droppedRanges_, squeezedRanges_;
  int last_ = -1;
};

void checkOperands(Process &proc, const TrOptions &options, Args sets) {
  const size_t fewest = options.deletes == options.squeezes ? 2 : 1,
               most = options.deletes && !options.squeezes ? 1 : 2;
  if (sets.size() == 1 && fewest == 2)
    dieOfUsage(proc, "missing operand after ", quoted(proc, sets[0]), "\nTwo strings must be given when ",
               options.squeezes ? "both deleting and squeezing repeats." : "translating.");
  if (sets.size() == 2 && most == 1)
    dieOfUsage(proc, "extra operand ", quoted(proc, sets[1]),
               "\nOnly one string may be given when deleting without squeezing repeats.");
  requireOperands(proc, sets, fewest, most);
}

// Makes the second set as long as the first.
void matchSets(Process &proc, const TrOptions &options, const TrSet &from, TrSet &to) {
  if (to.hasEquivalence)
    proc.die(1, "[=c=] expressions may not appear in string2 when translating");
  if (to.hasOtherClass)
    proc.die(1, "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'");
  const size_t missing = from.bytes.size() - std::min(from.bytes.size(), to.bytes.size());
  const size_t filled = to.fillCount ? missing : 0;
  to.bytes.insert(to.fillAt, filled, to.fill);
  for (size_t start : to.caseClassesAt) {
    start += start >= to.fillAt ? filled : 0;
    if (!options.isComplement && start <= from.bytes.size() &&
        !std::binary_search(from.caseClassesAt.begin(), from.caseClassesAt.end(), start))
      proc.die(1, "misaligned [:upper:] and/or [:lower:] construct");
  }
  if (missing > filled && !options.truncates) {
    if (to.bytes.empty())
      proc.die(1, "when not truncating set1, string2 must be non-empty");
    if (to.endsWithClass)
      proc.die(
          1,
          "when translating with string1 longer than string2,\nthe latter string must not end with a character class");
    to.bytes.append(missing, to.bytes.back());
  }
  if (options.isComplement && from.hasClass &&
      (to.bytes.size() != from.bytes.size() || to.bytes.find_first_not_of(to.bytes[0]) != kNotFound))
    proc.die(
        1,
        "when translating with complemented character classes,\nstring2 must map all characters in the domain to one");
}

int runTr(Process &proc, TrOptions &options, Args sets) {
  checkOperands(proc, options, sets);
  TrSet first = TrSet::parse(proc, sets[0]), second = sets.size() > 1 ? TrSet::parse(proc, sets[1]) : TrSet();
  if (first.fillCount > 0)
    return proc.warn("the [c*] repeat construct may not appear in string1");
  if (second.fillCount > 1)
    return proc.warn("only one [c*] repeat construct may appear in string2");
  if (second.fillCount > 0 && options.deletes)
    return proc.warn("the [c*] construct may appear in string2 only when translating");
  if (options.isComplement) {
    const ByteSet listed(first.bytes);
    first.bytes.clear();
    for (int c = 0; c < 256; ++c)
      if (!listed.has(c))
        first.bytes += static_cast<char>(c);
  }
  Translator translator;
  if (options.deletes) {
    translator.drop(first.bytes);
  } else if (sets.size() > 1) {
    matchSets(proc, options, first, second);
    translator.translate(first.bytes, second.bytes);
  }
  if (options.squeezes)
    translator.squeeze(sets.size() > 1 ? second.bytes : first.bytes);

  Reader &input = proc.in();
  Writer &out = proc.out();
  while (!out.error() && !input.atEnd()) {
    const std::string_view text = input.peek().substr(0, kChunkSize);
    out.commit(translator.convert(text, out.reserve(text.size())));
    input.consume(text.size());
  }
  return input.error() ? proc.warn("read error: ", input.error().message()) : 0;
}

} // namespace

extern constexpr Command trCommand = makeCommand<runTr>({.name = "tr",
                                                         .usage = "[OPTION]... SET1 [SET2]",
                                                         .summary = "Replace, drop or squeeze bytes of standard input.",
                                                         .options = kOptions,
                                                         .syntax = Syntax::OptionsFirst});

} // namespace vshvm
