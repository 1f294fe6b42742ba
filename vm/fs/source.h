// Where a mount's files come from: a host directory, or the embedder's back end.
#pragma once

#include "base/chunk.h"
#include "vm/fs/files.h"
#include "vm/fs/source_lock.h"

#include <span>

namespace vshvm {

// What tells a file from another that takes its name, or its number too. A part that is not known is 0.
struct SourceIdentity {
  uint64_t id = 0;
  Nanoseconds born = 0;

  bool agreesWith(const SourceIdentity &other) const {
    return (!id || !other.id || id == other.id) && (!born || !other.born || born == other.born);
  }
};

// A regular file that a source keeps within reach, whatever becomes of its names.
class HeldFile : public Counted {
public:
  virtual ~HeldFile() = default;
};

// From the root of the source, through directories alone.
struct SourcePath {
  std::string_view directory; // Empty for the root.
  std::string_view name;      // Empty only for the root itself.
  // For a source that `holdsFiles`. It uses the held file in place of the name, and gives ESTALE for a name that leads
  // to a file of another identity.
  HeldFile *held = nullptr;
  SourceIdentity identity;
  uint64_t inspectedId = 0;   // Of the regular file that `inspect` has just found there. It spares `hold` another look.
  bool mayBeForeseen = false; // What `foresee` found there, earlier in the call, will do.

  static SourcePath of(std::string_view path) {
    const size_t slash = path.rfind('/');
    return {path.substr(0, slash == std::string_view::npos ? 0 : slash), path.substr(slash + 1)};
  }
  String joined() const {
    String path;
    path.reserve(directory.size() + !directory.empty() + name.size());
    path.append(directory).append(!directory.empty(), '/').append(name);
    return path;
  }
};

// For a file whose source has no owners. It belongs to the account of whichever session looks at it.
inline constexpr Owner kNoOwner{kNoAccount, kNoAccount};

// A regular file, a directory or a link.
struct SourceFile {
  FileType type = FileType::Regular;
  uint16_t mode = 0;
  uint32_t links = 1;
  Owner owner = kNoOwner;
  uint64_t id = 0; // The same for each name of one file, or 0.
  uint64_t size = 0;
  uint64_t storedSize = UINT64_MAX; // Less than the size if it has holes.
  Nanoseconds accessed = 0, modified = 0, changed = 0, born = 0;
  String target;

  SourceIdentity identity() const { return {id, born}; }
};

// What a script has learnt of a file without asking the source for its bytes. Contents is for one that is empty,
// or a link. Claim says that the next change, if it is to this name, fails where another has made it first.
enum class Look : uint8_t { Existence, Attributes, Contents, Claim };

// One sandbox's use of a source. No call follows a link.
class SourceConnection : public Counted {
public:
  virtual ~SourceConnection() = default;

  // In no order.
  virtual Error list(std::string_view directory, Vector<DirectoryEntry> &entries) = 0;
  virtual Error inspect(SourcePath path, SourceFile &file) = 0;
  virtual Result<size_t> read(SourcePath path, uint64_t offset, std::span<char> buffer) = 0;
  // Fills the block, or puts a filled one of its size in its place.
  virtual Result<size_t> readBlock(SourcePath path, uint64_t offset, Ref<Block> &block) {
    return read(path, offset, {block->data(), block->capacity()});
  }
  // That regular file is about to be read, or that directory listed. It charges no work.
  virtual void foresee(SourcePath, FileType) {}
  // How many of the `size` bytes at `offset` are known to be a hole, from the first on.
  virtual uint64_t holeAt(SourcePath path, uint64_t offset, uint64_t size) = 0;
  // Only for a source that `holdsFiles`.
  virtual Result<Ref<HeldFile>> hold(SourcePath, bool /*writes*/, SourceFile &) { return Error(ENOTSUP); }
  // The same at no cost, if it has used that file lately.
  virtual Ref<HeldFile> holdAgain(SourceIdentity, bool /*writes*/) { return nullptr; }
  // Only for a source that `holdsFiles`. Until it is told of another, paths through that directory give ESTALE unless
  // it has that identity. An empty path stands for none.
  virtual void expectDirectory(std::string_view /*path*/, SourceIdentity) {}
  // Null if nobody outside the sandbox could see it.
  virtual Result<Ref<SourceLock>> makeLock(SourcePath path, LockKind kind) = 0;
  // Only for a source that `mergesCalls`.
  virtual void noteLook(SourcePath, Look) {}

  // The owner is only for a source that `keepsOwners`.
  virtual Error create(SourcePath path, FileType type, unsigned mode, Owner owner, std::string_view target) = 0;
  virtual Error link(SourcePath existing, SourcePath path) = 0;
  // Without an offset, at the end.
  virtual Error write(SourcePath path, std::optional<uint64_t> offset, std::string_view bytes) = 0;
  virtual Error truncate(SourcePath path, uint64_t size) = 0;
  virtual Error remove(SourcePath path, bool isDirectory) = 0;
  virtual Error rename(SourcePath from, SourcePath to, bool replaces) = 0;
  virtual Error changeMode(SourcePath path, FileType type, unsigned mode) = 0;
  // Only for a source that `keepsOwners`.
  virtual Error changeOwner(SourcePath, Owner) { return Error(ENOTSUP); }
  virtual Error setTimes(SourcePath path, std::optional<Nanoseconds> accessed, std::optional<Nanoseconds> modified) = 0;

  virtual void closeAll() noexcept {}
  // At the end of a call, on the host's stack.
  virtual void commit() {}
};

// Forks share it, on any threads.
class FileSource : public Counted {
public:
  virtual ~FileSource() = default;

  virtual Ref<SourceConnection> connect(FileSystem &files, bool isFork) = 0;

  // Whether links may only point to somewhere inside it, since others follow them too.
  bool confinesLinks = false;
  // Whether a file has the same id in every mount that shows it.
  bool sharesIds = false;
  bool holdsFiles = false;
  // If it does not, the owners that scripts give its files are known to the sandbox alone.
  bool keepsOwners = false;
  // Whether a directory keeps its time of birth. On overlayfs, the first write in one changes it.
  bool keepsBirths = false;
  // Whether it puts each call's changes on top of those that others made meanwhile. It must then be told what they
  // depend on, and whether a new file is meant to replace any that another has made.
  bool mergesCalls = false;
};

inline bool meansGone(Error error) { return error.is(ENOENT) || error.is(ENOTDIR) || error.is(ELOOP); }

// Whether a directory could hold that name.
bool isFileName(std::string_view name);

} // namespace vshvm
