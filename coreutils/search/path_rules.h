// Globs as .gitignore files have them, which rg also uses for -g and for file types.
#pragma once

#include "coreutils/common/pattern_index.h"
#include "text/regex/regex.h"

namespace vshvm {

class PathRules {
public:
  enum class Verdict : uint8_t { None, Matched, Negated };

  // One line of an ignore file. False for a bad glob, with the reason in `error`.
  bool add(std::string_view line, bool ignoreCase, String &error);
  // What the last rule that matches says of a path, which is relative to where the rules apply.
  Verdict judge(std::string_view path, bool isDirectory) const;
  bool hasPlainRule() const { return hasPlainRule_; }
  bool empty() const { return rules_.empty(); }

private:
  struct Rule {
    Ref<Regex> regex;
    String outline; // A plain glob whose literal parts are in every path that the rule matches.
    bool isNegated, isForDirectories, isForWholePath;
  };
  const PatternIndex &index() const;

  Vector<Rule> rules_;
  mutable std::optional<PatternIndex> index_; // Made when a long list is first used.
  bool hasPlainRule_ = false;
};

} // namespace vshvm
