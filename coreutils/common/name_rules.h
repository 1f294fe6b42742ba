// The globs of options such as --include and --exclude.
#pragma once

#include "coreutils/common/pattern_index.h"
#include "text/pattern/pattern.h"

#include <optional>

namespace vshvm {

class NameRules {
public:
  void add(std::string_view glob, PatternFlags flags, bool includes);
  bool empty() const { return rules_.empty(); }
  // The last rule that matches decides. For an operand, so does a match of what follows any slash.
  bool excludes(std::string_view name) const;

private:
  struct Rule {
    String glob;
    Ref<Pattern> pattern;
    bool includes;
  };

  Vector<Rule> rules_;
  mutable std::optional<PatternIndex> index_; // Made on first use.
};

} // namespace vshvm
