// The protocol is in SQLite's "File Locking And Concurrency In SQLite Version 3" and "WAL-mode File Format".
#include "volumes/sqlite_files.h"

#include "host/files/descriptor.h"

#include <atomic>
#include <fcntl.h>
#include <new>
#include <sqlite3.h>
#include <string>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace vshvm {
namespace {

using enum LockMode;

constexpr int64_t kPendingByte = 0x40000000, kReservedByte = kPendingByte + 1;
constexpr int64_t kFirstSharedByte = kPendingByte + 2, kSharedBytes = 510;
constexpr int64_t kFirstIndexLock = 120, kIndexUseByte = 128;

int codeOf(Error error, int failure) {
  if (!error)
    return SQLITE_OK;
  return error.is(EAGAIN) ? SQLITE_BUSY : failure;
}

// FILE-shm, the index of the write-ahead log, which all connections map.
class LogIndex {
public:
  ~LogIndex() { close(); }

  int map(const char *databasePath, int region, size_t regionSize, bool extends, volatile void **address) {
    *address = nullptr;
    if (!isJoined_)
      if (const int code = join(databasePath))
        return code;
    const size_t start = region * regionSize, end = start + regionSize;
    if (regions_.size() <= static_cast<size_t>(region))
      regions_.resize(region + 1);
    Region &mapped = regions_[region];
    if (!mapped.address) {
      struct stat status;
      if (fstat(file_.get(), &status) != 0)
        return SQLITE_IOERR_SHMSIZE;
      const bool isMissing = static_cast<size_t>(status.st_size) < end;
      if (isMissing && !extends)
        return codeOfSuccess();
      if (isMissing && !extend(status.st_size, end))
        return SQLITE_IOERR_SHMSIZE;
      // A page may be larger than a region.
      const size_t lead = start % static_cast<size_t>(sysconf(_SC_PAGESIZE));
      void *place = mmap(nullptr, lead + regionSize, PROT_READ | (file_.isWritable() ? PROT_WRITE : 0), MAP_SHARED,
                         file_.get(), static_cast<off_t>(start - lead));
      if (place == MAP_FAILED)
        return SQLITE_IOERR_SHMMAP;
      madvise(place, lead + regionSize, MADV_DONTFORK); // A child's mapping would keep the locks alive.
      mapped = {static_cast<char *>(place), lead + regionSize};
    }
    *address = mapped.address + mapped.size - regionSize;
    return codeOfSuccess();
  }

  int lock(int first, int count, LockMode mode) const {
    return codeOf(file_.lockRange(mode, kFirstIndexLock + first, count), SQLITE_IOERR_SHMLOCK);
  }

  void remove() const {
    if (file_.get() >= 0)
      unlink(path_.c_str());
  }

  void close() {
    for (const Region &region : regions_)
      if (region.address)
        munmap(region.address, region.size);
    regions_.clear();
    file_.close();
    isJoined_ = false;
  }

private:
  struct Region {
    char *address = nullptr;
    size_t size = 0;
  };

  int codeOfSuccess() const { return file_.isWritable() ? SQLITE_OK : SQLITE_READONLY; }

  // Whoever may use the database may use this.
  bool open(const char *databasePath) {
    struct stat database;
    if (stat(databasePath, &database) != 0)
      return false;
    path_ = std::string(databasePath) + "-shm";
    const mode_t mode = database.st_mode & 0777;
    if (file_.open(AT_FDCWD, path_.c_str(), LockDescriptor::Access::Most, O_CREAT | O_NOFOLLOW, mode))
      return false;
    struct stat own;
    if (fstat(file_.get(), &own) == 0 && own.st_size == 0) {
      fchmod(file_.get(), mode);
      [[maybe_unused]] const bool isGivenAway = fchown(file_.get(), database.st_uid, database.st_gid) == 0; // By root.
    }
    return true;
  }

  // Each user shares a lock on one byte. The first finds none there, and discards what a crash may have left.
  int join(const char *databasePath) {
    if (file_.get() < 0 && !open(databasePath))
      return SQLITE_CANTOPEN;
    const Result<LockDescriptor::Lock> other = file_.findLock(kIndexUseByte, 1);
    if (!other)
      return SQLITE_IOERR_LOCK;
    if (other->mode == Exclusive)
      return SQLITE_BUSY;
    if (other->mode == None) {
      if (!file_.isWritable())
        return SQLITE_READONLY_CANTINIT;
      if (const Error error = file_.lockRange(Exclusive, kIndexUseByte, 1))
        return codeOf(error, SQLITE_IOERR_LOCK);
      if (ftruncate(file_.get(), 0) != 0)
        return SQLITE_IOERR_SHMOPEN;
    }
    const Error error = file_.lockRange(Shared, kIndexUseByte, 1);
    isJoined_ = !error;
    return codeOf(error, SQLITE_IOERR_LOCK);
  }

  // With a byte in each page, so that a full disk is an error here and not a SIGBUS later.
  bool extend(size_t size, size_t newSize) const {
    constexpr size_t kPageSize = 4096;
    for (size_t page = size / kPageSize; page < newSize / kPageSize; ++page)
      if (pwrite(file_.get(), "", 1, static_cast<off_t>((page + 1) * kPageSize - 1)) != 1)
        return false;
    return true;
  }

  std::string path_;
  LockDescriptor file_;
  std::vector<Region> regions_;
  bool isJoined_ = false;
};

// SQLite's own file for it, which takes no locks, follows in memory and does the rest.
struct DatabaseFile : sqlite3_file {
  sqlite3_file *inner() { return reinterpret_cast<sqlite3_file *>(this + 1); }

