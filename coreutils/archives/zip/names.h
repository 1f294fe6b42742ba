// The names in a zip archive, and lists of patterns for them.
#pragma once

#include "coreutils/common/pattern_index.h"
#include "vm/kernel/process.h"

namespace vshvm::zip {

// As unzip shows a name from DOS: code page 850, which has the letters of 437, becomes Latin-1.
String fromDosCodePage(std::string_view name);

class PatternList {
public:
  // The patterns must outlast it.
  PatternList(Process &proc, Args patterns, bool ignoreCase = false);

  bool empty() const { return patterns_.empty(); }
  // The places in the list of those that match, in order.
  Vector<size_t> findAll(std::string_view name) const;
  bool matches(std::string_view name) const { return !findAll(name).empty(); }

private:
  Process &proc_;
  Args patterns_;
  bool ignoreCase_;
  PatternIndex index_;
};

} // namespace vshvm::zip
