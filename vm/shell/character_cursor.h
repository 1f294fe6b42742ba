#pragma once

#include "compiler/value.h"

namespace vshvm {

// Remembers a place in the last string that was not all ASCII, so that a loop over its characters takes linear time.
class CharacterCursor {
public:
  size_t lengthOf(const Value &text);
  // The byte offset of character number `index`, or the size of the text.
  size_t offsetOf(const Value &text, size_t index);

private:
  void moveTo(const Value &text);

  Value text_; // Holding it keeps it from changing.
  size_t length_ = kNotFound;
  size_t index_ = 0, offset_ = 0;
};

} // namespace vshvm
