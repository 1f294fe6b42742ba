// Differences between trees, the index and the working tree, and the ways to show them.
#pragma once

#include "plugins/git/repository.h"

namespace vshvm::git {

#define VSHVM_DIFF_OPTIONS                                                                                             \
  "patch|p|u no-patch|s stat? numstat shortstat summary name-only name-status unified|U= ignore-all-space|w "          \
  "ignore-space-change|b ignore-space-at-eol R no-renames find-renames|M? diff-filter= binary patience minimal "       \
  "no-color color? no-ext-diff"

class Differ {
public:
  explicit Differ(Git &git, Words pathspecs = {}, uint32_t flags = 0);
  void configure(const Options &options);

  // A null tree is an empty one.
  Diff between(git_tree *before, git_tree *after);
  Diff staged(git_tree *before);
  Diff unstaged();
  Diff sinceTree(git_tree *before);
  Diff ofCommit(const git_commit *commit) { return between(treeOf(parentOf(commit)), treeOf(commit)); }

  // Whether any form of output has been chosen.
  bool isOn() const { return patch || stat || numbers || totals || summary || names || statuses; }
  std::string render(git_diff *diff, size_t indent = 0) const;

  bool patch = false, stat = false, numbers = false, totals = false, summary = false, names = false, statuses = false;
  bool findsRenames = true;

private:
  Diff finish(Diff diff) const;
  std::string patchFor(git_patch *made, const git_diff_delta &delta) const;

  Git &git_;
  const Words pathspecs_;
  const WordArray array_;
  git_diff_options options_;
  std::string filter_;
};

std::string octal(unsigned mode);
std::vector<const git_diff_delta *> deltasOf(git_diff *diff);
// The summary that follows a commit or a merge.
std::string describeChanges(Git &git, git_tree *before, git_tree *after, bool listsFiles);

} // namespace vshvm::git
