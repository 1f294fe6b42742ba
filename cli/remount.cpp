#include "cli/remount.h"

#include "text/paths.h"

#include <algorithm>

namespace vshvm::cli {
namespace {

// Of a read-write mount, a snapshot has only the way to the mounts inside it.
bool hasOwnFiles(const FileTree &files, const std::string &directory, const std::vector<std::string> &places) {
  const std::vector<FileEntry> entries = files.list(directory);
  return std::any_of(entries.begin(), entries.end(), [&](const FileEntry &entry) {
    const std::string path = directory + '/' + entry.name;
    return std::none_of(places.begin(), places.end(), [&](const std::string &place) { return isWithin(path, place); });
  });
}

// No policy holds yet, so nothing may run that a script could have replaced. It uses the `cp` of a new sandbox.
ExecResult copyAsRoot(Sandbox &sandbox, const std::string &from, const std::string &to) {
  const std::string program = "/.remount-cp";
  const FileTree files = sandbox.files();
  files.removeAll(program);
  files.write(program, Sandbox().files().read("/usr/bin/cp"), 0755);
  ExecResult result = sandbox.session({.cwd = "/", .limits = Limits::none(), .user = "0:0"})
                          .exec(R"("$1" -a "$2/." "$3")", {.arguments = {program, from, to}});
  files.remove(program);
  return result;
}

void putBack(Sandbox &sandbox, const std::string &aside, const std::string &place) {
  const ExecResult copy = copyAsRoot(sandbox, aside, place);
  if (copy.status != 0)
    throw SandboxError("cannot put back the files of " + place + ": " + copy.err);
  sandbox.files().removeAll(aside);
}

bool isRealDirectory(const FileTree &files, const std::string &path) {
  return files.exists(path) && files.lstat(path).kind == FileKind::Directory;
}

// Each directory is looked at before what is in it, so no link that the host has made since is followed.
void removeReplaced(const FileTree &files, const MountChanges &changes) {
  for (const std::string &name : changes.replaced) {
    const bool mayStay = name.ends_with('/');
    const std::string path = changes.path + '/' + name.substr(0, name.size() - mayStay);
    if (!mayStay || !isRealDirectory(files, path))
      files.removeAll(path);
  }
}

struct Place {
  std::string path;                      // Empty if the snapshot has none.
  const MountChanges *changes = nullptr; // To go over the mount.
  bool staysRestored = false;            // It is not mounted again.
  std::string aside = {};                // Where its files are meanwhile, if they have to be moved.
};

std::vector<Place> planPlaces(const FileTree &files, std::span<const Mount> mounts,
                              std::span<const MountChanges> changes) {
  std::vector<std::string> paths;
  for (const Mount &mount : mounts)
    paths.push_back(files.exists(mount.path) ? files.realPath(mount.path) : "");
  std::vector<Place> places;
  for (size_t i = 0; i < mounts.size(); ++i) {
    Place place{paths[i]};
    const MountMode mode = mounts[i].mode;
    const auto partial = std::ranges::find(changes, place.path, &MountChanges::path);
    if (mode == MountMode::Overlay && partial != changes.end())
      place.changes = &*partial;
    else if (!place.path.empty() && mode != MountMode::ReadOnly)
      place.staysRestored =
          hasOwnFiles(files, place.path, mode == MountMode::Overlay ? std::vector<std::string>() : paths);
    const auto covers = [&](const Place &outer) {
      return !outer.staysRestored && !outer.path.empty() && isWithin(outer.path, place.path);
    };
    if (place.changes || (place.staysRestored && std::ranges::any_of(places, covers)))
      place.aside = "/.remount-" + std::to_string(i);
    places.push_back(std::move(place));
  }
  return places;
}

void checkAllHavePlaces(std::span<const MountChanges> changes, const std::vector<Place> &places) {
  for (const MountChanges &mount : changes)
    if (!mount.replaced.empty() && std::ranges::find(places, &mount, &Place::changes) == places.end())
      throw MissingOverlay("it has changes to an overlay at " + mount.path);
}

} // namespace

void remount(Sandbox &sandbox, std::span<const Mount> mounts, std::span<const MountChanges> changes) {
  const FileTree files = sandbox.files();
  const std::vector<Place> places = planPlaces(files, mounts, changes);
  checkAllHavePlaces(changes, places);
  for (auto place = places.rbegin(); place != places.rend(); ++place) // A mount comes after any that it is inside.
    if (!place->aside.empty())
      files.rename(place->path, place->aside);
  // Each is complete before any inside it is made, so that nothing is removed or copied through a read-write mount.
  for (size_t i = 0; i < mounts.size(); ++i) {
    const Place &place = places[i];
    if (!place.staysRestored)
      files.mount(mounts[i]);
    else if (!place.aside.empty())
      files.mount({.path = place.path});
    if (place.changes)
      removeReplaced(files, *place.changes);
    if (!place.aside.empty())
      putBack(sandbox, place.aside, place.path);
  }
}

} // namespace vshvm::cli
