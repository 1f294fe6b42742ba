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
    if (std::exchange(hasShownOne_, true) && !pretty_.terminates())
      git_.print(pretty_.isCustom() ? "" : graph_.lead(), '\n');
    const std::string text = pretty_.format(commit) + (pretty_.terminates() && !pretty_.isBlank() ? "\n" : "");
    write(text);
    while (graph_.hasBends())
      text.ends_with('\n') ? git_.print(graph_.next(), '\n') : git_.print('\n', graph_.next());
    Differ differ(git_, options_.has("follow") ? Words() : paths);
    differ.configure(options_);
    differ.patch |= showsPatches_ && !differ.isOn() && !options_.has("no-patch");
    const bool isMerge = git_commit_parentcount(commit) > 1 && !options_.has("first-parent");
    if (!differ.isOn() || (isMerge && !showsPatches_))
      return;
    // Of a merge there are only the figures against its first parent.
    differ.patch &= !isMerge;
    const bool isSilent = isMerge && (differ.names || differ.statuses);
    const std::string changes = isSilent                 ? ""
                                : options_.has("follow") ? ofFollowed(commit, differ, paths)
                                                         : differ.render(differ.ofCommit(commit), graph_.lead().size());
    if ((!changes.empty() || isMerge) && !pretty_.isOneLine() && !pretty_.isBlank())
      pretty_.isCustom() && !pretty_.terminates() ? git_.print('\n')
                                                  : write(differ.stat && differ.patch ? "---\n" : "\n");
    write(changes);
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
  const Options options(arguments, "first-parent " VSHVM_PRETTY_OPTIONS " " VSHVM_DIFF_OPTIONS);
  const bool namesFile = !options.operands.empty() && options.operands[0].find(':') != std::string::npos;
  const auto [revisions, paths] = namesFile ? Selection{options.operands, {}} : git.select(options);
  Log log(git, options, true);
  for (const std::string &name : revisions.empty() ? Words{"HEAD"} : revisions)
    log.showObject(name, paths);
  return 0;
}

int runRevList(Git &git, Arguments arguments) {
  const Options options(arguments, "count " VSHVM_HISTORY_OPTIONS);
  size_t count = 0;
  walkHistory(git, options, git.select(options), [&](git_commit *commit, const Words &, const Words &) {
    options.has("count") ? void(++count) : git.print(idOf(commit), '\n');
  });
  git.print(options.has("count") ? std::to_string(count) + '\n' : "");
  return 0;
}

} // namespace vshvm::git
