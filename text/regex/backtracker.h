// Runs a program directly, so there is nothing to build. Once a search has wasted more than a few steps a byte, it
// notes each choice that it has tried at each position and tries none twice, which keeps it linear. So does a
// series of searches that keep reading far past their matches.
#pragma once

#include "text/regex/prefilter.h"
#include "text/regex/tried_choices.h"

namespace vshvm::regex {

class Backtracker {
public:
  explicit Backtracker(const Program &program)
      : program_(program), registers_(program.registerCount), tried_(program.choiceCount),
        triedAtSeam_(program.choiceCount) {}

  // With no room for groups, any match will do. The prefilter and the series may be null.
  bool search(std::string_view text, size_t from, std::span<Span> groups, const Prefilter *prefilter,
              SearchSeries *series);
  size_t matchEnd() const { return matchEnd_; }
  // How much of the last search went to ways that failed.
  size_t wastedSteps() const { return waste_; }

private:
  struct Frame {
    enum class Kind : uint32_t { Resume, GiveBack, Restore };
    Kind kind;
    uint32_t index; // An instruction, or a register to restore.
    size_t position;
    size_t floor; // How far a Run can give back.
  };

  bool takeOverFailures(size_t from, size_t groupCount);
  size_t nextStart(size_t from) const;
  bool attempt(size_t position);
  size_t giveBack(const Frame &frame) const;
  Frame backtrack();
  void noteWaste(size_t position, size_t steps);
  void payForWork();
  void chargeWaste();
  bool wasTried(const Instruction &choice, size_t position) {
    TriedChoices &notes = position == seam_ ? triedAtSeam_ : tried_;
    return !notes.add(choice.choice, position, attemptStart_);
  }

  size_t endOfUntriedRun(const Instruction &instruction, size_t position);
  size_t endOfBackReference(const Instruction &instruction, size_t position) const;
  bool holds(Anchor anchor, size_t position) const;
  void recordMatch(size_t end);
  void push(Frame frame) {
    if (depth_ == stack_.size()) [[unlikely]]
      stack_.resize(2 * depth_ + 16);
    stack_[depth_++] = frame;
  }

  const Program &program_;
  Vector<size_t> registers_;
  Vector<Frame> stack_;
  size_t depth_ = 0;
  // What the last search tried beyond its match has failed. What it tried at the very end may have led to the match, so
  // the search that starts there, at the seam, keeps its own notes for that position.
  TriedChoices tried_, triedAtSeam_;
  size_t seam_ = kNotFound;
  uint64_t searchNumber_ = 1;
  size_t furthestEnd_ = 0; // Of any match that this search came upon.
  // Of the latest searches in a series that each started in text that one before it had read.
  struct Overlap {
    size_t start = 0, end = 0, bytesReread = 0;
  } overlap_;
  const Program::Entry *entry_ = nullptr;
  std::string_view text_;
  std::span<Span> groups_;
  size_t searchStart_ = 0, attemptStart_ = 0, furthest_ = 0, waste_ = 0, unchargedWork_ = 0, matchEnd_ = kNotFound;
  size_t ruledOut_ = 0; // No match starts before this.
  uint32_t rank_ = 0, matchRank_ = 0;
  bool remembers_ = false;
};

} // namespace vshvm::regex
