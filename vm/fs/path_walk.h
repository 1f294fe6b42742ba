#pragma once

#include "vm/fs/file_system.h"
#include "vm/fs/inode.h"

namespace vshvm {

// Where a path leads. The pointers and the name are valid until the tree changes.
struct Location {
  InodeId directory = 0;
  std::string_view name; // The last part of the path. Empty for the root.
  InodeId id = 0;        // 0 if the directory has no such name.
  const Inode *inode = nullptr;
  int descriptor = -1; // For an entry of /dev/fd, which has no inode.
  bool endsInSlash = false;

  // Field by field, since assigning a whole temporary stalls on store forwarding and doubles the time of a look-up.
  void moveTo(InodeId newDirectory, std::string_view newName, InodeId newId, const Inode *newInode) {
    directory = newDirectory;
    name = newName;
    id = newId;
    inode = newInode;
    endsInSlash = false;
  }

  bool exists() const { return id != 0 || isDescriptor(); }
  bool isDescriptor() const { return descriptor >= 0; }
  bool isDirectory() const { return inode && inode->isDirectory(); }
  // Whether the name is one that a directory could gain or lose.
  bool isOrdinary() const { return !name.empty() && name != "." && name != ".."; }
};

// The steps that the calls in Files share.
class PathWalk {
public:
  explicit PathWalk(const Files &files)
      : fileSystem_(files.fileSystem_), caller_(files.caller_), start_(files.start_) {}

  Error locate(std::string_view path, Follow follow, Location &location);
  Error locateExisting(std::string_view path, Follow follow, Location &location);
  Error checkCreatable(const Location &location, FileType type);
  Result<String> pathOf(InodeId directory);

  Result<InodeId> create(const Location &location, FileType type, unsigned mode, std::string_view target);
  Error create(std::string_view path, FileType type, unsigned mode, std::string_view target = {});
  Error checkEmpty(InodeId directory);
  Error checkRemovable(const Location &location);
  Error checkRename(const Location &from, const Location &to);

private:
  Error walk(std::string_view path, Follow follow, Location &location, int &linksLeft);

  FileSystem &fileSystem_;
  Caller &caller_;
  InodeId start_;
};

} // namespace vshvm
