// The files' part of a snapshot. `commands` has the name of each Stat::program, from 1; a name may be empty.
#pragma once

#include "embed/snapshot_stream.h"
#include "vm/fs/file_system.h"

#include <vshvm/sandbox.h>

namespace vshvm {

struct SnapshotRoom {
  uint64_t bytes = UINT64_MAX, files = UINT64_MAX;
};

struct SnapshotScope {
  SnapshotRoom room;
  std::span<const std::string> partialMounts; // As for Session::partialSnapshot.
};

// Reads in lazy files and mounts, but for read-write mounts, which become empty directories. It ignores the policy, and
// uses the gate. Throws FileError for a file that cannot be read, and SandboxError if what it reads in would take more
// than `room`.
std::vector<MountChanges> saveFiles(const FileSystem &files, Args commands, SnapshotWriter &writer,
                                    const SnapshotScope &scope = {});

// Replaces the tree of a file system that has no mounts and nothing open, or throws having changed nothing. Directories
// keep their numbers. A command has a file afterwards if it has one now, unless the snapshot shows it removed.
void loadFiles(FileSystem &files, Args commands, SnapshotReader &reader, bool hasOwners);

} // namespace vshvm
