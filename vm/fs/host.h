// Reading mounted host directories. A path is opened a name at a time from the mount's root, the names come only from
// directory listings, and no link is followed, so nothing leads out of the mount.
#pragma once

#include "text/chunk.h"
#include "text/result.h"
#include "vm/fs/files.h"

namespace vshvm {

class HostDescriptor {
public:
  HostDescriptor() = default;
  explicit HostDescriptor(int number) : number_(number) {}
  HostDescriptor(HostDescriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  HostDescriptor &operator=(HostDescriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~HostDescriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

private:
  int number_ = -1;
};

struct HostMount : Counted {
  HostDescriptor root;
};

// A place inside a mount. Immutable, so forks may share it.
struct HostPath : Counted {
  Ref<HostMount> mount;
  String path; // From the mount's root, for which it is empty.

  static Result<Ref<HostPath>> openMount(std::string_view directory);
  Ref<HostPath> child(std::string_view name) const;
};

struct HostFile {
  Stat stat;
  String target; // Of a link.
};

// One sandbox's access to the host. It holds a few descriptors, however many files the sandbox has open.
class HostReader : public Counted {
public:
  // In no order. FIFOs, sockets and devices are left out.
  Result<Vector<DirectoryEntry>> list(const HostPath &directory);
  Result<HostFile> inspect(const HostPath &file);
  // Up to `size` bytes, and at least one unless the file has shrunk.
  Result<Chunk> read(InodeId id, const HostPath &file, uint64_t offset, uint64_t size);
  void close(InodeId id) noexcept;

private:
  struct OpenHostFile {
    InodeId id = 0;
    HostDescriptor descriptor;
    Chunk window; // The last block read. The `read` builtin comes back to it for every line.
    uint64_t windowOffset = 0;
  };
  struct EnteredDirectory {
    size_t pathSize; // Its path is that much of enteredPath_.
    HostDescriptor descriptor;
  };
  static constexpr size_t kMostOpenFiles = 4, kMostOpenDirectories = 6;

  Result<int> enter(const Ref<HostMount> &mount, std::string_view directory);
  Result<int> enterParent(const HostPath &file, const char *&name);
  Result<OpenHostFile *> open(InodeId id, const HostPath &file);

  Ref<HostMount> enteredMount_;
  String enteredPath_;
  Vector<EnteredDirectory> entered_; // The last few on the way down, which a walk will come back to.
  OpenHostFile files_[kMostOpenFiles];
  size_t nextToClose_ = 0;
};

} // namespace vshvm
