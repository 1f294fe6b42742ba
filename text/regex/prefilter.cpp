#include "text/regex/prefilter.h"

#include "base/pacer.h"
#include "base/switches.h"
#include "text/line_bounds.h"

#include <algorithm>

namespace vshvm::regex {

struct FingerprintScan {
  static size_t findPlainly(const Prefilter &filter, std::string_view text, size_t from) {
    for (; from < text.size(); ++from) {
      unsigned buckets = 0xFF;
      for (size_t i = 0; buckets && i < Prefilter::kWidth && from + i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[from + i]);
        buckets &= filter.lowNibbles_[i][byte & 15] & filter.highNibbles_[i][byte >> 4];
      }
      if (buckets)
        return from;
    }
    return kNotFound;
  }

#if defined(__x86_64__)
  static constexpr size_t kLanes = 32;
  using Lanes = char __attribute__((vector_size(kLanes)));
  using Words = uint16_t __attribute__((vector_size(kLanes)));
  using Pair = long long __attribute__((vector_size(16)));

  [[gnu::target("avx2")]] static Lanes lookUp(const uint8_t (&table)[16], Lanes nibbles) {
    Pair half;
    std::memcpy(&half, table, sizeof half);
    return __builtin_ia32_pshufb256(reinterpret_cast<Lanes>(__builtin_shufflevector(half, half, 0, 1, 0, 1)),
                                    nibbles & 15);
  }

  [[gnu::target("avx2")]] static uint32_t hitsAt(const Prefilter &filter, const char *at) {
    Lanes buckets = Lanes{} - 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < Prefilter::kWidth; ++i) {
      Lanes bytes;
      std::memcpy(&bytes, at + i, kLanes);
      buckets &= lookUp(filter.lowNibbles_[i], bytes) &
                 lookUp(filter.highNibbles_[i], reinterpret_cast<Lanes>(reinterpret_cast<Words>(bytes) >> 4));
    }
    return ~__builtin_ia32_pmovmskb256(reinterpret_cast<Lanes>(buckets == 0));
  }

  [[gnu::target("avx2")]] static size_t findWide(const Prefilter &filter, std::string_view text, size_t from) {
    const size_t lastBase = text.size() - kLanes - (Prefilter::kWidth - 1);
    for (; from <= lastBase; from += kLanes)
      if (const uint32_t hits = hitsAt(filter, text.data() + from))
        return from + std::countr_zero(hits);
    if (from < lastBase + kLanes)
      if (const uint32_t hits = hitsAt(filter, text.data() + lastBase) >> (from - lastBase))
        return from + std::countr_zero(hits);
    return findPlainly(filter, text, std::max(from, lastBase + kLanes));
  }
#endif

  static size_t find(const Prefilter &filter, std::string_view text, size_t from) {
#if defined(__x86_64__)
    if (text.size() >= kLanes + Prefilter::kWidth && __builtin_cpu_supports("avx2"))
      return findWide(filter, text, from);
#endif
    return findPlainly(filter, text, from);
  }
};

bool Prefilter::takeLiteral(const Program &program, uint32_t pc) {
  bool ignoreCase = false;
  for (; literal_.size() < 64; ++pc) {
    const Instruction &instruction = program.code[pc];
    ignoreCase |= instruction.op == Op::Letter;
    if (instruction.op == Op::Anchor && static_cast<Anchor>(instruction.value) == Anchor::LineEnd) {
      terminatorAfter_ = program.terminator;
      break;
    }
    if (instruction.op == Op::Multibyte)
      appendUtf8(literal_, instruction.value);
    else if (instruction.op == Op::Byte || instruction.op == Op::Letter)
      literal_ += static_cast<char>(instruction.value);
    else if (instruction.op != Op::Save && instruction.op != Op::Anchor)
      break;
  }
  finder_ = LiteralFinder(literal_, ignoreCase);
  return !literal_.empty();
}

void Prefilter::addPath(const Path &path) {
  const uint8_t bucket = 1U << (pathCount_++ % kBuckets);
  for (size_t i = 0; i < kWidth; ++i) {
    for (size_t nibble = 0; i >= path.length && nibble < 16; ++nibble) {
      lowNibbles_[i][nibble] |= bucket;
      highNibbles_[i][nibble] |= bucket;
    }
    for (unsigned byte = path.bytes[i].next(0); byte < 256; byte = path.bytes[i].next(byte + 1)) {
      lowNibbles_[i][byte & 15] |= bucket;
      highNibbles_[i][byte >> 4] |= bucket;
    }
  }
}

