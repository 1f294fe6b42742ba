// What one call has done to a container, in order, so that it can be done again on top of what others did meanwhile.
#pragma once

#include "embed/volume/scratch.h"

#include <vshvm/files.h>

namespace vshvm {

struct Edit {
  enum class Kind : uint8_t {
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
    SetTimes
  };
  struct Numbers {
    uint64_t offset = 0;          // Of a write, or the size to truncate to.
    uint64_t start = 0, size = 0; // In the journal's bytes.
    unsigned mode = 0;
    std::optional<FileTime> accessed, modified;
    FileTime now;
  };

  Kind kind = Kind::CreateFile;
  std::string path;
  std::string source; // What is linked to or renamed.
  Numbers numbers;
};

class Journal {
public:
  Journal(const std::string &folder, uint64_t most) : bytes(folder), edits_(folder), most_(most) {}

  bool empty() const { return !last_; }
  // Before an edit with that many bytes is made. Throws FileError.
  void makeRoom(size_t size);
  void add(Edit edit);
  void forEach(const std::function<void(const Edit &)> &visit) const;

  Scratch bytes;

private:
  Scratch edits_;
  std::optional<Edit> last_; // A write that goes on from it is joined to it.
  const uint64_t most_;
};

} // namespace vshvm
