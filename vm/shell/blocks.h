// The loops, commands' scopes and `time`s that are open in a shell, across all of its frames. Closing one undoes what
// was done under it. A frame closes all that it opened, and no others.
#pragma once

#include "base/override.h"
#include "vm/shell/variables.h"

namespace vshvm {

struct OpenBlock {
  enum class Kind : uint8_t { Loop, Scope, Timing };

  Kind kind = Kind::Loop;
  bool redirectsCall = false; // It is the scope of a simple command that has redirections.
  int status = 0;             // Of a loop's last pass. In the scope of a `case`, whether an item has matched.
  uint32_t nextWord = 0;
  uint32_t firstRedirection = 0;
  ShellVariables::Scope temporaries;
  const Instruction *next = nullptr, *end = nullptr; // Where `continue` and `break` go.
  int64_t counter = 0;                               // A loop's passes, or the CPU time at which a timing began.
  Value held;                                        // A loop's words, the subject of a `case`, or the starting time.
};

class Blocks {
public:
  explicit Blocks(Shell &shell, uint32_t outerLoops = 0) : loopDepth_(outerLoops), shell_(shell) {}

  size_t size() const { return open_.size(); }
  OpenBlock &top() {
    CHECK(!open_.empty());
    return open_.back();
  }
  // The same, for an instruction that knows what it must be.
  OpenBlock &top(OpenBlock::Kind kind) {
    CHECK(top().kind == kind);
    return top();
  }
  bool hasRedirectedCall() const;
  // How many loops `break` can leave.
  uint32_t loopDepth() const { return loopDepth_; }
  Override<uint32_t> hideLoops() { return {loopDepth_, 0}; }

  // The caller fills in the rest.
  OpenBlock &open(OpenBlock::Kind kind) {
    OpenBlock &block = open_.emplace_back();
    block.kind = kind;
    if (kind == OpenBlock::Kind::Loop)
      ++loopDepth_;
    return block;
  }
  void close() noexcept;

private:
  Vector<OpenBlock> open_;
  uint32_t loopDepth_;
  Shell &shell_;
};

} // namespace vshvm
