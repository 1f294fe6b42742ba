#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// Reads one line and no more, so the rest is there for another reader. Empty at the end.
inline std::optional<String> readOneLine(Reader &input) {
  String line;
  while (const Chunk byte = input.read(1)) {
    chargeWork(4);
    if (byte.view() == "\n")
      return line;
    line += byte.view();
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

} // namespace vshvm
