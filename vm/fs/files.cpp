#include "vm/fs/files.h"

#include "text/strings.h"
#include "vm/fs/path_walk.h"

namespace vshvm {
namespace {

// Among the flags of `open`, when it starts again.
constexpr OpenFlags kIsSecondTry = 1U << 31;

// As with Linux's protected_hardlinks, which Debian turns on.
bool mayLinkTo(const Caller &caller, const Stat &file) {
  const bool isSetId = file.mode & kSetUserId || (file.mode & kSetGroupId && file.mode & 010);
  return caller.credentials.controls(file.owner) ||
         (file.isRegular() && !isSetId && caller.permits(file, kMayRead | kMayWrite));
}

} // namespace

Result<Stat> Files::stat(std::string_view path, Follow follow) {
  Location location{.onlyDescribes = true};
  Result<Stat> file = PathWalk(*this).stat(path, follow, location);
  while (file && location.inode && location.inode->lazy && !location.inode->lazy->knowsSize) [[unlikely]] {
    const Error error = fileSystem_.fetch(location.id);
    location = {};
    file = error ? error : PathWalk(*this).stat(path, follow, location);
  }
  PathWalk(*this).noteLook(location, Look::Attributes);
  return file;
}

Result<Stat> Files::statWithoutSize(std::string_view path, Follow follow) {
  Location location{.onlyDescribes = true};
  Result<Stat> file = PathWalk(*this).stat(path, follow, location);
  PathWalk(*this).noteLook(location, Look::Existence);
  return file;
}

Error Files::access(std::string_view path, unsigned permissions) {
  const Result<Stat> file = statWithoutSize(path);
  if (!file)
    return file.error();
  if (permissions & file->withheld & kMayWrite)
    return Error(EROFS);
  return caller_.permits(*file, permissions) || caller_.ignoresPermissions ? Error() : Error(EACCES);
}

Result<Vector<DirectoryEntry>> Files::list(std::string_view path, std::string_view after, size_t most) {
  Location location;
  if (const Error error = PathWalk(*this).locateExisting(path, Follow::Yes, location))
    return error;
  Vector<DirectoryEntry> entries;
  if (!location.inode && !location.isComputed())
    return entries;
  if (!location.isDirectory())
    return Error(ENOTDIR);
  if (location.inode && !PathWalk(*this).permits(*location.inode, kMayRead))
    return Error(EACCES);
  if (!location.inode || location.inode->holdsComputedFiles())
    return PathWalk(*this).listComputed(location, after, most);
  if (location.inode->origin)
    if (const Error error = fileSystem_.mounts_->list(location.id))
      return error;
  fileSystem_.find(location.id)->entries.visitAfter(NameProbe(after), [&](const auto &entry) {
    if (location.place.node && location.place.child(entry.key.text).isHidden) [[unlikely]]
      return true;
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
  if (location.isComputed() && ComputedId(location.id).type() == FileType::Symlink) {
    const Result<Chunk> target = PathWalk(*this).readComputed(location.id);
    if (!target)
      return target.error();
    return String(target->view());
  }
  if (!location.inode || location.inode->type != FileType::Symlink)
    return Error(EINVAL);
  PathWalk(*this).noteLook(location, Look::Contents);
  return location.inode->text;
}

Error Files::changeDirectory(std::string_view path) {
  const Result<Stat> directory = statWithoutSize(path);
  if (!directory)
    return directory.error();
  if (!directory->isDirectory())
    return Error(ENOTDIR);
  if (!caller_.permits(*directory, kMayExecute) && !caller_.ignoresPermissions)
    return Error(EACCES);
  caller_.directory = directory->id;
  return {};
}

Result<Opened> Files::open(std::string_view path, OpenFlags flags, unsigned mode) {
  const bool creates = flags & kOpenCreate, isExclusive = creates && flags & kOpenExclusive;
  // The host may have made or removed the file since it was looked up.
  const auto retry = [&](Error error) -> Result<Opened> {
    if (!fileSystem_.mounts_ || !creates || isExclusive || flags & kIsSecondTry ||
        !(error.is(EEXIST) || error.is(ENOENT)))
      return error;
    fileSystem_.refresh();
    return open(path, flags | kIsSecondTry, mode);
  };
  Location location;
  const auto locate = [&] {
    if (isExclusive)
      return PathWalk(*this).locateNew(path, location);
    if (creates)
      return PathWalk(*this).locate(path, Follow::Yes, location);
    return PathWalk(*this).locateExisting(path, Follow::Yes, location);
  };
  if (const Error error = locate()) {
    PathWalk(*this).noteLook(location, Look::Existence);
    return error;
  }
  if (isExclusive)
    PathWalk(*this).noteLook(location, location.exists() ? Look::Existence : Look::Claim);
  if (creates && location.endsInSlash)
    return Error(EISDIR);
  if (!location.exists() || isExclusive) {
    const Result<InodeId> id = PathWalk(*this).create(location, FileType::Regular, mode, {});
    if (!id)
      return retry(id.error());
    if (isExclusive && fileSystem_.mounts_)
      fileSystem_.mounts_->noteClaim(location.directory);
    const bool startsEmpty = flags & kOpenTruncate || isExclusive;
    if (startsEmpty && fileSystem_.mounts_ && fileSystem_.mounts_->mergesCalls(*fileSystem_.find(*id)))
      if (const Error error = fileSystem_.truncate(*id, 0, caller_.now()))
        return error;
    return Opened{.id = *id, .withheld = location.place.withheld};
  }
  if (location.isComputed())
    return PathWalk(*this).openComputed(location, flags);
  if (!location.inode)
    return Error(ENOENT);
  const Inode &inode = *location.inode;
  const bool writes = flags & (kOpenWrite | kOpenTruncate);
  if (inode.isDirectory() && (writes || creates))
    return Error(EISDIR);
  const uint8_t withheld = inode.mount || fileSystem_.policy ? PathWalk(*this).withheldAt(location) : 0;
  if (writes && withheld & kMayWrite)
    return Error(EROFS);
  if (!PathWalk(*this).permits(inode, (flags & kOpenRead ? kMayRead : 0) | (writes ? kMayWrite : 0)))
    return Error(EACCES);
  if (inode.type == FileType::Socket)
    return Error(ENXIO);
  const Opened opened{location.id, inode.type, inode.isDirectory() ? Device::None : inode.device, withheld};
  if (flags & kOpenTruncate && opened.type == FileType::Regular) {
    if (caller_.ignoresPermissions)
      fileSystem_.yieldToAccount(location.id);
    else if (!caller_.credentials.isRoot())
      fileSystem_.dropSetIdBits(location.id);
    if (const Error error = fileSystem_.truncate(location.id, 0, caller_.now()))
      return retry(error);
  } else if (inode.lazy) [[unlikely]] {
    checkStack();
    const Error error = fileSystem_.fetch(location.id);
    return error ? error : open(path, flags, mode);
  }
  return opened;
}

Error Files::makeDirectory(std::string_view path, unsigned mode) {
  return PathWalk(*this).create(path, FileType::Directory, mode).error();
}

Error Files::makeDirectories(std::string_view path) {
  Error error = makeDirectory(path);
  if (error.is(ENOENT)) {
    for (size_t end = path.find('/', 1); end != kNotFound; end = path.find('/', end + 1)) {
      error = makeDirectory(path.substr(0, end));
      if (error && !error.is(EEXIST))
        return error;
    }
    error = makeDirectory(path);
  }
  return error.is(EEXIST) && statWithoutSize(path)->isDirectory() ? Error() : error;
}

Error Files::makeFifo(std::string_view path, unsigned mode) {
  return PathWalk(*this).create(path, FileType::Fifo, mode).error();
}

Error Files::makeSocket(std::string_view path, unsigned mode) {
  return PathWalk(*this).create(path, FileType::Socket, mode).error();
}

Error Files::makeDevice(std::string_view path, Device device, unsigned mode) {
  CHECK(device != Device::None && device <= Device::Terminal);
  const Result<InodeId> id = PathWalk(*this).create(path, FileType::Device, mode);
  if (id)
    fileSystem_.edit(*id).device = device;
  return id.error();
}

Error Files::symlink(std::string_view target, std::string_view path) {
  if (target.empty() || target.size() > kLongestPath)
    return Error(target.empty() ? ENOENT : ENAMETOOLONG);
  return PathWalk(*this).create(path, FileType::Symlink, 0777, target).error();
}

Error Files::link(std::string_view existing, std::string_view path) {
  PathWalk walk(*this);
  Location source, target;
  const Result<Stat> file = walk.stat(existing, Follow::No, source);
  if (!file)
    return file.error();
  if (const Error error = walk.locateNew(path, target))
    return error;
  walk.noteLook(target, Look::Existence);
  if (const Error error = walk.checkCreatable(target, file->type))
    return error;
  // A name in a place with fewer rules would be a way round them.
  if (!fileSystem_.inodes_.find(source.id) || file->mount != fileSystem_.find(target.directory)->mount ||
      source.place.withheld & ~target.place.withheld & kMayWrite)
    return Error(EXDEV);
  if (file->isDirectory() || !(caller_.ignoresPermissions || mayLinkTo(caller_, *file)))
    return Error(EPERM);
  if (walk.goesThrough(target.directory))
    return fileSystem_.mounts_->link(source.directory, source.name, target.directory, target.name);
  walk.keep(source.id);
  fileSystem_.addLink(target.directory, target.name, source.id, caller_.now());
  return {};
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
  return PathWalk(*this).remove(location);
}

Error Files::removeDirectory(std::string_view path) {
  Location location;
  if (const Error error = PathWalk(*this).locate(path, Follow::No, location))
    return error;
  if (location.name.empty())
    return Error(EBUSY);
  if (!location.isOrdinary())
    return Error(location.name == "." ? EINVAL : ENOTEMPTY);
  if (const Error error = PathWalk(*this).checkRemovable(location))
    return error;
  if (!location.isDirectory())
    return Error(ENOTDIR);
  if (const Error error = PathWalk(*this).checkEmpty(location.id))
    return error;
  if (const Error error = PathWalk(*this).remove(location))
    return error;
  if (location.id == caller_.directory) {
    fileSystem_.removedDirectory_ = location.id;
    fileSystem_.removedDirectoryParent_ = location.directory;
  }
  return {};
}

Error Files::rename(std::string_view from, std::string_view to) {
  const Error error = PathWalk(*this).rename(from, to, Replace::Yes);
  if (!error.is(EEXIST) || !fileSystem_.mounts_)
    return error;
  fileSystem_.refresh(); // The host has made the file since it was looked up.
  return PathWalk(*this).rename(from, to, Replace::Yes);
}

} // namespace vshvm
