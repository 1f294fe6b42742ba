// Differences between trees, the index and the working tree, and the ways to show them.
#pragma once

#include "plugins/git/repository.h"

#include <functional>

namespace vshvm::git {

#define VSHVM_DIFF_OPTIONS                                                                                             \
  "patch|p|u no-patch|s stat? numstat shortstat summary name-only name-status unified|U= ignore-all-space|w "          \
  "ignore-space-change|b ignore-space-at-eol R no-renames find-renames|M? diff-filter= binary patience minimal "       \
  "no-color color? no-ext-diff raw z check word-diff? relative no-prefix src-prefix= dst-prefix= full-index text|a "   \
  "ignore-cr-at-eol ignore-blank-lines histogram ignore-submodules?"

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
  bool isOn() const { return patch || stat || numbers || totals || summary || names || statuses || raw_ || checks; }
  std::string render(git_diff *diff, size_t indent = 0) const;
  // Two texts that need not be in the repository.
  std::string renderPair(const std::string &oldName, std::string_view before, const std::string &newName,
                         std::string_view after);
  // A file of a merge, beside its parents' versions. The result's id is null for one of the working tree.
  std::string renderCombined(const std::string &path, std::span<const git_oid> parents, const git_oid &id) const;
  // Whether --diff-filter and --relative let it through.
  bool keeps(const git_diff_delta &delta) const;

  bool patch = false, stat = false, numbers = false, totals = false, summary = false, names = false, statuses = false;
  bool findsRenames = true, checks = false;
  bool seesIntents = false; // Whether a file of `add -N` counts as staged.
  size_t narrowestCount = 0;

private:
  using Deltas = std::vector<const git_diff_delta *>;

  static int onDelta(const git_diff *, const git_diff_delta *delta, const char *, void *self);
  Diff finish(Diff diff) const;
  std::string render(const Deltas &deltas, const std::function<Owned<git_patch>(size_t)> &patchAt, size_t indent) const;
  std::string lineFor(const git_diff_delta &delta) const;
  std::string idFor(const git_diff_file &file) const;
  std::string patchFor(git_patch *made, const git_diff_delta &delta) const;

  Git &git_;
  const Words pathspecs_;
  const WordArray array_;
  git_diff_options options_;
  std::string filter_, base_, prefixes_[2] = {"a/", "b/"};
  bool raw_ = false, endsWithNul_ = false, showsWords_ = false, usesIndex_ = false, combines_ = false;
  size_t lineWidth_ = 80, idLength_ = 7;
};

// One that `add -N` made.
inline bool isIntent(const git_index_entry *entry) {
  return entry && entry->flags_extended & GIT_INDEX_ENTRY_INTENT_TO_ADD;
}
std::string octal(unsigned mode);
std::vector<const git_diff_delta *> deltasOf(git_diff *diff);
// The summary that follows a commit or a merge.
std::string describeChanges(Git &git, git_tree *before, git_tree *after, bool listsFiles);

} // namespace vshvm::git
