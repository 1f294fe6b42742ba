// log, show and rev-list.
#include "plugins/git/commands.h"
#include "plugins/git/graph.h"
#include "plugins/git/history.h"
#include "plugins/git/pretty.h"

namespace vshvm::git {
namespace {

class Log {
public:
  Log(Git &git, const Options &options, bool showsPatches)
      : git_(git), options_(options), pretty_(git, options), showsPatches_(showsPatches), draws_(options.has("graph")) {
  }

  void showCommit(git_commit *commit, const Words &parents, const Words &paths) {
    if (draws_)
      graph_.enter(idOf(commit), parents);
    const char end = options_.has("z") ? '\0' : '\n';
    if (std::exchange(hasShownOne_, true) && !pretty_.terminates())
      git_.print(pretty_.isCustom() ? "" : graph_.lead(), end);
    const std::string text = pretty_.format(commit) + std::string(pretty_.terminates() && !pretty_.isBlank(), end);
    write(text);
    while (graph_.hasBends())
      text.ends_with('\n') ? git_.print(graph_.next(), '\n') : git_.print('\n', graph_.next());
    Differ differ(git_, options_.has("follow") ? Words() : paths);
    differ.configure(options_);
    differ.patch |= showsPatches_ && !differ.isOn() && !options_.has("no-patch") && !options_.has("quiet");
    const bool isMerge = git_commit_parentcount(commit) > 1 && !options_.has("first-parent");
    if (!differ.isOn() || (isMerge && !showsPatches_))
      return;
    // Of a merge there are the figures against its first parent, and the files that are as in no parent.
    const std::string combined = isMerge && differ.patch ? combinedPatch(commit, differ, paths) : "";
    differ.patch &= !isMerge;
    const bool isSilent = isMerge && (differ.names || differ.statuses);
    const std::string changes = isSilent                 ? ""
                                : options_.has("follow") ? ofFollowed(commit, differ, paths)
                                                         : differ.render(differ.ofCommit(commit), graph_.lead().size());
    if ((!changes.empty() || isMerge) && !pretty_.isOneLine() && !pretty_.isBlank())
      pretty_.isCustom() && !pretty_.terminates() ? git_.print('\n')
                                                  : write(differ.stat && differ.patch ? "---\n" : "\n");
    write(changes + combined);
  }

  void showObject(const std::string &name, const Words &paths) {
    Owned object = git_.find(name);
    if (!object)
      die(name.find(':') == std::string::npos ? "bad revision '" + name + '\''
                                              : "path '" + name.substr(name.find(':') + 1) + "' does not exist in '" +
                                                    name.substr(0, name.find(':')) + '\'');
    for (; git_object_type(object) == GIT_OBJECT_TAG; object = make(git_tag_target, object.as<git_tag>())) {
      const git_tag *tag = object.as<git_tag>();
      git_.print(std::exchange(hasShownOne_, true) ? "\ntag " : "tag ", git_tag_name(tag), '\n');
      if (const git_signature *tagger = pretty_.isOneLine() ? nullptr : git_tag_tagger(tag))
        git_.print("Tagger: ", personOf(tagger), '\n',
                   pretty_.isCustom() ? "" : "Date:   " + formatDate(git_, tagger->when, pretty_.dateStyle()) + '\n');
      git_.print('\n', git_tag_message(tag) ? git_tag_message(tag) : "");
    }
    if (git_object_type(object) == GIT_OBJECT_COMMIT)
      return showCommit(object.as<git_commit>(), {}, paths);
    if (git_object_type(object) == GIT_OBJECT_BLOB)
      return git_.print(contentOf(object.as<git_blob>()));
    git_.print("tree ", name, "\n\n");
    for (size_t place = 0; const git_tree_entry *entry = git_tree_entry_byindex(object.as<git_tree>(), place); ++place)
      git_.print(git_tree_entry_name(entry), git_tree_entry_type(entry) == GIT_OBJECT_TREE ? "/\n" : "\n");
  }

private:
  std::string combinedPatch(git_commit *commit, const Differ &differ, const Words &paths) {
    const unsigned count = std::min(git_commit_parentcount(commit), 30U);
    std::map<std::string, std::vector<git_oid>> versions; // The merge's own, and then its parents'.
    for (unsigned index = 0; index < count; ++index) {
      const Diff diff = Differ(git_, paths).between(treeOf(parentOf(commit, index)), treeOf(commit));
      for (const git_diff_delta *delta : deltasOf(diff))
        versions.try_emplace(delta->new_file.path, 1, delta->new_file.id).first->second.push_back(delta->old_file.id);
    }
    std::string text;
    for (const auto &[path, ids] : versions)
      if (ids.size() > count && !git_oid_is_zero(ids.data()))
        text += differ.renderCombined(path, std::span(ids).subspan(1), ids[0]);
    return text;
  }

