// diff.
#include "plugins/git/commands.h"

namespace vshvm::git {
namespace {

std::string mergeBase(Git &git, const std::string &first, const std::string &second) {
  const auto side = [&](const std::string &name) { return git.commit(name.empty() ? "HEAD" : name); };
  git_oid base;
  check(git_merge_base(&base, git.repo(), git_commit_id(side(first)), git_commit_id(side(second))));
  return hexOf(&base);
}

Diff chooseDiff(Git &git, Differ &differ, Words revisions, bool isCached) {
  if (const size_t dots = revisions.size() == 1 ? revisions[0].find("..") : std::string::npos;
      dots != std::string::npos) {
    const bool isFromBase = revisions[0].compare(dots, 3, "...") == 0;
    revisions = {revisions[0].substr(0, dots), revisions[0].substr(dots + 2 + isFromBase)};
    if (isFromBase)
      revisions[0] = mergeBase(git, revisions[0], revisions[1]);
  }
  if (revisions.size() > 2)
    die("at most two revisions can be compared");
  const Tree before = !revisions.empty() ? git.tree(revisions[0]) : treeOf(git.head());
  return revisions.size() == 2 ? differ.between(before, git.tree(revisions[1]))
         : isCached            ? differ.staged(before)
         : revisions.empty()   ? differ.unstaged()
                               : differ.sinceTree(before);
}

// Two files, or two blobs, that are compared as they are. Empty if the operands are not such.
Words textsToCompare(Git &git, const Options &options) {
  const Words names = options.all();
  const bool areFiles = options.has("no-index") || (names.size() == 2 && !git.repoIfAny());
  if (areFiles && names.size() != 2)
    throw plugin::Exit{kUsageStatus, "usage: git diff --no-index [<options>] <path> <path>"};
  Words texts;
  for (const std::string &name : names.size() == 2 ? names : Words()) {
    if (areFiles && name != "-" && !git.context.exists(git.absolute(name)))
      fail("Could not access '" + name + '\'');
    if (areFiles)
      texts.push_back(name == "-" ? git.context.readAll()
                                  : plugin::Input(git.context, git.absolute(name), VSHVM_OPEN_READ).readAll());
    else if (const Owned blob = git.find(name); blob && git_object_type(blob) == GIT_OBJECT_BLOB)
      texts.emplace_back(contentOf(blob.as<git_blob>()));
  }
  return texts.size() == 2 ? texts : Words();
}

} // namespace

int runDiff(Git &git, Arguments arguments) {
  const Options options(arguments, "cached|staged exit-code quiet no-index merge-base " VSHVM_DIFF_OPTIONS);
  const Words texts = textsToCompare(git, options);
  const bool areFiles = !texts.empty() && (options.has("no-index") || !git.repoIfAny());
  auto [revisions, paths] = texts.empty() ? git.select(options) : Selection();
  if (options.has("merge-base") && !revisions.empty())
    revisions[0] = mergeBase(git, revisions[0], revisions.size() > 1 ? revisions[1] : "");
  Differ differ(git, paths);
  differ.configure(options);
  differ.patch |= !differ.isOn();
  const auto name = [&](size_t index) {
    return options.all()[index].substr(areFiles ? 0 : options.all()[index].find(':') + 1);
  };
  const std::string text = texts.empty() ? differ.render(chooseDiff(git, differ, revisions, options.has("cached")))
                                         : differ.renderPair(name(0), texts[0], name(1), texts[1]);
  git.print(options.has("quiet") || options.has("no-patch") ? "" : text);
  return text.empty() ? 0 : differ.checks ? 2 : areFiles || options.has("quiet") || options.has("exit-code");
}

} // namespace vshvm::git
