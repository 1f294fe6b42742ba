// A stash is a commit of the files. Its parents are HEAD, a commit of the index, and perhaps one of the untracked
// files.
#include "plugins/git/commands.h"

namespace vshvm::git {
namespace {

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

// The tree, with each of those paths as it is now.
Tree withFiles(Git &git, git_tree *start, Plan paths) {
  for (auto &[path, version] : paths) {
    vshvm_file_info info;
    const bool isThere = vshvm_context_stat(git.context.handle(), (git.root() + path).c_str(), 0, &info) == 0;
    if (isThere && version.mode == GIT_FILEMODE_COMMIT)
      continue;
    version = {};
    if (isThere && info.kind != VSHVM_DIRECTORY) {
      version.mode = info.kind == VSHVM_SYMLINK ? GIT_FILEMODE_LINK
                     : info.mode & 0100         ? GIT_FILEMODE_BLOB_EXECUTABLE
                                                : GIT_FILEMODE_BLOB;
      check(git_blob_create_from_workdir(&version.id, git.repo(), path.c_str()));
    }
  }
  const Owned index = make(git_index_new);
  if (start)
    check(git_index_read_tree(index, start));
  setEntries(index, paths);
  return treeOf(git, index);
}

Plan untrackedFiles(Git &git, const Options &options, const Words &pathspecs) {
  const uint32_t flags = options.has("all")                 ? kEveryUntracked | kEveryIgnored
                         : options.has("include-untracked") ? kEveryUntracked
                                                            : 0;
  const Diff diff = Differ(git, pathspecs, flags).unstaged();
  Plan paths;
  for (const git_diff_delta *delta : deltasOf(diff))
    if ((delta->status == GIT_DELTA_UNTRACKED || delta->status == GIT_DELTA_IGNORED) &&
        !std::string_view(delta->new_file.path).ends_with('/'))
      paths[delta->new_file.path];
  return paths;
}

int push(Git &git, const Options &options, const Words &paths, const std::optional<std::string> &message) {
  const Commit head = git.head();
  if (options.has("patch"))
    die("there is no terminal here to choose hunks on");
  if (notesConflicts(git))
    return 1;
  if (!head)
    throw plugin::Exit{1, "You do not have the initial commit yet"};
  const Words pathspecs = git.pathspecs(paths);
  const Plan changed = planReset(git, treeOf(head), pathspecs), untracked = untrackedFiles(git, options, pathspecs);
  if (untracked.empty())
    requireKnown(git, paths, treeOf(head));
  if (changed.empty() && untracked.empty())
    return git.print(options.has("quiet") ? "" : "No local changes to save\n"), 0;
  const std::string branch = git.branch().empty() ? "(no branch)" : git.branch(),
                    base = branch + ": " + git.oneLine(head),
                    title = message ? "On " + branch + ": " + *message : "WIP on " + base;
  const Owned author = git.signature("AUTHOR"), committer = git.signature("COMMITTER");
  const auto record = [&](const std::string &text, git_tree *tree, std::vector<const git_commit *> parents) {
    git_oid id;
    std::erase(parents, nullptr);
    check(git_commit_create(&id, git.repo(), nullptr, author, committer, nullptr, text.c_str(), tree, parents.size(),
                            parents.data()));
    return git.commit(&id);
  };
  const Tree staged = treeOf(git, git.index());
  Plan files = changed; // One that was added and then deleted stays as it was added.
  std::erase_if(files, [&](const auto &each) { return !each.second.mode && kindOf(git, git.root() + each.first) < 0; });
  const Commit second = record("index on " + base + '\n', staged, {head}),
               third = untracked.empty()
                           ? Commit()
                           : record("untracked files on " + base + '\n', withFiles(git, nullptr, untracked), {}),
               stash = record(title, withFiles(git, staged, std::move(files)), {head, second, third});
  check(git_reference_ensure_log(git.repo(), "refs/stash"));
  make(git_reference_create, git.repo(), "refs/stash", git_commit_id(stash), 1, title);
  git.print(options.has("quiet") ? "" : "Saved working directory and index state " + title + '\n');
  writeFiles(git, untracked);
  writeFilesAndIndex(git, options.has("keep-index") ? planReset(git, staged, pathspecs) : changed);
  return 0;
}

// What was changed comes back unstaged, but for new files.
bool applyChanges(Git &git, const Options &options, git_commit *stash) {
  const Tree base = treeOf(parentOf(stash)), ours = treeOf(git, git.index()), theirs = treeOf(stash);
  const auto mergeWith = [&](git_tree *tree) {
    git_merge_options settings;
    git_merge_options_init(&settings, GIT_MERGE_OPTIONS_VERSION);
    return make(git_merge_trees, git.repo(), base, ours, tree, &settings);
  };
  const Owned staged = options.has("index") ? mergeWith(treeOf(parentOf(stash, 1))) : Owned<git_index>();
  if (staged && git_index_has_conflicts(staged))
    fail("conflicts in index. Try without --index.");
  git.print(git_oid_equal(git_tree_id(base), git_tree_id(theirs)) ? "Already up to date.\n" : "");
  writeMerge(git, ours, mergeWith(theirs), "Updated upstream", "Stashed changes");
  const bool isClean = !git_index_has_conflicts(git.index());
  if (!isClean || !options.has("quiet"))
    reportMerge(git, base, ours, theirs, "Updated upstream", "Stashed changes");
  if (!isClean)
    return false;
  Plan plan = planUnstaging(git, staged ? treeOf(git, staged) : make(git_tree_dup, ours), {});
  std::erase_if(plan, [&](const auto &each) { return !staged && !each.second.mode; });
  setEntries(git.index(), plan);
  check(git_index_write(git.index()));
  return true;
}

bool apply(Git &git, const Options &options, git_commit *stash) {
  if (notesConflicts(git))
    return false;
  bool isWhole = false;
  try {
    isWhole = applyChanges(git, options, stash);
  } catch (const plugin::Exit &refusal) {
    if (refusal.status != 1 || refusal.message.empty())
      throw;
    git.note(refusal.message + '\n');
  }
  Plan untracked = planBetween(git, nullptr, treeOf(parentOf(stash, 2)));
  const size_t taken = std::erase_if(untracked, [&](const auto &each) {
    bool isTaken = kindOf(git, git.root() + each.first) >= 0;
    for (size_t end = each.first.find('/'); end != std::string::npos; end = each.first.find('/', end + 1))
      if (const int kind = kindOf(git, git.root() + each.first.substr(0, end)); kind >= 0 && kind != VSHVM_DIRECTORY)
        isTaken = true;
    git.note(isTaken ? each.first + " already exists, no checkout\n" : "");
    return isTaken;
  });
  writeFiles(git, untracked);
  git.note(taken ? "error: could not restore untracked files from stash\n" : "");
  if (!options.has("quiet"))
    printStatus(git, false);
  return isWhole && !taken;
}

} // namespace

int runStash(Git &git, Arguments arguments) {
  const Options options(
      arguments, "message|m= keep-index|k include-untracked|u all|a index quiet|q patch|p stat name-only name-status");
  const Words &operands = options.operands;
  const std::string action = operands.empty() ? "push" : operands[0];
  Words rest = options.all();
  rest.erase(rest.begin(), rest.begin() + !operands.empty());
  if (action == "push")
    return push(git, options, rest, options.value("message"));
  if (action == "save") {
    std::optional<std::string> message = options.value("message");
    for (const std::string &word : rest)
      message = message ? *message + ' ' + word : word;
    return push(git, options, {}, message);
  }
  if (action == "list" || action == "clear") {
    const Owned log = make(git_reflog_read, git.repo(), "refs/stash");
    for (size_t number = 0; const git_reflog_entry *entry = git_reflog_entry_byindex(log, number); ++number) {
      const char *message = git_reflog_entry_message(entry);
      action == "list" ? git.print("stash@{", std::to_string(number), "}: ", message ? message : "", '\n')
                       : void(check(git_stash_drop(git.repo(), 0)));
    }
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
  if (action != "drop" && !apply(git, options, stash))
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
