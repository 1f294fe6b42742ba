#pragma once

#include "vm/fs/file_system.h"
#include "vm/fs/inode.h"

#include <vshvm/files.h>

namespace vshvm {

// Walks forks of two file systems side by side, only where they may differ.
class TreeComparison {
public:
  struct Side {
    explicit Side(const FileSystem &original) : files(original) { files.gate = original.gate; }

    // Fetches it if it is lazy.
    String read(InodeId id, std::string_view path);

    FileSystem files;
    SortedMap<InodeId, bool> touched; // Directories under which the other side may differ.
    bool isAllTouched = false;
  };

  // A number is 0 on the side that lacks the file. With both, the kind is the same.
  using Visit = llvm::function_ref<void(std::string_view path, InodeId before, InodeId after)>;

  TreeComparison(const FileSystem &oldFiles, const FileSystem &newFiles);

  // Each directory comes before what it holds.
  void run(std::string_view root, Visit visit);

  Side before, after;

private:
  struct Pair {
    String name;
    InodeId before, after;
  };

  Vector<Pair> pairEntries(InodeId oldDirectory, InodeId newDirectory);
  bool isUntouched(InodeId oldId, InodeId newId) const;
  bool differs(InodeId oldId, InodeId newId);
  bool hasSameBytes(InodeId oldId, InodeId newId);

  String path_;
};

} // namespace vshvm
