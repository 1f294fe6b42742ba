// The file tree of one sandbox. Versions share structure: a copy costs the same whatever the size, and the first write
// afterwards copies one path. Nothing here switches fibers.
#pragma once

#include "text/chunk.h"
#include "text/result.h"
#include "vm/fs/inode_table.h"

namespace vshvm {

class FilePolicy;
class Files;
class HostGate;
class HostReader;
struct HostPath;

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

  // Shows a host directory at `path`, which is created if it is missing. It is read on demand, writes stay in memory,
  // and links in it resolve inside the sandbox.
  Error mountOverlay(Files &files, std::string_view hostDirectory, std::string_view path);

  // Set by whoever is running. A fork starts with neither.
  HostGate *gate = nullptr;
  const FilePolicy *policy = nullptr;

private:
  friend class Files;
  friend class PathWalk;
  static constexpr InodeId kFirstProgram = 32;

  struct OpenInode {
    InodeId id;
    size_t count;
    Ref<Inode> orphan; // Here and not in the table, once it has no name.
  };

  FileSystem();

  const Inode *find(InodeId id) const;
  // It stays where it is until the tree is next copied.
  Inode &edit(InodeId id);
  const OpenInode *findOpen(InodeId id) const;
  OpenInode *findOpen(InodeId id);
  // In place, since copying a Stat that has just been filled takes as long as finding the file.
  void describe(InodeId id, const Inode &inode, Stat &stat) const;
  template <class Change> void changeContents(InodeId id, Nanoseconds now, const Change &change);
  template <class Bytes> Error writeBytes(InodeId id, uint64_t offset, const Bytes &bytes, Nanoseconds now);

  // tree.cpp. Each either happens whole or throws having changed nothing.
  InodeId addFile(InodeId directory, std::string_view name, Ref<Inode> inode, Nanoseconds now);
  void addLink(InodeId directory, std::string_view name, InodeId id, Nanoseconds now);
  void removeLink(InodeId directory, std::string_view name, Nanoseconds now);
  void moveLink(InodeId fromDirectory, std::string_view from, InodeId toDirectory, std::string_view to,
                Nanoseconds now);
  void dropLink(InodeId id, Inode &inode, Inode &directory, Nanoseconds now) noexcept;
  HostReader &hostReader();
  Error listHostDirectory(InodeId directory);
  Result<InodeId> loadHostFile(InodeId directory, std::string_view name);
  Result<Ref<Inode>> inspectHost(Ref<HostPath> path);

  InodeTable inodes_;
  InodeId nextId_ = kRootInode;
  uint64_t storedBytes_ = 0; // Files that share chunks each count them here.
  size_t programCount_ = 0;
  // The last working directory to be removed, so that `..` still leads out of it.
  InodeId removedDirectory_ = 0, removedDirectoryParent_ = 0;
  Vector<OpenInode> open_; // Sorted by number.
  size_t closedCount_ = 0; // How many of those have a count of 0.
  Ref<HostReader> hostReader_;
};

} // namespace vshvm
