// A printf format with one conversion, as seq and numfmt take it.
#pragma once

#include "text/format/format.h"
#include "vm/kernel/process.h"

namespace vshvm {

struct FloatFormat {
  String prefix, suffix;
  Conversion conversion;

  // Ends the command unless there is just one conversion. The caller checks its letter.
  static FloatFormat parse(Process &proc, std::string_view text);
};

} // namespace vshvm
