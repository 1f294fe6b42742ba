#include "vm/fs/looks.h"

#include "vm/fs/path_walk.h"

namespace vshvm {

Result<Stat> statUnnoted(const Files &files, std::string_view path, Follow follow) {
  Location location{.onlyDescribes = true};
  PathWalk walk(files);
  walk.notesLinks = false;
  return walk.stat(path, follow, location);
}

void claimName(const Files &files, std::string_view path) {
  Location location;
  PathWalk walk(files);
  if (walk.hasMounts() && !walk.locate(path, Follow::No, location))
    walk.noteLook(location, Look::Claim);
}

void noteInspection(FileSystem &fileSystem, InodeId id) {
  const Inode *inode = fileSystem.find(id);
  if (inode && inode->origin && !inode->isDirectory() && fileSystem.mounts().mergesCalls(*inode))
    fileSystem.mounts().noteLook(*inode, inode->text, id, Look::Attributes);
}

} // namespace vshvm