  Error takeShared() const {
    // A writer that waits for readers to finish has the pending byte, and so keeps new ones out.
    if (const Error error = locks.lockRange(Shared, kPendingByte, 1))
      return error;
    const Error error = locks.lockRange(Shared, kFirstSharedByte, kSharedBytes);
    locks.lockRange(None, kPendingByte, 1);
    return error;
  }

  Error takeExclusive() {
    if (const Error error = locks.lockRange(Exclusive, kPendingByte, 1))
      return error;
    level = SQLITE_LOCK_PENDING;
    return locks.lockRange(Exclusive, kFirstSharedByte, kSharedBytes);
  }

  const char *path = nullptr; // It lasts until the file is closed.
  LockDescriptor locks;
  int level = SQLITE_LOCK_NONE;
  LogIndex index;
};

DatabaseFile &own(sqlite3_file *file) { return *static_cast<DatabaseFile *>(file); }

template <auto kMethod, class... Arguments> int forward(sqlite3_file *file, Arguments... arguments) {
  sqlite3_file *inner = own(file).inner();
  return (inner->pMethods->*kMethod)(inner, arguments...);
}

int closeFile(sqlite3_file *file) {
  const int code = forward<&sqlite3_io_methods::xClose>(file);
  own(file).~DatabaseFile();
  return code;
}

int raiseLock(sqlite3_file *base, int level) {
  DatabaseFile &file = own(base);
  if (file.level >= level)
    return SQLITE_OK;
  Error error;
  switch (level) {
  case SQLITE_LOCK_SHARED: error = file.takeShared(); break;
  case SQLITE_LOCK_RESERVED: error = file.locks.lockRange(Exclusive, kReservedByte, 1); break;
  default: error = file.takeExclusive();
  }
  if (!error)
    file.level = level;
  return codeOf(error, SQLITE_IOERR_LOCK);
}

int lowerLock(sqlite3_file *base, int level) {
  DatabaseFile &file = own(base);
  if (file.level <= level)
    return SQLITE_OK;
  if (file.locks.lockRange(level == SQLITE_LOCK_SHARED ? Shared : None, kFirstSharedByte, kSharedBytes) ||
      file.locks.lockRange(None, kPendingByte, 2))
    return SQLITE_IOERR_UNLOCK;
  file.level = level;
  return SQLITE_OK;
}

int checkReserved(sqlite3_file *file, int *isReserved) {
  const Result<LockDescriptor::Lock> other = own(file).locks.findLock(kReservedByte, 1);
  *isReserved = own(file).level > SQLITE_LOCK_SHARED || other->mode != None;
  return other ? SQLITE_OK : SQLITE_IOERR_CHECKRESERVEDLOCK;
}

int mapIndex(sqlite3_file *file, int region, int size, int extends, volatile void **address) {
  try {
    return own(file).index.map(own(file).path, region, size, extends, address);
  } catch (const std::bad_alloc &) {
    return SQLITE_IOERR_NOMEM;
  }
}

int lockIndex(sqlite3_file *file, int first, int count, int flags) {
  if (flags & SQLITE_SHM_UNLOCK)
    return own(file).index.lock(first, count, None);
  return own(file).index.lock(first, count, flags & SQLITE_SHM_SHARED ? Shared : Exclusive);
}

int unmapIndex(sqlite3_file *file, int removes) {
  if (removes)
    own(file).index.remove();
  own(file).index.close();
  return SQLITE_OK;
}

constexpr sqlite3_io_methods kMethods = {
    .iVersion = 2,
    .xClose = closeFile,
    .xRead = forward<&sqlite3_io_methods::xRead>,
    .xWrite = forward<&sqlite3_io_methods::xWrite>,
    .xTruncate = forward<&sqlite3_io_methods::xTruncate>,
    .xSync = forward<&sqlite3_io_methods::xSync>,
    .xFileSize = forward<&sqlite3_io_methods::xFileSize>,
    .xLock = raiseLock,
    .xUnlock = lowerLock,
    .xCheckReservedLock = checkReserved,
    .xFileControl = forward<&sqlite3_io_methods::xFileControl>,
    .xSectorSize = forward<&sqlite3_io_methods::xSectorSize>,
    .xDeviceCharacteristics = forward<&sqlite3_io_methods::xDeviceCharacteristics>,
    .xShmMap = mapIndex,
    .xShmLock = lockIndex,
    .xShmBarrier = [](sqlite3_file *) { std::atomic_thread_fence(std::memory_order_seq_cst); },
    .xShmUnmap = unmapIndex,
};

sqlite3_vfs *unlockedFiles() {
  static sqlite3_vfs *const files = sqlite3_vfs_find("unix-none");
  return files;
}

int openFile(sqlite3_vfs *, const char *path, sqlite3_file *place, int flags, int *given) {
  sqlite3_vfs *unlocked = unlockedFiles();
  if (!(flags & SQLITE_OPEN_MAIN_DB) || !path)
    return unlocked->xOpen(unlocked, path, place, flags, given);
  auto *file = new (place) DatabaseFile();
  int code = SQLITE_CANTOPEN;
  if (!file->locks.open(AT_FDCWD, path, LockDescriptor::Access::Most))
    code = unlocked->xOpen(unlocked, path, file->inner(), flags, given);
  if (code != SQLITE_OK) {
    file->~DatabaseFile();
    new (place) sqlite3_file();
    return code;
  }
  file->path = path;
  file->pMethods = &kMethods;
  return SQLITE_OK;
}

} // namespace

const char *sqliteFiles() {
  static const char *const name = [] {
    static sqlite3_vfs files = *unlockedFiles();
    files.szOsFile += sizeof(DatabaseFile);
    files.zName = "vshvm";
    files.xOpen = openFile;
    sqlite3_vfs_register(&files, /*makeDflt=*/0);
    return files.zName;
  }();
  return name;
}

} // namespace vshvm
