// The subcommands. Each takes what follows its name, and returns its status.
#pragma once

#include "plugins/git/worktree.h"

namespace vshvm::git {

using Arguments = std::span<const std::string>;
using Subcommand = int(Git &git, Arguments arguments);

Subcommand runInit, runClone, runConfig, runRemote;              // setup.cpp
Subcommand runStatus;                                            // status.cpp
Subcommand runAdd, runRm, runMv, runReset, runRestore;           // staging.cpp
Subcommand runLsFiles, runClean, runCheckIgnore;                 // listing.cpp
Subcommand runCommit, runTag;                                    // commit.cpp
Subcommand runLog, runShow, runRevList;                          // log.cpp
Subcommand runBranch, runCheckout, runSwitch;                    // branches.cpp
Subcommand runForEachRef, runShowRef, runSymbolicRef, runReflog; // references.cpp
Subcommand runMerge;                                             // merge.cpp
Subcommand runStash;                                             // stash.cpp
Subcommand runDiff;                                              // diff.cpp
Subcommand runApply;                                             // apply.cpp
Subcommand runBlame, runGrep;                                    // search.cpp
Subcommand runRevParse, runCatFile, runLsTree, runMergeBase;     // objects.cpp

#define VSHVM_REFERENCE_OPTIONS "contains? no-contains? merged? no-merged? points-at? sort= format="

bool filtersReferences(const Options &options);
// Those that the options and the patterns among the operands keep, in the order asked for.
Words chooseReferences(Git &git, const Options &options, Words references);
int printReferences(Git &git, const Words &references, std::string_view format);

// What one borrows from another.
void printStatus(Git &git, bool isForCommit);
// How the branch stands against its upstream. Empty if it has none.
std::string describeUpstream(Git &git, const std::string &branch, bool isBrief);
void stageChanges(Git &git, const Words &pathspecs, uint32_t flags);
// From the index, or from a tree and then to the index too unless it is to be kept. Returns how many files changed.
size_t restoreFiles(Git &git, const Words &paths, git_tree *source, bool keepsIndex, bool removesOthers);
void requireKnown(Git &git, const Words &paths, git_tree *source);
// One side of each conflict, without marking it as resolved. Returns how many files there were.
int takeSide(Git &git, const Words &paths, int stage);
// `action` is as "Merging".
void refuseIfUnmerged(Git &git, const std::string &action);
// Names each, and says whether there are any.
bool notesConflicts(Git &git);
int abortMerge(Git &git);
// The files that both sides changed, and those in conflict.
void reportMerge(Git &git, git_tree *base, git_tree *ours, git_tree *theirs, const std::string &ourName,
                 const std::string &theirName);
// With a reason for the log of HEAD, it is a merge that was made for `git merge`.
int commit(Git &git, const Options &options, const std::string &reason = "");
// As "HEAD detached at v1".
std::string describeDetached(Git &git);

} // namespace vshvm::git
