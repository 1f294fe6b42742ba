#include "host/files/directory.h"

#include "base/switches.h"
#include "host/files/database_guard.h"
#include "host/files/file.h"
#include "host/files/lookahead.h"
#include "host/files/parking.h"
#include "host/files/read_ahead.h"
#include "host/files/scout.h"
#include "text/paths.h"
#include "text/strings.h"
#include "vm/fs/file_system.h"
#include "vm/fs/host_gate.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

namespace vshvm {
namespace {

constexpr unsigned kSetIdBits = S_ISUID | S_ISGID;

// A name with a NUL after it.
class CName {
public:
  explicit CName(std::string_view name) { bytes_[(name.empty() ? "." : name).copy(bytes_, NAME_MAX)] = '\0'; }
  operator const char *() const { return bytes_; }

private:
  char bytes_[NAME_MAX + 1];
};

timespec toTimespec(std::optional<Nanoseconds> time) {
  if (!time)
    return {0, UTIME_OMIT};
  const bool borrows = *time % kSecond < 0;
  return {*time / kSecond - borrows, *time % kSecond + borrows * kSecond};
}

bool isGuardedFile(int parent, const char *name) {
  SourceFile file;
  return DatabaseGuard::isAnyActive() && !describeHostFile(parent, name, file) && DatabaseGuard::guardsFile(file.id);
}

// Whether making, moving or removing that name could harm a database that this process has open.
bool isGuardedName(int parent, const char *name) {
  if (!DatabaseGuard::isAnyActive())
    return false;
  SourceFile file;
  if (!describeHostFile(parent, name, file))
    return DatabaseGuard::guardsFile(file.id) || DatabaseGuard::guardsDirectory(file.id);
  return !describeHostFile(parent, "", file) && DatabaseGuard::guardsName(file.id, name);
}

// As a system call does.
int failWith(int code) {
  errno = code;
  return -1;
}

// Besides the files that it is asked to hold, it has a few descriptors, however many files the sandbox has open.
class HostConnection final : public SourceConnection {
public:
  HostConnection(FileSystem &files, int root) : files_(files), root_(root) {}

  Error list(std::string_view directory, Vector<DirectoryEntry> &entries) override {
    const Result<int> entered = enter(directory);
    if (!entered)
      return entered.error();
    // Reading moves the offset, and forks share the root's.
    const Descriptor own(directory.empty() ? openIn(root_, ".", kHostDirectoryFlags) : -1);
    const int source = directory.empty() ? own.get() : *entered;
    const uint64_t glancedId = directory.empty() ? 0 : std::exchange(entered_.back().glancedId, 0);
    const Glance *glance = glancedId && scout_ ? scout_->lastRead(glancedId) : nullptr;
    if (source < 0 ||
        (!own && std::exchange(entered_.back().wasRead, true) && !glance && lseek(source, 0, SEEK_SET) < 0))
      return Error(errno);
    const Ref<Block> buffer = Block::make(kChunkSize);
    for (;; glance = nullptr) {
      const ListingPart part = glance ? glance->firstPart : ListingPart::read(source, {buffer->data(), kChunkSize});
      addEntries(source, {(glance ? glance->buffer : buffer)->data(), part.size}, entries);
      chargeWork(kHostCallWork + 2 * part.size);
      if (part.isLast)
        return part.error;
    }
  }

  Error inspect(SourcePath path, SourceFile &file) override {
    chargeWork(kHostCallWork);
    if (path.held)
      return describeHostFile(heldAt(path)->descriptor(), "", file);
    const Result<int> parent = enter(path.directory);
    if (!parent)
      return parent.error();
    if (const Glance *glance = path.mayBeForeseen && scout_ ? scout_->find(*parent, path.name) : nullptr) {
      file = glance->file;
      return {};
    }
    const CName name(path.name);
    if (const Error error = describeHostFile(*parent, name, file))
      return error;
    if (file.type == FileType::Symlink) {
      char target[PATH_MAX];
      const ssize_t length = readlinkat(*parent, name, target, sizeof target);
      if (length < 0)
        return Error(errno == EINVAL ? ENOENT : errno);
      file.target.assign(target, static_cast<size_t>(length));
    }
    return {};
  }

  Result<size_t> read(SourcePath path, uint64_t offset, std::span<char> buffer) override {
    const Result<Ref<HostFile>> file = reach(path, /*writes=*/false);
    return file ? (*file)->read(offset, buffer) : file.error();
  }

