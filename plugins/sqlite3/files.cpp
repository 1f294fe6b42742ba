// SQLite's only VFS: the files of the command that runs on this thread. The sandbox locks whole files, so a writer
// keeps readers out from the start of its transaction, and a database in WAL mode has one connection at a time.
#include "plugins/common/allowance.h"
#include "plugins/sqlite3/database.h"

#include <cerrno>
#include <cstring>
#include <unistd.h>
#include <utility>

namespace vshvm::sqlite {
namespace {

constexpr int kLongestPath = 4096;

struct File : sqlite3_file {
  int descriptor;
  int regionCount;
  void **regions; // The index of a write-ahead log, which others would share.
};

vshvm_context *context() { return plugin::Allowance::current()->context(); }
File &own(sqlite3_file *file) { return *static_cast<File *>(file); }
int codeFor(int error, int failure) { return !error ? SQLITE_OK : error == ENOSPC ? SQLITE_FULL : failure; }

int readAt(sqlite3_file *file, void *buffer, int wanted, sqlite3_int64 offset) {
  size_t size = wanted;
  if (vshvm_fd_read(context(), own(file).descriptor, offset, static_cast<char *>(buffer), &size) != 0)
    return SQLITE_IOERR_READ;
  std::memset(static_cast<char *>(buffer) + size, 0, wanted - size);
  return size < static_cast<size_t>(wanted) ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

int writeAt(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
  return codeFor(vshvm_fd_write(context(), own(file).descriptor, offset, static_cast<const char *>(bytes), size),
                 SQLITE_IOERR_WRITE);
}

int sizeOf(sqlite3_file *file, sqlite3_int64 *size) {
  vshvm_file_info info{};
  const int error = vshvm_fd_stat(context(), own(file).descriptor, &info);
  *size = static_cast<sqlite3_int64>(info.size);
  return codeFor(error, SQLITE_IOERR_FSTAT);
}

int setLock(sqlite3_file *file, int level) {
  const int lock = level > SQLITE_LOCK_SHARED || own(file).regions ? VSHVM_LOCK_EXCLUSIVE
                   : level == SQLITE_LOCK_SHARED                   ? VSHVM_LOCK_SHARED
                                                                   : VSHVM_UNLOCKED;
  const int error = vshvm_fd_lock(context(), own(file).descriptor, lock | VSHVM_LOCK_FCNTL);
  return error == EAGAIN ? SQLITE_BUSY : codeFor(error, SQLITE_IOERR_LOCK);
}

bool usesLog(sqlite3_file *file) {
  constexpr int kReadVersionOffset = 19, kLogVersion = 2;
  char version = 0;
  return readAt(file, &version, 1, kReadVersionOffset) == SQLITE_OK && version == kLogVersion;
}

// In WAL mode SQLite never gives up a shared lock, so two connections that each had one would wait for each other.
int takeLock(sqlite3_file *file, int level) {
  int code = setLock(file, level);
  if (code != SQLITE_OK || level != SQLITE_LOCK_SHARED || !usesLog(file))
    return code;
  code = setLock(file, SQLITE_LOCK_EXCLUSIVE);
  if (code != SQLITE_OK)
    setLock(file, SQLITE_LOCK_NONE);
  return code;
}

int mapRegion(sqlite3_file *base, int index, int size, int, volatile void **region) {
  File &file = own(base);
  if (const int code = file.regions ? SQLITE_OK : setLock(base, SQLITE_LOCK_EXCLUSIVE))
    return code;
  while (file.regionCount <= index) {
    void *added = sqlite3_malloc(size);
    void *grown = added ? sqlite3_realloc64(file.regions, (file.regionCount + 1) * sizeof(void *)) : nullptr;
    if (!grown) {
      sqlite3_free(added);
      return SQLITE_NOMEM;
    }
    file.regions = static_cast<void **>(grown);
    file.regions[file.regionCount++] = std::memset(added, 0, size);
  }
  *region = file.regions[index];
  return SQLITE_OK;
}

int unmapRegions(sqlite3_file *base, int) {
  File &file = own(base);
  while (file.regionCount > 0)
    sqlite3_free(file.regions[--file.regionCount]);
  sqlite3_free(std::exchange(file.regions, nullptr));
  return SQLITE_OK;
}

constexpr sqlite3_io_methods kMethods = {
    .iVersion = 2,
    .xClose = [](sqlite3_file *file) { return vshvm_fd_close(context(), own(file).descriptor), unmapRegions(file, 0); },
    .xRead = readAt,
    .xWrite = writeAt,
    .xTruncate =
        [](sqlite3_file *file, sqlite3_int64 size) {
          return codeFor(vshvm_fd_truncate(context(), own(file).descriptor, size), SQLITE_IOERR_TRUNCATE);
        },
    .xSync = [](sqlite3_file *, int) { return SQLITE_OK; },
    .xFileSize = sizeOf,
    .xLock = takeLock,
    .xUnlock = setLock,
    // Only a reader asks, and its lock rules out any writer.
    .xCheckReservedLock = [](sqlite3_file *, int *isReserved) { return *isReserved = 0; },
    .xFileControl = [](sqlite3_file *, int, void *) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file *) { return 4096; },
    .xDeviceCharacteristics = [](sqlite3_file *) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = mapRegion,
    .xShmLock = [](sqlite3_file *, int, int, int) { return SQLITE_OK; },
    .xShmBarrier = [](sqlite3_file *) {},
    .xShmUnmap = unmapRegions,
};

int openFile(sqlite3_vfs *, const char *path, sqlite3_file *base, int flags, int *given) {
  File &file = own(base) = {};
  char temporary[64];
  if (!path) {
    uint64_t number = 0;
    vshvm_context_random(context(), reinterpret_cast<char *>(&number), sizeof number);
    path = sqlite3_snprintf(sizeof temporary, temporary, "/tmp/sqlite-%llx", number);
  }
  const unsigned mode = VSHVM_OPEN_READ | (flags & SQLITE_OPEN_READWRITE ? VSHVM_OPEN_WRITE : 0) |
                        (flags & SQLITE_OPEN_CREATE ? VSHVM_OPEN_CREATE : 0) |
                        (flags & SQLITE_OPEN_EXCLUSIVE ? VSHVM_OPEN_EXCLUSIVE : 0);
  int error = vshvm_fd_open(context(), path, mode, 0644, &file.descriptor);
  if (error == EACCES || error == EROFS) {
    flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) | SQLITE_OPEN_READONLY;
    error = vshvm_fd_open(context(), path, VSHVM_OPEN_READ, 0, &file.descriptor);
  }
  if (error)
    return SQLITE_CANTOPEN;
  if (flags & SQLITE_OPEN_DELETEONCLOSE)
    vshvm_context_remove(context(), path, 0);
  if (given)
    *given = flags;
  file.pMethods = &kMethods;
  return SQLITE_OK;
}

int removeFile(sqlite3_vfs *, const char *path, int) {
  const int error = vshvm_context_remove(context(), path, 0);
  return error == ENOENT ? SQLITE_IOERR_DELETE_NOENT : codeFor(error, SQLITE_IOERR_DELETE);
}

int checkAccess(sqlite3_vfs *, const char *path, int question, int *answer) {
  vshvm_file_info info;
  *answer = question == SQLITE_ACCESS_EXISTS ? vshvm_context_stat(context(), path, 1, &info) == 0 && info.size > 0
                                             : vshvm_context_access(context(), path, R_OK | W_OK) == 0;
  return SQLITE_OK;
}

// Links are resolved, so that every name of a database finds the same journal.
int fullPath(sqlite3_vfs *, const char *path, int capacity, char *full) {
  vshvm_bytes real{};
  vshvm_files_real_path(vshvm_context_files(context()), path, &real);
  const std::string_view cwd = vshvm_context_invocation(context())->cwd;
  const int size = real.data || *path == '/'
                       ? std::snprintf(full, capacity, "%s", real.data ? real.data : path)
                       : std::snprintf(full, capacity, "%s/%s", cwd == "/" ? "" : cwd.data(), path);
  vshvm_bytes_free(real);
  return size < capacity ? SQLITE_OK : SQLITE_CANTOPEN;
}

int julianMilliseconds(sqlite3_vfs *, sqlite3_int64 *time) {
  constexpr int64_t kStartOf1970 = 210'866'760'000'000;
  int64_t now = 0;
  const int error = vshvm_context_now(context(), &now);
  *time = kStartOf1970 + now / 1'000'000;
  return codeFor(error, SQLITE_ERROR);
}

constexpr sqlite3_vfs kFiles = {
    .iVersion = 2,
    .szOsFile = sizeof(File),
    .mxPathname = kLongestPath,
    .zName = "vshvm",
    .xOpen = openFile,
    .xDelete = removeFile,
    .xAccess = checkAccess,
    .xFullPathname = fullPath,
    .xDlOpen = [](sqlite3_vfs *, const char *) -> void * { return nullptr; },
    .xDlError = [](sqlite3_vfs *, int, char *) {},
    // Called under a lock of the process, so it cannot wait for a sandbox.
    .xRandomness = [](sqlite3_vfs *, int size, char *bytes) { return getentropy(bytes, size) == 0 ? size : 0; },
    .xSleep = [](sqlite3_vfs *, int micro) { return vshvm_context_sleep(context(), int64_t{1000} * micro), micro; },
    .xGetLastError = [](sqlite3_vfs *, int, char *) { return 0; },
    .xCurrentTimeInt64 = julianMilliseconds,
};

} // namespace

sqlite3_vfs *sandboxFiles() {
  static sqlite3_vfs files = kFiles; // SQLite links it into a list.
  return &files;
}

} // namespace vshvm::sqlite
