// Where a mount's files come from: a host directory, or the embedder's back end.
#pragma once

#include "text/ref.h"
#include "vm/fs/files.h"

#include <span>

namespace vshvm {

// From the root of the source, through directories alone.
struct SourcePath {
  std::string_view directory; // Empty for the root.
  std::string_view name;      // Empty only for the root itself.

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

// A regular file, a directory or a link.
struct SourceFile {
  FileType type = FileType::Regular;
  uint16_t mode = 0;
  uint32_t links = 1;
  uint64_t id = 0; // The same for each name of one file, or 0.
  uint64_t size = 0;
  Nanoseconds accessed = 0, modified = 0, changed = 0;
  String target;
};

// One sandbox's use of a source. No call follows a link.
class SourceConnection : public Counted {
public:
  virtual ~SourceConnection() = default;

  // In no order.
  virtual Error list(std::string_view directory, Vector<DirectoryEntry> &entries) = 0;
  virtual Error inspect(SourcePath path, SourceFile &file) = 0;
  virtual Result<size_t> read(SourcePath path, uint64_t offset, std::span<char> buffer) = 0;

  virtual Error create(SourcePath path, FileType type, unsigned mode, std::string_view target) = 0;
  virtual Error link(SourcePath existing, SourcePath path) = 0;
  // Without an offset, at the end.
  virtual Error write(SourcePath path, std::optional<uint64_t> offset, std::string_view bytes) = 0;
  virtual Error truncate(SourcePath path, uint64_t size) = 0;
  virtual Error remove(SourcePath path, bool isDirectory) = 0;
  virtual Error rename(SourcePath from, SourcePath to, bool replaces) = 0;
  virtual Error changeMode(SourcePath path, FileType type, unsigned mode) = 0;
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
};

// Whether a directory could hold that name.
bool isFileName(std::string_view name);

} // namespace vshvm
