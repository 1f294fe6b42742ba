// The arguments of tr.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct TrSet {
  // Ends the command if the text is not valid.
  static TrSet parse(Process &proc, std::string_view text);

  String bytes;
  Vector<size_t> caseClassesAt; // Where [:upper:] or [:lower:] starts.
  size_t fillAt = 0;            // Where [c*] stands, which repeats to match the other set's length.
  char fill = 0;
  unsigned fillCount = 0;
  bool hasClass = false, hasOtherClass = false, hasEquivalence = false, endsWithClass = false;
};

} // namespace vshvm
