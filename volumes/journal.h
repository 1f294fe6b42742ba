// What one call has done to a container, in order, so that it can be done again on top of what others did meanwhile.
#pragma once

#include "volumes/scratch.h"

#include <vshvm/files.h>

namespace vshvm {

// A file as it was in the database, whatever the call has done to it since. All zeros if there is none.
struct Stamp {
  int64_t id = 0, serial = 0, version = 0;
  unsigned mode = 0;
  FileOwner owner;
  FileKind kind = FileKind::File;
  FileTime changed; // It is no part of equality.

  bool exists() const { return serial != 0; }
  bool hasSameContents(const Stamp &other) const { return serial == other.serial && version == other.version; }
  bool hasSamePermissions(const Stamp &other) const { return mode == other.mode && owner == other.owner; }
  // The number of a new file is not yet its own.
  bool operator==(const Stamp &other) const { return hasSameContents(other) && hasSamePermissions(other); }
};

struct Edit {
  enum class Kind : uint8_t {
    // These five change nothing, but what follows them may depend on what they saw.
    Probe,   // Whether there is such a file, and what may be done with it.
    Inspect, // Its attributes.
    Read,
    List,
    Survey, // In place of more looks than can be kept. Its version is the container's count of commits.
    CreateFile,
    MakeDirectory,
    Symlink,
    Link,
    Write,
    Append,
    Truncate,
    Remove,
    Rename,
    ChangeMode,
    ChangeOwner,
    SetTimes
  };
  struct Numbers {
    uint64_t offset = 0;          // Of a write, or the size to truncate to.
    uint64_t start = 0, size = 0; // In the bytes that the call has written.
    int64_t serial = 0;           // Of a new file.
    unsigned mode = 0;
    FileOwner owner;
    std::optional<FileTime> accessed, modified;
    FileTime now;
    bool isClaim = false; // The script would have got an error, had another made or removed the name first.
  };

  // What it found.
  struct Stamps {
    Stamp file, directory, source;
  };

  bool isLook() const { return kind <= Kind::Survey; }
  size_t bytesInMemory() const { return sizeof(Edit) + path.size() + source.size(); }

  Kind kind = Kind::CreateFile;
  std::string path;
  std::string source; // What is linked to or renamed.
  Numbers numbers;
  Stamps stamps;
};

inline std::string_view directoryOf(std::string_view path) {
  return path.substr(0, path.rfind('/') == path.npos ? 0 : path.rfind('/'));
}

class Journal {
public:
  explicit Journal(const std::string &folder) : edits_(folder) {}

  bool hasChanges() const { return hasChanges_; }
  uint64_t size() const { return edits_.size(); }
  // Before an edit is made. Throws FileError.
  void makeRoom() { edits_.makeRoom(); }
  void add(Edit edit);
  void forEach(const std::function<void(const Edit &)> &visit) const;

private:
  Scratch edits_;
  std::optional<Edit> last_; // A write that goes on from it is joined to it.
  bool hasChanges_ = false;
};

} // namespace vshvm
