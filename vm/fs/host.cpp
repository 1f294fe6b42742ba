#include "vm/fs/host.h"

#include "text/strings.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>

namespace vshvm {
namespace {

constexpr int kDirectoryFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

std::optional<FileType> typeOf(mode_t mode) {
  switch (mode & S_IFMT) {
  case S_IFREG: return FileType::Regular;
  case S_IFDIR: return FileType::Directory;
  case S_IFLNK: return FileType::Symlink;
  default: return std::nullopt;
  }
}

Nanoseconds toNanoseconds(const timespec &time) {
  constexpr int64_t kLastSecond = INT64_MAX / kSecond - 1;
  return std::clamp<int64_t>(time.tv_sec, -kLastSecond, kLastSecond) * kSecond + time.tv_nsec;
}

} // namespace

HostDescriptor::~HostDescriptor() {
  if (number_ >= 0)
    ::close(number_);
}

Result<Ref<HostPath>> HostPath::openMount(std::string_view directory) {
  Ref<HostPath> top = makeRef<HostPath>();
  top->mount = makeRef<HostMount>();
  const String name(directory);
  top->mount->root = HostDescriptor(::open(name.c_str(), kDirectoryFlags));
  if (!top->mount->root)
    return Error(errno);
  return top;
}

Ref<HostPath> HostPath::child(std::string_view name) const {
  Ref<HostPath> inner = makeRef<HostPath>();
  inner->mount = mount;
  inner->path = concat(path, path.empty() ? "" : "/", name);
  return inner;
}

// A descriptor for the directory, valid until the next call.
Result<int> HostReader::enter(const Ref<HostMount> &mount, std::string_view directory) {
  if (directory.empty())
    return mount->root.get();
  const bool isBelow = entered_ && mount == enteredMount_ && directory.starts_with(enteredPath_) &&
                       (directory.size() == enteredPath_.size() || directory[enteredPath_.size()] == '/');
  if (isBelow && directory.size() == enteredPath_.size())
    return entered_.get();
  String path(directory);
  HostDescriptor current;
  int parent = isBelow ? entered_.get() : mount->root.get();
  for (const std::string_view part : split(directory.substr(isBelow ? enteredPath_.size() + 1 : 0), '/')) {
    const String name(part);
    chargeWork(200);
    HostDescriptor next(openat(parent, name.c_str(), kDirectoryFlags | O_NOFOLLOW));
    if (!next)
      return Error(errno);
    current = std::move(next);
    parent = current.get();
  }
  enteredMount_ = mount;
  enteredPath_ = std::move(path);
  entered_ = std::move(current);
  return parent;
}

Result<int> HostReader::enterParent(const HostPath &file, const char *&name) {
  const size_t slash = file.path.rfind('/');
  name = file.path.empty() ? "." : file.path.c_str() + (slash + 1);
  return enter(file.mount, std::string_view(file.path).substr(0, slash == kNotFound ? 0 : slash));
}

Result<Vector<DirectoryEntry>> HostReader::list(const HostPath &directory) {
  const Result<int> entered = enter(directory.mount, directory.path);
  if (!entered)
    return entered.error();
  // A description of its own, since reading moves the offset and forks share the root's.
  HostDescriptor own(openat(*entered, ".", kDirectoryFlags));
  const std::unique_ptr<DIR, int (*)(DIR *)> stream(own ? fdopendir(own.get()) : nullptr, closedir);
  if (!stream)
    return Error(errno);
  own.release();
  Vector<DirectoryEntry> entries;
  for (errno = 0; const dirent *entry = readdir(stream.get()); errno = 0) {
    chargeWork(50);
    const std::string_view name = entry->d_name;
    struct stat status = {};
    status.st_mode = DTTOIF(entry->d_type);
    if (entry->d_type == DT_UNKNOWN && fstatat(*entered, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (const std::optional<FileType> type = typeOf(status.st_mode); type && name != "." && name != "..")
      entries.push_back({String(name), *type});
  }
  if (errno != 0)
    return Error(errno);
  return entries;
}

Result<HostFile> HostReader::inspect(const HostPath &file) {
  chargeWork(200);
  const char *name = nullptr;
  const Result<int> parent = enterParent(file, name);
  if (!parent)
    return parent.error();
  struct stat status = {};
  if (fstatat(*parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
    return Error(errno);
  const std::optional<FileType> type = typeOf(status.st_mode);
  if (!type)
    return Error(ENOENT);
  HostFile found;
  found.stat.type = *type;
  found.stat.mode = status.st_mode & 07777;
  found.stat.links = static_cast<uint32_t>(status.st_nlink);
  found.stat.size = static_cast<uint64_t>(status.st_size);
  found.stat.accessed = toNanoseconds(status.st_atim);
  found.stat.modified = toNanoseconds(status.st_mtim);
  found.stat.changed = toNanoseconds(status.st_ctim);
  if (*type == FileType::Symlink) {
    char target[PATH_MAX];
    const ssize_t length = readlinkat(*parent, name, target, sizeof target);
    if (length < 0)
      return Error(errno);
    found.target.assign(target, static_cast<size_t>(length));
  }
  return found;
}

Result<HostReader::OpenHostFile *> HostReader::open(InodeId id, const HostPath &file) {
  for (OpenHostFile &candidate : files_)
    if (candidate.id == id)
      return &candidate;
  chargeWork(600);
  const char *name = nullptr;
  const Result<int> parent = enterParent(file, name);
  if (!parent)
    return parent.error();
  // The host may have put something else there since it was listed, even between these calls.
  struct stat status = {};
  if (fstatat(*parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
    return Error(ESTALE);
  HostDescriptor descriptor(openat(*parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!descriptor)
    return Error(errno);
  if (fstat(descriptor.get(), &status) != 0 || !S_ISREG(status.st_mode))
    return Error(ESTALE);
  OpenHostFile *place = std::find_if(files_, std::end(files_), [](const OpenHostFile &other) { return !other.id; });
  if (place == std::end(files_))
    place = &files_[nextToClose_++ % kMostOpenFiles];
  *place = {id, std::move(descriptor)};
  return place;
}

Result<Chunk> HostReader::read(InodeId id, const HostPath &file, uint64_t offset, uint64_t size) {
  const Result<OpenHostFile *> opened = open(id, file);
  if (!opened)
    return opened.error();
  OpenHostFile &source = **opened;
  if (offset < source.windowOffset || offset - source.windowOffset >= source.window.size()) {
    source.window = {};
    Ref<Block> block = Block::make(std::min<uint64_t>(size, kChunkSize));
    ssize_t length = 0;
    while ((length = pread(source.descriptor.get(), block->data(), block->capacity(), static_cast<off_t>(offset))) < 0)
      if (errno != EINTR)
        return Error(errno);
    const std::string_view bytes(block->data(), static_cast<size_t>(length));
    source.window = Chunk(std::move(block), bytes);
    source.windowOffset = offset;
  }
  return source.window.slice(offset - source.windowOffset, size);
}

void HostReader::close(InodeId id) noexcept {
  for (OpenHostFile &file : files_)
    if (file.id == id)
      file = {};
}

} // namespace vshvm