  Result<size_t> readBlock(SourcePath path, uint64_t offset, Ref<Block> &block) override {
    const Result<Ref<HostFile>> file = reach(path, /*writes=*/false);
    if (!file)
      return file.error();
    const size_t size = block->capacity();
    const Glance *glance = offset == 0 && scout_ ? scout_->lastRead((*file)->identity.id) : nullptr;
    if (glance && glance->firstPart.size == size) {
      std::memcpy(block->data(), glance->buffer->data(), size);
      return size_t{size};
    }
    if (size == kChunkSize && takeReadAhead(*file, offset, block))
      return size_t{size};
    return (*file)->read(offset, {block->data(), size});
  }

  void foresee(SourcePath path, FileType type) override {
    constexpr size_t kSmallTree = 64;
    if (++foreseenCount_ <= bufferSize(kSmallTree) || !takesQuickPaths())
      return;
    if (!scout_)
      scout_ = std::make_unique<Scout>();
    if (const int parent = findEntered(path.directory); parent >= 0)
      scout_->send(helpers(), parent, path.name, type == FileType::Directory);
  }

  uint64_t holeAt(SourcePath path, uint64_t offset, uint64_t size) override {
    const Result<Ref<HostFile>> file = reach(path, /*writes=*/false);
    return file ? (*file)->holeAt(offset, size) : 0;
  }

  Result<Ref<HeldFile>> hold(SourcePath path, bool writes, SourceFile &file) override {
    Result<Ref<HostFile>> opened = open(path, writes, file);
    if (!opened)
      return opened.error();
    return Ref<HeldFile>(std::move(*opened));
  }

  Ref<HeldFile> holdAgain(SourceIdentity identity, bool writes) override { return findRecent(identity, writes); }

  void expectDirectory(std::string_view path, SourceIdentity identity) override {
    expectedPath_ = path;
    expected_ = identity;
  }

  Result<Ref<SourceLock>> makeLock(SourcePath path, LockKind kind) override {
    SourceFile file;
    if (const Error error = inspect(path, file))
      return error;
    if (file.type == FileType::Symlink || !path.identity.agreesWith(file.identity()))
      return Error(ESTALE);
    if (DatabaseGuard::guardsFile(file.id))
      return Error(EBUSY);
    const Result<int> parent = enter(path.directory);
    Result<Ref<SourceLock>> lock =
        parent ? makeHostLock(kind, file.id, *parent, CName(path.name), O_NOFOLLOW) : parent.error();
    if (lock || !path.held)
      return lock;
    // A lock needs an open-file description of its own, and only /proc gives one for a file that has lost its name.
    return makeHostLock(kind, file.id, AT_FDCWD, concat("/proc/self/fd/", heldAt(path)->descriptor()).c_str(), 0);
  }

  Error create(SourcePath path, FileType type, unsigned mode, Owner, std::string_view target) override {
    const String terminated(target);
    Descriptor made;
    const Error error = change(path, [&](int parent, const char *name) {
      if (type != FileType::Regular)
        return type == FileType::Directory ? mkdirat(parent, name, mode & 01777)
                                           : symlinkat(terminated.c_str(), parent, name);
      made = Descriptor(openIn(parent, name, O_RDWR | O_CREAT | O_EXCL | kHostFileFlags, mode & 0777));
      return made.get();
    });
    // The descriptor is kept, since the mode may not let the file be opened again.
    SourceFile file;
    return made ? keep(std::move(made), O_RDWR, file).error() : error;
  }

  Error link(SourcePath existing, SourcePath path) override {
    return changeBoth(existing, path, [](int from, const char *oldName, int to, const char *newName) {
      return linkat(from, oldName, to, newName, 0);
    });
  }

  Error write(SourcePath path, std::optional<uint64_t> offset, std::string_view bytes) override {
    const Result<Ref<HostFile>> file = reach(path, /*writes=*/true);
    return file ? (*file)->write(offset, bytes) : file.error();
  }

  Error truncate(SourcePath path, uint64_t size) override {
    const Result<Ref<HostFile>> file = reach(path, /*writes=*/true);
    return file ? (*file)->truncate(size) : file.error();
  }

  Error remove(SourcePath path, bool isDirectory) override {
    closeAll();
    return change(path,
                  [&](int parent, const char *name) { return unlinkat(parent, name, isDirectory ? AT_REMOVEDIR : 0); });
  }

