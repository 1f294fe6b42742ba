// The file tree of one sandbox. Versions share structure: a copy costs the same whatever the size, and the first write
// afterwards copies one path. Nothing here switches fibers.
#pragma once

#include "text/chunk.h"
#include "text/result.h"
#include "vm/fs/stat.h"

namespace vshvm {

class FileSystem {
public:
  // The default world: /tmp, /home/user, /dev, /etc, and a file in /usr/bin for each program. It is never counted or
  // freed, and every sandbox starts as a copy of it.
  static FileSystem makeBase(Args programs, Nanoseconds now);

  // A fork. Files that the original has open are not open in it.
  FileSystem(const FileSystem &other);
  FileSystem &operator=(const FileSystem &) = delete;
  ~FileSystem();

  // Open descriptions keep a file alive after its last name is removed.
  void retainOpen(InodeId id);
  void releaseOpen(InodeId id) noexcept;

  // The calls on an open file. Permissions were checked when it was opened.
  Stat stat(InodeId id) const;
  // Some of the bytes at `offset`, shared with the file. Empty at its end.
  Result<Chunk> read(InodeId id, uint64_t offset);
  Error write(InodeId id, uint64_t offset, std::string_view bytes, Nanoseconds now);
  Error write(InodeId id, uint64_t offset, const Chunk &bytes, Nanoseconds now);
  Error truncate(InodeId id, uint64_t size, Nanoseconds now);
};

} // namespace vshvm