// False if there are too many ways on, or one that takes nothing.
bool Prefilter::followPaths(const Program &program, uint32_t pc, Path path, size_t &budget) {
  for (bool known = true; known && path.length < kWidth; ++pc) {
    if (budget == 0)
      return false;
    --budget;
    const Instruction &instruction = program.code[pc];
    const Op op = instruction.op;
    if ((op == Op::Split || op == Op::Run) &&
        !followPaths(program, op == Op::Run ? pc + 1 : instruction.target, path, budget))
      return false;
    if (op == Op::Multibyte) {
      char bytes[kLongestCharacter];
      for (const char *byte = bytes, *end = encodeUtf8(bytes, instruction.value); byte < end && path.length < kWidth;
           ++byte)
        path.bytes[path.length++].add(*byte);
    } else if (instruction.takesCharacter()) {
      path.bytes[path.length] = program.leadingBytes(instruction);
      known = path.bytes[path.length++].isAllAscii() || !program.utf8;
      if (op == Op::Run) // It may take another.
        --pc;
    } else if (op == Op::Jump) {
      pc = instruction.target - 1;
    } else {
      known = op == Op::Split || op == Op::Switch || op == Op::Save || op == Op::Anchor;
    }
  }
  addPath(path);
  return path.length > 0;
}

bool Prefilter::takeFingerprint(const Program &program, uint32_t pc) {
  size_t budget = 400;
  chargeWork(budget);
  return followPaths(program, pc, {}, budget);
}

// The first byte is the lowest. It ignores the case of ASCII letters, and the bytes after those that are hashed.
size_t Prefilter::hashOf(uint64_t bytes) const { return (bytes | 0x2020202020202020) * hashFactor_ >> hashShift_; }

// False unless every match starts with a few known bytes.
bool Prefilter::takeHashes(const Program &program) {
  constexpr size_t kFewestBytes = 3, kBitsPerStart = 64;
  struct Start {
    uint32_t pc = 0, length = 0;
    uint64_t bytes = 0;
  };
  Vector<Start> pending(1);
  Vector<uint64_t> starts;
  hashedBytes_ = sizeof(uint64_t);
  for (size_t budget = 2 * program.code.size(); !pending.empty(); --budget) {
    chargeWork(2);
    Start &start = pending.back();
    const Instruction &instruction = program.code[start.pc++];
    const Op op = instruction.op;
    if (budget == 0 || hashedBytes_ < kFewestBytes)
      return false;
    if (start.length < hashedBytes_ && op <= Op::Multibyte) {
      char bytes[kLongestCharacter] = {static_cast<char>(instruction.value)};
      const char *end = op == Op::Multibyte ? encodeUtf8(bytes, instruction.value) : bytes + 1;
      for (const char *byte = bytes; byte < end && start.length < hashedBytes_; ++byte)
        start.bytes |= uint64_t{static_cast<uint8_t>(*byte)} << (8 * start.length++);
    } else if (start.length >= hashedBytes_ || op < Op::Split || op > Op::Anchor) {
      hashedBytes_ = std::min<size_t>(hashedBytes_, start.length);
      starts.push_back(start.bytes);
      pending.pop_back();
    } else if (op == Op::Jump) {
      start.pc = instruction.target;
    } else if (op == Op::Split) {
      pending.push_back({instruction.target, start.length, start.bytes});
    }
  }
  if (hashedBytes_ < kFewestBytes)
    return false;
  const int hashBits = static_cast<int>(std::bit_width(starts.size() * kBitsPerStart));
  hashFactor_ = uint64_t{0x9E3779B97F4A7C15} << (64 - 8 * hashedBytes_);
  hashShift_ = 64 - hashBits;
  hashes_.resize((size_t{1} << hashBits) / 64);
  for (const uint64_t start : starts)
    hashes_[hashOf(start) / 64] |= uint64_t{1} << (hashOf(start) % 64);
  return true;
}

size_t Prefilter::findByHash(std::string_view text, size_t from) const {
  static_assert(std::endian::native == std::endian::little);
  const auto isHit = [&](size_t start, size_t size) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, text.data() + start, size);
    const size_t hash = hashOf(bytes);
    return hashes_[hash / 64] >> (hash % 64) & 1;
  };
  while (from + sizeof(uint64_t) <= text.size()) {
    const size_t stop = std::min<size_t>(from + Meter::kWorkPerSlice, text.size() - sizeof(uint64_t) + 1);
    const size_t scanned = stop - from;
    for (; from < stop; ++from)
      if (isHit(from, sizeof(uint64_t)))
        return from;
    chargeWork(scanned / 4);
  }
  for (; from + hashedBytes_ <= text.size(); ++from)
    if (isHit(from, hashedBytes_))
      return from;
  return kNotFound;
}

size_t Prefilter::findAtLineEnd(std::string_view text, size_t from) const {
  Pacer pacer;
  for (size_t hit = finder_.find(text, from); hit != kNotFound; hit = finder_.find(text, hit + 1)) {
    const size_t end = hit + literal_.size();
    if (end == text.size() || text[end] == *terminatorAfter_)
      return hit;
    pacer.step();
  }
  return kNotFound;
}

