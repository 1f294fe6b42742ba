// The embedder's back end as a source. Nothing that it answers is taken on trust.
#include "embed/files/backend_source.h"

#include "embed/files/conversions.h"
#include "embed/files/open_calls.h"
#include "embed/files/shared_backend.h"
#include "vm/fs/file_system.h"
#include "vm/fs/inode.h"

namespace vshvm {

std::string FileBackend::readLink(std::string_view) { throw FileError(EINVAL); }
void FileBackend::createFile(std::string_view, unsigned) { throw FileError(ENOTSUP); }
void FileBackend::makeDirectory(std::string_view, unsigned) { throw FileError(ENOTSUP); }
void FileBackend::symlink(std::string_view, std::string_view) { throw FileError(ENOTSUP); }
void FileBackend::link(std::string_view, std::string_view) { throw FileError(ENOTSUP); }
void FileBackend::write(std::string_view, uint64_t, std::string_view) { throw FileError(ENOTSUP); }
void FileBackend::truncate(std::string_view, uint64_t) { throw FileError(ENOTSUP); }
void FileBackend::remove(std::string_view) { throw FileError(ENOTSUP); }
void FileBackend::rename(std::string_view, std::string_view) { throw FileError(ENOTSUP); }
void FileBackend::changeMode(std::string_view, unsigned) { throw FileError(ENOTSUP); }
void FileBackend::setTimes(std::string_view, std::optional<FileTime>, std::optional<FileTime>) {
  throw FileError(ENOTSUP);
}

void FileBackend::append(std::string_view path, std::string_view bytes) {
  const std::optional<FileInfo> file = stat(path);
  if (!file)
    throw FileError(ENOENT);
  write(path, file->size, bytes);
}

// Every mount of a back end, in any sandbox, takes its turn through this.
struct FileBackend::Turns {
  std::mutex mutex;
  size_t users = 0; // The connections that have used it in a call that has not ended.
  bool hasBegun = false;
};

FileBackend::FileBackend() : turns_(std::make_unique<Turns>()) {}
FileBackend::~FileBackend() = default;

class BackendConnection final : public SourceConnection {
public:
  BackendConnection(FileSystem &files, std::shared_ptr<FileBackend> backend, bool isFork)
      : files_(files), backend_(std::move(backend)), shared_(dynamic_cast<SharedBackend *>(backend_.get())),
        mustFork_(isFork) {}
  BackendConnection(const BackendConnection &) = delete;
  ~BackendConnection() override {
    try {
      finish();
    } catch (...) { // NOLINT(bugprone-empty-catch): nobody is left to tell.
    }
  }

  Error list(std::string_view directory, Vector<DirectoryEntry> &entries) override {
    std::vector<FileEntry> listed;
    const Error error = call([&] { listed = backend_->list(directory); });
    for (const FileEntry &entry : listed) {
      chargeWork(20);
      if (isFileName(entry.name) && entry.kind <= FileKind::Symlink)
        entries.push_back({String(entry.name), toType(entry.kind)});
    }
    return error;
  }

  Error inspect(SourcePath path, SourceFile &file) override {
    const String joined = path.joined();
    std::optional<FileInfo> info;
    std::string target;
    uint64_t storedSize = UINT64_MAX;
    if (const Error error = call([&] {
          info = shared_ ? shared_->inspect(joined, storedSize) : backend_->stat(joined);
          if (info && info->kind == FileKind::Symlink)
            target = backend_->readLink(joined);
        }))
      return error;
    if (!info || info->kind > FileKind::Symlink)
      return Error(ENOENT);
    if (info->kind == FileKind::Symlink && (target.empty() || target.size() > kLongestPath))
      return Error(EIO);
    file = {toType(info->kind),
            static_cast<uint16_t>(info->mode & 07777),
            std::max(info->links, 1U),
            shared_ ? Owner{info->owner.user, info->owner.group} : kNoOwner,
            info->id,
            info->size,
            storedSize,
            toNanoseconds(info->accessed),
            toNanoseconds(info->modified),
            toNanoseconds(info->changed),
            0,
            String(target)};
    return {};
  }

  Result<size_t> read(SourcePath path, uint64_t offset, std::span<char> buffer) override {
    const String joined = path.joined();
    size_t length = 0;
    // Whatever it claims to have given, the script must not see what the buffer held before.
    std::fill(buffer.begin(), buffer.end(), '\0');
    const Error error = call([&] { length = backend_->read(joined, offset, buffer); });
    return error ? error : length > buffer.size() ? Error(EIO) : Result<size_t>(length);
  }

  uint64_t holeAt(SourcePath path, uint64_t offset, uint64_t size) override {
    const String joined = path.joined();
    uint64_t hole = 0;
    if (shared_)
      call([&] { hole = shared_->holeAt(joined, offset); });
    return std::min(hole, size);
  }

  Result<Ref<SourceLock>> makeLock(SourcePath path, LockKind kind) override {
    if (!shared_)
      return Ref<SourceLock>();
    const String joined = path.joined();
    Ref<Lock> lock = makeRef<Lock>(*this);
    if (const Error error = call([&] { lock->own = shared_->makeLock(joined, kind); }))
      return error;
    return Ref<SourceLock>(std::move(lock));
  }

  void noteLook(SourcePath path, Look look) override {
    const String joined = path.joined();
    call([&] { shared_->noteLook(joined, look); });
  }

