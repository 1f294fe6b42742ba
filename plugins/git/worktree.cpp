#include "plugins/git/worktree.h"

#include <git2/sys/index.h>

#include <set>

namespace vshvm::git {
namespace {

Plan oldSideOf(git_diff *diff) {
  Plan plan;
  for (const git_diff_delta *delta : deltasOf(diff))
    plan.try_emplace(delta->old_file.path, delta->old_file);
  return plan;
}

// With the directories that this leaves empty. Nothing is followed through a link.
void removeFile(Git &git, std::string path) {
  for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1))
    if (kindOf(git, git.root() + path.substr(0, end)) != VSHVM_DIRECTORY)
      return;
  if (const int code = vshvm_context_remove(git.context.handle(), (git.root() + path).c_str(), 0);
      code == EACCES || code == EROFS)
    plugin::Context::check(code);
  while (path.find('/') != std::string::npos) {
    path.resize(path.rfind('/'));
    if (git.root() + path == git.cwd || vshvm_context_remove(git.context.handle(), (git.root() + path).c_str(), 1) != 0)
      break;
  }
}

void writeFile(Git &git, const std::string &path, const Version &version) {
  using plugin::Context;
  const std::string full = git.root() + path;
  const auto clear = [&](const std::string &place, bool needsDirectory) {
    const int kind = kindOf(git, place);
    if (kind >= 0 && !(needsDirectory && kind == VSHVM_DIRECTORY))
      Context::check(vshvm_files_remove_all(git.context.files(), place.c_str()));
    if (needsDirectory && kind != VSHVM_DIRECTORY)
      Context::check(vshvm_context_make_directory(git.context.handle(), place.c_str(), 0777));
  };
  for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1))
    clear(git.root() + path.substr(0, end), true);
  if (version.mode == GIT_FILEMODE_COMMIT)
    return clear(full, true);
  const Owned blob = make(git_blob_lookup, git.repo(), &version.id);
  clear(full, false);
  if (version.mode == GIT_FILEMODE_LINK)
    return Context::check(vshvm_files_symlink(git.context.files(), std::string(contentOf(blob)).c_str(), full.c_str()));
  git_buf filtered{};
  check(git_blob_filter(&filtered, blob, path.c_str(), nullptr));
  plugin::Output file(git.context, full, VSHVM_OPEN_WRITE | VSHVM_OPEN_CREATE | VSHVM_OPEN_EXCLUSIVE,
                      version.mode & 0100 ? 0777 : 0666);
  file.print(filtered.size ? std::string_view(filtered.ptr, filtered.size) : contentOf(blob));
  file.flush();
  git_buf_dispose(&filtered);
}

// Where one side renamed a file that is in conflict, libgit2 leaves the other two versions under the old name.
void gatherRenames(git_index *merged) {
  std::vector<std::pair<std::string, std::string>> renames;
  for (size_t place = 0; const git_index_name_entry *names = git_index_name_get_byindex(merged, place); ++place) {
    if (!names->ancestor || !names->ours || !names->theirs)
      continue;
    if (const std::string old = names->ancestor; old == names->ours || old == names->theirs)
      renames.emplace_back(old, old == names->ours ? names->theirs : names->ours);
  }
  check(git_index_name_clear(merged));
  for (const auto &[from, to] : renames) {
    for (int stage = 1; stage <= 3; ++stage) {
      if (const git_index_entry *old = git_index_get_bypath(merged, from.c_str(), stage)) {
        git_index_entry entry = {.mode = old->mode, .id = old->id, .path = to.c_str()};
        GIT_INDEX_ENTRY_STAGE_SET(&entry, stage);
        check(git_index_remove(merged, from.c_str(), stage));
        check(git_index_add(merged, &entry));
      }
    }
  }
}