  Error rename(SourcePath from, SourcePath to, bool replaces) override {
    closeAll();
    return changeBoth(from, to, [&](int oldParent, const char *oldName, int newParent, const char *newName) {
      if (replaces)
        return renameat(oldParent, oldName, newParent, newName);
      // There may be something that the sandbox has not seen: a new file, a socket, or the same name in another case.
      const int status = renameat2(oldParent, oldName, newParent, newName, RENAME_NOREPLACE);
      const bool lacksFlag = status != 0 && (errno == EINVAL || errno == ENOSYS);
      if (!lacksFlag)
        return status;
      return modeOf(newParent, newName) != 0 ? failWith(EEXIST) : renameat(oldParent, oldName, newParent, newName);
    });
  }

  Error changeMode(SourcePath path, FileType type, unsigned mode) override {
    const unsigned refused = type == FileType::Directory ? S_ISUID : kSetIdBits;
    if (path.held) {
      chargeWork(kHostChangeWork);
      noteHostChange();
      const HostFile &file = *heldAt(path);
      return DatabaseGuard::guardsFile(file.identity.id) ? Error(EBUSY)
                                                         : errorOf(fchmod(file.descriptor(), mode & ~refused));
    }
    return atParent(path, [&](int parent, const char *name) {
      if (isGuardedFile(parent, name))
        return failWith(EBUSY);
      return fchmodat(parent, name, mode & ~refused, AT_SYMLINK_NOFOLLOW);
    });
  }

  Error setTimes(SourcePath path, std::optional<Nanoseconds> accessed, std::optional<Nanoseconds> modified) override {
    const timespec times[] = {toTimespec(accessed), toTimespec(modified)};
    if (path.held) {
      chargeWork(kHostChangeWork);
      noteHostChange();
      return errorOf(futimens(heldAt(path)->descriptor(), times));
    }
    return atParent(path,
                    [&](int parent, const char *name) { return utimensat(parent, name, times, AT_SYMLINK_NOFOLLOW); });
  }

  void closeAll() noexcept override {
    stopLookingAhead();
    foreseenCount_ = 0;
    lacksDescriptors_ = false;
    entered_.clear();
    for (Ref<HostFile> &file : recentFiles_)
      file = nullptr;
    closeUnlockedParked();
  }

private:
  struct EnteredDirectory {
    size_t pathSize; // Its path is that much of enteredPath_.
    Descriptor descriptor;
    bool wasRead = false;
    uint64_t glancedId = 0; // Its id, while it has been read only by the scout.
  };
  static constexpr size_t kMostOpenFiles = 4, kMostOpenDirectories = 8, kMostReadsAhead = 2;

  static HostFile *heldAt(SourcePath path) { return static_cast<HostFile *>(path.held); }

  // 0 if there is no such file.
  static mode_t modeOf(int parent, const char *name) {
    struct stat status;
    return fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode : 0;
  }

  static void addEntries(int directory, std::string_view records, Vector<DirectoryEntry> &entries) {
    if (entries.empty())
      entries.reserve(records.size() / 32);
    for (const char *cursor = records.data(); cursor < records.data() + records.size();) {
      const auto *entry = reinterpret_cast<const dirent64 *>(cursor);
      cursor += entry->d_reclen;
      const std::string_view name = entry->d_name;
      const std::optional<FileType> type =
          typeOfHostFile(entry->d_type == DT_UNKNOWN ? modeOf(directory, entry->d_name) : DTTOIF(entry->d_type));
      if (type && name != "." && name != "..")
        entries.push_back({String(name), *type});
    }
  }

  // As openat. If the host has no descriptor left, it stops looking ahead, which holds some.
  int openIn(int parent, const char *name, int flags, unsigned mode = 0) {
    const int descriptor = openat(parent, name, flags, mode);
    if (descriptor >= 0 || (errno != EMFILE && errno != ENFILE) || std::exchange(lacksDescriptors_, true))
      return descriptor;
    stopLookingAhead();
    return openat(parent, name, flags, mode);
  }

  void stopLookingAhead() noexcept {
    scout_ = nullptr;
    for (std::unique_ptr<ReadAhead> &ahead : readsAhead_)
      ahead = nullptr;
  }

  HelperThreads *helpers() const { return files_.gate && !lacksDescriptors_ ? files_.gate->helpers() : nullptr; }

  // It starts reading ahead once enough of a file has been read in order.
  bool takeReadAhead(const Ref<HostFile> &file, uint64_t offset, Ref<Block> &block) {
    constexpr size_t kLongRun = 8 * kChunkSize;
    if (std::exchange(file->runEnd, offset + kChunkSize) != offset)
      file->runStart = offset;
    for (std::unique_ptr<ReadAhead> &ahead : readsAhead_) {
      if (!ahead || ahead->file() != file.get())
        continue;
      if (ahead->take(offset, block))
        return true;
      ahead = nullptr;
      file->runStart = offset;
    }
    if (offset - file->runStart >= bufferSize(kLongRun) && helpers()) {
      file->runStart = offset;
      readsAhead_[nextReadAhead_++ % kMostReadsAhead] = std::make_unique<ReadAhead>(*helpers(), file, file->runEnd);
    }
    return false;
  }

