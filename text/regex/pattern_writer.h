// Writes a tree out again as a pattern for a library. Characters and sets are written as numbers, with case already
// folded, so the library's own ideas of case, classes and lines never apply.
#pragma once

#include "text/regex/syntax.h"

namespace vshvm::regex {

class PatternWriter {
protected:
  PatternWriter(std::span<const Node> nodes, std::span<const CharSet> sets, bool utf8)
      : nodes_(nodes), sets_(sets), utf8_(utf8) {}
  virtual ~PatternWriter() = default;

  void write(NodeId id);
  // For the nodes that the libraries spell differently: all but characters, sets, lists and repeats.
  virtual void writeOperator(NodeId id) = 0;
  virtual void writeSet(const CharSet &set) = 0;
  virtual void writeSetNumber(uint32_t index) { writeSet(sets_[index]); }
  virtual bool isLazy(const Node &repeat) const { return repeat.lazy; }
  void writeRanges(std::span<const CharSet::Range> ranges);

  const std::span<const Node> nodes_;
  const std::span<const CharSet> sets_;
  const bool utf8_;
  String text_;

private:
  void writeCode(char32_t code);
  void writeCharacter(const Node &node);
  void writeRepeat(const Node &node);
};

} // namespace vshvm::regex
