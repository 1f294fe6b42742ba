// The host's own descriptors.
#pragma once

#include "vm/fs/source_lock.h"

#include <sys/types.h>

#include <cstdint>
#include <llvm/ADT/ilist_node.h>

namespace vshvm {

class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor &operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  [[nodiscard]] int leak() { return std::exchange(number_, -1); }

private:
  int number_ = -1;
};

// One that locks are taken with. They belong to its open-file description, so unlike those of a process they hold
// against the rest of this process, and outlast the closing of other descriptors. A child of fork() would share them,
// so there it is closed, and every call fails with EBADF.
class LockDescriptor : public llvm::ilist_node<LockDescriptor> {
public:
  // An exclusive lock on a range needs the file open for writing. With Most it is, where that is allowed.
  enum class Access : uint8_t { Read, Most };

  LockDescriptor() = default;
  LockDescriptor(const LockDescriptor &) = delete;
  ~LockDescriptor() { close(); }

  Error open(int directory, const char *path, Access access, int flags = 0, mode_t mode = 0);
  void adopt(Descriptor descriptor, bool isWritable);
  // Drops its locks, and gives the descriptor up.
  Descriptor release() noexcept;
  void close() noexcept { release(); }
  int get() const { return number_; }
  bool isWritable() const { return isWritable_; }

  // A length of 0 has no end. EAGAIN if another's lock is in the way.
  Error lockRange(LockMode mode, int64_t start, int64_t length) const noexcept;
  struct Lock {
    LockMode mode;
    int64_t start;
  };
  // One of the locks that others have there. Its mode is None if they have none.
  Result<Lock> findLock(int64_t start, int64_t length) const noexcept;

private:
  friend struct LockDescriptors;

  int number_ = -1;
  bool isWritable_ = false;
};

// The same for each name of one of the host's files.
constexpr uint64_t hostFileId(uint64_t device, uint64_t inode) { return inode ^ device << 36; }

} // namespace vshvm
