// branch, checkout and switch.
#include "plugins/git/commands.h"
#include "plugins/git/pretty.h"

#include <algorithm>

namespace vshvm::git {
namespace {

using Reference = Owned<git_reference>;

Reference findBranch(Git &git, const std::string &name) {
  return attempt(git_branch_lookup, git.repo(), name, GIT_BRANCH_LOCAL);
}

void checkNewName(Git &git, const std::string &name, bool forces) {
  if (int isValid = 0; git_branch_name_is_valid(&isValid, name.c_str()) < 0 || !isValid || name == "HEAD")
    die('\'' + name + "' is not a valid branch name");
  if (!forces && findBranch(git, name))
    die("a branch named '" + name + "' already exists");
}

void setUpstream(Git &git, const std::string &name, const std::string &upstream, bool isQuiet) {
  const Reference branch = findBranch(git, name);
  if (!branch)
    die("branch '" + name + "' does not exist");
  if (git_branch_set_upstream(branch, upstream.c_str()) < 0)
    die("the requested upstream branch '" + upstream + "' does not exist");
  git.print(isQuiet ? "" : "branch '" + name + "' set up to track '" + upstream + "'.\n");
}

// It follows the branch that it starts from, if that is a remote's or --track says so.
void createBranch(Git &git, const std::string &name, const std::string &start, const Options &options) {
  if (!git.find(start))
    die("not a valid object name: '" + (start == "HEAD" ? git.branch() : start) + '\'');
  make(git_reference_create, git.repo(), "refs/heads/" + name, git_commit_id(git.commit(start)), 1,
       "branch: Created from " + start);
  if (start != "HEAD" && !options.has("no-track") &&
      (options.has("track") || attempt(git_branch_lookup, git.repo(), start, GIT_BRANCH_REMOTE)))
    setUpstream(git, name, start, options.has("quiet"));
}

int listBranches(Git &git, const Options &options) {
  struct Line {
    std::string reference, label;
  };
  const std::string current = git.branch();
  Words references = git.references(options.has("all")       ? "refs/"
                                    : options.has("remotes") ? "refs/remotes/"
                                                             : "refs/heads/");
  std::erase_if(references, [](const std::string &name) {
    return !name.starts_with("refs/heads/") && !name.starts_with("refs/remotes/");
  });
  references = chooseReferences(git, options, std::move(references));
  if (options.has("format"))
    return printReferences(git, references, *options.value("format"));
  std::vector<Line> lines;
  if (current.empty() && !options.has("remotes"))
    lines.push_back({"HEAD", '(' + describeDetached(git) + ')'});
  for (const std::string &name : references)
    lines.push_back(
        {name, (name.starts_with("refs/remotes/") && options.has("all") ? "remotes/" : "") + shortName(name)});
  const size_t detail = options.values("verbose").size();
  size_t width = 0;
  for (const Line &line : lines)
    width = std::max(width, detail ? line.label.size() : 0);
  for (const auto &[reference, label] : lines) {
    git.print(reference == "HEAD" || reference == "refs/heads/" + current ? "* " : "  ", padded(label, width));
    if (const Reference found = make(git_reference_lookup, git.repo(), reference);
        git_reference_symbolic_target(found)) {
      git.print(" -> ", shortName(git_reference_symbolic_target(found)));
    } else if (detail) {
      const Commit commit = git.commit(reference);
      const std::string upstream =
                            detail > 1 ? shortName(textFrom(git_branch_upstream_name, git.repo(), reference)) : "",
                        distance = describeUpstream(git, label, true);
      const std::string standing = (upstream + (upstream.empty() || distance.empty() ? "" : ": ")).append(distance);
      git.print(' ', git.abbreviated(git_commit_id(commit)), standing.empty() ? " " : " [" + standing + "] ",
                subjectOf(commit));
    }
    git.print('\n');
  }
  return 0;
}

// Returns why it cannot, or nothing.
std::string deleteBranch(Git &git, const std::string &name, bool forces, bool isQuiet) {
  const Reference branch = findBranch(git, name);
  if (!branch)
    return "branch '" + name + "' not found.";
  if (name == git.branch())
    return "Cannot delete branch '" + name + "' checked out at '" + git.absolute(git.root()) + '\'';
  const Commit tip = git.commit("refs/heads/" + name), head = git.head();
  if (!forces && !(head && git.contains(git_commit_id(head), git_commit_id(tip))))
    return "The branch '" + name +
           "' is not fully merged.\nIf you are sure you want to delete it, run 'git branch -D " + name + "'.";
  check(git_branch_delete(branch));
  git.print(isQuiet ? "" : "Deleted branch " + name + " (was " + git.abbreviated(git_commit_id(tip)) + ").\n");
  return "";
}

void renameBranch(Git &git, const std::string &from, const std::string &to, bool forces) {
  if (from == to)
    return;
  checkNewName(git, to, forces);
  if (const Reference branch = findBranch(git, from))
    make(git_branch_move, branch, to, forces);
  else if (from == git.branch())
    check(git_repository_set_head(git.repo(), ("refs/heads/" + to).c_str()));
  else
    die("No branch named '" + from + "'.");
}

std::string kindOfName(Git &git, const std::string &name) {
  return git.find("refs/tags/" + name) ? "tag" : git.find("refs/remotes/" + name) ? "remote branch" : "commit";
}

struct Checkout {
  std::string from, to;
  git_oid id;
};

std::optional<Checkout> lastCheckout(Git &git) {
  const Owned log = make(git_reflog_read, git.repo(), "HEAD");
  for (size_t place = 0; const git_reflog_entry *entry = git_reflog_entry_byindex(log, place); ++place) {
    const Words words = split(git_reflog_entry_message(entry) ? git_reflog_entry_message(entry) : "", ' ');
    if (words.size() >= 6 && words[0] == "checkout:")
      return Checkout{words[3], words[5], *git_reflog_entry_id_new(entry)};
  }
  return std::nullopt;
}

// libgit2 would leave some of these out of the log, and word others differently. An empty branch detaches it.
void pointHead(Git &git, const std::string &branch, git_commit *from, git_commit *to, const std::string &label) {
  const std::string before = git.branch().empty() ? idOf(from) : git.branch();
  const Owned person = git.signature("COMMITTER");
  git.context.writeFile(git.gitFile("HEAD"), (branch.empty() ? idOf(to) : "ref: refs/heads/" + branch) + '\n');
  if (to && git.context.exists(git.gitFile("logs")) && label.find('\n') == std::string::npos)
    git.context.appendToFile(git.gitFile("logs/HEAD"), (from ? idOf(from) : std::string(GIT_OID_HEXSZ, '0')) + ' ' +
                                                           idOf(to) + ' ' + personOf(person) + ' ' +
                                                           formatDate(git, person->when, "raw") +
                                                           "\tcheckout: moving from " + before + " to " + label + '\n');
}

void noteDeparture(Git &git, git_commit *left) {
  constexpr size_t kMostShown = 4;
  const Owned walk = make(git_revwalk_new, git.repo());
  check(git_revwalk_push(walk, git_commit_id(left)));
  check(git_revwalk_hide_glob(walk, "refs/*"));
  git_revwalk_hide_head(walk);
  Words lost;
  for (git_oid id; git_revwalk_next(&id, walk) == 0;)
    lost.push_back("  " + git.oneLine(git.commit(&id)) + '\n');
  if (lost.empty())
    return git.note("Previous HEAD position was " + git.oneLine(left) + '\n');
  git.note("Warning: you are leaving " + counted(lost.size(), "commit") +
           " behind, not connected to\nany of your branches:\n\n");
  if (lost.size() > kMostShown + 1) {
    lost[kMostShown] = " ... and " + std::to_string(lost.size() - kMostShown) + " more.\n";
    lost.resize(kMostShown + 1);
  }
  for (const std::string &line : lost)
    git.note(line);
  git.note("\n");
}

// `switch` empties the working tree, and `checkout` keeps it.
int startOrphan(Git &git, const Options &options, bool empties) {
  const std::string name = *options.value("orphan");
  checkNewName(git, name, false);
  if (!options.operands.empty())
    die("--orphan takes no start point here");
  if (empties)
    switchTrees(git, treeOf(git.head()), nullptr, "checkout");
  pointHead(git, name, git.head(), nullptr, name);
  git.note(options.has("quiet") ? "" : "Switched to a new branch '" + name + "'\n");
  return 0;
}

struct Move {
  std::string target;
  std::optional<std::string> newBranch;
  bool replaces, detaches;
};

// A name that only a remote has makes a branch to follow it.
Move planMove(Git &git, const Options &options, const char *create, const char *replace) {
  Move move{options.operands.empty() ? "HEAD" : options.operands[0],
            options.value(options.has(replace) ? replace : create), options.has(replace), options.has("detach")};
  if (move.target == "-" || move.target == "@{-1}")
    move.target = lastCheckout(git).value_or(Checkout{"@{-1}"}).from;
  if (!move.newBranch && options.has("track"))
    move.newBranch = move.target.substr(move.target.find('/') + 1);
  if (!move.newBranch && !move.detaches && !git.find(move.target) && git.find("refs/remotes/origin/" + move.target))
    move.newBranch = std::exchange(move.target, "origin/" + move.target);
  return move;
}

int moveHead(Git &git, const Move &move, const Options &options) {
  const std::string before = git.branch(), name = move.newBranch.value_or(move.target == "HEAD" ? before : move.target);
  const bool existed = findBranch(git, name), isQuiet = options.has("quiet");
  const bool isOnBranch = move.newBranch || (existed && !move.detaches);
  if (move.newBranch)
    checkNewName(git, name, move.replaces);
  if (move.newBranch && move.target != "HEAD" && !git.find(move.target))
    die('\'' + move.target + "' is not a commit and a branch '" + name + "' cannot be created from it");
  const Commit old = git.head(),
               target = !old && move.newBranch && move.target == "HEAD"
                            ? Commit()
                            : git.commit(!move.newBranch && existed ? "refs/heads/" + name : move.target);
  const bool staysPut = !target || (old && idOf(old) == idOf(target) && !options.has("force"));
  if (!options.has("force") && !(move.newBranch && staysPut) && notesConflicts(git))
    fail("you need to resolve your current index first");
  if (!staysPut)
    options.has("force") ? writeFilesAndIndex(git, planReset(git, treeOf(target), {}))
                         : switchTrees(git, treeOf(old), treeOf(target), "checkout");
  if (move.newBranch && target)
    createBranch(git, name, move.target, options);
  const bool movesNothing = move.target == "HEAD" && !move.newBranch && !move.detaches;
  if (!movesNothing)
    pointHead(git, isOnBranch ? name : "", old, target, isOnBranch ? name : move.target);
  check(git_repository_state_cleanup(git.repo()));
  if (isQuiet)
    return 0;
  Differ differ(git);
  differ.statuses = true;
  differ.findsRenames = false;
  if (target && !(move.newBranch && move.target == "HEAD"))
    git.print(differ.render(differ.sinceTree(treeOf(target))));
  if (before.empty() && !staysPut)
    noteDeparture(git, old);
  git.note(movesNothing  ? ""
           : !isOnBranch ? "HEAD is now at " + git.oneLine(target) + '\n'
                         : (name == before    ? (move.newBranch ? "Reset branch '" : "Already on '")
                            : !move.newBranch ? "Switched to branch '"
                            : existed         ? "Switched to and reset branch '"
                                              : "Switched to a new branch '") +
                               name + "'\n");
  git.print(isOnBranch && !move.newBranch ? describeUpstream(git, name, false) : "");
  return 0;
}

} // namespace

int takeSide(Git &git, const Words &paths, int stage) {
  const Words names = git.tracked(git.pathspecs(paths));
  for (const std::string &path : names) {
    const git_index_entry *entry = git_index_get_bypath(git.index(), path.c_str(), stage);
    if (!entry && !(entry = git_index_get_bypath(git.index(), path.c_str(), 0)))
      fail("path '" + path + "' does not have " + (stage == 2 ? "our" : "their") + " version");
    git.context.writeFile(git.root() + path, contentOf(make(git_blob_lookup, git.repo(), &entry->id)));
  }
  if (names.empty())
    fail("pathspec '" + (paths.empty() ? "" : paths[0]) + "' did not match any file(s) known to git");
  return static_cast<int>(names.size());
}

std::string describeDetached(Git &git) {
  const std::optional<Checkout> last = lastCheckout(git);
  if (!last)
    return "HEAD detached at " + git.abbreviated(git_commit_id(git.head()));
  const Owned named = last->to == "HEAD" || !attempt(git_reference_dwim, git.repo(), last->to)
                          ? Owned<git_object>()
                          : git.find(last->to + "^{commit}");
  return (git_oid_equal(&last->id, git_commit_id(git.head())) ? "HEAD detached at " : "HEAD detached from ") +
         (named && git_oid_equal(git_object_id(named), &last->id) ? last->to : git.abbreviated(&last->id));
}

int runBranch(Git &git, Arguments arguments) {
  const Options options(
      arguments, "all|a remotes|r verbose|v list|l delete|d D move|m M force|f quiet|q show-current "
                 "copy|c track|t no-track set-upstream-to|u= unset-upstream no-color color? " VSHVM_REFERENCE_OPTIONS);
  const Words &names = options.operands;
  const bool forces = options.has("force") || options.has("D") || options.has("M");
  const bool deletes = options.has("delete") || options.has("D"), renames = options.has("move") || options.has("M");
  if ((deletes || renames || options.has("copy")) && names.empty())
    die("branch name required");
  if (options.has("show-current")) {
    git.print(git.branch(), git.branch().empty() ? "" : "\n");
  } else if (deletes) {
    int status = 0;
    for (const std::string &name : names) {
      const std::string problem = deleteBranch(git, name, forces, options.has("quiet"));
      git.note(problem.empty() ? "" : "error: " + problem + '\n');
      status |= !problem.empty();
    }
    return status;
  } else if (renames) {
    renameBranch(git, names.size() > 1 ? names[0] : git.branch(), names.back(), forces);
  } else if (options.has("set-upstream-to")) {
    setUpstream(git, names.empty() ? git.branch() : names[0], *options.value("set-upstream-to"), options.has("quiet"));
  } else if (options.has("unset-upstream")) {
    check(git_branch_set_upstream(
        make(git_branch_lookup, git.repo(), names.empty() ? git.branch() : names[0], GIT_BRANCH_LOCAL), nullptr));
  } else if (options.has("copy")) {
    checkNewName(git, names.back(), forces);
    createBranch(git, names.back(), names.size() > 1 ? names[0] : "HEAD", options);
  } else if (names.empty() || options.has("list") || filtersReferences(options)) {
    listBranches(git, options);
  } else {
    checkNewName(git, names[0], forces);
    if (names[0] == git.branch() && git.head())
      die("cannot force update the branch '" + names[0] + "' checked out at '" + git.absolute(git.root()) + '\'');
    createBranch(git, names[0], names.size() > 1 ? names[1] : "HEAD", options);
  }
  return 0;
}

int runCheckout(Git &git, Arguments arguments) {
  const Options options(arguments, "b= B= detach track|t force|f no-track orphan= quiet|q ours theirs");
  if (options.has("orphan"))
    return startOrphan(git, options, false);
  const Move move = planMove(git, options, "b", "B");
  const bool takesSide = options.has("ours") || options.has("theirs");
  const bool hasRevision =
      !options.operands.empty() && !takesSide && (options.afterDashes || move.newBranch || git.find(move.target));
  Words paths = options.all();
  paths.erase(paths.begin(), paths.begin() + hasRevision);
  if (paths.empty() && !takesSide)
    return moveHead(git, move, options);
  const Tree source = hasRevision ? treeOf(git.commit(move.target)) : Tree();
  const size_t count =
      takesSide ? takeSide(git, paths, options.has("ours") ? 2 : 3) : restoreFiles(git, paths, source, false, false);
  if (!options.afterDashes && !options.has("quiet"))
    git.note("Updated " + counted(count, "path") + " from " +
             (source ? git.abbreviated(git_tree_id(source)) : "the index") + '\n');
  return 0;
}

int runSwitch(Git &git, Arguments arguments) {
  const Options options(arguments,
                        "create|c= force-create|C= detach|d track|t force|f|discard-changes no-track orphan= quiet|q");
  if (git_repository_state(git.repo()) == GIT_REPOSITORY_STATE_MERGE)
    die("cannot switch branch while merging\nConsider \"git merge --quit\" or \"git worktree add\".");
  if (options.has("orphan"))
    return startOrphan(git, options, true);
  const Move move = planMove(git, options, "create", "force-create");
  if (!move.newBranch && !move.detaches && !findBranch(git, move.target))
    die(options.operands.empty() ? "missing branch or commit argument"
        : git.find(move.target)
            ? "a branch is expected, got " + kindOfName(git, move.target) + " '" + move.target + '\''
            : "invalid reference: " + move.target);
  return moveHead(git, move, options);
}

} // namespace vshvm::git
