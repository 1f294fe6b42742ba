// Finds the places where a match could be, by looking with vector instructions for something that every match has.
#pragma once

#include "text/regex/program.h"

#include <memory>

namespace vshvm::regex {

class Prefilter : public Metered {
public:
  // The one with the fewest hits in the sample. Null if none would save time.
  static std::unique_ptr<Prefilter> choose(const Program &program, std::string_view sample);

  // No match starts from `from` up to the span's start. The next hit is beyond its end, which is a possible start too.
  Span nextStarts(std::string_view text, size_t from) const;

  // Whether it hit the sample so often that RE2 would beat an attempt at each hit.
  bool isDense() const { return isDense_; }

private:
  friend struct FingerprintScan;
  static constexpr size_t kWidth = 4, kBuckets = 8;
  struct Path {
    ByteSet bytes[kWidth];
    size_t length = 0;
  };

  bool takeLiteral(const Program &program, uint32_t pc);
  bool takeFingerprint(const Program &program, uint32_t pc);
  static std::unique_ptr<Prefilter> makeHashed(const Program &program);
  bool takeHashes(const Program &program);
  size_t hashOf(uint64_t bytes) const;
  size_t findByHash(std::string_view text, size_t from) const;
  bool followPaths(const Program &program, uint32_t pc, Path path, size_t &budget);
  void addPath(const Path &path);
  size_t findAtLineEnd(std::string_view text, size_t from) const;
  size_t find(std::string_view text, size_t from) const;
  size_t countHits(std::string_view sample, size_t most) const;

  String literal_;
  LiteralFinder finder_;
  std::optional<char> terminatorAfter_; // If the literal must end a line.
  // Without a literal: for each of the next few bytes and each half of it, a bit for each bucket of paths that allows
  // it.
  uint8_t lowNibbles_[kWidth][16] = {}, highNibbles_[kWidth][16] = {};
  size_t pathCount_ = 0;
  // For a long list of strings, in place of either: a bit for the hash of the first few bytes of each.
  Vector<uint64_t> hashes_;
  size_t hashedBytes_ = 0;
  uint64_t hashFactor_ = 0;
  int hashShift_ = 0;
  // What a match can have before the hit.
  ByteSet leadIn_;
  size_t longestLeadIn_ = 0;
  std::optional<char> lineTerminator_; // If a match starts where the line of its hit does.
  bool utf8_ = false, isDense_ = false;
};

} // namespace vshvm::regex
