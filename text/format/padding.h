#pragma once

#include "text/strings.h"

namespace vshvm {

// The number after enough spaces to fill `width` columns.
inline String alignRight(int64_t number, size_t width) {
  String text = concat(number);
  text.insert(0, width - std::min(text.size(), width), ' ');
  return text;
}

} // namespace vshvm
