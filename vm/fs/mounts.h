// The mount table of one file system. What a mount shows is kept in the tree as mirrors: inodes that are made when they
// are first looked at, checked against the source again after each refresh, and dropped if it has lost them. A change
// in an overlay makes an inode the sandbox's own; a change in a read-write mount goes to the source.
#pragma once

#include "vm/fs/file_system.h"
#include "vm/fs/inode.h"
#include "vm/fs/source.h"

namespace vshvm {

enum class Writes : uint8_t { Stay, Fail, GoThrough };

inline void refund(uint64_t &total, uint64_t amount) { total -= std::min(total, amount); }

class Mounts : public Counted {
public:
  explicit Mounts(FileSystem &files) : files_(files), table_(1) {}
  Mounts(FileSystem &files, const Mounts &parent);

  // mounts.cpp
  // With no source, the mount is in memory. What was at the path is covered.
  Error add(Files &files, std::string_view path, Ref<FileSource> source, Writes writes, Nanoseconds now);
  Writes writesTo(const Inode &inode) const { return table_[inode.mount].writes; }
  bool goesThrough(const Inode &inode) const { return inode.origin && writesTo(inode) == Writes::GoThrough; }
  const FileSource *sourceOf(const Inode &inode) const { return table_[inode.mount].source.get(); }
  // The same by Stat::mount.
  Writes writesTo(uint8_t mount) const { return table_[mount].writes; }
  const FileSource *sourceOf(uint8_t mount) const { return table_[mount].source.get(); }
  // The directory at the top of each.
  Vector<InodeId> roots() const;
  // What a mount changes in a file's Stat.
  void describe(const Inode &inode, Stat &stat) const;
  // Another number for a file that has just been described, as much its own as Stat::id. For one of the host's, the low
  // 32 bits are the host's, and those are what git's index keeps.
  InodeId numberLikeHosts(const Stat &file) const;
  // The same for a name in a directory, as of the last look at it, so without asking the source. 0 if there was none.
  InodeId lastNumberOf(InodeId directory, std::string_view name) const;
  void refresh() noexcept;
  void endCall();

  // mirror.cpp. Each may move any inode.
  // For a directory with an origin. 0 if it has no such name.
  // With `glimpse`, a regular file that has no inode yet may be given none: it is then described by what that points
  // to, until the next call. This spares `du` a third of its time and most of its memory.
  Result<InodeId> lookUp(InodeId directory, std::string_view name, const Inode **glimpse = nullptr);
  // Afterwards its entries are complete, though those that nobody has looked up have no number.
  Error list(InodeId directory);
  // For a directory with an origin: that file is about to be read, or that directory listed.
  void foresee(InodeId directory, std::string_view name);
  // Brings the attributes of a file with an origin up to date. ESTALE for an open file that is out of reach.
  Error update(InodeId id);
  // At least a byte, unless the file has shrunk.
  Result<Chunk> read(InodeId id, uint64_t offset, uint64_t size);
  uint64_t holeAt(InodeId id, uint64_t offset, uint64_t size);
  // Before the first change to an overlay's file.
  Error copyUp(InodeId id, uint64_t keptSize);

  // held_files.cpp, for open files. A regular one with an origin is held each time that it is opened.
  Error hold(InodeId id, bool writes, Opening opening);
  void letGo(InodeId id) noexcept;
  // For a working directory. Paths through it give ESTALE once it has lost its name in the source.
  Error anchor(InodeId directory);
  void dropAnchor() noexcept;
  // Null where a lock concerns only the sandbox.
  Result<Ref<SourceLock>> makeLock(InodeId id, LockKind kind);

