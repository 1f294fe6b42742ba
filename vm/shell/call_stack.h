// Where a shell is: the frame that is running, and the functions and sourced files that led to it.
//
// The calls are a list through the C++ stack. A subshell that overlaps with its parent cannot point into that, and
// gets a copy of the call sites instead.
#pragma once

#include "base/override.h"
#include "vm/shell/state.h"

namespace vshvm {

class Frame;

// A function or a sourced file that is running.
struct CallSite {
  Value name, source;
  int line = 0;                           // Of the call.
  std::optional<Vector<Value>> arguments; // If BASH_ARGV shows them.
};

class CallStack {
public:
  class Call;

  explicit CallStack(Shell &shell) : shell_(shell) {}
  CallStack(Shell &shell, const CallStack &parent, bool overlaps);

  // The innermost that runs commands, or null.
  Frame *frame() const { return frame_; }
  int line() const;
  // BASH_COMMAND
  std::string_view command() const;
  // The file that the running code came from. Empty if there is none.
  std::string_view source() const;
  // Innermost first. It may stop after `most`.
  Vector<CallSite> sites(size_t most = SIZE_MAX) const;
  // Of functions, `eval`, `source` and traps.
  uint32_t depth() const { return depth_; }
  uint32_t functionDepth() const { return functionDepth_; }
  bool canReturn() const { return functionDepth_ + sourceDepth_ > 0; }
  bool hasCalls() const { return call_ != nullptr; }
  bool isCommandPinned() const { return pinnedCommand_.data() != nullptr; }

  // Each of these lasts while its result lives.
  Override<Frame *> enter(Frame &frame) { return {frame_, &frame}; }
  // Counts towards the depth limit.
  Override<uint32_t> deepen(Meter &meter) {
    meter.check(Limit::Depth, depth_ + 1);
    return {depth_, depth_ + 1};
  }
  // A trap's commands do not change BASH_COMMAND.
  Override<std::string_view> pinCommand(std::string_view command) { return {pinnedCommand_, command}; }

private:
  struct Sites : Counted {
    Vector<CallSite> innermostFirst;
  };

  Frame *frame_ = nullptr;
  const Call *call_ = nullptr;
  Ref<Sites> inherited_; // Below those of `call_`. Never empty.
  std::string_view pinnedCommand_;
  int startLine_ = 0; // For messages before any frame runs.
  uint32_t depth_ = 0, functionDepth_ = 0, sourceDepth_ = 0;
  Shell &shell_;
};

// For as long as a function or a sourced file runs.
class CallStack::Call {
public:
  Call(CallStack &stack, const Value &name, const Value &source, std::span<const Value> arguments, bool isFile = false)
      : name(name), source(source), arguments(arguments), isFile(isFile), site(stack.frame_), caller(stack.call_),
        stack_(stack) {
    stack.call_ = this;
    ++depth();
  }
  ~Call() {
    CHECK(stack_.call_ == this);
    stack_.call_ = caller;
    --depth();
  }
  Call(const Call &) = delete;

  const Value &name, &source;
  const std::span<const Value> arguments;
  const bool isFile;
  const Frame *const site;
  const Call *const caller;

private:
  uint32_t &depth() const { return isFile ? stack_.sourceDepth_ : stack_.functionDepth_; }

  CallStack &stack_;
};

} // namespace vshvm
