// From an open file back to its inode and its path.
#include "text/strings.h"
#include "vm/fs/path_walk.h"

namespace vshvm {

InodeId PathWalk::inodeOfOpen(const Stat &file) const {
  if (fileSystem_.find(file.id))
    return file.id;
  // A mount may show another number than the inode's.
  for (size_t index = 0; file.mount && index < fileSystem_.open_.size(); ++index) {
    chargeWork(8);
    const auto &open = fileSystem_.open_[index];
    if (open.count > 0 && fileSystem_.stat(open.id).id == file.id)
      return open.id;
  }
  return 0;
}

// A file knows the directory that it was last put in, and its name only once it has lost that. Empty if it is not
// there.
std::string_view PathWalk::nameOfFile(InodeId id) const {
  const Inode &inode = *fileSystem_.find(id);
  if (inode.links == 0 || inode.isDirectory())
    return inode.text;
  std::string_view name;
  fileSystem_.find(inode.parent)->entries.visitAfter(NameProbe(""), [&](const auto &entry) {
    chargeWork(1);
    if (entry.value.id == id)
      name = entry.key.text;
    return name.empty();
  });
  return name;
}

Result<String> PathWalk::pathOfFile(InodeId id) {
  if (id == kRootInode)
    return pathOf(id);
  const Inode &inode = *fileSystem_.find(id);
  Result<String> path = pathOf(inode.parent);
  const std::string_view name = path ? nameOfFile(id) : "";
  if (name.empty())
    return Error(ENOENT);
  append(*path, inode.parent == kRootInode ? "" : "/", name);
  if (fileSystem_.policy && fileSystem_.policy->at(*path).isHidden)
    return Error(ENOENT);
  append(*path, inode.links == 0 ? " (deleted)" : "");
  return path;
}

String Files::pathOfOpen(const Stat &file) {
  PathWalk walk(*this);
  if (ComputedId::isOne(file.id))
    return *walk.pathOf(file.id);
  const InodeId id = file.type == FileType::Socket ? 0 : walk.inodeOfOpen(file);
  if (const Result<String> path = id ? walk.pathOfFile(id) : Error(ENOENT))
    return *path;
  if (file.device == Device::Null || file.device == Device::Terminal)
    return file.device == Device::Null ? "/dev/null" : "/dev/tty";
  if (file.type == FileType::Fifo || file.type == FileType::Socket)
    return concat(file.type == FileType::Fifo ? "pipe:[" : "socket:[", file.id, ']');
  return concat("file:[", file.id, ']', file.links == 0 ? " (deleted)" : "");
}

} // namespace vshvm