  Error create(SourcePath path, FileType type, unsigned mode, Owner owner, std::string_view target) override {
    return change(path, [&](std::string_view joined) {
      if (shared_)
        shared_->creator = {owner.user, owner.group};
      type == FileType::Symlink     ? backend_->symlink(target, joined)
      : type == FileType::Directory ? backend_->makeDirectory(joined, mode)
                                    : backend_->createFile(joined, mode);
    });
  }
  Error link(SourcePath existing, SourcePath path) override {
    return change(path, [&, from = existing.joined()](std::string_view to) { backend_->link(from, to); });
  }
  Error write(SourcePath path, std::optional<uint64_t> offset, std::string_view bytes) override {
    return change(path, [&](std::string_view joined) {
      offset ? backend_->write(joined, *offset, bytes) : backend_->append(joined, bytes);
    });
  }
  Error truncate(SourcePath path, uint64_t size) override {
    return change(path, [&](std::string_view joined) { backend_->truncate(joined, size); });
  }
  Error remove(SourcePath path, bool) override {
    return change(path, [&](std::string_view joined) { backend_->remove(joined); });
  }
  Error rename(SourcePath oldPath, SourcePath newPath, bool) override {
    return change(newPath, [&, from = oldPath.joined()](std::string_view to) { backend_->rename(from, to); });
  }
  Error changeMode(SourcePath path, FileType, unsigned mode) override {
    return change(path, [&](std::string_view joined) { backend_->changeMode(joined, mode); });
  }
  Error changeOwner(SourcePath path, Owner owner) override {
    return change(path, [&](std::string_view joined) { shared_->changeOwner(joined, {owner.user, owner.group}); });
  }
  Error setTimes(SourcePath path, std::optional<Nanoseconds> accessed, std::optional<Nanoseconds> modified) override {
    return change(
        path, [&](std::string_view joined) { backend_->setTimes(joined, toFileTime(accessed), toFileTime(modified)); });
  }

  void commit() override {
    const bool hasLostWrites = calls_.end(files_.gate);
    if (shared_)
      shared_->isStillInUse = !calls_.empty();
    try {
      finish();
    } catch (...) {
      calls_.noteCommit(/*isKept=*/false);
      throw;
    }
    calls_.noteCommit(/*isKept=*/true);
    if (hasLostWrites)
      OpenCalls::reportLoss();
  }

private:
  static constexpr size_t kCallWork = 2000;

  // Open files, and so their locks, go before the file system does.
  struct Lock final : SourceLock {
    explicit Lock(BackendConnection &connection) : connection(connection) {}

    Error raise(LockMode wanted, bool insists) override {
      bool isTaken = false;
      const Error error = connection.call([&] { isTaken = own->raise(wanted, insists); });
      return error || isTaken ? error : Error(EAGAIN);
    }
    void lower(LockMode wanted) noexcept override { own->lower(wanted); }

    BackendConnection &connection;
    std::unique_ptr<SharedBackend::Lock> own;
  };

  // One that only read leaves the transaction to those who are still in it.
  void finish() {
    if (!std::exchange(isUser_, false))
      return;
    const Meter::Scope unmetered(nullptr);
    FileBackend::Turns &turns = *backend_->turns_;
    const std::lock_guard lock(turns.mutex);
    const bool isLast = --turns.users == 0;
    if ((std::exchange(hasWritten_, false) || isLast) && std::exchange(turns.hasBegun, false))
      backend_->commit();
  }

  void takeOwnBackend() {
    std::shared_ptr<FileBackend> own;
    {
      const std::lock_guard lock(backend_->turns_->mutex);
      own = backend_->fork();
    }
    if (own)
      backend_ = std::move(own);
    shared_ = dynamic_cast<SharedBackend *>(backend_.get());
    mustFork_ = false;
  }

  Error call(llvm::function_ref<void()> action, bool writes = false) {
    chargeWork(kCallWork);
    Error error;
    const auto onHost = [&] {
      calls_.noteUse(files_.gate, writes);
      try {
        if (mustFork_)
          takeOwnBackend();
        FileBackend::Turns &turns = *backend_->turns_;
        const std::lock_guard lock(turns.mutex);
        if (!turns.hasBegun)
          backend_->begin();
        turns.hasBegun = true;
        turns.users += !std::exchange(isUser_, true);
        action();
      } catch (const FileError &failure) {
        error = Error(failure.code() > 0 ? failure.code() : EIO);
      }
    };
    if (files_.gate) {
      files_.gate->callHost(onHost);
    } else {
      const Meter::Scope unmetered(nullptr);
      onHost();
    }
    return error;
  }

  Error change(SourcePath path, llvm::function_ref<void(std::string_view)> action) {
    const String joined = path.joined();
    hasWritten_ = true;
    return call([&] { action(joined); }, /*writes=*/true);
  }

  FileSystem &files_;
  std::shared_ptr<FileBackend> backend_;
  SharedBackend *shared_; // The same, if it is one.
  OpenCalls calls_;
  bool mustFork_;
  bool isUser_ = false, hasWritten_ = false;
};

namespace {

class BackendSource final : public FileSource {
public:
  explicit BackendSource(std::shared_ptr<FileBackend> backend) : backend_(std::move(backend)) {
    mergesCalls = dynamic_cast<SharedBackend *>(backend_.get()) != nullptr;
    keepsOwners = mergesCalls;
  }

  Ref<SourceConnection> connect(FileSystem &files, bool isFork) override {
    return makeRef<BackendConnection>(files, backend_, isFork);
  }
  const FileBackend *backend() const { return backend_.get(); }

private:
  std::shared_ptr<FileBackend> backend_;
};

} // namespace

Ref<FileSource> makeBackendSource(std::shared_ptr<FileBackend> backend) {
  std::shared_ptr<FileBackend> own = backend->forMount();
  return makeRef<BackendSource>(std::move(own ? own : backend));
}

const FileBackend *backendOf(const FileSource *source) {
  const auto *own = dynamic_cast<const BackendSource *>(source);
  return own ? own->backend() : nullptr;
}

} // namespace vshvm
