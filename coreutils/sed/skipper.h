// Most scripts touch few lines. This finds how many of those ahead no command could select, by searching whole blocks,
// so that they can be passed on untouched.
#pragma once

#include "coreutils/sed/script.h"

namespace vshvm::sed {

enum class RangeState : uint8_t { Waiting, Open, Closed };

struct Range {
  RangeState state = RangeState::Waiting;
  uint64_t lastLine = 0;
};

class Skipper {
public:
  static constexpr size_t kLeastBytes = 2048;

  Skipper(const Script &script, Cache &cache);
  // How many bytes of the lines to pass over; never the last line. They are the rest of the block with that serial
  // number, and `lineNumber` is that of the line before them.
  size_t idleBytes(std::string_view lines, uint64_t block, uint64_t lineNumber, std::span<const Range> ranges);
  // False while it keeps finding nothing to pass over.
  bool isWorthAsking() { return pause_ == 0 || --pause_ == 0; }
  bool needsLineNumbers() const { return needsLineNumbers_; }

private:
  // A command outside any block.
  struct Gate {
    size_t instruction;
    Ref<Regex> regex;                 // Null if it goes by line number.
    size_t idleUntilLeft = kNotFound; // Its next line starts this far from the end of the block.
  };
  size_t idleBytesOf(Gate &gate, std::string_view lines, uint64_t lineNumber, const Range &range);

  const Script &script_;
  Vector<Gate> gates_;
  size_t pause_ = 0, misses_ = 0;
  uint64_t block_ = 0;
  bool needsLineNumbers_ = false;
};

} // namespace vshvm::sed
