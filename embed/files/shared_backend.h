// A back end that other processes write to as well, as a volume's is. Each mount has one of its own.
#pragma once

#include "vm/fs/source.h"

#include <vshvm/files.h>

namespace vshvm {

class SharedBackend : public FileBackend {
public:
  // As SourceLock. Only `raise` is called on the host's stack and in a transaction.
  class Lock {
  public:
    virtual ~Lock() = default;
    // False if another's lock is in the way.
    virtual bool raise(LockMode wanted, bool insists) = 0;
    virtual void lower(LockMode wanted) noexcept = 0;
  };

  // As `stat`, with the size less the holes.
  virtual std::optional<FileInfo> inspect(std::string_view path, uint64_t &storedSize) = 0;
  // How many bytes from `offset` on are known to be a hole.
  virtual uint64_t holeAt(std::string_view path, uint64_t offset) = 0;
  // What the script does next may depend on this. `stat` does not tell that, since every path is walked with it.
  virtual void noteLook(std::string_view path, Look look) = 0;
  virtual std::unique_ptr<Lock> makeLock(std::string_view path, LockKind kind) = 0;
  // Of a link itself.
  virtual void changeOwner(std::string_view path, FileOwner owner) = 0;

  // Set before each file is made.
  FileOwner creator;
  // Set for each commit: whether a call that has used it goes on, and may yet act on what it has seen.
  bool isStillInUse = false;
};

} // namespace vshvm
