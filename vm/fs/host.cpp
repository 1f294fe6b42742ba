#include "vm/fs/host.h"

#include "text/strings.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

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
  const auto leadsThere = [&](size_t size) {
    return mount == enteredMount_ && directory.starts_with(std::string_view(enteredPath_).substr(0, size)) &&
           (directory.size() == size || directory[size] == '/');
  };
  while (!entered_.empty() && !leadsThere(entered_.back().pathSize))
    entered_.pop_back();
  enteredMount_ = mount;
  enteredPath_ = directory;
  while (true) {
    const int parent = entered_.empty() ? mount->root.get() : entered_.back().descriptor.get();
    const size_t start = entered_.empty() ? 0 : entered_.back().pathSize + 1;
    if (start >= directory.size())
      return parent;
    const String name(directory.substr(start, directory.find('/', start) - start));
    chargeWork(200);
    HostDescriptor next(openat(parent, name.c_str(), kDirectoryFlags | O_NOFOLLOW));
    if (!next)
      return Error(errno);
    if (entered_.size() == kMostOpenDirectories)
      entered_.erase(entered_.begin());
    entered_.push_back({start + name.size(), std::move(next)});
  }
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
  // Reading moves the offset, and forks share the root's.
  const HostDescriptor own(directory.path.empty() ? openat(*entered, ".", kDirectoryFlags) : -1);
  const int source = directory.path.empty() ? own.get() : *entered;
  if (source < 0 || lseek(source, 0, SEEK_SET) < 0)
    return Error(errno);
  Vector<DirectoryEntry> entries;
  const Ref<Block> buffer = Block::make(kChunkSize);
  ssize_t length = 0;
  while ((length = getdents64(source, buffer->data(), buffer->capacity())) > 0) {
    for (const char *cursor = buffer->data(); cursor < buffer->data() + length;) {
      chargeWork(50);
      const auto *entry = reinterpret_cast<const dirent64 *>(cursor);
      cursor += entry->d_reclen;
      const std::string_view name = entry->d_name;
      struct stat status = {};
      status.st_mode = DTTOIF(entry->d_type);
      if (entry->d_type == DT_UNKNOWN && fstatat(source, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        continue;
      if (const std::optional<FileType> type = typeOf(status.st_mode); type && name != "." && name != "..")
        entries.push_back({String(name), *type});
    }
  }
  if (length < 0)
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
