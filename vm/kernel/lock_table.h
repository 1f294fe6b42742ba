// The advisory locks of one sandbox. Each is on a whole file, belongs to an open file, and lasts until that is closed.
// In a read-write mount, all who lock one file share one lock on it in the source.
#pragma once

#include "vm/fs/source_lock.h"
#include "vm/kernel/open_file.h"

namespace vshvm {

class FileSystem;

class LockTable {
public:
  struct Request {
    LockKind kind;
    LockMode mode;
    bool insists = false; // As for SourceLock.
  };

  // EAGAIN if another's lock is in the way. After any error the file keeps the lock that it had.
  Error set(FileSystem &files, OpenFile &file, Request request);
  // After EAGAIN: whether what is in the way is outside the sandbox.
  bool wasRefusedOutside() const { return wasRefusedOutside_; }
  // Unlocks the file, but keeps what it needs to try again.
  void giveWay(const OpenFile &file, LockKind kind) noexcept;
  void drop(const OpenFile &file) noexcept;
  // Only a TreeFile says when it is closed.
  void dropClosed() noexcept;

private:
  struct Entry {
    const OpenFile *owner;
    Ref<OpenFile> kept; // The owner, unless that is a TreeFile.
    InodeId id;         // As its Stat had it.
    LockKind kind;
    LockMode mode; // None while it waits for the source.
    Ref<SourceLock> outside;
  };
  // On the host, each takes a descriptor.
  static constexpr size_t kMostOutside = 256;

  Entry *find(const OpenFile &file, LockKind kind);
  Result<Entry *> add(FileSystem &files, OpenFile &file, InodeId id, LockKind kind);
  void remove(Entry &entry) noexcept;
  void relax(SourceLock &outside) noexcept;

  Vector<Entry> entries_;
  size_t outsideCount_ = 0;
  bool wasRefusedOutside_ = false;
};

} // namespace vshvm
