// rev-parse, cat-file, ls-tree and merge-base.
#include "plugins/git/commands.h"

namespace vshvm::git {
namespace {

void printEntry(Git &git, const git_tree_entry *entry, const std::string &path) {
  git.print(octal(git_tree_entry_filemode(entry)), ' ', git_object_type2string(git_tree_entry_type(entry)), ' ',
            hexOf(git_tree_entry_id(entry)), '\t', quotedPath(path), '\n');
}

// A path that ends with a slash stands for what is in it.
void listTree(Git &git, const Options &options, const Words &paths, git_tree *tree, const std::string &prefix) {
  for (size_t place = 0; const git_tree_entry *entry = git_tree_entry_byindex(tree, place); ++place) {
    const std::string path = prefix + git_tree_entry_name(entry);
    const bool isTree = git_tree_entry_type(entry) == GIT_OBJECT_TREE;
    bool isWanted = false, isOnTheWay = false;
    for (const std::string &each : paths) {
      isOnTheWay |= isTree && each.starts_with(path + '/');
      isWanted |= (path + '/').starts_with(each.empty() || each.ends_with('/') ? each : each + '/');
    }
    const bool descends = isOnTheWay || (isTree && isWanted && options.has("r"));
    const std::string name = options.has("full-tree") ? path : git.shown(path);
    if (isWanted && (options.has("d") ? isTree && !isOnTheWay : !descends || options.has("t")))
      options.has("name-only") ? git.print(quotedPath(name), '\n') : printEntry(git, entry, name);
    if (descends)
      listTree(git, options, paths, make(git_tree_lookup, git.repo(), git_tree_entry_id(entry)), path + '/');
  }
}

} // namespace

int runRevParse(Git &git, Arguments arguments) {
  const Options options(
      arguments, "verify quiet|q short? abbrev-ref symbolic-full-name show-toplevel show-prefix show-cdup git-dir "
                 "absolute-git-dir is-inside-work-tree is-bare-repository is-inside-git-dir is-shallow-repository "
                 "git-common-dir git-path=");
  const std::string folder = git.absolute(git.gitFile(""));
  const bool isBare = git_repository_is_bare(git.repo()), isInside = (git.cwd + '/').starts_with(folder + '/');
  for (const auto &[name, value] : options.given) {
    if (name == "show-toplevel")
      git.print(git.absolute(git.root()), '\n');
    else if (name == "show-prefix" || name == "show-cdup")
      git.print(git.fromRoot(".").empty() ? "" : name == "show-cdup" ? git.shown("") : git.fromRoot(".") + '/', '\n');
    else if (name == "is-shallow-repository")
      git.print(git_repository_is_shallow(git.repo()) == 1 ? "true\n" : "false\n");
    else if (name.starts_with("is-"))
      git.print((name == "is-bare-repository"  ? isBare
                 : name == "is-inside-git-dir" ? isInside
                                               : !isBare && !isInside)
                    ? "true\n"
                    : "false\n");
    else if (name.ends_with("-dir") || name == "git-path")
      git.print(name == "absolute-git-dir"       ? folder
                : folder == git.absolute(".git") ? ".git"
                : folder == git.cwd              ? "."
                                                 : folder,
                value.empty() ? "" : '/' + value, '\n');
  }
  for (const std::string &name : options.operands) {
    const Owned object = git.find(name);
    if (!object && options.has("verify"))
      throw options.has("quiet") ? plugin::Exit{1} : plugin::Exit{kFatalStatus, "fatal: Needed a single revision"};
    if (!object)
      git.print(name, '\n'), dieAmbiguous(name);
    git_object *same = nullptr;
    git_reference *reference = nullptr;
    if (options.has("abbrev-ref") || options.has("symbolic-full-name")) {
      git_revparse_ext(&same, &reference, git.repo(), name == "@" ? "HEAD" : name.c_str());
      if (reference)
        git.print(options.has("abbrev-ref") ? shortName(git_reference_name(reference)) : git_reference_name(reference),
                  '\n');
    } else if (options.value("short") == "") {
      git.print(git.abbreviated(git_object_id(object)), '\n');
    } else {
      git.print(hexOf(git_object_id(object)).substr(0, std::max(options.number("short").value_or(GIT_OID_HEXSZ), 4L)),
                '\n');
    }
  }
  return 0;
}

int runCatFile(Git &git, Arguments arguments) {
  Options options(arguments, "p t s e");
  if (options.operands.size() == 2 && options.given.empty()) { // The first is the type.
    options.operands = {options.operands[1] +
                        (options.operands[1].find(':') == std::string::npos ? "^{" + options.operands[0] + '}' : "")};
    options.given.emplace_back("type", "");
  }
  if (options.operands.size() != 1 || options.given.size() != 1)
    throw plugin::Exit{kUsageStatus, "usage: git cat-file (-e | -p | -t | -s) <object>"};
  const Owned object = git.find(options.operands[0]);
  if (!object)
    die("Not a valid object name " + options.operands[0]);
  const Owned raw = make(git_odb_read, make(git_repository_odb, git.repo()), git_object_id(object));
  const std::string_view bytes(static_cast<const char *>(git_odb_object_data(raw)), git_odb_object_size(raw));
  if (options.has("t") || options.has("s"))
    git.print(options.has("t") ? git_object_type2string(git_object_type(object)) : std::to_string(bytes.size()), '\n');
  else if (options.has("type") || (options.has("p") && git_object_type(object) != GIT_OBJECT_TREE))
    git.print(bytes);
  else if (options.has("p"))
    for (size_t place = 0; const git_tree_entry *entry = git_tree_entry_byindex(object.as<git_tree>(), place); ++place)
      printEntry(git, entry, git_tree_entry_name(entry));
  return 0;
}

int runMergeBase(Git &git, Arguments arguments) {
  const Options options(arguments, "is-ancestor");
  if (options.operands.size() != 2)
    throw plugin::Exit{kUsageStatus, "usage: git merge-base [--is-ancestor] <commit> <commit>"};
  const Commit first = git.commit(options.operands[0]), second = git.commit(options.operands[1]);
  if (options.has("is-ancestor"))
    return !git.contains(git_commit_id(second), git_commit_id(first));
  git_oid base;
  return git_merge_base(&base, git.repo(), git_commit_id(first), git_commit_id(second)) < 0 ||
         (git.print(hexOf(&base), '\n'), false);
}

int runLsTree(Git &git, Arguments arguments) {
  Options options(arguments, "r d t name-only full-tree");
  Words paths = options.all();
  if (paths.empty())
    throw plugin::Exit{kUsageStatus, "usage: git ls-tree [<options>] <tree-ish> [<path>...]"};
  if (git_repository_is_bare(git.repo()))
    options.given.emplace_back("full-tree", "");
  const Tree tree = git.tree(paths[0]);
  paths.size() == 1 ? void(paths[0] = ".") : void(paths.erase(paths.begin()));
  for (std::string &path : paths) {
    const bool isInside = path.ends_with('/') || path == ".";
    path = !options.has("full-tree") ? git.fromRoot(path) : path == "." ? "" : path.substr(0, path.size() - isInside);
    path += isInside && !path.empty() ? "/" : "";
  }
  listTree(git, options, paths, tree, "");
  return 0;
}

} // namespace vshvm::git