  // A rename shows as one only if both its names are looked at.
  std::string ofFollowed(git_commit *commit, Differ &whole, Words paths) {
    const Diff diff = whole.ofCommit(commit);
    for (const git_diff_delta *delta : deltasOf(diff))
      if (!paths.empty() && paths[0] == delta->new_file.path)
        paths.emplace_back(delta->old_file.path);
    Differ differ(git_, std::move(paths));
    differ.configure(options_);
    return differ.render(differ.ofCommit(commit));
  }

  void write(std::string_view text) {
    while (draws_ && !text.empty()) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      git_.print(graph_.next(), line);
      text.remove_prefix(line.size());
    }
    git_.print(text);
  }

  Git &git_;
  const Options &options_;
  Pretty pretty_;
  Graph graph_;
  const bool showsPatches_, draws_;
  bool hasShownOne_ = false;
};

} // namespace

int runLog(Git &git, Arguments arguments) {
  const Options options(arguments, "graph " VSHVM_HISTORY_OPTIONS " " VSHVM_PRETTY_OPTIONS " " VSHVM_DIFF_OPTIONS);
  Log log(git, options, false);
  walkHistory(git, options, git.select(options), [&](git_commit *commit, const Words &parents, const Words &paths) {
    log.showCommit(commit, parents, paths);
  });
  return 0;
}

int runShow(Git &git, Arguments arguments) {
  const Options options(arguments, "first-parent max-count|n|#= quiet|q " VSHVM_PRETTY_OPTIONS " " VSHVM_DIFF_OPTIONS);
  const bool namesFile = !options.operands.empty() && options.operands[0].find(':') != std::string::npos;
  const auto [revisions, paths] = namesFile ? Selection{options.operands, {}} : git.select(options);
  Log log(git, options, true);
  const auto show = [&](git_commit *commit, const Words &parents, const Words &own) {
    log.showCommit(commit, parents, own);
  };
  if (options.has("max-count") || (!namesFile && !revisions.empty() && revisions[0].find("..") != std::string::npos))
    return walkHistory(git, options, {revisions, paths}, show), 0;
  for (const std::string &name : revisions.empty() ? Words{"HEAD"} : revisions)
    log.showObject(name, paths);
  return 0;
}

int runRevList(Git &git, Arguments arguments) {
  const Options options(arguments, "count left-right abbrev-commit " VSHVM_HISTORY_OPTIONS);
  const Selection selection = git.select(options);
  const std::string range = selection.revisions.empty() ? "" : selection.revisions[0];
  const size_t dots = options.has("left-right") ? range.find("...") : std::string::npos;
  const Commit left = dots == std::string::npos ? Commit() : git.commit(dots ? range.substr(0, dots) : "HEAD");
  size_t counts[2] = {};
  walkHistory(git, options, selection, [&](git_commit *commit, const Words &, const Words &) {
    const bool isLeft = left && git.contains(git_commit_id(left), git_commit_id(commit));
    ++counts[isLeft];
    if (!options.has("count"))
      git.print(!left    ? ""
                : isLeft ? "<"
                         : ">",
                git.abbreviated(git_commit_id(commit), options.has("abbrev-commit") ? 7 : GIT_OID_HEXSZ), '\n');
  });
  if (options.has("count"))
    git.print(left ? std::to_string(counts[1]) + '\t' : "", std::to_string(counts[0]), '\n');
  return 0;
}

} // namespace vshvm::git