// `staged` has those that are known to be in the way already.
void refuseToOverwrite(Git &git, const Plan &plan, const std::set<std::string> &staged, const std::string &action) {
  std::set<std::string> changed, untracked[2]; // Those that would be overwritten, and removed.
  const Diff diff = plan.empty() ? Diff() : Differ(git, {}, kEveryUntracked).unstaged();
  for (const git_diff_delta *delta : diff ? deltasOf(diff) : std::vector<const git_diff_delta *>()) {
    const std::string path = delta->new_file.path;
    const auto own = plan.find(path), inner = plan.lower_bound(path + '/');
    bool isInTheWay =
        own != plan.end() || (inner != plan.end() && inner->first.starts_with(path + '/') && inner->second.mode);
    for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1))
      if (const auto outer = plan.find(path.substr(0, end)); outer != plan.end())
        isInTheWay |= outer->second.mode && outer->second.mode != GIT_FILEMODE_COMMIT;
    if (isInTheWay && delta->status != GIT_DELTA_DELETED && !staged.contains(path))
      (delta->status != GIT_DELTA_UNTRACKED ? changed : untracked[own != plan.end() && !own->second.mode]).insert(path);
  }
  std::string message;
  const auto complain = [&](const std::set<std::string> &paths, const char *files, const char *fate,
                            const char *advice) {
    if (paths.empty())
      return;
    message.append("error: ").append(files).append(" would be ").append(fate).append(" by ").append(action) += ":\n";
    for (const std::string &path : paths)
      message += '\t' + path + '\n';
    message.append("Please ")
        .append(advice)
        .append(" before you ")
        .append(action == "merge" ? action : "switch branches") += ".\n";
  };
  for (const auto *paths : {&staged, &std::as_const(changed)})
    complain(*paths, "Your local changes to the following files", "overwritten", "commit your changes or stash them");
  for (const bool isRemoved : {false, true})
    complain(untracked[isRemoved], "The following untracked working tree files", isRemoved ? "removed" : "overwritten",
             "move or remove them");
  if (!message.empty())
    throw plugin::Exit{1, message + "Aborting"};
}

} // namespace

int kindOf(Git &git, const std::string &path) {
  vshvm_file_info info;
  return vshvm_context_stat(git.context.handle(), path.c_str(), 0, &info) == 0 ? info.kind : -1;
}

std::map<std::string, int> conflictsIn(git_index *index) {
  std::map<std::string, int> conflicts;
  for (size_t place = 0; const git_index_entry *entry = git_index_get_byindex(index, place); ++place)
    if (const int stage = git_index_entry_stage(entry))
      conflicts[entry->path] |= 1 << (stage - 1);
  return conflicts;
}

Tree treeOf(Git &git, git_index *index) {
  git_oid id;
  check(git_index_write_tree_to(&id, index, git.repo()));
  return make(git_tree_lookup, git.repo(), &id);
}

Plan planUnstaging(Git &git, git_tree *source, const Words &pathspecs) {
  Differ differ(git, pathspecs);
  differ.findsRenames = false;
  differ.seesIntents = true;
  return oldSideOf(differ.staged(source));
}

Plan planRestoring(Git &git, const Words &pathspecs) {
  Differ differ(git, pathspecs);
  differ.seesIntents = true;
  return oldSideOf(differ.unstaged());
}

Plan planReset(Git &git, git_tree *source, const Words &pathspecs) {
  Plan plan = planUnstaging(git, source, pathspecs);
  plan.merge(planRestoring(git, pathspecs));
  return plan;
}

Plan planBetween(Git &git, git_tree *from, git_tree *to) {
  Differ differ(git);
  differ.findsRenames = false;
  return oldSideOf(differ.between(to, from));
}

void setEntries(git_index *index, const Plan &plan) {
  for (const auto &each : plan)
    for (int stage = 0; stage <= 3; ++stage)
      if (git_index_get_bypath(index, each.first.c_str(), stage))
        check(git_index_remove(index, each.first.c_str(), stage));
  for (const auto &[path, version] : plan)
    if (const git_index_entry entry = {.mode = version.mode, .id = version.id, .path = path.c_str()}; entry.mode)
      check(git_index_add(index, &entry));
}

