// Asks RE2 whether a stretch of text has a match, at about one table look-up a byte.
//
// RE2 knows nothing of the meter. Its memory is charged in advance, and the allowance grows only when RE2 has used it
// up, and only while the session's RE2s hold little of its memory. A search cannot be interrupted, so it gets a stretch
// short enough for its worst case.
#pragma once

#include "text/regex/program.h"

#include <memory>

namespace re2 {
class RE2;
}

namespace vshvm::regex {

class Re2Search : public Metered {
public:
  // Whether a program could be worth it. `make` may still decline.
  static bool suits(const Program &program);
  // The tree is the one that the program was compiled from. Null if RE2 cannot run it.
  static std::unique_ptr<Re2Search> make(const Program &program, std::span<const Node> nodes, NodeId root);
  ~Re2Search();

  size_t longestStretch() const { return longestStretch_; }
  // RE2 is given a wider pattern than ours where it lacks a way to say the same, so what it finds may be no match.
  struct Candidate {
    size_t earliestStart = kNotFound; // No match starts before this.
    size_t end = kNotFound;           // In a text of lines, it is in the same line.
    bool isMatch = false;
  };
  // The first that starts at or after `from`.
  Candidate findCandidate(std::string_view text, size_t from);
  // It needs more states than it has memory for, or makes them too often to pay. It must not be asked again.
  bool hasGivenUp() const { return !re2_; }

  enum class Exactness : uint8_t { Always, OnAscii, Never };

private:
  explicit Re2Search(const Program &program);
  bool build(size_t allowance);
  void release();
  void noteScan(size_t bytes);
  Candidate candidateEndingAt(std::string_view text, size_t from, size_t end) const;

  const Program &program_;
  const Meter *const session_; // Null if memory has no limit.
  String pattern_;
  Exactness exactness_ = Exactness::Always;
  uint64_t longestMatch_ = 0; // In characters.
  std::unique_ptr<re2::RE2> re2_;
  size_t allowance_ = 0, charged_ = 0, longestStretch_ = 0;
  size_t bytesSinceDrop_ = 0, uncheckedBytes_ = 0;
};

} // namespace vshvm::regex