  // write_through.cpp, for inodes that `goesThrough`. Permissions and types have been checked.
  bool mergesCalls(const Inode &inode) const { return goesThrough(inode) && sourceOf(inode)->mergesCalls; }
  // Whether others may make and remove its names at any moment, so that one can serve as a lock.
  bool sharesNames(const Inode &inode) const { return goesThrough(inode) && sourceOf(inode)->holdsFiles; }
  // The next look-up of that file asks the source.
  void doubt(InodeId id) { files_.edit(id).checked = 0; }
  // Whoever makes a name that must be new may be taking a lock, and must then see what the last holder left.
  void noteClaim(InodeId directory);
  // `beside` is the directory that has that name, or a regular file in it. `id` is 0 if there is no such file.
  void noteLook(const Inode &beside, std::string_view name, InodeId id, Look look);
  Result<InodeId> create(InodeId directory, std::string_view name, FileType type, unsigned mode, Owner owner,
                         std::string_view target);
  Error link(InodeId fromDirectory, std::string_view from, InodeId toDirectory, std::string_view to);
  Error remove(InodeId directory, std::string_view name, Nanoseconds now);
  Error rename(InodeId fromDirectory, std::string_view from, InodeId toDirectory, std::string_view to, Nanoseconds now);
  Error write(InodeId id, uint64_t offset, std::string_view bytes, bool appends);
  Error truncate(InodeId id, uint64_t size);
  Error changeMode(InodeId id, unsigned mode);
  // A link has no origin of its own, so these two need its name.
  Error changeOwner(InodeId id, std::string_view name, Owner owner);
  Error setTimes(InodeId id, std::string_view name, std::optional<Nanoseconds> accessed,
                 std::optional<Nanoseconds> modified);

private:
  struct Mounted {
    Ref<FileSource> source;
    Writes writes = Writes::Stay;
    bool isForked = false;
    Ref<SourceConnection> connection;
    InodeId root = 0;
  };
  // A block that was read lately. The `read` builtin comes back to it for every line.
  struct Window {
    InodeId id = 0;
    uint64_t offset = 0;
    Chunk bytes;
  };

  struct Held {
    InodeId id;
    Ref<HeldFile> file;
    bool writes;
    bool isRemoved = false; // By the sandbox. Its bytes count until it is closed.
  };
  static constexpr size_t kMostHeldFiles = 32, kMostLostDirectories = 1024;

  static SourcePath pathOf(const Inode &inode);
  // The same, but for a file that must not be taken for another of its name, it says which is meant.
  SourcePath fileOf(InodeId id) const;
  SourcePath fileOrLinkOf(InodeId id, std::string_view name) const;
  SourceIdentity identityOf(InodeId id) const;
  Result<Ref<HeldFile>> openInSource(InodeId id, bool writes, Opening opening);
  const Held *findHeld(InodeId id) const;
  Held *findHeld(InodeId id);
  bool tellsDirectoriesApart(const Inode &inode) const;
  Error checkStillNamed(InodeId directory);
  // For a directory that goes from the tree because someone else has moved or removed it.
  void noteLost(InodeId directory);
  SourceConnection &connect(const Inode &inode);
  Result<InodeId> makeMountPoint(Files &files, std::string_view path, Nanoseconds now);
  void distrust() noexcept;
  void closeWindows() noexcept;

  void adopt(Inode &inode, SourceFile &file) const;
  void adopt(InodeId id, SourceFile &file);
  bool isSameFile(InodeId id, const SourceFile &file) const;
  Error checkUnchanged(InodeId id);
  InodeId addMirror(InodeId directory, std::string_view name, SourceFile &file, const Link *listed);
  void dropMirror(InodeId directory, std::string_view name);
  Result<Contents> readIn(InodeId id, uint64_t size);
  void keepBytes(InodeId id, Inode &inode, Contents contents) noexcept;

  void noteChange(InodeId id);
  Result<InodeId> noteName(InodeId directory, std::string_view name, FileType type);
  template <class Change> Error resize(InodeId id, uint64_t size, const Change &change);
  template <class Change> Error removeName(InodeId id, const Change &change);
  Error checkMovedLinks(const Inode &inode, SourcePath from, SourcePath to);
  void moveOrigins(InodeId id);

  FileSystem &files_;
  Vector<Mounted> table_; // By Inode::mount.
  uint32_t epoch_ = 1;    // What was checked in another may be out of date.
  bool writesToHost_ = false;
  uint8_t recent_[2] = {}; // Only these mounts hold descriptors.
  Vector<Held> held_;
  Ref<Origin> anchor_;
  uint8_t anchorMount_ = 0;
  Vector<InodeId> lostDirectories_; // The latest. Older ones pass for removed.
  InodeId lastInspected_ = 0;       // What the last look-up found, if it had to ask the source.
  struct NotedLook {
    InodeId id;
    Look look;
    uint32_t epoch;

    bool operator==(const NotedLook &) const = default;
  } lastLook_ = {};
  Window windows_[4];
  size_t nextWindow_ = 0;
  Inode glimpsed_;
  InodeId glimpsedId_ = 0;
};

} // namespace vshvm