void writeFiles(Git &git, const Plan &plan) {
  for (const auto &each : plan)
    for (const std::string &name : split(each.first + '/', '/'))
      if (name.empty() || name == "." || name == ".." || lowered(name) == ".git")
        die("invalid path '" + each.first + '\'');
  for (const auto &[path, version] : plan)
    if (!version.mode)
      removeFile(git, path);
  for (const auto &[path, version] : plan)
    if (version.mode)
      writeFile(git, path, version);
}

void writeFilesAndIndex(Git &git, const Plan &plan) {
  writeFiles(git, plan);
  setEntries(git.index(), plan);
  // With each file's times, the next look at it need not read it.
  for (const auto &[path, version] : plan) {
    vshvm_file_info info;
    if (version.mode >> 12 != 010 ||
        vshvm_context_stat(git.context.handle(), (git.root() + path).c_str(), 0, &info) != 0)
      continue;
    const auto timeOf = [](int64_t time) {
      return git_index_time{static_cast<int32_t>(time / 1'000'000'000), static_cast<uint32_t>(time % 1'000'000'000)};
    };
    const git_index_entry entry = {.ctime = timeOf(info.changed),
                                   .mtime = timeOf(info.modified),
                                   .ino = static_cast<uint32_t>(info.id),
                                   .mode = version.mode,
                                   .file_size = static_cast<uint32_t>(info.size),
                                   .id = version.id,
                                   .path = path.c_str()};
    check(git_index_add(git.index(), &entry));
  }
  check(git_index_write(git.index()));
}

// A path that differs between the two must be staged as in the first, or else as in the second already.
void switchTrees(Git &git, git_tree *from, git_tree *to, const std::string &action) {
  Plan plan = planBetween(git, from, to);
  std::set<std::string> changed;
  for (const auto &[path, before] : planBetween(git, to, from)) {
    const Version staged(git_index_get_bypath(git.index(), path.c_str(), 0));
    if (staged == plan[path] && staged.mode)
      plan.erase(path);
    else if (staged != before && staged != plan[path])
      changed.insert(path);
  }
  refuseToOverwrite(git, plan, changed, action);
  writeFilesAndIndex(git, plan);
}

void writeMerge(Git &git, git_tree *ours, git_index *merged, const std::string &ourName, const std::string &theirName) {
  gatherRenames(merged);
  const git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_INCLUDE_TYPECHANGE};
  const Diff diff = make(git_diff_tree_to_index, git.repo(), ours, merged, &options);
  Plan plan;
  for (const git_diff_delta *delta : deltasOf(diff))
    plan.try_emplace(delta->new_file.path, delta->new_file);
  Words conflicts;
  for (const auto &conflict : conflictsIn(merged))
    plan[conflicts.emplace_back(conflict.first)].mode = GIT_FILEMODE_BLOB;
  refuseToOverwrite(git, plan, {}, "merge");
  for (const std::string &path : conflicts)
    plan[path] = {};
  writeFilesAndIndex(git, plan);
  if (conflicts.empty())
    return;
  const WordArray array(conflicts);
  const git_checkout_options settings = {.version = GIT_CHECKOUT_OPTIONS_VERSION,
                                         .checkout_strategy = GIT_CHECKOUT_SAFE | GIT_CHECKOUT_ALLOW_CONFLICTS |
                                                              GIT_CHECKOUT_DISABLE_PATHSPEC_MATCH |
                                                              GIT_CHECKOUT_DONT_UPDATE_INDEX,
                                         .paths = array,
                                         .our_label = ourName.c_str(),
                                         .their_label = theirName.c_str()};
  check(git_checkout_index(git.repo(), merged, &settings));
  for (size_t place = 0; const git_index_entry *entry = git_index_get_byindex(merged, place); ++place)
    if (git_index_entry_stage(entry))
      check(git_index_add(git.index(), entry));
  check(git_index_write(git.index()));
}

} // namespace vshvm::git
