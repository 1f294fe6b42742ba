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

// The files that both sides changed, and those in conflict.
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
  SafeCheckout checkout;
  checkout.check(git, git_checkout_tree(git.repo(), reinterpret_cast<git_object *>(target), &checkout.options),
                 "merge");
  git.print(!tells                   ? ""
            : options.has("message") ? "Fast-forward (no commit created; -m option ignored)\n"
                                     : "Fast-forward\n");
  head &&options.has("squash") ? noteSquash(git, head, target)
                               : git.advance(git_commit_id(target), "merge " + name + ": Fast-forward");
  git.print(head ? changesSince(git, options, head, target) : "");
}

// libgit2 stashes all or nothing. A stash is a commit of the files, whose second parent is one of the index.
int stashPaths(Git &git, const Words &paths, const std::optional<std::string> &message) {
  requireKnown(git, paths, treeOf(git.head()));
  const Words pathspecs = git.pathspecs(paths);
  const Commit head = git.head();
  if (!git_diff_num_deltas(Differ(git, pathspecs).sinceTree(treeOf(head))))
    return GIT_ENOTFOUND;
  const std::string branch = git.branch().empty() ? "(no branch)" : git.branch(),
                    base = branch + ": " + git.oneLine(head),
                    title = message ? "On " + branch + ": " + *message : "WIP on " + base;
  const Owned author = git.signature("AUTHOR"), committer = git.signature("COMMITTER");
  const auto record = [&](const std::string &text, std::vector<const git_commit *> parents) {
    git_oid id;
    check(git_index_write_tree(&id, git.index()));
    check(git_commit_create(&id, git.repo(), nullptr, author, committer, nullptr, text.c_str(),
                            make(git_tree_lookup, git.repo(), &id), parents.size(), parents.data()));
    return git.commit(&id);
  };
  const Commit staged = record("index on " + base + '\n', {head});
  stageChanges(git, pathspecs, 0);
  const Commit stash = record(title, {head, staged});
  check(git_reference_ensure_log(git.repo(), "refs/stash"));
  make(git_reference_create, git.repo(), "refs/stash", git_commit_id(stash), 1, title);
  restoreFiles(git, paths, treeOf(head), false, true);
  return 0;
}

size_t stashNumber(Git &git, const Words &operands) {
  const std::string name = operands.size() > 1 ? operands[1] : "0",
                    digits = name.starts_with("stash@{") ? name.substr(7, name.size() - 8) : name;
  const size_t count = git_reflog_entrycount(make(git_reflog_read, git.repo(), "refs/stash"));
  if (count == 0)
    throw plugin::Exit{1, "No stash entries found."};
  const size_t number = std::strtoul(digits.c_str(), nullptr, 10);
  if (std::to_string(number) != digits || number >= count)
    fail(name + " is not a valid reference");
  return number;
}

std::string stashMessage(Git &git, size_t number) {
  const Owned log = make(git_reflog_read, git.repo(), "refs/stash");
  const git_reflog_entry *entry = git_reflog_entry_byindex(log, number);
  return entry && git_reflog_entry_message(entry) ? git_reflog_entry_message(entry) : "";
}

int pushStash(Git &git, const Options &options, const Words &paths, const std::optional<std::string> &message) {
  for (const auto &conflict : conflictsIn(git.index()))
    git.print(conflict.first, ": needs merge\n");
  if (git_index_has_conflicts(git.index()))
    return 1;
  if (!git.head())
    throw plugin::Exit{1, "You do not have the initial commit yet"};
  const uint32_t flags = (options.has("keep-index") ? GIT_STASH_KEEP_INDEX : 0) |
                         (options.has("include-untracked") ? GIT_STASH_INCLUDE_UNTRACKED : 0) |
                         (options.has("all") ? GIT_STASH_INCLUDE_UNTRACKED | GIT_STASH_INCLUDE_IGNORED : 0);
  if (options.has("patch") || (flags && !paths.empty()))
    die("this git cannot stash with --patch, or paths with -u, -a or -k");
  git_oid id;
  const int code = !paths.empty() ? stashPaths(git, paths, message)
                                  : git_stash_save(&id, git.repo(), git.signature("COMMITTER"),
                                                   message ? message->c_str() : nullptr, flags);
  if (code != GIT_ENOTFOUND)
    check(code);
  if (!options.has("quiet"))
    git.print(code == GIT_ENOTFOUND ? "No local changes to save"
                                    : "Saved working directory and index state " + stashMessage(git, 0),
              '\n');
  return 0;
}

