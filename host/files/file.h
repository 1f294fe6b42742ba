// One regular file of the host, by its descriptor, whatever becomes of its names.
#pragma once

#include "host/files/descriptor.h"
#include "vm/fs/source.h"

#include <fcntl.h>

namespace vshvm {

inline constexpr size_t kHostCallWork = 200, kHostChangeWork = 5000;
inline constexpr int kHostDirectoryFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
inline constexpr int kHostFileFlags = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

// For what a system call has just returned.
inline Error errorOf(int64_t status) { return Error(status < 0 ? errno : 0); }

// Empty for what a mount does not show.
std::optional<FileType> typeOfHostFile(mode_t mode);
// All but a link's target. With an empty name, it describes `directory` itself, which may be any file.
Error describeHostFile(int directory, const char *name, SourceFile &file);
Result<size_t> readHostFile(int descriptor, uint64_t offset, std::span<char> buffer);

// It opens the name with those flags. ESTALE unless that leads to the file with that id.
Result<Ref<SourceLock>> makeHostLock(LockKind kind, uint64_t id, int directory, const char *name, int flags);

class HostFile final : public HeldFile {
public:
  // `access` is O_RDONLY, O_WRONLY or O_RDWR. ESTALE unless it is a regular file.
  static Result<Ref<HostFile>> adopt(Descriptor descriptor, int access, SourceFile &file);
  HostFile(Descriptor descriptor, int access, const SourceFile &file);
  HostFile(const HostFile &) = delete;
  ~HostFile() override;

  int descriptor() const { return descriptor_.get(); }
  bool allows(bool writing) const;
  // For its last owner, on any thread.
  void close() noexcept;

  Result<size_t> read(uint64_t offset, std::span<char> buffer) const {
    return readHostFile(descriptor(), offset, buffer);
  }
  uint64_t holeAt(uint64_t offset, uint64_t size) const;
  Error write(std::optional<uint64_t> offset, std::string_view bytes);
  Error truncate(uint64_t size);

  const SourceIdentity identity;
  uint64_t runStart = 0, runEnd = 0; // What has lately been read in order.

private:
  Error prepareToChange();

  Descriptor descriptor_;
  const int access_;
  bool appends_ = false;
  bool hasSetIdBits_;
};

} // namespace vshvm
