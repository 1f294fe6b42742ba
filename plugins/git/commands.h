// The subcommands. Each takes what follows its name, and returns its status.
#pragma once

#include "plugins/git/changes.h"

namespace vshvm::git {

using Arguments = std::span<const std::string>;
using Subcommand = int(Git &git, Arguments arguments);

Subcommand runInit, runClone, runConfig, runRemote;                                     // setup.cpp
Subcommand runStatus;                                                                   // status.cpp
Subcommand runAdd, runRm, runMv, runReset, runRestore, runLsFiles;                      // staging.cpp
Subcommand runCommit, runTag;                                                           // commit.cpp
Subcommand runLog, runShow, runRevList;                                                 // log.cpp
Subcommand runBranch, runCheckout, runSwitch;                                           // branches.cpp
Subcommand runMerge, runStash;                                                          // merge.cpp
Subcommand runDiff, runApply, runBlame, runGrep, runRevParse, runCatFile, runMergeBase; // inspect.cpp

// What one borrows from another.
void printStatus(Git &git, bool isForCommit);
// How the branch stands against its upstream. Empty if it has none.
std::string describeUpstream(Git &git, const std::string &branch, bool isBrief);
// The paths in conflict, each with a bit for the base, ours and theirs.
std::map<std::string, int> conflictsIn(git_index *index);
void stageChanges(Git &git, const Words &pathspecs, uint32_t flags);
// From the index, or from a tree and then to the index too unless it is to be kept. Returns how many files changed.
size_t restoreFiles(Git &git, const Words &paths, git_tree *source, bool keepsIndex, bool removesOthers);
void resetHard(Git &git, git_commit *target);

// Options for a checkout that loses nothing, and git's words for when it cannot.
class SafeCheckout {
public:
  SafeCheckout();
  SafeCheckout(const SafeCheckout &) = delete;
  // `action` is "checkout" or "merge".
  void check(Git &git, int code, const std::string &action) const;

  git_checkout_options options;

private:
  Words inTheWay_;
};

} // namespace vshvm::git
