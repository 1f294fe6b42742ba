// From a path to a place in the tree, and back.
#include "vm/fs/path_walk.h"

#include "text/strings.h"

namespace vshvm {
namespace {

constexpr size_t kLongestPath = 4095, kLongestName = 255;
constexpr int kMostLinks = 40;

int descriptorNamed(std::string_view name) {
  if (name.size() > 6 || !isAllDigits(name) || (name[0] == '0' && name.size() > 1))
    return -1;
  return static_cast<int>(parseInteger(name).value_or(-1));
}

} // namespace

// Starts from `location.id`, a directory.
Error PathWalk::walk(std::string_view path, Follow follow, Location &location, int &linksLeft) {
  size_t offset = 0;
  while (offset < path.size() && path[offset] == '/')
    ++offset;
  if (offset > 0)
    location.moveTo(kRootInode, {}, kRootInode, fileSystem_.find(kRootInode));
  while (offset < path.size()) {
    const size_t start = offset;
    while (offset < path.size() && path[offset] != '/')
      ++offset;
    const std::string_view name(path.data() + start, offset - start);
    while (offset < path.size() && path[offset] == '/')
      ++offset;

    if (!location.exists())
      return Error(ENOENT);
    const Inode *directory = location.inode;
    if (location.isDescriptor() || (directory && !directory->isDirectory()))
      return Error(ENOTDIR);
    if (directory && !directory->permits(kMayExecute) && !caller_.ignoresPermissions)
      return Error(EACCES);
    if (name.size() > kLongestName)
      return Error(ENAMETOOLONG);
    location.moveTo(location.id, name, 0, nullptr);

    if (name == ".") {
      location.id = location.directory;
    } else if (name == "..") {
      const bool isRemembered = location.directory == fileSystem_.removedDirectory_;
      location.id = directory ? directory->parent : isRemembered ? fileSystem_.removedDirectoryParent_ : 0;
    } else if (!directory) {
      continue; // It has been removed.
    } else if (directory->device == Device::Descriptor) [[unlikely]] {
      if (const int number = descriptorNamed(name); number >= 0 && caller_.statDescriptor(number))
        location.descriptor = number;
    } else {
      if (directory->isUnlisted) [[unlikely]] {
        if (const Error error = fileSystem_.listHostDirectory(location.directory))
          return error;
        directory = fileSystem_.find(location.directory);
      }
      const auto *entry = directory->entries.find(NameProbe(name));
      location.id = entry ? entry->value.id : 0;
      if (entry && location.id == 0) [[unlikely]] {
        const Result<InodeId> loaded = fileSystem_.loadHostFile(location.directory, name);
        if (!loaded)
          return loaded.error();
        location.id = *loaded;
      }
    }
    location.inode = location.id ? fileSystem_.find(location.id) : nullptr;

    if (location.inode && location.inode->type == FileType::Symlink &&
        (offset < path.size() || follow == Follow::Yes)) {
      if (--linksLeft < 0)
        return Error(ELOOP);
      // Loading host files edits only directories, so the target stays where it is.
      const std::string_view target = location.inode->text;
      chargeWork(4 + target.size());
      location.moveTo(0, {}, location.directory, fileSystem_.find(location.directory));
      if (const Error error = walk(target, Follow::Yes, location, linksLeft))
        return error;
    }
  }
  location.endsInSlash |= path.ends_with('/');
  return {};
}

// The last name need not exist.
Error PathWalk::locate(std::string_view path, Follow follow, Location &location) {
  if (path.empty() || path.size() > kLongestPath)
    return Error(path.empty() ? ENOENT : ENAMETOOLONG);
  if (path.size() > kLongestName) [[unlikely]]
    chargeWork(path.size());
  if (path[0] != '/') {
    location.id = start_ ? start_ : caller_.directory;
    location.inode = fileSystem_.find(location.id);
  }
  int linksLeft = kMostLinks;
  return walk(path, follow, location, linksLeft);
}

// On success there is an inode or a descriptor, or else the place is a directory that has been removed.
Error PathWalk::locateExisting(std::string_view path, Follow follow, Location &location) {
  if (const Error error = locate(path, path.ends_with('/') ? Follow::Yes : follow, location))
    return error;
  if (!location.exists())
    return Error(ENOENT);
  if (location.endsInSlash && (location.isDescriptor() || (location.inode && !location.isDirectory())))
    return Error(ENOTDIR);
  return {};
}

// Whether a file of that type could be made there.
Error PathWalk::checkCreatable(const Location &location, FileType type) {
  if (location.exists())
    return Error(EEXIST);
  const Inode *directory = fileSystem_.find(location.directory);
  if (!directory || directory->links == 0 || directory->device == Device::Descriptor || !location.isOrdinary() ||
      (location.endsInSlash && type != FileType::Directory))
    return Error(ENOENT);
  if (contains(location.name, '\0'))
    return Error(EINVAL);
  return directory->permits(kMayWrite) || caller_.ignoresPermissions ? Error() : Error(EACCES);
}

Result<String> PathWalk::pathOf(InodeId directory) {
  String reversed;
  while (directory != kRootInode) {
    const Inode *inode = fileSystem_.find(directory);
    if (!inode || inode->links == 0)
      return Error(ENOENT);
    chargeWork(4 + inode->text.size() / 8);
    reversed.append(inode->text.rbegin(), inode->text.rend()).push_back('/');
    directory = inode->parent;
  }
  std::reverse(reversed.begin(), reversed.end());
  return reversed.empty() ? String("/") : reversed;
}

Result<String> Files::currentDirectory() { return PathWalk(*this).pathOf(caller_.directory); }

Result<String> Files::realPath(std::string_view path) {
  Location location;
  if (const Error error = PathWalk(*this).locateExisting(path, Follow::Yes, location))
    return error;
  if (!location.isOrdinary())
    return PathWalk(*this).pathOf(location.id);
  Result<String> directory = PathWalk(*this).pathOf(location.directory);
  if (directory)
    append(*directory, location.directory == kRootInode ? "" : "/", location.name);
  return directory;
}

} // namespace vshvm
