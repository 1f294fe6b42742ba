// Walks a tree in byte order, without recursion, to any depth:
//
//   for (Walk walk(proc, root); walk.next();)
//     if (walk.event() == Walk::Event::File)
//       use(walk.path());
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// Which symbolic links stand for what they point to: -P, -H and -L.
enum class FollowLinks : uint8_t { Never, Operands, Always };

class Walk {
public:
  enum class Event : uint8_t {
    File,       // Anything but a directory.
    Enter,      // A directory, before it is read.
    Leave,      // The same after its entries, unless it was skipped.
    Unreadable, // In place of Leave, for a directory that could not be listed.
    Missing,    // It could not be examined.
    Loop,       // A directory that the walk is already inside.
  };

  Walk(Process &proc, std::string_view root, FollowLinks follow = FollowLinks::Never)
      : proc_(proc), follow_(follow), path_(root) {}

  // False at the end.
  bool next();
  // After Enter: stays out of the directory.
  void skip() { isSkipped_ = true; }
  // After Enter: Leave comes next.
  void treatAsEmpty() { isEmptied_ = true; }

  Event event() const { return event_; }
  Error error() const { return error_; }
  size_t depth() const { return levels_.size(); }
  FileType type() const { return type_; }
  // Starts with the root as it was given.
  std::string_view path() const { return path_; }
  // Looked up on first use.
  const Result<Stat> &stat();
  // For a directory.
  bool isOnAnotherMount() { return stat()->mount != rootMount_; }
  // For Loop: the path by which the walk entered the directory.
  std::string_view loopStart() const;

  // The quick way to the file, which also works when the path is too long: `walk.files().unlink(walk.name())`.
  Files files() const { return levels_.empty() ? proc_.files() : proc_.files().at(levels_.back().id); }
  // For the root, its whole path.
  std::string_view name() const {
    return std::string_view(path_).substr(levels_.empty() ? 0 : levels_.back().nameStart);
  }

  // Lists directories a few names at a time, to work in little memory. It may then meet files made during the walk.
  void conserveMemory() { batchSize_ = 256; }
  // Lets a host mount start on the directories that are coming, down to those at that depth, which are left out.
  void lookAhead(uint64_t mostDepth = UINT64_MAX) { lookAheadDepth_ = mostDepth; }
  // With that, it starts on regular files too. Those that the caller will not read are passed over, but for the root.
  // It asks of each by its path, a little ahead, when the last directory to be entered and not left is the file's.
  void selectFiles(llvm::function_ref<bool(std::string_view path)> willRead) { willRead_ = willRead; }
  // Whether `willRead` has accepted this file. It is not asked of the root, or of a link.
  bool wasSelected() const {
    return willRead_ && !levels_.empty() && levels_.back().entries[levels_.back().next - 1].type == FileType::Regular;
  }
  // For a caller that does the same whatever it finds: see statUnnoted.
  void leaveUnnoted() { isUnnoted_ = true; }

private:
  struct Level {
    InodeId id;
    size_t pathSize, nameStart;
    Vector<DirectoryEntry> entries;
    size_t next = 0;
    size_t examined = 0, foreseen = 0; // How far it has looked ahead, and how many that it is to reach lie that far.
  };

  bool follows() const {
    return follow_ == FollowLinks::Always || (follow_ == FollowLinks::Operands && levels_.empty());
  }
  void examine();
  bool descend();
  bool isForeseen(const DirectoryEntry &entry) const;
  void foresee(Level &level);

  Process &proc_;
  const FollowLinks follow_;
  String path_;
  Vector<Level> levels_;
  size_t batchSize_ = SIZE_MAX;
  uint64_t lookAheadDepth_ = 0;
  llvm::function_ref<bool(std::string_view)> willRead_;
  std::optional<Result<Stat>> stat_;
  Event event_ = Event::File;
  FileType type_ = FileType::Regular;
  uint8_t rootMount_ = 0;
  Error error_;
  bool hasStarted_ = false, isSkipped_ = false, isEmptied_ = false, isUnnoted_ = false;
};

} // namespace vshvm
