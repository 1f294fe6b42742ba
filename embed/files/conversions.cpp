#include "embed/files/conversions.h"

namespace vshvm {

FileError::FileError(int code) : FileError(code, std::string(Error(code).message())) {}

void throwOnError(Error error, std::string_view action, std::string_view path) {
  if (error)
    throw FileError(error.code(),
                    "cannot " + std::string(action) + " '" + std::string(path) + "': " + std::string(error.message()));
}

Mount Mount::parse(std::string_view text) {
  constexpr std::pair<std::string_view, MountMode> kModes[] = {
      {":ro", MountMode::ReadOnly}, {":overlay", MountMode::Overlay}, {":rw", MountMode::ReadWrite}};
  const auto refuse = [&](const std::string &reason) {
    throw SandboxError("invalid mount '" + std::string(text) + "': " + reason);
  };
  Mount mount;
  std::string_view paths = text;
  for (const auto &[suffix, mode] : kModes)
    if (text.ends_with(suffix)) {
      mount.mode = mode;
      paths.remove_suffix(suffix.size());
    }
  const size_t colon = paths.rfind(':');
  if (colon == std::string_view::npos || colon == 0)
    refuse("expected HOST:GUEST[:ro|overlay|rw]");
  mount.hostPath = paths.substr(0, colon);
  mount.path = paths.substr(colon + 1);
  if (!mount.path.starts_with('/'))
    refuse(mount.hostPath.find(":/") == std::string::npos ? "the path in the sandbox must start with /"
                                                          : "the mode must be ro, overlay or rw");
  return mount;
}

PathAccess parsePathAccess(std::string_view text) {
  if (text != "r" && text != "rw" && text != "rwx")
    throw SandboxError("invalid access '" + std::string(text) + "': expected r, rw or rwx");
  return text == "r" ? PathAccess::Read : text == "rw" ? PathAccess::ReadWrite : PathAccess::ReadWriteExecute;
}

} // namespace vshvm