  // Negative unless that directory is open.
  int findEntered(std::string_view directory) const {
    if (directory.empty())
      return root_;
    for (const EnteredDirectory &entered : entered_)
      if (entered.pathSize == directory.size() && enteredPath_.starts_with(directory))
        return entered.descriptor.get();
    return -1;
  }

  void leave(size_t index) {
    if (scout_)
      scout_->forget(entered_[index].descriptor.get());
    entered_.erase(entered_.begin() + static_cast<ptrdiff_t>(index));
  }

  void leaveAll() {
    while (!entered_.empty())
      leave(entered_.size() - 1);
  }

  bool isExpected(int directory) const {
    SourceFile file;
    return !describeHostFile(directory, "", file) && expected_.agreesWith(file.identity());
  }

  // A descriptor for the directory, valid until the next call.
  Result<int> enter(std::string_view directory) {
    if (directory.empty())
      return root_;
    while (!entered_.empty() &&
           !isWithin(std::string_view(enteredPath_).substr(0, entered_.back().pathSize), directory))
      leave(entered_.size() - 1);
    while (true) {
      const int parent = entered_.empty() ? root_ : entered_.back().descriptor.get();
      const size_t start = entered_.empty() ? 0 : entered_.back().pathSize + 1;
      if (start >= directory.size())
        return parent;
      const std::string_view name = directory.substr(start, directory.find('/', start) - start);
      chargeWork(kHostCallWork);
      Glance *glance = scout_ ? scout_->lastFound(parent, name, /*isDirectory=*/true) : nullptr;
      const uint64_t glancedId = glance ? glance->file.id : 0;
      Descriptor next = glance ? std::move(glance->descriptor)
                               : Descriptor(openIn(parent, CName(name), kHostDirectoryFlags | O_NOFOLLOW));
      const std::string_view reached = directory.substr(0, start + name.size());
      if (!next)
        return Error(meansGone(Error(errno)) && isWithin(reached, expectedPath_) && isWithin(expectedPath_, directory)
                         ? ESTALE
                         : errno);
      if (reached == expectedPath_ && !isExpected(next.get()))
        return Error(ESTALE);
      enteredPath_.resize(start, '/');
      if (start > 0)
        enteredPath_.back() = '/';
      enteredPath_ += name;
      if (entered_.size() == kMostOpenDirectories)
        leave(0);
      entered_.push_back({start + name.size(), std::move(next), glancedId != 0, glancedId});
    }
  }

  // For a change. It starts again from the root, in case someone has moved a directory out of the mount.
  template <class Call> Error atParent(SourcePath path, const Call &call) {
    chargeWork(kHostChangeWork);
    noteHostChange();
    leaveAll();
    if (expectedPath_.ends_with(path.name) && path.joined() == expectedPath_) // As in `chmod 700 .`.
      if (const Error error = enter(expectedPath_).error())
        return error;
    const Result<int> parent = enter(path.directory);
    return parent ? errorOf(call(*parent, CName(path.name))) : parent.error();
  }

  // For a change to what the name stands for.
  template <class Call> Error change(SourcePath path, const Call &call) {
    return atParent(path, [&](int parent, const char *name) {
      return isGuardedName(parent, name) ? failWith(EBUSY) : call(parent, name);
    });
  }

  template <class Call> Error changeBoth(SourcePath from, SourcePath to, const Call &call) {
    Descriptor oldParent;
    const Error error = change(from, [&](int parent, const char *) {
      oldParent = Descriptor(fcntl(parent, F_DUPFD_CLOEXEC, 0));
      return oldParent.get();
    });
    return error ? error : change(to, [&](int parent, const char *name) {
      return call(oldParent.get(), CName(from.name), parent, name);
    });
  }

  Result<Ref<HostFile>> keep(Descriptor descriptor, int access, SourceFile &file) {
    const Result<Ref<HostFile>> opened = HostFile::adopt(std::move(descriptor), access, file);
    return opened ? keep(*opened) : opened;
  }

