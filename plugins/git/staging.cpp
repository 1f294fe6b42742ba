// The subcommands that move files between the working tree and the index.
#include "plugins/git/commands.h"

#include <algorithm>
#include <cstring>

namespace vshvm::git {
namespace {

Words pathsIn(git_diff *diff, std::optional<git_delta_t> status = {}) {
  Words paths;
  for (const git_diff_delta *delta : deltasOf(diff))
    if (delta->status == status.value_or(delta->status))
      paths.emplace_back(delta->new_file.path);
  return paths;
}

void unstage(Git &git, git_tree *source, const Words &pathspecs) {
  setEntries(git.index(), planUnstaging(git, source, pathspecs));
  check(git_index_write(git.index()));
}

void refuseToLoseChanges(Git &git, const Words &pathspecs, bool keepsFiles) {
  const Plan staged = planUnstaging(git, treeOf(git.head()), pathspecs);
  const Diff unstaged = Differ(git, pathspecs).unstaged();
  const Words edited = pathsIn(unstaged, GIT_DELTA_MODIFIED), gone = pathsIn(unstaged, GIT_DELTA_DELETED);
  const std::map<std::string, int> conflicts = conflictsIn(git.index());
  Words lists[4];
  for (const std::string &path : git.tracked(pathspecs))
    if (!conflicts.contains(path) && !std::ranges::binary_search(gone, path))
      lists[staged.contains(path) + 2 * std::ranges::binary_search(edited, path)].push_back(path);
  constexpr const char *kProblems[] = {"", "changes staged in the index", "local modifications",
                                       "staged content different from both the\nfile and the HEAD"};
  for (const int kind : {3, 1, 2}) {
    if (lists[kind].empty() || (keepsFiles && kind != 3))
      continue;
    std::string message = (lists[kind].size() == 1 ? "the following file has " : "the following files have ") +
                          std::string(kProblems[kind]) + ':';
    for (const std::string &path : lists[kind])
      message += "\n    " + path;
    fail(message +
         (kind == 3 ? "\n(use -f to force removal)" : "\n(use --cached to keep the file, or -f to force removal)"));
  }
}

void noteIntents(Git &git, const Words &pathspecs, uint32_t flags) {
  git_index_entry entry = {.flags = GIT_INDEX_ENTRY_EXTENDED, .flags_extended = GIT_INDEX_ENTRY_INTENT_TO_ADD};
  check(git_blob_create_from_buffer(&entry.id, git.repo(), "", 0));
  const Diff diff = Differ(git, pathspecs, flags).unstaged();
  for (const git_diff_delta *delta : deltasOf(diff)) {
    entry.path = delta->new_file.path;
    entry.mode = delta->new_file.mode;
    if (!delta->old_file.mode && entry.mode != GIT_FILEMODE_TREE)
      check(git_index_add(git.index(), &entry));
  }
}

void moveOne(Git &git, const std::string &from, const std::string &to, const Options &options) {
  const auto refuse = [&](const std::string &why) { die(why + ", source=" + from + ", destination=" + to); };
  Words moved = git.tracked({});
  std::erase_if(moved, [&](const std::string &path) { return path != from && !path.starts_with(from + '/'); });
  if (moved.empty() && options.has("k"))
    return;
  if (kindOf(git, git.root() + from) < 0)
    refuse("bad source");
  if ((to + '/').starts_with(from + '/'))
    refuse("can not move directory into itself");
  if (moved.empty() || !git_index_get_bypath(git.index(), moved[0].c_str(), 0))
    refuse(moved.empty() ? "not under version control" : "conflicted");
  if (kindOf(git, git.root() + to) >= 0 && !options.has("force"))
    refuse("destination exists");
  git.print(options.has("dry-run") ? "Checking rename of '" + from + "' to '" + to + "'\n" : "",
            options.has("dry-run") || options.has("verbose") ? "Renaming " + from + " to " + to + '\n' : "");
  if (options.has("dry-run"))
    return;
  if (const int code = vshvm_files_rename(git.context.files(), (git.root() + from).c_str(), (git.root() + to).c_str()))
    die("renaming '" + from + "' failed: " + std::strerror(code));
  for (const std::string &path : moved) {
    const git_index_entry *old = git_index_get_bypath(git.index(), path.c_str(), 0);
    const std::string name = to + path.substr(from.size());
    if (!old)
      continue;
    const git_index_entry entry = {.mode = old->mode, .id = old->id, .path = name.c_str()};
    check(git_index_remove(git.index(), path.c_str(), 0));
    check(git_index_add(git.index(), &entry));
  }
  check(git_index_write(git.index()));
}

} // namespace

void requireKnown(Git &git, const Words &paths, git_tree *source) {
  for (const std::string &path : paths) {
    const Words specs = git.pathspecs({path});
    if (source ? planUnstaging(git, source, specs).empty() && git.tracked(specs).empty() : git.tracked(specs).empty())
      fail("pathspec '" + path + "' did not match any file(s) known to git");
  }
}

void stageChanges(Git &git, const Words &pathspecs, uint32_t flags) {
  const Diff diff = Differ(git, pathspecs, flags).unstaged();
  for (const std::string &path : pathsIn(diff, GIT_DELTA_DELETED))
    check(git_index_remove_bypath(git.index(), path.c_str()));
  for (const git_diff_delta *delta : deltasOf(diff)) {
    const std::string path = delta->new_file.path;
    if (delta->status != GIT_DELTA_DELETED && !path.ends_with('/'))
      check((kindOf(git, git.root() + path) < 0 ? git_index_remove_bypath : git_index_add_bypath)(git.index(),
                                                                                                  path.c_str()));
  }
}

int runAdd(Git &git, Arguments arguments) {
  const Options options(arguments, "all|A update|u force|f dry-run|n verbose|v intent-to-add|N chmod=");
  Words paths = options.all();
  if (paths.empty() && !options.has("all") && !options.has("update"))
    return git.note("Nothing specified, nothing added.\nhint: Maybe you wanted to say 'git add .'?\n"), 0;
  const uint32_t flags = options.has("update") ? 0 : kEveryUntracked | (options.has("force") ? kEveryIgnored : 0);
  std::string ignored;
  for (const std::string &path : paths) {
    const Words specs = git.pathspecs({path});
    if (path.starts_with(':') || !git.tracked(specs).empty())
      continue;
    const int kind = kindOf(git, git.absolute(path));
    if (kind < 0 && pathsIn(Differ(git, specs, flags).unstaged()).empty())
      die("pathspec '" + path + "' did not match any files");
    int isIgnored = 0;
    if (kind >= 0 && !options.has("force") && !git.fromRoot(path).empty())
      check(git_ignore_path_is_ignored(&isIgnored, git.repo(), git.fromRoot(path).c_str()));
    ignored += isIgnored ? git.fromRoot(path) + '\n' : "";
  }
  paths = git.pathspecs(paths);
  if (options.has("dry-run") || options.has("verbose")) {
    const Diff diff = Differ(git, paths, flags).unstaged();
    for (const bool isNew : {false, true})
      for (const git_diff_delta *delta : deltasOf(diff))
        if (isNew == !delta->old_file.mode)
          git.print(delta->status == GIT_DELTA_DELETED ? "remove '" : "add '", delta->new_file.path, "'\n");
  }
  if (!options.has("dry-run")) {
    options.has("intent-to-add") ? noteIntents(git, paths, flags) : stageChanges(git, paths, flags);
    for (const std::string &path : options.has("chmod") ? git.tracked(paths) : Words()) {
      const git_index_entry *old = git_index_get_bypath(git.index(), path.c_str(), 0);
      git_index_entry entry = {.mode = options.value("chmod") == "+x" ? 0100755U : 0100644U, .path = path.c_str()};
      if (old && old->mode >> 12 == 010)
        entry.id = old->id, check(git_index_add(git.index(), &entry));
    }
    check(git_index_write(git.index()));
  }
  if (!ignored.empty())
    git.note("The following paths are ignored by one of your .gitignore files:\n" + ignored +
             "hint: Use -f if you really want to add them.\n");
  return !ignored.empty();
}

int runRm(Git &git, Arguments arguments) {
  const Options options(arguments, "cached force|f r quiet|q dry-run|n ignore-unmatch");
  if (options.all().empty())
    die("No pathspec was given. Which files should I remove?");
  for (const std::string &path : options.all()) {
    const Words found = git.tracked(git.pathspecs({path}));
    if (found.empty() && !options.has("ignore-unmatch"))
      die("pathspec '" + path + "' did not match any files");
    if (!found.empty() && !options.has("r") &&
        (git.fromRoot(path).empty() || found[0].starts_with(git.fromRoot(path) + '/')))
      die("not removing '" + path + "' recursively without -r");
  }
  const Words pathspecs = git.pathspecs(options.all());
  if (!options.has("force"))
    refuseToLoseChanges(git, pathspecs, options.has("cached"));
  Plan plan;
  for (const std::string &path : git.tracked(pathspecs)) {
    git.print(options.has("quiet") ? "" : "rm '" + path + "'\n");
    plan[path];
  }
  if (options.has("dry-run"))
    return 0;
  if (!options.has("cached"))
    writeFiles(git, plan);
  setEntries(git.index(), plan);
  check(git_index_write(git.index()));
  return 0;
}

int runMv(Git &git, Arguments arguments) {
  const Options options(arguments, "force|f k dry-run|n verbose|v");
  const Words paths = options.all();
  if (paths.size() < 2)
    throw plugin::Exit{kUsageStatus, "usage: git mv [<options>] <source>... <destination>"};
  const bool isIntoDirectory = kindOf(git, git.absolute(paths.back())) == VSHVM_DIRECTORY;
  if (!isIntoDirectory &&
      (paths.size() > 2 || (paths.back().ends_with('/') && kindOf(git, git.absolute(paths[0])) != VSHVM_DIRECTORY)))
    die("destination '" + paths.back() + "' is not a directory");
  for (const std::string &path : std::span(paths).first(paths.size() - 1)) {
    const std::string from = git.fromRoot(path);
    moveOne(git, from, git.fromRoot(paths.back() + (isIntoDirectory ? '/' + from.substr(from.rfind('/') + 1) : "")),
            options);
  }
  return 0;
}

int runReset(Git &git, Arguments arguments) {
  const Options options(arguments, "soft mixed hard keep merge quiet|q");
  if (options.has("merge") && options.operands.empty() && git_index_has_conflicts(git.index()))
    return abortMerge(git);
  const auto [revisions, paths] = git.select(options);
  const Commit head = git.head(), target = revisions.empty() ? git.head() : git.commit(revisions[0]);
  if (revisions.size() > 1 || (!paths.empty() && (options.has("hard") || options.has("soft"))))
    die(revisions.size() > 1  ? "only one revision can be reset to"
        : options.has("hard") ? "Cannot do hard reset with paths."
                              : "Cannot do soft reset with paths.");
  const bool keeps = options.has("keep") || options.has("merge");
  if (!paths.empty() || !target) {
    unstage(git, treeOf(target), paths);
  } else {
    if (options.has("soft") &&
        (git_index_has_conflicts(git.index()) || git_repository_state(git.repo()) == GIT_REPOSITORY_STATE_MERGE))
      die("Cannot do a soft reset in the middle of a merge.");
    if (keeps)
      switchTrees(git, treeOf(head), treeOf(target), "merge");
    if (options.has("hard"))
      writeFilesAndIndex(git, planReset(git, treeOf(target), {}));
    else if (!options.has("soft"))
      unstage(git, treeOf(target), {});
    git.advance(git_commit_id(target), "reset: moving to " + (revisions.empty() ? "HEAD" : revisions[0]));
    check(git_repository_state_cleanup(git.repo()));
    if (head)
      git.context.writeFile(git.gitFile("ORIG_HEAD"), idOf(head) + '\n');
    vshvm_context_remove(git.context.handle(), git.gitFile("SQUASH_MSG").c_str(), 0);
  }
  if (options.has("quiet") || options.has("soft") || keeps || !target)
    return 0;
  Differ differ(git);
  differ.statuses = true;
  const std::string left = options.has("hard") ? "" : differ.render(differ.unstaged());
  git.print(options.has("hard") ? "HEAD is now at " + git.oneLine(target) + '\n'
            : left.empty()      ? ""
                                : "Unstaged changes after reset:\n" + left);
  return 0;
}

size_t restoreFiles(Git &git, const Words &paths, git_tree *source, bool keepsIndex, bool removesOthers) {
  for (const std::string &path : source && !removesOthers ? paths : Words())
    if (!git_diff_num_deltas(Differ(git, git.pathspecs({path})).between(nullptr, source)))
      fail("pathspec '" + path + "' did not match any file(s) known to git");
  requireKnown(git, paths, source);
  const Words pathspecs = git.pathspecs(paths);
  Plan plan = source ? planReset(git, source, pathspecs) : planRestoring(git, pathspecs);
  for (const auto &conflict : source ? std::map<std::string, int>() : conflictsIn(git.index()))
    if (plan.contains(conflict.first))
      fail("path '" + conflict.first + "' is unmerged");
  std::erase_if(plan, [&](const auto &each) { return !removesOthers && !each.second.mode; });
  keepsIndex || !source ? writeFiles(git, plan) : writeFilesAndIndex(git, plan);
  return plan.size();
}

int runRestore(Git &git, Arguments arguments) {
  const Options options(arguments, "staged|S worktree|W source|s= quiet|q ours theirs");
  if (options.all().empty())
    die("you must specify path(s) to restore");
  if (options.has("ours") || options.has("theirs"))
    return takeSide(git, options.all(), options.has("ours") ? 2 : 3), 0;
  const bool isStaged = options.has("staged");
  const Tree source = isStaged || options.has("source") ? git.tree(options.value("source").value_or("HEAD")) : Tree();
  if (!isStaged || options.has("worktree"))
    return restoreFiles(git, options.all(), source, !isStaged, true), 0;
  requireKnown(git, options.all(), source);
  unstage(git, source, git.pathspecs(options.all()));
  return 0;
}

} // namespace vshvm::git