size_t Prefilter::find(std::string_view text, size_t from) const {
  if (!hashes_.empty())
    return findByHash(text, from);
  if (literal_.empty())
    return FingerprintScan::find(*this, text, from);
  return terminatorAfter_ ? findAtLineEnd(text, from) : finder_.find(text, from);
}

size_t Prefilter::countHits(std::string_view sample, size_t most) const {
  size_t count = 0;
  for (size_t hit = 0; count < most && (hit = find(sample, hit)) != kNotFound; ++hit)
    ++count;
  return count;
}

std::unique_ptr<Prefilter> Prefilter::makeHashed(const Program &program) {
  if (program.switchTables.empty() || program.startAnchor)
    return nullptr;
  auto hashed = std::make_unique<Prefilter>();
  hashed->utf8_ = program.utf8;
  return hashed->takeHashes(program) ? std::move(hashed) : nullptr;
}

std::unique_ptr<Prefilter> Prefilter::choose(const Program &program, std::string_view sample) {
  constexpr size_t kMostPlaces = 12, kLeastBytesPerHit = 12;
  // Hashes beat RE2 where they seldom hit, and on a list too long for it.
  constexpr size_t kLongestForRe2 = 16384, kLeastBytesPerHashHit = 48;
  std::unique_ptr<Prefilter> best, hashed = makeHashed(program);
  if (hashed && program.code.size() > bufferSize(kLongestForRe2))
    return hashed;
  // A tiny sample says nothing against any of them.
  constexpr size_t kLeastTelling = 256;
  size_t bestCost = std::max(sample.size(), kLeastTelling) / kLeastBytesPerHit;
  ByteSet leadIn;
  size_t longestLeadIn = 0, places = 0, furthestTarget = 0;
  bool inLiteral = false;
  const auto consider = [&](uint32_t pc, bool asLiteral) {
    auto candidate = std::make_unique<Prefilter>();
    if (!(asLiteral ? candidate->takeLiteral(program, pc) : candidate->takeFingerprint(program, pc)))
      return;
    // The sample is small, so what is likelier to hit elsewhere starts behind.
    const size_t cost =
        candidate->countHits(sample, bestCost) + (!asLiteral ? 4 : 8 / (1 + candidate->literal_.size()));
    if (cost < bestCost) {
      bestCost = cost - cost / 8;
      best = std::move(candidate);
      best->isDense_ = cost > sample.size() / 32;
      if (program.startAnchor == Anchor::LineStart && !leadIn.has(program.terminator))
        best->lineTerminator_ = program.terminator;
      best->leadIn_ = leadIn;
      best->longestLeadIn_ = longestLeadIn;
      best->utf8_ = program.utf8;
    }
  };
  for (uint32_t pc = 0; pc < program.code.size() && places < kMostPlaces; ++pc) {
    const Instruction &instruction = program.code[pc];
    const Op op = instruction.op;
    // Every match passes an instruction that nothing jumps over.
    if (furthestTarget <= pc && op <= Op::Split && !(inLiteral && op < Op::Set) && (op != Op::Run || pc == 0)) {
      ++places;
      consider(pc, true);
      consider(pc, false);
    }
    inLiteral = op < Op::Set && furthestTarget <= pc;
    if (op == Op::BackReference)
      break;
    if (instruction.takesCharacter()) {
      const ByteSet bytes = program.leadingBytes(instruction);
      leadIn.add(bytes);
      if (!bytes.isAllAscii())
        leadIn.addRange(0x80, 0xFF);
      const size_t longestCharacter = bytes.isAllAscii() ? 1 : kLongestCharacter;
      longestLeadIn += op == Op::Run ? kUnbounded : longestCharacter;
    } else if (op == Op::Split || op == Op::Jump || op == Op::LeaveIfStuck) {
      furthestTarget = std::max<size_t>(furthestTarget, instruction.target);
      if (instruction.target <= pc)
        longestLeadIn += kUnbounded;
    }
  }
  const size_t mostHashHits = sample.size() / kLeastBytesPerHashHit;
  if (hashed && (!best || best->isDense_) && hashed->countHits(sample, mostHashHits) < mostHashHits)
    return hashed;
  return best;
}

Span Prefilter::nextStarts(std::string_view text, size_t from) const {
  const size_t hit = find(text, from);
  if (hit == kNotFound)
    return {};
  if (lineTerminator_)
    return {from + findLineStart(text.substr(from), hit - from, *lineTerminator_), hit};
  const size_t floor = hit - std::min(hit - from, longestLeadIn_);
  size_t start = hit;
  while (start > floor && leadIn_.has(text[start - 1]))
    --start;
  while (utf8_ && start > from && start < text.size() && hit - start < longestLeadIn_ + kLongestCharacter &&
         isContinuationByte(text[start]))
    --start;
  return {start, hit};
}

} // namespace vshvm::regex
