// merge and stash.
#include "plugins/git/commands.h"
#include "plugins/git/pretty.h"

#include <algorithm>

namespace vshvm::git {
namespace {

std::string mergeMessage(Git &git, const std::string &name) {
  const Owned reference = attempt(git_reference_dwim, git.repo(), name);
  const char *kind = !reference                           ? "commit"
                     : git_reference_is_branch(reference) ? "branch"
                     : git_reference_is_tag(reference)    ? "tag"
                     : git_reference_is_remote(reference) ? "remote-tracking branch"
                                                          : "commit";
  const std::string branch = git.branch();
  return "Merge " + std::string(kind) + " '" + name + '\'' +
         (branch == "master" || branch == "main" ? "" : " into " + (branch.empty() ? "HEAD" : branch)) + '\n';
}

void noteSquash(Git &git, git_commit *head, git_commit *theirs) {
  const Owned walk = make(git_revwalk_new, git.repo());
  check(git_revwalk_push(walk, git_commit_id(theirs)));
  check(git_revwalk_hide(walk, git_commit_id(head)));
  Pretty pretty(git, Options({}, ""));
  std::string message = "Squashed commit of the following:\n";
  for (git_oid id; git_revwalk_next(&id, walk) == 0;)
    message += '\n' + pretty.format(git.commit(&id));
  git.context.writeFile(git.gitFile("SQUASH_MSG"), message);
  git.print("Squash commit -- not updating HEAD\n");
}

std::string changesSince(Git &git, const Options &options, git_commit *before, git_commit *after) {
  return options.has("quiet") || options.has("no-stat") ? ""
                                                        : describeChanges(git, treeOf(before), treeOf(after), true);
}

void fastForward(Git &git, const Options &options, git_commit *head, git_commit *target, const std::string &name) {
  const bool tells = head && !options.has("quiet");
  if (tells)
    git.print("Updating ", git.abbreviated(git_commit_id(head)), "..", git.abbreviated(git_commit_id(target)), '\n');
  switchTrees(git, treeOf(head), treeOf(target), "merge");
  git.print(!tells                   ? ""
            : options.has("message") ? "Fast-forward (no commit created; -m option ignored)\n"
                                     : "Fast-forward\n");
  head &&options.has("squash") ? noteSquash(git, head, target)
                               : git.advance(git_commit_id(target), "merge " + name + ": Fast-forward");
  git.print(head ? changesSince(git, options, head, target) : "");
}

} // namespace

void reportMerge(Git &git, git_tree *base, git_tree *ours, git_tree *theirs, const std::string &ourName,
                 const std::string &theirName) {
  std::map<std::string, int> files = conflictsIn(git.index());
  const Diff diff = Differ(git).between(base, theirs);
  for (const git_diff_delta *delta : deltasOf(diff)) {
    const Owned entry =
        delta->new_file.mode ? attempt(git_tree_entry_bypath, ours, delta->old_file.path) : Owned<git_tree_entry>();
    const git_oid *before = &delta->old_file.id, *after = &delta->new_file.id,
                  *own = entry ? git_tree_entry_id(entry) : before;
    if (!git_oid_equal(own, before) && !git_oid_equal(own, after) && !git_oid_equal(before, after))
      files.emplace(delta->new_file.path, 0);
  }
  for (const auto &[path, sides] : files) {
    const std::string &deleter = sides & 2 ? theirName : ourName, &keeper = sides & 2 ? ourName : theirName;
    if (sides == 0 || sides >= 6)
      git.print("Auto-merging ", path, '\n',
                sides == 0 ? ""
                           : (sides == 6 ? "CONFLICT (add/add)" : "CONFLICT (content)") +
                                 (": Merge conflict in " + path) + '\n');
    else
      git.print("CONFLICT (modify/delete): ", path, " deleted in ", deleter, " and modified in ", keeper, ".  Version ",
                keeper, " of ", path, " left in tree.\n");
  }
}

// Puts back the files that the merge touched, and leaves other changes alone.
int abortMerge(Git &git) {
  if (git_repository_state(git.repo()) != GIT_REPOSITORY_STATE_MERGE && !git_index_has_conflicts(git.index()))
    die("There is no merge to abort (MERGE_HEAD missing).");
  const Plan plan = planUnstaging(git, treeOf(git.head()), {});
  const std::map<std::string, int> conflicts = conflictsIn(git.index());
  for (const auto &each : plan)
    if (const std::string &path = each.first; !conflicts.contains(path) &&
                                              !git_index_get_bypath(git.index(), path.c_str(), 0) &&
                                              kindOf(git, git.root() + path) == VSHVM_FILE)
      throw plugin::Exit{kFatalStatus,
                         "error: Untracked working tree file '" + path +
                             "' would be overwritten by merge.\nfatal: Could not reset index file to revision 'HEAD'."};
  writeFilesAndIndex(git, plan);
  return check(git_repository_state_cleanup(git.repo()));
}

bool notesConflicts(Git &git) {
  for (const auto &conflict : conflictsIn(git.index()))
    git.print(conflict.first, ": needs merge\n");
  return git_index_has_conflicts(git.index());
}

void refuseIfUnmerged(Git &git, const std::string &action) {
  if (git_index_has_conflicts(git.index()))
    throw plugin::Exit{
        kFatalStatus,
        "error: " + action +
            " is not possible because you have unmerged files.\nfatal: Exiting because of an unresolved conflict."};
}

int runMerge(Git &git, Arguments arguments) {
  const Options options(arguments, "message|m= ff no-ff ff-only squash no-commit no-edit quiet|q abort continue "
                                   "quit stat no-stat|n commit no-verify strategy-option|X= allow-unrelated-histories");
  if (options.has("abort") || options.has("continue"))
    return options.has("abort") ? abortMerge(git) : runCommit(git, {});
  if (options.has("quit"))
    return check(git_repository_state_cleanup(git.repo()));
  refuseIfUnmerged(git, "Merging");
  if (git_repository_state(git.repo()) == GIT_REPOSITORY_STATE_MERGE)
    die("You have not concluded your merge (MERGE_HEAD exists).\nPlease, commit your changes before you merge.");
  const std::string upstream = textFrom(git_branch_upstream_name, git.repo(), "refs/heads/" + git.branch());
  if (options.operands.size() > 1 || (options.operands.empty() && upstream.empty()))
    die(options.operands.empty() ? "No remote for the current branch." : "this git merges one commit at a time");
  const std::string name = options.operands.empty() ? upstream : options.operands[0],
                    favoured = options.value("strategy-option").value_or("");
  if (!git.find(name))
    throw plugin::Exit{1, "merge: " + name + " - not something we can merge"};
  if (!favoured.empty() && favoured != "ours" && favoured != "theirs")
    die("unknown strategy option: -X" + favoured);
  const Commit head = git.head(), theirs = git.commit(name);
  const bool isQuiet = options.has("quiet"), squashes = options.has("squash");
  git_oid base{};
  if (head && git_merge_base(&base, git.repo(), git_commit_id(head), git_commit_id(theirs)) < 0 &&
      !options.has("allow-unrelated-histories"))
    die("refusing to merge unrelated histories");
  if (git_oid_equal(&base, git_commit_id(theirs)))
    return git.print(isQuiet ? "" : "Already up to date.\n"), 0;
  if (head)
    git.context.writeFile(git.gitFile("ORIG_HEAD"), idOf(head) + '\n');
  if (!head || (git_oid_equal(&base, git_commit_id(head)) && !options.has("no-ff")))
    return fastForward(git, options, head, theirs, name), 0;
  if (options.has("ff-only"))
    die("Not possible to fast-forward, aborting.");
  git_merge_options settings;
  git_merge_options_init(&settings, GIT_MERGE_OPTIONS_VERSION);
  settings.file_favor = favoured.empty()     ? GIT_MERGE_FILE_FAVOR_NORMAL
                        : favoured == "ours" ? GIT_MERGE_FILE_FAVOR_OURS
                                             : GIT_MERGE_FILE_FAVOR_THEIRS;
  try {
    std::string staged;
    for (const auto &each : planUnstaging(git, treeOf(head), {}))
      staged += ' ' + each.first;
    if (!staged.empty())
      fail("Your local changes to the following files would be overwritten by merge:\n " + staged);
    writeMerge(git, treeOf(head), make(git_merge_commits, git.repo(), head, theirs, &settings), "HEAD", name);
  } catch (const plugin::Exit &refusal) {
    throw refusal.status == 1 ? plugin::Exit{2, refusal.message + "\nMerge with strategy ort failed."} : refusal;
  }
  git.context.writeFile(git.gitFile("MERGE_HEAD"), idOf(theirs) + '\n');
  git.context.writeFile(git.gitFile("MERGE_MODE"), options.has("no-ff") ? "no-ff" : "");
  std::string message = options.has("message") ? "" : mergeMessage(git, name), conflicts;
  for (const std::string &paragraph : options.values("message"))
    message += (message.empty() ? "" : "\n") + paragraph + '\n';
  for (const auto &conflict : conflictsIn(git.index()))
    conflicts += "#\t" + conflict.first + '\n';
  git.context.writeFile(git.gitFile("MERGE_MSG"), message + (conflicts.empty() ? "" : "\n# Conflicts:\n" + conflicts));
  reportMerge(git, git_oid_is_zero(&base) ? Tree() : treeOf(git.commit(&base)), treeOf(head), treeOf(theirs), "HEAD",
              name);
  if (squashes) {
    check(git_repository_state_cleanup(git.repo()));
    noteSquash(git, head, theirs);
  }
  if (git_index_has_conflicts(git.index()))
    return git.print("Automatic merge failed; fix conflicts and then commit the result.\n"), 1;
  if (squashes || options.has("no-commit"))
    return git.note("Automatic merge went well; stopped before committing as requested\n"), 0;
  const std::string summary = "Merge made by the 'ort' strategy.";
  commit(git, Options(Words{"--quiet", "--no-verify", "--no-edit"}, "quiet no-verify no-edit"),
         "merge " + name + ": " + summary);
  git.print(isQuiet ? "" : summary + '\n', changesSince(git, options, head, git.head()));
  return 0;
}

} // namespace vshvm::git
