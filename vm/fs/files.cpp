#include "vm/fs/files.h"

#include "text/strings.h"
#include "vm/fs/path_walk.h"

namespace vshvm {
namespace {

constexpr unsigned kSetGroupId = 02000;
constexpr size_t kLongestTarget = 4095;

Vector<DirectoryEntry> listDescriptors(Caller &caller, std::string_view after) {
  Vector<DirectoryEntry> entries;
  for (const int number : caller.openDescriptors())
    if (String name = concat(number); name > after)
      entries.push_back({std::move(name), FileType::Symlink});
  std::sort(entries.begin(), entries.end(), [](const auto &left, const auto &right) { return left.name < right.name; });
  return entries;
}

Stat statDescriptorEntry(Caller &caller, int descriptor, Follow follow) {
  if (follow == Follow::Yes)
    return caller.statDescriptor(descriptor).value_or(Stat());
  Stat link{.id = ~InodeId{0} - descriptor, .type = FileType::Symlink, .mode = 0700, .size = 64};
  link.accessed = link.modified = link.changed = link.born = caller.now();
  return link;
}

} // namespace

Result<Stat> Files::stat(std::string_view path, Follow follow) {
  Location location;
  Result<Stat> file = PathWalk(*this).locateExisting(path, follow, location);
  if (file && location.inode) [[likely]]
    fileSystem_.describe(location.id, *location.inode, *file);
  else if (file && location.isDescriptor())
    *file = statDescriptorEntry(caller_, location.descriptor, follow);
  else if (file)
    *file = {.id = location.id, .type = FileType::Directory, .mode = 0755, .links = 0};
  return file;
}

Result<Stat> Files::statWithoutSize(std::string_view path, Follow follow) { return stat(path, follow); }

Error Files::access(std::string_view path, unsigned permissions) {
  const Result<Stat> file = stat(path);
  return !file || file->permits(permissions) || caller_.ignoresPermissions ? file.error() : Error(EACCES);
}

Result<Vector<DirectoryEntry>> Files::list(std::string_view path, std::string_view after, size_t most) {
  Location location;
  if (const Error error = PathWalk(*this).locateExisting(path, Follow::Yes, location))
    return error;
  Vector<DirectoryEntry> entries;
  if (!location.inode && !location.isDescriptor())
    return entries;
  if (!location.isDirectory())
    return Error(ENOTDIR);
  if (!location.inode->permits(kMayRead) && !caller_.ignoresPermissions)
    return Error(EACCES);
  if (location.inode->device == Device::Descriptor)
    return listDescriptors(caller_, after);
  if (location.inode->isUnlisted)
    if (const Error error = fileSystem_.listHostDirectory(location.id))
      return error;
  fileSystem_.find(location.id)->entries.visitAfter(NameProbe(after), [&](const auto &entry) {
    if (entries.size() % 64 == 63)
      chargeWork(256);
    if (entries.empty())
      entries.reserve(8);
    entries.push_back({entry.key.text, entry.value.type});
    return entries.size() < most;
  });
  return entries;
}

Result<String> Files::readLink(std::string_view path) {
  Location location;
  if (const Error error = PathWalk(*this).locateExisting(path, Follow::No, location))
    return error;
  if (location.isDescriptor()) {
    const Stat file = caller_.statDescriptor(location.descriptor).value_or(Stat());
    if (file.device == Device::Null)
      return String("/dev/null");
    return concat(file.type == FileType::Fifo ? "pipe:[" : "file:[", file.id, ']');
  }
  if (!location.inode || location.inode->type != FileType::Symlink)
    return Error(EINVAL);
  return location.inode->text;
}

Error Files::changeDirectory(std::string_view path) {
  const Result<Stat> directory = stat(path);
  if (!directory)
    return directory.error();
  if (!directory->isDirectory())
    return Error(ENOTDIR);
  if (!directory->permits(kMayExecute) && !caller_.ignoresPermissions)
    return Error(EACCES);
  caller_.directory = directory->id;
  return {};
}

Result<InodeId> PathWalk::create(const Location &location, FileType type, unsigned mode, std::string_view target) {
  if (const Error error = checkCreatable(location, type))
    return error;
  if (type != FileType::Symlink)
    mode &= ~unsigned{caller_.umask};
  if (type == FileType::Directory)
    mode = (mode & 01777) | (fileSystem_.find(location.directory)->mode & kSetGroupId);
  const Nanoseconds now = caller_.now();
  Ref<Inode> inode = Inode::make(type, mode, now);
  if (!target.empty())
    inode->text = target;
  return fileSystem_.addFile(location.directory, location.name, std::move(inode), now);
}

Error PathWalk::create(std::string_view path, FileType type, unsigned mode, std::string_view target) {
  Location location;
  const Error error = locate(path, Follow::No, location);
  return error ? error : create(location, type, mode, target).error();
}

Result<Opened> Files::open(std::string_view path, OpenFlags flags, unsigned mode) {
  const bool creates = flags & kOpenCreate, isExclusive = creates && flags & kOpenExclusive;
  Location location;
  if (const Error error = creates ? PathWalk(*this).locate(path, isExclusive ? Follow::No : Follow::Yes, location)
                                  : PathWalk(*this).locateExisting(path, Follow::Yes, location))
    return error;
  if (creates && location.endsInSlash)
    return Error(EISDIR);
  if (!location.exists() || isExclusive) {
    const Result<InodeId> id = PathWalk(*this).create(location, FileType::Regular, mode, {});
    if (!id)
      return id.error();
    return Opened{*id};
  }
  if (location.isDescriptor())
    return Opened{static_cast<InodeId>(location.descriptor), FileType::Device, Device::Descriptor};
  if (!location.inode)
    return Error(ENOENT);
  const Inode &inode = *location.inode;
  const bool writes = flags & (kOpenWrite | kOpenTruncate);
  if (inode.isDirectory() && (writes || creates))
    return Error(EISDIR);
  if (!inode.permits((flags & kOpenRead ? kMayRead : 0) | (writes ? kMayWrite : 0)) && !caller_.ignoresPermissions)
    return Error(EACCES);
  const Opened opened{location.id, inode.type, inode.isDirectory() ? Device::None : inode.device};
  if (flags & kOpenTruncate && inode.type == FileType::Regular)
    fileSystem_.truncate(location.id, 0, caller_.now());
  return opened;
}

Error Files::makeDirectory(std::string_view path, unsigned mode) {
  return PathWalk(*this).create(path, FileType::Directory, mode);
}

Error Files::makeDirectories(std::string_view path) {
  Error error = makeDirectory(path);
  if (error.is(ENOENT)) {
    for (size_t end = path.find('/', 1); end != kNotFound; end = path.find('/', end + 1))
      if (error = makeDirectory(path.substr(0, end)); error && !error.is(EEXIST))
        return error;
    error = makeDirectory(path);
  }
  return error.is(EEXIST) && stat(path)->isDirectory() ? Error() : error;
}

Error Files::makeFifo(std::string_view path, unsigned mode) {
  return PathWalk(*this).create(path, FileType::Fifo, mode);
}

Error Files::symlink(std::string_view target, std::string_view path) {
  if (target.empty() || target.size() > kLongestTarget)
    return Error(target.empty() ? ENOENT : ENAMETOOLONG);
  return PathWalk(*this).create(path, FileType::Symlink, 0777, target);
}

Error Files::link(std::string_view existing, std::string_view path) {
  const Result<Stat> file = stat(existing, Follow::No);
  if (!file)
    return file.error();
  Location location;
  if (const Error error = PathWalk(*this).locate(path, Follow::No, location))
    return error;
  if (const Error error = PathWalk(*this).checkCreatable(location, FileType::Regular))
    return error;
  if (!fileSystem_.inodes_.find(file->id))
    return Error(EXDEV);
  if (file->isDirectory() || (file->owner != kUserId && !caller_.ignoresPermissions))
    return Error(EPERM);
  fileSystem_.addLink(location.directory, location.name, file->id, caller_.now());
  return {};
}

Error PathWalk::checkRemovable(const Location &location) {
  if (!location.exists())
    return Error(ENOENT);
  if (location.isDescriptor())
    return Error(EPERM);
  const bool isAllowed = caller_.ignoresPermissions || fileSystem_.find(location.directory)->permits(kMayWrite);
  return isAllowed ? Error() : Error(EACCES);
}

Error PathWalk::checkEmpty(InodeId directory) {
  if (fileSystem_.find(directory)->isUnlisted)
    if (const Error error = fileSystem_.listHostDirectory(directory))
      return error;
  return fileSystem_.find(directory)->entries.empty() ? Error() : Error(ENOTEMPTY);
}

Error Files::unlink(std::string_view path) {
  Location location;
  if (const Error error = PathWalk(*this).locate(path, Follow::No, location))
    return error;
  if (!location.isOrdinary())
    return Error(EISDIR);
  if (location.endsInSlash && location.exists())
    return Error(location.isDirectory() ? EISDIR : ENOTDIR);
  if (const Error error = PathWalk(*this).checkRemovable(location))
    return error;
  if (location.isDirectory())
    return Error(EISDIR);
  fileSystem_.removeLink(location.directory, location.name, caller_.now());
  return {};
}

Error Files::removeDirectory(std::string_view path) {
  Location location;
  if (const Error error = PathWalk(*this).locate(path, Follow::No, location))
    return error;
  if (!location.isOrdinary())
    return Error(location.name.empty() ? EBUSY : location.name == "." ? EINVAL : ENOTEMPTY);
  if (const Error error = PathWalk(*this).checkRemovable(location))
    return error;
  if (!location.isDirectory())
    return Error(ENOTDIR);
  if (const Error error = PathWalk(*this).checkEmpty(location.id))
    return error;
  fileSystem_.removeLink(location.directory, location.name, caller_.now());
  if (location.id == caller_.directory) {
    fileSystem_.removedDirectory_ = location.id;
    fileSystem_.removedDirectoryParent_ = location.directory;
  }
  return {};
}

Error PathWalk::checkRename(const Location &from, const Location &to) {
  const auto holds = [&](InodeId ancestor, InodeId directory) {
    for (const Inode *inode = nullptr; directory != ancestor; directory = inode->parent) {
      chargeWork(2);
      if (inode = fileSystem_.find(directory); !inode || directory == kRootInode)
        return false;
    }
    return true;
  };
  if (!from.isOrdinary() || !to.isOrdinary())
    return Error(EBUSY);
  if (!from.exists())
    return Error(ENOENT);
  // Loading the host files on the way to `to` may have moved this inode.
  const Stat source = fileSystem_.stat(from.id);
  if (!source.isDirectory() && (from.endsInSlash || to.endsInSlash))
    return Error(ENOTDIR);
  if (source.isDirectory() && holds(from.id, to.directory))
    return Error(EINVAL);
  if (to.isDirectory() && holds(to.id, from.directory))
    return Error(ENOTEMPTY);
  if (from.id == to.id && !from.isDescriptor())
    return {};
  if (const Error error = checkRemovable(from))
    return error;
  if (const Error error = to.exists() ? checkRemovable(to) : checkCreatable(to, source.type))
    return error;
  if (to.exists() && source.isDirectory() != to.isDirectory())
    return Error(to.isDirectory() ? EISDIR : ENOTDIR);
  if (source.isDirectory() && from.directory != to.directory && !source.permits(kMayWrite) &&
      !caller_.ignoresPermissions)
    return Error(EACCES);
  return to.isDirectory() ? checkEmpty(to.id) : Error();
}

Error Files::rename(std::string_view from, std::string_view to) {
  Location source, target;
  if (const Error error = PathWalk(*this).locate(from, Follow::No, source))
    return error;
  if (const Error error = PathWalk(*this).locate(to, Follow::No, target))
    return error;
  if (const Error error = PathWalk(*this).checkRename(source, target))
    return error;
  if (source.id != target.id)
    fileSystem_.moveLink(source.directory, source.name, target.directory, target.name, caller_.now());
  return {};
}

Error Files::changeMode(std::string_view path, unsigned mode) {
  const Result<Stat> file = stat(path);
  if (!file)
    return file.error();
  if (file->owner != kUserId && !caller_.ignoresPermissions)
    return Error(EPERM);
  if (!fileSystem_.find(file->id))
    return {}; // A pipe.
  Inode &inode = fileSystem_.edit(file->id);
  inode.mode = static_cast<uint16_t>(mode & 07777);
  inode.changed = caller_.now();
  return {};
}

Error Files::setTimes(std::string_view path, std::optional<Nanoseconds> accessed, std::optional<Nanoseconds> modified,
                      Follow follow) {
  const Result<Stat> file = stat(path, follow);
  if (!file)
    return file.error();
  if (file->owner != kUserId && !file->permits(kMayWrite) && !caller_.ignoresPermissions)
    return Error(EPERM);
  if (!fileSystem_.find(file->id))
    return {}; // A pipe.
  Inode &inode = fileSystem_.edit(file->id);
  inode.accessed = accessed.value_or(inode.accessed);
  inode.modified = modified.value_or(inode.modified);
  inode.changed = caller_.now();
  return {};
}

Error FileSystem::mountOverlay(Files &files, std::string_view hostDirectory, std::string_view path) {
  Result<Ref<HostPath>> top = HostPath::openMount(hostDirectory);
  if (!top)
    return top.error();
  Result<Ref<Inode>> mounted = inspectHost(std::move(*top));
  if (!mounted)
    return mounted.error();
  if (const Error error = files.makeDirectories(path))
    return error;
  const InodeId id = files.stat(path)->id;
  if (!inodes_.find(id))
    return Error(ENOENT);
  if (id == kRootInode)
    return Error(EBUSY);
  // What was there is hidden. It stays in the table, since a process may be inside it.
  Ref<Inode> &slot = inodes_.slot(id);
  (*mounted)->parent = slot->parent;
  (*mounted)->text = slot->text;
  slot = std::move(*mounted);
  return {};
}

} // namespace vshvm
