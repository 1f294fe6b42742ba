#include "host/files/file.h"

#include "base/chunk.h"
#include "host/files/database_guard.h"
#include "host/files/lookahead.h"
#include "host/files/parking.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

namespace vshvm {
namespace {

Nanoseconds toNanoseconds(const statx_timestamp &time) {
  constexpr int64_t kLastSecond = INT64_MAX / kSecond - 1;
  return std::clamp<int64_t>(time.tv_sec, -kLastSecond, kLastSecond) * kSecond + time.tv_nsec;
}

class HostLock final : public SourceLock {
public:
  explicit HostLock(LockKind kind) : kind_(kind) {}
  HostLock(const HostLock &) = delete;
  ~HostLock() override {
    set(LockMode::None);
    const int access = descriptor_.isWritable() ? O_RDWR : O_RDONLY;
    closeOrPark(descriptor_.release(), id_, access);
  }

  Error open(int directory, const char *name, int flags, uint64_t id) {
    // flock(2) needs no right to write, and a program cannot be run while anyone has its file open for writing.
    const bool writes = kind_ == LockKind::Fcntl;
    if (Descriptor parked = takeParked(id, writes ? O_RDWR : O_RDONLY))
      descriptor_.adopt(std::move(parked), writes);
    else if (const Error error = descriptor_.open(
                 directory, name, writes ? LockDescriptor::Access::Most : LockDescriptor::Access::Read, flags))
      return error;
    SourceFile file;
    const Error error = describeHostFile(descriptor_.get(), "", file);
    id_ = file.id;
    return Error(error || id_ != id ? ESTALE : 0);
  }

  Error raise(LockMode wanted, bool) override {
    chargeWork(kHostCallWork);
    const Error error = set(wanted);
    if (error && mode != LockMode::None)
      set(mode); // flock(2) drops the old lock first.
    return error;
  }
  void lower(LockMode wanted) noexcept override { set(wanted); }

private:
  Error set(LockMode wanted) const noexcept {
    // Whoever cannot write to the file has nothing to keep readers from.
    if (kind_ == LockKind::Fcntl)
      return descriptor_.lockRange(descriptor_.isWritable() ? wanted : std::min(wanted, LockMode::Shared), 0, 0);
    constexpr int kOperations[] = {LOCK_UN, LOCK_SH, LOCK_EX};
    return errorOf(flock(descriptor_.get(), kOperations[static_cast<int>(wanted)] | LOCK_NB));
  }

  const LockKind kind_;
  LockDescriptor descriptor_;
  uint64_t id_ = 0;
};

} // namespace

std::optional<FileType> typeOfHostFile(mode_t mode) {
  switch (mode & S_IFMT) {
  case S_IFREG: return FileType::Regular;
  case S_IFDIR: return FileType::Directory;
  case S_IFLNK: return FileType::Symlink;
  default: return std::nullopt;
  }
}

Error describeHostFile(int directory, const char *name, SourceFile &file) {
  constexpr int kFlags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT;
  struct statx status;
  if (statx(directory, name, kFlags, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
    return Error(errno);
  const std::optional<FileType> type = typeOfHostFile(status.stx_mode);
  if (!type)
    return Error(ENOENT);
  file.type = *type;
  file.mode = status.stx_mode & 07777;
  file.links = status.stx_nlink;
  file.id = hostFileId(makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino);
  file.size = status.stx_size;
  file.storedSize = status.stx_blocks * 512;
  file.accessed = toNanoseconds(status.stx_atime);
  file.modified = toNanoseconds(status.stx_mtime);
  file.changed = toNanoseconds(status.stx_ctime);
  file.born = status.stx_mask & STATX_BTIME ? toNanoseconds(status.stx_btime) : 0;
  return {};
}

Result<Ref<HostFile>> HostFile::adopt(Descriptor descriptor, int access, SourceFile &file) {
  if (describeHostFile(descriptor.get(), "", file) || file.type != FileType::Regular)
    return Error(ESTALE);
  return makeRef<HostFile>(std::move(descriptor), access, file);
}

HostFile::HostFile(Descriptor descriptor, int access, const SourceFile &file)
    : identity(file.identity()), descriptor_(std::move(descriptor)), access_(access),
      hasSetIdBits_(file.mode & (S_ISUID | S_ISGID)) {}

HostFile::~HostFile() { close(); }

void HostFile::close() noexcept { closeOrPark(std::move(descriptor_), identity.id, access_); }

bool HostFile::allows(bool writing) const { return access_ != (writing ? O_RDONLY : O_WRONLY); }

Result<size_t> readHostFile(int descriptor, uint64_t offset, std::span<char> buffer) {
  ssize_t length = 0;
  while ((length = pread(descriptor, buffer.data(), buffer.size(), static_cast<off_t>(offset))) < 0)
    if (errno != EINTR)
      return Error(errno);
  return static_cast<size_t>(length);
}

uint64_t HostFile::holeAt(uint64_t offset, uint64_t size) const {
  chargeWork(kHostCallWork);
  const off_t data = lseek(descriptor(), static_cast<off_t>(offset), SEEK_DATA);
  if (data < 0)
    return errno == ENXIO ? size : 0;
  return std::min(static_cast<uint64_t>(data) - offset, size);
}

Error HostFile::prepareToChange() {
  noteHostChange();
  if (DatabaseGuard::guardsFile(identity.id))
    return Error(EBUSY);
  if (!hasSetIdBits_)
    return {};
  // Linux would keep them if the host runs as root.
  struct stat status;
  if (fstat(descriptor(), &status) != 0 || fchmod(descriptor(), status.st_mode & 01777) != 0)
    return Error(errno);
  hasSetIdBits_ = false;
  return {};
}

Error HostFile::write(std::optional<uint64_t> offset, std::string_view bytes) {
  if (const Error error = prepareToChange())
    return error;
  const bool appends = !offset;
  if (appends != appends_ && fcntl(descriptor(), F_SETFL, appends ? O_APPEND : 0) != 0)
    return Error(errno);
  appends_ = appends;
  for (size_t done = 0; done < bytes.size();) {
    const std::string_view part = bytes.substr(done, 16 * kChunkSize);
    chargeWork(kHostCallWork + part.size() / 8);
    const ssize_t length = offset ? pwrite(descriptor(), part.data(), part.size(), static_cast<off_t>(*offset + done))
                                  : ::write(descriptor(), part.data(), part.size());
    if (length < 0 && errno != EINTR)
      return Error(errno);
    done += std::max<ssize_t>(length, 0);
  }
  return {};
}

Error HostFile::truncate(uint64_t size) {
  chargeWork(kHostChangeWork);
  if (const Error error = prepareToChange())
    return error;
  return errorOf(ftruncate(descriptor(), static_cast<off_t>(size)));
}

Result<Ref<SourceLock>> makeHostLock(LockKind kind, uint64_t id, int directory, const char *name, int flags) {
  chargeWork(3 * kHostCallWork);
  Ref<HostLock> lock = makeRef<HostLock>(kind);
  if (const Error error = lock->open(directory, name, flags, id))
    return error;
  return Ref<SourceLock>(std::move(lock));
}

} // namespace vshvm
