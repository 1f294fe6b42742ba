#include "plugins/git/commands.h"

namespace vshvm::git {
namespace {

struct Conflict {
  const char *letters, *label;
};

// By which of the base, ours and theirs there are.
constexpr Conflict kConflicts[] = {{},
                                   {"DD", "both deleted:"},
                                   {"AU", "added by us:"},
                                   {"UD", "deleted by them:"},
                                   {"UA", "added by them:"},
                                   {"DU", "deleted by us:"},
                                   {"AA", "both added:"},
                                   {"UU", "both modified:"}};

struct Change {
  char letter;
  std::string path, oldPath;
};

struct Status {
  Status(Git &git, const Words &pathspecs, const std::string &untrackedMode, bool showsIgnored,
         bool findsRenames = true) {
    const uint32_t flags =
        (untrackedMode == "no" ? 0 : GIT_DIFF_INCLUDE_UNTRACKED) | (showsIgnored ? GIT_DIFF_INCLUDE_IGNORED : 0) |
        (untrackedMode == "all" ? GIT_DIFF_RECURSE_UNTRACKED_DIRS | GIT_DIFF_RECURSE_IGNORED_DIRS : 0);
    git.root();
    Differ differ(git, pathspecs);
    differ.findsRenames = findsRenames;
    const Diff first = differ.staged(treeOf(git.head())), second = Differ(git, pathspecs, flags).unstaged();
    const std::map<std::string, int> all = conflictsIn(git.index());
    for (const Diff *diff : {&first, &second}) {
      for (const git_diff_delta *delta : deltasOf(*diff)) {
        const std::string path = delta->new_file.path;
        if (delta->status == GIT_DELTA_UNTRACKED || delta->status == GIT_DELTA_IGNORED)
          (delta->status == GIT_DELTA_IGNORED ? ignored : untracked).push_back(path);
        else if (const auto conflict = all.find(path); conflict != all.end())
          conflicts.insert(*conflict);
        else
          (diff == &first ? staged : unstaged)
              .push_back({git_diff_status_char(delta->status), path, delta->old_file.path});
      }
    }
  }

