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
    const ExecResult copy = copyAsRoot(sandbox, aside, place);
    if (copy.status != 0)
      throw SandboxError("cannot put back the files of " + place + ": " + copy.err);
    files.removeAll(aside);
  }
}

} // namespace vshvm::cli
