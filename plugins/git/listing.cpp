// ls-files, clean and check-ignore: the files that are tracked, and those that are not.
#include "plugins/git/commands.h"

#include <algorithm>

namespace vshvm::git {
namespace {

constexpr uint32_t kOutermost = GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_INCLUDE_IGNORED;

bool isIgnored(Git &git, const std::string &path) {
  int answer = 0;
  check(git_ignore_path_is_ignored(&answer, git.repo(), path.c_str()));
  return answer;
}

// The largest pieces of `path` that hold nothing to keep. Another repository is always kept.
Words removable(Git &git, const Options &options, const std::string &path, bool isInIgnored) {
  const bool ignored = isInIgnored || isIgnored(git, path), goes = options.has("x") || ignored == options.has("X");
  if (!path.ends_with('/'))
    return goes ? Words{path} : Words();
  if (git.context.exists(git.root() + path + ".git") || (ignored && !goes))
    return {};
  plugin::Listing listing;
  plugin::Context::check(git.context.list(git.root() + path, listing));
  std::ranges::sort(listing);
  Words pieces;
  bool isWhole = goes || !listing.empty();
  for (const auto &[name, kind] : listing) {
    const std::string inner = path + name + (kind == VSHVM_DIRECTORY ? "/" : "");
    const Words found = removable(git, options, inner, ignored);
    isWhole &= found == Words{inner};
    pieces.insert(pieces.end(), found.begin(), found.end());
  }
  return isWhole ? Words{path} : pieces;
}

} // namespace

int runLsFiles(Git &git, Arguments arguments) {
  const Options options(arguments, "cached|c modified|m deleted|d others|o stage|s unmerged|u ignored|i "
                                   "exclude-standard directory full-name error-unmatch z");
  const Words pathspecs = git.pathspecs(options.all().empty() ? Words{"."} : options.all());
  const auto print = [&](const std::string &path) {
    const std::string name = options.has("full-name") ? path : git.shown(path);
    options.has("z") ? git.print(name, '\0') : git.print(quotedPath(name), '\n');
  };
  for (const std::string &path : options.has("error-unmatch") ? options.all() : Words())
    if (git.tracked(git.pathspecs({path})).empty())
      fail("pathspec '" + path + "' did not match any file(s) known to git\nDid you forget to 'git add'?");
  const bool showsOthers = options.has("others"),
             looksAtFiles = showsOthers || options.has("modified") || options.has("deleted");
  const Diff diff = looksAtFiles ? Differ(git, pathspecs,
                                          !showsOthers               ? 0
                                          : options.has("directory") ? kOutermost
                                                                     : kEveryUntracked | kEveryIgnored)
                                       .unstaged()
                                 : Diff();
  for (const git_diff_delta *delta : diff ? deltasOf(diff) : std::vector<const git_diff_delta *>()) {
    const bool wasIgnored = delta->status == GIT_DELTA_IGNORED;
    if (wasIgnored || delta->status == GIT_DELTA_UNTRACKED
            ? !options.has("exclude-standard") || wasIgnored == options.has("ignored")
            : options.has("modified") || (options.has("deleted") && delta->status == GIT_DELTA_DELETED))
      print(delta->new_file.path);
  }
  const bool showsStages = options.has("stage") || options.has("unmerged");
  for (const std::string &path :
       !looksAtFiles || showsStages || options.has("cached") ? git.tracked(pathspecs) : Words()) {
    if (options.has("ignored") && !isIgnored(git, path))
      continue;
    for (int stage = options.has("unmerged"); stage <= 3; ++stage) {
      const git_index_entry *entry = git_index_get_bypath(git.index(), path.c_str(), stage);
      if (entry && showsStages)
        git.print(octal(entry->mode), ' ', hexOf(&entry->id), ' ', std::to_string(stage), '\t');
      if (entry)
        print(path);
    }
  }
  return 0;
}

int runClean(Git &git, Arguments arguments) {
  const Options options(arguments, "force|f dry-run|n d x X quiet|q");
  if (!options.has("force") && !options.has("dry-run"))
    die("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean");
  const Words paths = options.all(), pathspecs = git.pathspecs(paths.empty() ? Words{"."} : paths);
  const Diff diff = Differ(git, pathspecs, kOutermost).unstaged();
  for (const git_diff_delta *delta : deltasOf(diff)) {
    const std::string path = delta->new_file.path;
    if ((delta->status != GIT_DELTA_UNTRACKED && delta->status != GIT_DELTA_IGNORED) ||
        (path.ends_with('/') && !options.has("d") && paths.empty()))
      continue;
    for (const std::string &piece : removable(git, options, path, false)) {
      git.print(options.has("quiet")
                    ? ""
                    : (options.has("dry-run") ? "Would remove " : "Removing ") + quotedPath(git.shown(piece)) + '\n');
      if (!options.has("dry-run"))
        plugin::Context::check(vshvm_files_remove_all(git.context.files(), git.absolute(git.root() + piece).c_str()));
    }
  }
  return 0;
}

int runCheckIgnore(Git &git, Arguments arguments) {
  const Options options(arguments, "quiet|q");
  if (options.all().empty())
    die("no path specified");
  int status = 1;
  for (const std::string &path : options.all()) {
    if (!git_index_get_bypath(git.index(), git.fromRoot(path).c_str(), 0) &&
        isIgnored(git, git.fromRoot(path) + (path.ends_with('/') ? "/" : ""))) {
      git.print(options.has("quiet") ? "" : quotedPath(path) + '\n');
      status = 0;
    }
  }
  return status;
}

} // namespace vshvm::git
