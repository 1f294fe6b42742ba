#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct PagerOptions {
  bool quitsAtEnd = false, quitsIfItFits = false, ignoresCase = false, numbersLines = false, passesColours = false,
       chopsLines = false, keepsScreen = false, startsAtEnd = false;
  std::string_view pattern;
};

// Shows the input a screen at a time on the terminal, reading no more of it than has been asked for.
void pageOnScreen(Process &proc, Reader &input, std::string_view name, const PagerOptions &options);

} // namespace vshvm
