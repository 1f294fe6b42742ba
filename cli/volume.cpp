#include "cli/file_uses.h"
#include "cli/host.h"
#include "cli/options.h"
#include "host/files/database_guard.h"

#include <vshvm/volume.h>

#include <cstring>
#include <filesystem>

namespace vshvm::cli {
namespace {

namespace fs = std::filesystem;

// The container is at /volume, and the host's folder at /host.
int runOn(const Volume &volume, MountMode mode, std::optional<Mount> host, std::string_view script,
          std::vector<std::string> hidden = {}) {
  SandboxOptions options{.mounts = {volume.mount("/volume", mode)}, .limits = Limits::none()};
  if (mode == MountMode::ReadOnly) // So that it can read the files of every account.
    options.user = "root";
  if (host)
    options.mounts.push_back(std::move(*host));
  if (!hidden.empty())
    options.policy = Policy{.paths = {.hidden = std::move(hidden)}};
  return Sandbox(options)
      .exec(script, {.onStdout = [](std::string_view bytes) { return writeAll(kHostStdout, bytes); },
                     .onStderr = [](std::string_view bytes) { return writeAll(kHostStderr, bytes); }})
      .status;
}

int listContainers(const Volume &volume) {
  std::string text;
  for (const ContainerInfo &container : volume.containers())
    text += container.name + '\t' + std::to_string(container.files) + " files\t" + std::to_string(container.bytes) +
            " bytes\n";
  return print(text);
}

// The volume's own files, if they are in the source, by their paths in the sandbox.
std::vector<std::string> leaveOutVolume(const std::string &file, const Mount &source) {
  const fs::path inside = fs::canonical(file).lexically_relative(fs::canonical(source.hostPath));
  if (*inside.begin() == "..")
    return {};
  warn((source.hostPath / inside).string() + " and its logs were left out: they are the volume itself");
  const std::string database = (source.path / inside).string();
  std::vector<std::string> paths{database};
  for (const char *suffix : kLogSuffixes)
    paths.push_back(database + suffix);
  return paths;
}

int importFrom(const Volume &volume, const std::string &file, const Mount &source) {
  const int status = runOn(volume, MountMode::ReadWrite, source, "sudo cp -a --remove-destination /host/. /volume",
                           leaveOutVolume(file, source));
  // A mount does not show these, so the copy has not met them.
  for (const auto &entry :
       fs::recursive_directory_iterator(source.hostPath, fs::directory_options::skip_permission_denied))
    if (!entry.is_symlink() && entry.is_other())
      warn(entry.path().string() + " was left out: a volume holds no FIFOs, sockets or devices");
  return status;
}

int exportTo(const Volume &volume, const std::string &folder) {
  if (!makePrivateFolder(folder))
    throw Failure("cannot make " + folder + ": " + std::strerror(errno));
  const Mount host{.path = "/host", .hostPath = folder, .mode = MountMode::ReadWrite, .allowsOutwardLinks = true};
  if (!Sandbox({.mounts = {host}}).files().list("/host").empty())
    throw Failure(folder + " is not empty");
  return runOn(volume, MountMode::ReadOnly, host, "cp -a /volume/. /host");
}

} // namespace

int volume(Arguments arguments) {
  OptionParser parser("ACTION FILE[:TAG] [DIR]",
                      "Look after a volume. The tag names a container, and is 'default' if it is left out.\n\n"
                      "  list FILE               list the containers\n"
                      "  list FILE:TAG           list the files of one\n"
                      "  import FILE[:TAG] DIR   copy all that is in DIR into a container\n"
                      "  export FILE[:TAG] DIR   copy a container to DIR, which is missing or empty\n"
                      "  remove FILE:TAG         delete a container\n"
                      "  check FILE              read all of it, and report any damage");
  const Arguments operands = parser.parse(arguments);
  const std::string action = operands.empty() ? "" : operands.front();
  const bool copies = action == "import" || action == "export";
  if (!copies && action != "list" && action != "remove" && action != "check")
    parser.fail("expected list, import, export, remove or check" + (action.empty() ? "" : ", not '" + action + "'"));
  if (operands.size() != 2U + copies)
    parser.fail(action + (copies ? " takes a volume and a directory" : " takes a volume"));
  const std::string_view name = operands[1];
  const std::string file(Volume::fileOf(name));
  const bool hasTag = file != name;
  if (action == "remove" && !hasTag)
    parser.fail("remove needs the container's tag, as FILE:TAG");
  const Mount source{.path = "/host", .hostPath = copies ? operands[2] : "", .mode = MountMode::ReadOnly};
  if (copies && source.hostPath.empty())
    parser.fail("the directory's name is empty");
  if (action == "import")
    Sandbox({.mounts = {source}}); // So that a wrong directory leaves no new volume behind.
  FileUses files;
  files.writesVolume(file);
  files.writesStandardOutput();
  files.check();

  const Volume opened = Volume::parse(name, {.callBytes = UINT64_MAX, .creates = action == "import"});
  if (action == "import")
    return importFrom(opened, file, source);
  if (action == "export")
    return exportTo(opened, source.hostPath);
  if (action == "list")
    return hasTag
               ? runOn(opened, MountMode::ReadOnly, {}, R"(find /volume -mindepth 1 -printf '%M %10s %TF %.8TT %P\n')")
               : listContainers(opened);
  if (action == "remove")
    opened.destroy();
  else
    opened.check();
  return 0;
}

} // namespace vshvm::cli
