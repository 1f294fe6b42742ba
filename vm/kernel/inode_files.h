#pragma once

#include "vm/kernel/open_file.h"

namespace vshvm {

class FileSystem;
class LockTable;

// An open regular file or directory.
class TreeFile : public OpenFile {
public:
  TreeFile(InodeId id, OpenFlags flags) : OpenFile(flags), id(id) {}

  const InodeId id;
  LockTable *lockTable = nullptr; // Once it has taken a lock. It tells that when it is closed.
};

// For `seek` on a file that keeps that offset.
Result<uint64_t> moveOffset(uint64_t &offset, int64_t distance, Whence whence, const OpenFile &file);

// What openByNumber takes. A mount may give the file's Stat another number.
InodeId inodeOf(const OpenFile &file);

// Moves the file's offset past any hole that it is known to be in, and returns how far that was.
uint64_t skipHole(OpenFile &file);

// Opens again what was open in the original of a fork or a snapshot, with no checks. Null if there is no such file.
Ref<OpenFile> openByNumber(FileSystem &files, InodeId id, OpenFlags flags);

} // namespace vshvm
