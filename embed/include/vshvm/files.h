// A sandbox's files as the host sees them: reading and writing, lazy files, mounts, policies and changes.
#pragma once

#include <vshvm/error.h>
#include <vshvm/export.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vshvm {

class VSHVM_API FileError : public SandboxError {
public:
  // The message is the code's usual text.
  explicit FileError(int code);
  FileError(int code, const std::string &message) : SandboxError(message), code_(code) {}

  // As errno has it: ENOENT, EROFS and so on.
  int code() const { return code_; }

private:
  int code_;
};

using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

enum class FileKind : uint8_t { File, Directory, Symlink, Fifo, Device, Socket };

// Numbers inside the sandbox. They mean nothing on the host.
struct FileOwner {
  uint32_t user = 1000, group = 1000;

  bool operator==(const FileOwner &) const = default;
};

struct FileInfo {
  FileKind kind = FileKind::File;
  uint64_t size = 0;
  unsigned mode = kind == FileKind::File ? 0644 : 0755; // The twelve permission bits.
  uint64_t id = 0;                                      // The same for each name of one file.
  uint32_t links = 1;
  FileTime accessed, modified, changed;
  FileOwner owner; // A back end's is not used: its files belong to the session's account.
};

struct FileEntry {
  std::string name;
  FileKind kind = FileKind::File; // Of the entry itself, not of what a link points to.

  bool operator==(const FileEntry &) const = default;
};

// The answer to a request for a lazy file. Copy it freely and answer on any thread; the first answer counts. If the
// last copy is dropped without one, the read fails.
class VSHVM_API FileReply {
public:
  struct State;
  explicit FileReply(std::shared_ptr<State> state) : state_(std::move(state)) {}

  void send(std::string bytes) const;
  // The reader gets that errno code, and the next reader asks again.
  void fail(int code = EIO) const;

private:
  std::shared_ptr<State> state_;
};

struct LazyOptions {
  std::optional<uint64_t> size; // Without it, whatever shows the size (`ls -l`) fetches the file.
  unsigned mode = 0644;
};

// Files that the embedder keeps. Paths are relative to the mount and have no `.`, `..` or link in them; its root is "".
// Throw FileError to give the script that error. Any other exception ends the call and reaches whoever made it.
// Calls to one back end never overlap, and must not use the sandbox.
class VSHVM_API FileBackend {
public:
  FileBackend();
  virtual ~FileBackend();

  // Of a link itself. Empty if there is no such file. `id` may stay 0 where there are no hard links.
  virtual std::optional<FileInfo> stat(std::string_view path) = 0;
  // In any order.
  virtual std::vector<FileEntry> list(std::string_view path) = 0;
  // How many bytes it gave, which is 0 only at the end of the file.
  virtual size_t read(std::string_view path, uint64_t offset, std::span<char> buffer) = 0;
  virtual std::string readLink(std::string_view path);

  // Only a read-write mount calls these, once it has checked permissions and types. By default they fail with ENOTSUP.
  virtual void createFile(std::string_view path, unsigned mode);
  virtual void makeDirectory(std::string_view path, unsigned mode);
  virtual void symlink(std::string_view target, std::string_view path);
  virtual void link(std::string_view existing, std::string_view path);
  // A gap before `offset` reads as zeros.
  virtual void write(std::string_view path, uint64_t offset, std::string_view bytes);
  // By default, `stat` and then `write`.
  virtual void append(std::string_view path, std::string_view bytes);
  virtual void truncate(std::string_view path, uint64_t size);
  // A file, a link or an empty directory.
  virtual void remove(std::string_view path);
  // Replaces what is at `to`.
  virtual void rename(std::string_view from, std::string_view to);
  virtual void changeMode(std::string_view path, unsigned mode);
  virtual void setTimes(std::string_view path, std::optional<FileTime> accessed, std::optional<FileTime> modified);

  // Around all that one call into the sandbox asks of it, if it asks anything. The sandbox trusts nothing that it
  // learnt before `begin`.
  virtual void begin() {}
  virtual void commit() {}
  // What a fork of the sandbox reads from, in transactions of its own. With null, forks share this object.
  virtual std::shared_ptr<FileBackend> fork() { return nullptr; }
  // The same for each mount that it is given to.
  virtual std::shared_ptr<FileBackend> forMount() { return nullptr; }

private:
  friend class BackendConnection;
  struct Turns;
  std::unique_ptr<Turns> turns_;
};

