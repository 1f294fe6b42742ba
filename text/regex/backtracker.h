// Runs a program directly, so there is nothing to build. Once a search has wasted more than a few steps a byte, it
// notes each choice that it has tried at each position and tries none twice, which keeps it linear.
#pragma once

#include "text/regex/program.h"

namespace vshvm::regex {

class Backtracker {
public:
  explicit Backtracker(const Program &program) : program_(program), registers_(program.registerCount) {}

  // With no room for groups, any match will do.
  void beginSearch(std::string_view text, size_t from, std::span<Span> groups) {
    text_ = text;
    groups_ = groups;
    searchStart_ = furthest_ = from;
    waste_ = 0;
    remembers_ = false;
  }
  // Tries each start from `from` to `last`, which must rise from call to call. On failure `from` is past `last`.
  bool tryStarts(size_t &from, size_t last);
  size_t matchEnd() const { return matchEnd_; }

private:
  struct Frame {
    enum class Kind : uint32_t { Resume, GiveBack, Restore };
    Kind kind;
    uint32_t index; // An instruction, or a register to restore.
    size_t position;
    size_t floor; // How far a Run can give back.
  };

  size_t nextStart(size_t from, size_t last) const;
  bool run(uint32_t pc, size_t position);
  bool backtrack(size_t base, uint32_t &pc, size_t &position);
  void noteWaste(size_t position, size_t steps);
  bool wasTried(const Instruction &choice, size_t position);
  size_t endOfRun(const Instruction &instruction, size_t position) const;
  size_t endOfUntriedRun(const Instruction &instruction, size_t position);
  size_t endOfBackReference(const Instruction &instruction, size_t position) const;
  bool holds(Anchor anchor, size_t position) const;
  size_t stepBack(size_t position, size_t count) const;
  size_t runEnclosed(uint32_t pc, size_t position);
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
  Vector<uint64_t> tried_; // A bit for each position from triedBase_ on, and each choice.
  size_t triedBase_ = 0;
  std::string_view text_;
  std::span<Span> groups_;
  size_t searchStart_ = 0, attemptStart_ = 0, furthest_ = 0, waste_ = 0, unchargedWork_ = 0, matchEnd_ = kNotFound;
  bool remembers_ = false;
};

} // namespace vshvm::regex