  std::vector<Change> staged, unstaged;
  std::map<std::string, int> conflicts;
  Words untracked, ignored;
};

void printShort(Git &git, const Status &status, bool isFromRoot, bool endsWithNul) {
  const auto name = [&](const std::string &path) {
    return endsWithNul ? path : quotedPath(isFromRoot ? path : git.shown(path), true);
  };
  const char end = endsWithNul ? '\0' : '\n';
  std::map<std::string, std::string> lines;
  for (const Change &change : status.staged) {
    const std::string path = name(change.path), old = name(change.oldPath);
    lines[change.path] = change.letter + ("  " + (old == path   ? path
                                                  : endsWithNul ? (path + end).append(old)
                                                                : (old + " -> ").append(path)));
  }
  for (const Change &change : status.unstaged)
    lines.emplace(change.path, "   " + name(change.path)).first->second[1] = change.letter;
  for (const auto &[path, sides] : status.conflicts)
    lines[path] = kConflicts[sides].letters + (' ' + name(path));
  for (const auto &line : lines)
    git.print(line.second, end);
  for (const Words *paths : {&status.untracked, &status.ignored})
    for (const std::string &path : *paths)
      git.print(paths == &status.ignored ? "!! " : "?? ", name(path), end);
}

void printChanges(Git &git, const std::vector<Change> &changes) {
  for (const auto &[letter, path, oldPath] : changes) {
    const char *label = letter == 'A'   ? "new file:"
                        : letter == 'D' ? "deleted:"
                        : letter == 'R' ? "renamed:"
                        : letter == 'T' ? "typechange:"
                                        : "modified:";
    git.print('\t', padded(label, 12), path == oldPath ? "" : quotedPath(git.shown(oldPath)) + " -> ",
              quotedPath(git.shown(path)), '\n');
  }
  git.print('\n');
}

void printPaths(Git &git, const Words &paths, const char *title, const char *command) {
  if (paths.empty())
    return;
  git.print(title, ":\n  (use \"git ", command, " <file>...\" to include in what will be committed)\n");
  for (const std::string &path : paths)
    git.print('\t', quotedPath(git.shown(path)), '\n');
  git.print('\n');
}

void printLong(Git &git, const Status &status, bool isForCommit, bool hidesUntracked) {
  const std::string branch = git.branch(), upstream = describeUpstream(git, branch, false);
  const Commit head = git.head();
  const bool isMerging = git_repository_state(git.repo()) == GIT_REPOSITORY_STATE_MERGE;
  git.print(branch.empty() ? describeDetached(git) : "On branch " + branch, '\n', upstream,
            upstream.empty() ? "" : "\n");
  if (isMerging)
    git.print(status.conflicts.empty()
                  ? "All conflicts fixed but you are still merging.\n  (use \"git commit\" to conclude merge)\n\n"
                  : "You have unmerged paths.\n  (fix conflicts and run \"git commit\")\n  (use \"git merge --abort\" "
                    "to abort the merge)\n\n");
  if (!head)
    git.print(isForCommit ? "\nInitial commit\n\n" : "\nNo commits yet\n\n");
  const char *unstage = isMerging ? ""
                        : head    ? "  (use \"git restore --staged <file>...\" to unstage)\n"
                                  : "  (use \"git rm --cached <file>...\" to unstage)\n";
  if (!status.staged.empty()) {
    git.print("Changes to be committed:\n", unstage);
    printChanges(git, status.staged);
  }
  bool hasDeletion = false;
  for (const auto &conflict : status.conflicts)
    hasDeletion |= conflict.second == 1 || conflict.second == 3 || conflict.second == 5;
  if (!status.conflicts.empty())
    git.print("Unmerged paths:\n", unstage,
              hasDeletion ? "  (use \"git add/rm <file>...\" as appropriate" : "  (use \"git add <file>...\"",
              " to mark resolution)\n");
  for (const auto &[path, sides] : status.conflicts)
    git.print('\t', padded(kConflicts[sides].label, 17), quotedPath(git.shown(path)),
              path == status.conflicts.rbegin()->first ? "\n\n" : "\n");
  if (!status.unstaged.empty()) {
    hasDeletion = false;
    for (const Change &change : status.unstaged)
      hasDeletion |= change.letter == 'D';
    git.print("Changes not staged for commit:\n  (use \"git ", hasDeletion ? "add/rm" : "add",
              " <file>...\" to update what will be committed)\n"
              "  (use \"git restore <file>...\" to discard changes in working directory)\n");
    printChanges(git, status.unstaged);
  }
  printPaths(git, status.untracked, "Untracked files", "add");
  printPaths(git, status.ignored, "Ignored files", "add -f");
  if (!status.staged.empty() || (isMerging && status.conflicts.empty()))
    return git.print(hidesUntracked ? "Untracked files not listed (use -u option to show untracked files)\n" : "");
  git.print(!status.unstaged.empty() || !status.conflicts.empty()
                ? "no changes added to commit (use \"git add\" and/or \"git commit -a\")\n"
            : !status.untracked.empty()
                ? "nothing added to commit but untracked files present (use \"git add\" to track)\n"
            : !head          ? "nothing to commit (create/copy files and use \"git add\" to track)\n"
            : hidesUntracked ? "nothing to commit (use -u to show untracked files)\n"
                             : "nothing to commit, working tree clean\n");
}

std::string upstreamOf(Git &git, const std::string &branch) {
  return branch.empty() ? "" : textFrom(git_branch_upstream_name, git.repo(), "refs/heads/" + branch);
}

} // namespace

std::string describeUpstream(Git &git, const std::string &branch, bool isBrief) {
  const std::string upstream = upstreamOf(git, branch), name = '\'' + shortName(upstream) + '\'';
  git_oid ours, theirs;
  if (upstream.empty() || git_reference_name_to_id(&theirs, git.repo(), upstream.c_str()) < 0 ||
      git_reference_name_to_id(&ours, git.repo(), ("refs/heads/" + branch).c_str()) < 0)
    return "";
  size_t ahead = 0, behind = 0;
  check(git_graph_ahead_behind(&ahead, &behind, git.repo(), &ours, &theirs));
  if (isBrief)
    return (ahead ? "ahead " + std::to_string(ahead) : "") + (ahead && behind ? ", " : "") +
           (behind ? "behind " + std::to_string(behind) : "");
  if (ahead && behind)
    return "Your branch and " + name + " have diverged,\nand have " + std::to_string(ahead) + " and " +
           std::to_string(behind) + " different commits each, respectively.\n";
  return ahead ? "Your branch is ahead of " + name + " by " + counted(ahead, "commit") +
                     ".\n  (use \"git push\" to publish your local commits)\n"
         : behind ? "Your branch is behind " + name + " by " + counted(behind, "commit") +
                        ", and can be fast-forwarded.\n  (use \"git pull\" to update your local branch)\n"
                  : "Your branch is up to date with " + name + ".\n";
}

void printStatus(Git &git, bool isForCommit) { printLong(git, Status(git, {}, "normal", false), isForCommit, false); }

int runStatus(Git &git, Arguments arguments) {
  const Options options(arguments,
                        "short|s branch|b porcelain? long untracked-files|u? ignored? z no-renames ignore-submodules?");
  if (const std::string version = options.value("porcelain").value_or(""); !version.empty() && version != "v1")
    die("unsupported porcelain version '" + version + '\'');
  const std::string mode = options.value("untracked-files").value_or("normal");
  const Status status(git, git.pathspecs(options.all()), mode.empty() ? "all" : mode, options.has("ignored"),
                      !options.has("no-renames"));
  if (!options.has("short") && !options.has("porcelain") && !options.has("z"))
    return printLong(git, status, false, mode == "no"), 0;
  if (options.has("branch")) {
    const std::string branch = git.branch(), upstream = upstreamOf(git, branch),
                      distance = describeUpstream(git, branch, true);
    git.print("## ", git.head() ? "" : "No commits yet on ", branch.empty() ? "HEAD (no branch)" : branch,
              upstream.empty() ? "" : "..." + shortName(upstream), distance.empty() ? "" : " [" + distance + ']',
              options.has("z") ? '\0' : '\n');
  }
  printShort(git, status, options.has("porcelain"), options.has("z"));
  return 0;
}

} // namespace vshvm::git
