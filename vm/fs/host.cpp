#include "vm/fs/host.h"

#include "text/chunk.h"
#include "text/strings.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

namespace vshvm {
namespace {

constexpr int kDirectoryFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
constexpr int kFileFlags = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
constexpr unsigned kSetIdBits = S_ISUID | S_ISGID;
constexpr size_t kCallWork = 200, kChangeWork = 5000;

class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor &operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0)
      close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

private:
  int number_ = -1;
};

// A name with a NUL after it.
class CName {
public:
  explicit CName(std::string_view name) { bytes_[(name.empty() ? "." : name).copy(bytes_, NAME_MAX)] = '\0'; }
  operator const char *() const { return bytes_; }

private:
  char bytes_[NAME_MAX + 1];
};

Error errorOf(int status) { return Error(status < 0 ? errno : 0); }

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

timespec toTimespec(std::optional<Nanoseconds> time) {
  if (!time)
    return {0, UTIME_OMIT};
  const bool borrows = *time % kSecond < 0;
  return {*time / kSecond - borrows, *time % kSecond + borrows * kSecond};
}

// It holds a few descriptors, however many files the sandbox has open.
class HostConnection final : public SourceConnection {
public:
  explicit HostConnection(int root) : root_(root) {}

  Error list(std::string_view directory, Vector<DirectoryEntry> &entries) override {
    const Result<int> entered = enter(directory);
    if (!entered)
      return entered.error();
    // Reading moves the offset, and forks share the root's.
    const Descriptor own(directory.empty() ? openat(root_, ".", kDirectoryFlags) : -1);
    const int source = directory.empty() ? own.get() : *entered;
    if (source < 0 || (!own && std::exchange(entered_.back().wasRead, true) && lseek(source, 0, SEEK_SET) < 0))
      return Error(errno);
    const Ref<Block> buffer = Block::make(kChunkSize);
    ssize_t length = 0;
    while ((length = getdents64(source, buffer->data(), buffer->capacity())) > 0) {
      chargeWork(kCallWork + 2 * length);
      if (entries.empty())
        entries.reserve(length / 32);
      for (const char *cursor = buffer->data(); cursor < buffer->data() + length;) {
        const auto *entry = reinterpret_cast<const dirent64 *>(cursor);
        cursor += entry->d_reclen;
        const std::string_view name = entry->d_name;
        const std::optional<FileType> type =
            typeOf(entry->d_type == DT_UNKNOWN ? modeOf(source, entry->d_name) : DTTOIF(entry->d_type));
        if (type && name != "." && name != "..")
          entries.push_back({String(name), *type});
      }
    }
    return errorOf(static_cast<int>(length));
  }

