// Changing the working tree and the index together. libgit2's own checkout has other rules than git for what may be
// lost.
#pragma once

#include "plugins/git/changes.h"

namespace vshvm::git {

inline constexpr uint32_t kEveryUntracked = GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_RECURSE_UNTRACKED_DIRS;
inline constexpr uint32_t kEveryIgnored = GIT_DIFF_INCLUDE_IGNORED | GIT_DIFF_RECURSE_IGNORED_DIRS;

struct Version {
  Version() = default;
  explicit Version(const git_diff_file &file) : mode(file.mode), id(file.id) {}
  explicit Version(const git_index_entry *entry) : mode(entry ? entry->mode : 0), id(entry ? entry->id : git_oid{}) {}
  bool operator==(const Version &other) const { return mode == other.mode && git_oid_equal(&id, &other.id); }

  uint32_t mode = 0; // None if there is no such file.
  git_oid id{};
};

// What each path is to become.
using Plan = std::map<std::string, Version>;

// Negative if there is no such file.
int kindOf(Git &git, const std::string &path);
// The paths in conflict, each with a bit for the base, ours and theirs.
std::map<std::string, int> conflictsIn(git_index *index);
Tree treeOf(Git &git, git_index *index);

// The first gives the index what the tree has, and the second gives both the index and the files.
Plan planUnstaging(Git &git, git_tree *source, const Words &pathspecs);
Plan planReset(Git &git, git_tree *source, const Words &pathspecs);
// Gives the files what the index has.
Plan planRestoring(Git &git, const Words &pathspecs);
Plan planBetween(Git &git, git_tree *from, git_tree *to);

void setEntries(git_index *index, const Plan &plan);
// These two overwrite whatever is there. The second writes the index too.
void writeFiles(Git &git, const Plan &plan);
void writeFilesAndIndex(Git &git, const Plan &plan);

// These lose nothing: they throw Exit first, in git's words. `action` is "checkout" or "merge".
void switchTrees(Git &git, git_tree *from, git_tree *to, const std::string &action);
// The index must be as `ours`.
void writeMerge(Git &git, git_tree *ours, git_index *merged, const std::string &ourName, const std::string &theirName);

} // namespace vshvm::git