  Ref<HostFile> keep(Ref<HostFile> file) {
    Ref<HostFile> oldest = std::exchange(recentFiles_[nextToClose_++ % kMostOpenFiles], file);
    if (scout_ && oldest && !oldest->isShared() && !oldest->allows(/*writing=*/true))
      scout_->retire(std::move(oldest));
    return file;
  }

  Ref<HostFile> findRecent(SourceIdentity identity, bool writes) const {
    for (const Ref<HostFile> &file : recentFiles_)
      if (file && file->identity.agreesWith(identity) && file->allows(writes))
        return file;
    return nullptr;
  }

  // The file that has the name now.
  Result<Ref<HostFile>> open(SourcePath path, bool writes, SourceFile &file) {
    if (path.inspectedId)
      return openAnew(path, path.inspectedId, writes, file);
    // The host may have put something else there since it was seen, even between these calls.
    if (const Error error =
            inspect({.directory = path.directory, .name = path.name, .mayBeForeseen = path.mayBeForeseen}, file))
      return path.identity.id && meansGone(error) ? Error(ESTALE) : error;
    if (file.type != FileType::Regular || !path.identity.agreesWith(file.identity()))
      return Error(ESTALE);
    if (writes && DatabaseGuard::guardsFile(file.id))
      return Error(EBUSY);
    if (Ref<HostFile> recent = findRecent(file.identity(), writes))
      return recent;
    return openAnew(path, file.id, writes, file);
  }

  Result<Ref<HostFile>> openAnew(SourcePath path, uint64_t likelyId, bool writes, SourceFile &file) {
    int access = writes ? O_RDWR : O_RDONLY;
    if (Descriptor parked = takeParked(likelyId, access))
      return keep(std::move(parked), access, file);
    chargeWork(2 * kHostCallWork);
    if (writes)
      leaveAll();
    const Result<int> parent = enter(path.directory);
    if (!parent)
      return parent.error();
    if (Glance *glance =
            path.mayBeForeseen && scout_ ? scout_->lastFound(*parent, path.name, /*isDirectory=*/false) : nullptr;
        glance && glance->file.id == likelyId) {
      file = glance->file;
      return keep(makeRef<HostFile>(std::move(glance->descriptor), O_RDONLY, file));
    }
    const CName name(path.name);
    Descriptor descriptor(openIn(*parent, name, access | kHostFileFlags));
    if (!descriptor && writes && errno == EACCES) {
      access = O_WRONLY;
      descriptor = Descriptor(openIn(*parent, name, access | kHostFileFlags));
    }
    if (!descriptor)
      return Error(errno);
    Result<Ref<HostFile>> opened = keep(std::move(descriptor), access, file);
    return opened && path.identity.id && path.identity.id != file.id ? Error(ESTALE) : opened;
  }

  // The file that the path means.
  Result<Ref<HostFile>> reach(SourcePath path, bool writes) {
    if (path.held && heldAt(path)->allows(writes))
      return Ref<HostFile>::share(heldAt(path));
    if (Ref<HostFile> recent = path.identity.id ? findRecent(path.identity, writes) : nullptr)
      return recent;
    SourceFile file;
    return open(path, writes, file);
  }

  FileSystem &files_;
  const int root_;
  String expectedPath_;
  SourceIdentity expected_;
  String enteredPath_;
  Vector<EnteredDirectory> entered_; // The last few on the way down, which a walk will come back to.
  Ref<HostFile> recentFiles_[kMostOpenFiles];
  size_t nextToClose_ = 0;
  std::unique_ptr<ReadAhead> readsAhead_[kMostReadsAhead];
  size_t nextReadAhead_ = 0, foreseenCount_ = 0;
  bool lacksDescriptors_ = false;
  std::unique_ptr<Scout> scout_; // It uses the descriptors of `entered_`, so it goes first.
};

class HostDirectory final : public FileSource {
public:
  explicit HostDirectory(Descriptor root) : root_(std::move(root)) {
    confinesLinks = sharesIds = holdsFiles = true;
    struct statfs system;
    keepsBirths = fstatfs(root_.get(), &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC;
  }

  Ref<SourceConnection> connect(FileSystem &files, bool) override {
    return makeRef<HostConnection>(files, root_.get());
  }

private:
  Descriptor root_;
};

} // namespace

Result<Ref<FileSource>> openHostDirectory(std::string_view path) {
  if (contains(path, '\0'))
    return Error(EINVAL);
  const String terminated(path);
  Descriptor root(open(terminated.c_str(), kHostDirectoryFlags));
  if (!root)
    return Error(errno);
  return Ref<FileSource>(makeRef<HostDirectory>(std::move(root)));
}

} // namespace vshvm