  Error inspect(SourcePath path, SourceFile &file) override {
    chargeWork(kCallWork);
    const Result<int> parent = enter(path.directory);
    if (!parent)
      return parent.error();
    const CName name(path.name);
    struct stat status;
    if (fstatat(*parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      return Error(errno);
    const std::optional<FileType> type = typeOf(status.st_mode);
    if (!type)
      return Error(ENOENT);
    file.type = *type;
    file.mode = status.st_mode & 07777;
    file.links = static_cast<uint32_t>(status.st_nlink);
    file.id = status.st_ino ^ uint64_t { status.st_dev } << 36;
    file.size = static_cast<uint64_t>(status.st_size);
    file.accessed = toNanoseconds(status.st_atim);
    file.modified = toNanoseconds(status.st_mtim);
    file.changed = toNanoseconds(status.st_ctim);
    if (*type == FileType::Symlink) {
      char target[PATH_MAX];
      const ssize_t length = readlinkat(*parent, name, target, sizeof target);
      if (length < 0)
        return Error(errno == EINVAL ? ENOENT : errno);
      file.target.assign(target, static_cast<size_t>(length));
    }
    return {};
  }

  Result<size_t> read(SourcePath path, uint64_t offset, std::span<char> buffer) override {
    const Result<int> file = open(path, O_RDONLY);
    if (!file)
      return file.error();
    ssize_t length = 0;
    while ((length = pread(*file, buffer.data(), buffer.size(), static_cast<off_t>(offset))) < 0)
      if (errno != EINTR)
        return Error(errno);
    return static_cast<size_t>(length);
  }

  Error create(SourcePath path, FileType type, unsigned mode, std::string_view target) override {
    const String terminated(target);
    return change(path, [&](int parent, const char *name) {
      if (type != FileType::Regular)
        return type == FileType::Directory ? mkdirat(parent, name, mode & 01777)
                                           : symlinkat(terminated.c_str(), parent, name);
      // The descriptor is kept, since the mode may not let the file be opened again.
      Descriptor file(openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | kFileFlags, mode & 0777));
      return file ? keep(path, O_WRONLY, std::move(file)) : -1;
    });
  }

  Error link(SourcePath existing, SourcePath path) override {
    return changeBoth(existing, path, [](int from, const char *oldName, int to, const char *newName) {
      return linkat(from, oldName, to, newName, 0);
    });
  }

  Error write(SourcePath path, std::optional<uint64_t> offset, std::string_view bytes) override {
    const Result<int> file = open(path, offset ? O_WRONLY : O_WRONLY | O_APPEND);
    if (!file)
      return file.error();
    for (size_t done = 0; done < bytes.size();) {
      const std::string_view part = bytes.substr(done, 16 * kChunkSize);
      chargeWork(kCallWork + part.size() / 8);
      const ssize_t length = offset ? pwrite(*file, part.data(), part.size(), static_cast<off_t>(*offset + done))
                                    : ::write(*file, part.data(), part.size());
      if (length < 0 && errno != EINTR)
        return Error(errno);
      done += std::max<ssize_t>(length, 0);
    }
    return {};
  }

  Error truncate(SourcePath path, uint64_t size) override {
    chargeWork(kChangeWork);
    const Result<int> file = open(path, O_WRONLY);
    return file ? errorOf(ftruncate(*file, static_cast<off_t>(size))) : file.error();
  }

  Error remove(SourcePath path, bool isDirectory) override {
    return change(path,
                  [&](int parent, const char *name) { return unlinkat(parent, name, isDirectory ? AT_REMOVEDIR : 0); });
  }

  Error rename(SourcePath from, SourcePath to, bool replaces) override {
    closeAll();
    return changeBoth(from, to, [&](int oldParent, const char *oldName, int newParent, const char *newName) {
      // There may be something that the sandbox does not see: a socket, or the same name in another case.
      if (!replaces && modeOf(newParent, newName) != 0) {
        errno = EEXIST;
        return -1;
      }
      return renameat(oldParent, oldName, newParent, newName);
    });
  }

  Error changeMode(SourcePath path, FileType type, unsigned mode) override {
    const unsigned refused = type == FileType::Directory ? S_ISUID : kSetIdBits;
    return atParent(path, [&](int parent, const char *name) {
      return fchmodat(parent, name, mode & ~refused, AT_SYMLINK_NOFOLLOW);
    });
  }

  Error setTimes(SourcePath path, std::optional<Nanoseconds> accessed, std::optional<Nanoseconds> modified) override {
    const timespec times[] = {toTimespec(accessed), toTimespec(modified)};
    return atParent(path,
                    [&](int parent, const char *name) { return utimensat(parent, name, times, AT_SYMLINK_NOFOLLOW); });
  }

  void closeAll() noexcept override {
    entered_.clear();
    for (OpenHostFile &file : files_)
      file.descriptor = {};
  }

private:
  struct OpenHostFile {
    String directory, name;
    int access = 0;
    Descriptor descriptor;

    bool isAt(SourcePath path) const { return descriptor && name == path.name && directory == path.directory; }
  };
  struct EnteredDirectory {
    size_t pathSize; // Its path is that much of enteredPath_.
    Descriptor descriptor;
    bool wasRead = false;
  };
  static constexpr size_t kMostOpenFiles = 4, kMostOpenDirectories = 8;

  // 0 if there is no such file.
  static mode_t modeOf(int parent, const char *name) {
    struct stat status;
    return fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode : 0;
  }

  // A descriptor for the directory, valid until the next call.
  Result<int> enter(std::string_view directory) {
    if (directory.empty())
      return root_;
    const auto leadsThere = [&](size_t size) {
      return directory.starts_with(std::string_view(enteredPath_).substr(0, size)) &&
             (directory.size() == size || directory[size] == '/');
    };
    while (!entered_.empty() && !leadsThere(entered_.back().pathSize))
      entered_.pop_back();
    while (true) {
      const int parent = entered_.empty() ? root_ : entered_.back().descriptor.get();
      const size_t start = entered_.empty() ? 0 : entered_.back().pathSize + 1;
      if (start >= directory.size())
        return parent;
      const std::string_view name = directory.substr(start, directory.find('/', start) - start);
      chargeWork(kCallWork);
      Descriptor next(openat(parent, CName(name), kDirectoryFlags | O_NOFOLLOW));
      if (!next)
        return Error(errno);
      enteredPath_.resize(start, '/');
      if (start > 0)
        enteredPath_.back() = '/';
      enteredPath_ += name;
      if (entered_.size() == kMostOpenDirectories)
        entered_.erase(entered_.begin());
      entered_.push_back({start + name.size(), std::move(next)});
    }
  }

  // For a change. It starts again from the root, in case someone has moved a directory out of the mount.
  template <class Call> Error atParent(SourcePath path, const Call &call) {
    chargeWork(kChangeWork);
    entered_.clear();
    const Result<int> parent = enter(path.directory);
    return parent ? errorOf(call(*parent, CName(path.name))) : parent.error();
  }

  // For a change to what the name stands for.
  template <class Call> Error change(SourcePath path, const Call &call) {
    for (OpenHostFile &file : files_)
      if (file.isAt(path))
        file.descriptor = {};
    return atParent(path, call);
  }

  template <class Call> Error changeBoth(SourcePath from, SourcePath to, const Call &call) {
    Descriptor oldParent;
    const Error error = atParent(from, [&](int parent, const char *) {
      oldParent = Descriptor(fcntl(parent, F_DUPFD_CLOEXEC, 0));
      return oldParent.get();
    });
    return error ? error : change(to, [&](int parent, const char *name) {
      return call(oldParent.get(), CName(from.name), parent, name);
    });
  }

  int keep(SourcePath path, int access, Descriptor descriptor) {
    OpenHostFile &place = files_[nextToClose_++ % kMostOpenFiles];
    place.descriptor = {};
    place.directory = path.directory;
    place.name = path.name;
    place.access = access;
    place.descriptor = std::move(descriptor);
    return place.descriptor.get();
  }

  Result<int> open(SourcePath path, int access) {
    for (OpenHostFile &file : files_)
      if (file.isAt(path) && (file.access == O_RDONLY) == (access == O_RDONLY)) {
        if (file.access != access && fcntl(file.descriptor.get(), F_SETFL, access) != 0)
          return Error(errno);
        file.access = access;
        return file.descriptor.get();
      }
    chargeWork(3 * kCallWork);
    if (access != O_RDONLY)
      entered_.clear();
    const Result<int> parent = enter(path.directory);
    if (!parent)
      return parent.error();
    // The host may have put something else there since it was seen, even between these calls.
    const CName name(path.name);
    if (!S_ISREG(modeOf(*parent, name)))
      return Error(ESTALE);
    Descriptor descriptor(openat(*parent, name, access | kFileFlags));
    if (!descriptor)
      return Error(errno);
    struct stat status;
    if (fstat(descriptor.get(), &status) != 0 || !S_ISREG(status.st_mode))
      return Error(ESTALE);
    // Linux would keep these bits if the host runs as root.
    if (access != O_RDONLY && status.st_mode & kSetIdBits && fchmod(descriptor.get(), status.st_mode & 01777) != 0)
      return Error(errno);
    return keep(path, access, std::move(descriptor));
  }

  const int root_;
  String enteredPath_;
  Vector<EnteredDirectory> entered_; // The last few on the way down, which a walk will come back to.
  OpenHostFile files_[kMostOpenFiles];
  size_t nextToClose_ = 0;
};

class HostDirectory final : public FileSource {
public:
  explicit HostDirectory(Descriptor root) : root_(std::move(root)) { confinesLinks = sharesIds = true; }

  Ref<SourceConnection> connect(FileSystem &, bool) override { return makeRef<HostConnection>(root_.get()); }

private:
  Descriptor root_;
};

} // namespace

Result<Ref<FileSource>> openHostDirectory(std::string_view path) {
  if (contains(path, '\0'))
    return Error(EINVAL);
  const String terminated(path);
  Descriptor root(open(terminated.c_str(), kDirectoryFlags));
  if (!root)
    return Error(errno);
  return Ref<FileSource>(makeRef<HostDirectory>(std::move(root)));
}

} // namespace vshvm
