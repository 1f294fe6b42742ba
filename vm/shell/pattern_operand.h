// An instruction's pattern. One that is a literal, with or without stars at its ends, is used where it lies.
#pragma once

#include "base/switches.h"
#include "text/pattern/literal_pattern.h"
#include "vm/shell/frame.h"

namespace vshvm {

// The methods are as Pattern's.
class Frame::PatternOperand {
public:
  // Null unless the program has it ready for those flags.
  static const Pattern *findCompiled(const Frame &frame, int32_t index, PatternFlags flags) {
    const bool isUsual = index >= 0 && (flags & ~kPatternExtglob) == kPatternUtf8;
    return isUsual ? frame.program_.patterns[index].compiled.get() : nullptr;
  }

  // Pops it if the index is negative.
  PatternOperand(Frame &frame, int32_t index, PatternFlags flags) : compiled_(findCompiled(frame, index, flags)) {
    if (compiled_) [[likely]]
      literal_ = LiteralPattern(*compiled_);
    else
      read(frame, index, flags);
  }
  PatternOperand(const PatternOperand &) = delete;

  bool isEmpty() const { return literal_.isEmpty(); }
  bool isOneByte() const { return literal_.isOneByte(); }
  bool matches(std::string_view text) const {
    return literal_.isGeneral() ? compiled_->matches(text) : literal_.matches(text);
  }
  size_t matchPrefix(std::string_view text, bool longest) const {
    return literal_.isGeneral() ? compiled_->matchPrefix(text, longest) : literal_.matchPrefix(text, longest);
  }
  size_t matchSuffix(std::string_view text, bool longest) const {
    return literal_.isGeneral() ? compiled_->matchSuffix(text, longest) : literal_.matchSuffix(text, longest);
  }
  Span find(std::string_view text, size_t from) const {
    return literal_.isGeneral() ? compiled_->find(text, from) : literal_.find(text, from);
  }

private:
  [[gnu::noinline]] void read(Frame &frame, int32_t index, PatternFlags flags) {
    text_ = index < 0 ? frame.pop() : frame.program_.patterns[index].text;
    const std::string_view text = text_.text();
    if (takesQuickPaths() && !(flags & kPatternIgnoreCase) && !text_.isHuge())
      literal_ = LiteralPattern(text);
    if (!literal_.isGeneral())
      return;
    keeper_ = Pattern::cached(frame.shell_.proc.cache(), text, flags);
    compiled_ = keeper_.get();
    literal_ = LiteralPattern(*compiled_);
  }

  LiteralPattern literal_;
  const Pattern *compiled_;
  Value text_;
  Ref<Pattern> keeper_;
};

} // namespace vshvm
