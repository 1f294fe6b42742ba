#include <vshvm/cases.h>

namespace vshvm {

void copyHostDirectory(const std::string &hostPath, const FileTree &files, std::string_view path) {
  const std::string root = "/source";
  const Sandbox reader({.mounts = {{root, hostPath, MountMode::ReadOnly}}, .limits = Limits::none()});
  const FileTree source = reader.files();
  files.makeDirectory(path);
  std::vector<std::pair<std::string, FileInfo>> copied{{"", {.kind = FileKind::Directory}}};
  for (size_t i = 0; i < copied.size(); ++i) {
    if (copied[i].second.kind != FileKind::Directory)
      continue;
    for (const FileEntry &entry : source.list(root + copied[i].first)) {
      const std::string name = copied[i].first + '/' + entry.name, from = root + name, to = std::string(path) + name;
      if (entry.kind == FileKind::Symlink)
        files.symlink(source.readLink(from), to);
      if (entry.kind != FileKind::Directory && entry.kind != FileKind::File)
        continue;
      const FileInfo &info = copied.emplace_back(name, source.lstat(from)).second;
      if (entry.kind == FileKind::Directory) {
        files.makeDirectory(to, info.mode);
        continue;
      }
      constexpr uint64_t kPart = uint64_t{16} << 20; // So that a limit refuses a huge file before it has all been read.
      files.write(to, source.readAt(from, 0, kPart), info.mode);
      for (uint64_t offset = kPart; offset < info.size; offset += kPart)
        files.append(to, source.readAt(from, offset, kPart));
    }
  }
  for (const auto &[name, info] : std::span(copied).subspan(1))
    files.setTimes(std::string(path) + name, info.accessed, info.modified);
}

} // namespace vshvm
