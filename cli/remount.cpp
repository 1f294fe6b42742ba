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

} // namespace

void remount(Sandbox &sandbox, std::span<const Mount> mounts) {
  const FileTree files = sandbox.files();
  std::vector<std::string> places, mounted;
  std::vector<bool> staysRestored;
  for (const Mount &mount : mounts)
    places.push_back(files.exists(mount.path) ? files.realPath(mount.path) : "");
  std::vector<std::pair<std::string, std::string>> setAside;
  for (size_t i = 0; i < mounts.size(); ++i) {
    const std::string &place = places[i];
    const MountMode mode = mounts[i].mode;
    staysRestored.push_back(
        !place.empty() && mode != MountMode::ReadOnly && files.exists(place) &&
        hasOwnFiles(files, place, mode == MountMode::Overlay ? std::vector<std::string>() : places));
    const auto covers = [&](const std::string &other) { return !other.empty() && isWithin(other, place); };
    if (!staysRestored.back())
      mounted.push_back(place);
    else if (std::any_of(mounted.begin(), mounted.end(), covers))
      files.rename(place, setAside.emplace_back(place, "/.remount-" + std::to_string(i)).second);
  }
  for (size_t i = 0; i < mounts.size(); ++i)
    if (!staysRestored[i])
      files.mount(mounts[i]);
  for (const auto &[place, aside] : setAside) {
    files.mount({.path = place});
    // As root, to keep the owners. No policy holds yet, so nothing that a script has put in cp's place may run.
    const Policy onlyCopying{.allowedCommands = {{"cp"}}};
    const ExecResult copy = sandbox.session({.cwd = "/", .limits = Limits::none(), .policy = onlyCopying, .user = "0"})
                                .exec(R"(/usr/bin/cp -a "$1/." "$2")", {.arguments = {aside, place}});
    if (copy.status != 0)
      throw SandboxError("cannot put back the files of " + place + ": " + copy.err);
    files.removeAll(aside);
  }
}

} // namespace vshvm::cli