// False if it leaves conflicts.
bool applyStash(Git &git, const Options &options, size_t number, git_commit *stash) {
  SafeCheckout checkout;
  git_stash_apply_options settings = {.version = GIT_STASH_APPLY_OPTIONS_VERSION,
                                      .flags = options.has("index") ? unsigned{GIT_STASH_APPLY_REINSTATE_INDEX} : 0U};
  settings.checkout_options = checkout.options;
  checkout.check(git, git_stash_apply(git.repo(), number, &settings), "merge");
  if (!options.has("quiet")) {
    reportMerge(git, treeOf(parentOf(stash)), treeOf(git.head()), treeOf(stash), "Updated upstream", "Stashed changes");
    printStatus(git, false);
  }
  return !git_index_has_conflicts(git.index());
}

} // namespace

// Puts back the files that the merge touched, and leaves other changes alone.
int abortMerge(Git &git) {
  if (git_repository_state(git.repo()) != GIT_REPOSITORY_STATE_MERGE && !git_index_has_conflicts(git.index()))
    die("There is no merge to abort (MERGE_HEAD missing).");
  const Tree tree = treeOf(git.head());
  Differ differ(git);
  differ.findsRenames = false;
  const Diff staged = differ.staged(tree);
  Words paths;
  for (const git_diff_delta *delta : deltasOf(staged))
    paths.push_back(git.root() + delta->new_file.path);
  if (!paths.empty())
    restoreFiles(git, paths, tree, false, true);
  return check(git_repository_state_cleanup(git.repo()));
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
  SafeCheckout checkout;
  checkout.options.checkout_strategy |= GIT_CHECKOUT_ALLOW_CONFLICTS;
  checkout.options.their_label = name.c_str();
  git_merge_options settings;
  git_merge_options_init(&settings, GIT_MERGE_OPTIONS_VERSION);
  settings.file_favor = favoured.empty()     ? GIT_MERGE_FILE_FAVOR_NORMAL
                        : favoured == "ours" ? GIT_MERGE_FILE_FAVOR_OURS
                                             : GIT_MERGE_FILE_FAVOR_THEIRS;
  const Owned annotated = make(git_annotated_commit_lookup, git.repo(), git_commit_id(theirs));
  const git_annotated_commit *heads[] = {annotated};
  checkout.check(git, git_merge(git.repo(), heads, 1, &settings, &checkout.options), "merge");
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

int runStash(Git &git, Arguments arguments) {
  const Options options(
      arguments, "message|m= keep-index|k include-untracked|u all|a index quiet|q patch|p stat name-only name-status");
  const Words &operands = options.operands;
  const std::string action = operands.empty() ? "push" : operands[0];
  Words rest = options.all();
  rest.erase(rest.begin(), rest.begin() + !operands.empty());
  if (action == "push")
    return pushStash(git, options, rest, options.value("message"));
  if (action == "save") {
    std::optional<std::string> message = options.value("message");
    for (const std::string &word : rest)
      message = message ? *message + ' ' + word : word;
    return pushStash(git, options, {}, message);
  }
  const size_t count = git_reflog_entrycount(make(git_reflog_read, git.repo(), "refs/stash"));
  if (action == "list" || action == "clear") {
    for (size_t number = 0; number < count; ++number)
      action == "list" ? git.print("stash@{", std::to_string(number), "}: ", stashMessage(git, number), '\n')
                       : void(check(git_stash_drop(git.repo(), 0)));
    return 0;
  }
  if (action != "show" && action != "apply" && action != "pop" && action != "drop")
    die("unknown subcommand: " + action);
  const size_t number = stashNumber(git, operands);
  const std::string name = "stash@{" + std::to_string(number) + '}';
  const Commit stash = git.commit("refs/" + name);
  if (action == "show") {
    Differ differ(git);
    differ.configure(options);
    differ.stat |= !differ.isOn();
    return git.print(differ.render(differ.ofCommit(stash))), 0;
  }
  if (action != "drop" && !applyStash(git, options, number, stash))
    return git.print(action == "pop" ? "The stash entry is kept in case you need it again.\n" : ""), 1;
  if (action != "apply") {
    check(git_stash_drop(git.repo(), number));
    git.print(options.has("quiet") ? ""
                                   : "Dropped " + (operands.size() > 1 && operands[1] == name ? name : "refs/" + name) +
                                         " (" + idOf(stash) + ")\n");
  }
  return 0;
}

} // namespace vshvm::git
