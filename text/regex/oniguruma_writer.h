// Says in Oniguruma's syntax what a pattern in PCRE's means.
#pragma once

#include "text/regex/syntax.h"

namespace vshvm::regex {

struct OnigurumaPattern {
  String text;
  Vector<uint32_t> groups; // For each of its groups, the one of ours that it stands for, or kUnbounded.
};

// With kRegexLines, the result is for one line at a time. A mistake goes to the syntax's error.
OnigurumaPattern writeForOniguruma(Syntax &syntax, NodeId root);

} // namespace vshvm::regex