enum class MountMode : uint8_t {
  Overlay,   // Scripts may change anything, and the changes stay in the sandbox.
  ReadOnly,  // Changes fail with EROFS.
  ReadWrite, // Changes go to the host or the back end. A fork has an overlay in its place.
};

// With neither `hostPath` nor `backend`, it is an empty file system in memory.
struct VSHVM_API Mount {
  std::string path; // In the sandbox. It is made if it is missing.
  std::string hostPath;
  MountMode mode = MountMode::Overlay;
  std::shared_ptr<FileBackend> backend;
  // Whether a script may leave on the host a symbolic link that points out of `hostPath`.
  bool allowsOutwardLinks = false;

  // From HOST:GUEST[:ro|overlay|rw]. Throws SandboxError.
  static Mount parse(std::string_view text);
};

enum class PathAccess : uint8_t { Read, ReadWrite, ReadWriteExecute };

// From r, rw or rwx. Throws SandboxError.
VSHVM_API PathAccess parsePathAccess(std::string_view text);

struct PathRule {
  std::string path;
  PathAccess access = PathAccess::Read;
};

// What one session may do with files. Paths are absolute, and each covers all that is under it.
struct PathPolicy {
  std::vector<PathRule> rules; // The longest that covers a file decides. Where none does, everything is allowed.
  std::vector<std::string> hidden;

  bool empty() const { return rules.empty() && hidden.empty(); }
};

// A file that became another kind is removed and then added.
struct FileChange {
  enum class Action : uint8_t { Added, Changed, Removed };

  Action action = Action::Added;
  std::string path;
  FileKind kind = FileKind::File;

  bool operator==(const FileChange &) const = default;
};

class FileDoor;

// A handle on a sandbox's files, cheap to copy. Failures throw FileError, and a spent limit throws SandboxError.
class VSHVM_API FileTree {
public:
  explicit FileTree(std::shared_ptr<FileDoor> door) : door_(std::move(door)) {}

  std::string read(std::string_view path) const;
  // Fewer than `size` bytes only at the end of the file.
  std::string readAt(std::string_view path, uint64_t offset, uint64_t size) const;
  // These three make the file, and the directories above it, if they are missing.
  void write(std::string_view path, std::string_view bytes, std::optional<unsigned> mode = {}) const;
  void writeAt(std::string_view path, uint64_t offset, std::string_view bytes) const;
  void append(std::string_view path, std::string_view bytes) const;
  void truncate(std::string_view path, uint64_t size) const;

  FileInfo stat(std::string_view path) const;
  FileInfo lstat(std::string_view path) const;
  // False for a link to nothing.
  bool exists(std::string_view path) const;
  // In byte order, without `.` and `..`.
  std::vector<FileEntry> list(std::string_view path) const;
  std::string readLink(std::string_view path) const;
  std::string realPath(std::string_view path) const;

  // As `mkdir -p`.
  void makeDirectory(std::string_view path, std::optional<unsigned> mode = {}) const;
  // A file, a link or an empty directory.
  void remove(std::string_view path) const;
  // As `rm -rf`.
  void removeAll(std::string_view path) const;
  void rename(std::string_view from, std::string_view to) const;
  void symlink(std::string_view target, std::string_view path) const;
  void link(std::string_view existing, std::string_view path) const;
  void changeMode(std::string_view path, unsigned mode) const;
  // Of a link itself.
  void changeOwner(std::string_view path, FileOwner owner) const;
  void setTimes(std::string_view path, std::optional<FileTime> accessed, std::optional<FileTime> modified) const;

  // A file whose bytes are asked for when it is first read. It replaces any file of that name.
  void addLazy(std::string_view path, std::function<void(FileReply)> fetch, const LazyOptions &options = {}) const;
  void mount(const Mount &mount) const;

private:
  std::shared_ptr<FileDoor> door_;
};

} // namespace vshvm
