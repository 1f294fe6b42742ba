// Between the public types for files and the file system's own.
#pragma once

#include "base/result.h"
#include "vm/fs/stat.h"

#include <vshvm/files.h>

namespace vshvm {

static_assert(static_cast<int>(FileKind::Symlink) == static_cast<int>(FileType::Symlink) &&
              static_cast<int>(FileKind::Device) == static_cast<int>(FileType::Device));

inline FileKind toKind(FileType type) { return static_cast<FileKind>(type); }
inline FileType toType(FileKind kind) { return static_cast<FileType>(kind); }
inline FileTime toFileTime(Nanoseconds time) { return FileTime(std::chrono::nanoseconds(time)); }
inline Nanoseconds toNanoseconds(FileTime time) { return time.time_since_epoch().count(); }

inline FileInfo toFileInfo(const Stat &file) {
  return {toKind(file.type),
          file.size,
          file.mode,
          file.id,
          file.links,
          toFileTime(file.accessed),
          toFileTime(file.modified),
          toFileTime(file.changed),
          FileOwner{file.owner.user, file.owner.group}};
}

inline std::optional<FileTime> toFileTime(std::optional<Nanoseconds> time) {
  return time ? std::optional(toFileTime(*time)) : std::nullopt;
}
inline std::optional<Nanoseconds> toNanoseconds(std::optional<FileTime> time) {
  return time ? std::optional(toNanoseconds(*time)) : std::nullopt;
}

// Throws FileError: "cannot ACTION 'PATH': REASON".
void throwOnError(Error error, std::string_view action, std::string_view path);

} // namespace vshvm
