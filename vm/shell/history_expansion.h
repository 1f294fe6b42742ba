// `!!`, `!$`, `^old^new` and the rest of what the manual calls history expansion.
#pragma once

#include "vm/shell/shell.h"

namespace vshvm {

struct ExpandedHistory {
  String text;
  String error;            // If there is one, the text means nothing.
  String changedLines;     // Each with its newline. Empty if nothing was expanded.
  bool onlyPrints = false; // After the modifier `p`.
};

// `text` is one command, which is not in the history yet.
ExpandedHistory expandHistory(Shell &shell, std::string_view text);

} // namespace vshvm
