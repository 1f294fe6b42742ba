// The commits that `log` and `rev-list` choose, in their order.
#pragma once

#include "plugins/git/changes.h"

#include <functional>

namespace vshvm::git {

#define VSHVM_HISTORY_OPTIONS                                                                                          \
  "max-count|n|#= skip= all branches tags reverse topo-order first-parent merges no-merges follow author= grep= S= "   \
  "regexp-ignore-case|i extended-regexp|E fixed-strings|F since|after= until|before= remotes date-order no-walk "      \
  "committer= invert-grep all-match G= min-parents= max-parents="

// Gets a commit, those of its parents that lead to others that are chosen, and the paths as they are called there.
using CommitVisitor = std::function<void(git_commit *commit, const Words &parents, const Words &paths)>;

void walkHistory(Git &git, const Options &options, Selection selection, const CommitVisitor &visit);

} // namespace vshvm::git
