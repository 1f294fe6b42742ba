#include "coreutils/common/walk.h"

#include "vm/fs/looks.h"
#include "vm/fs/mounts.h"
#include "vm/kernel/kernel.h"

namespace vshvm {

const Result<Stat> &Walk::stat() {
  if (stat_)
    return *stat_;
  stat_ = files().stat(name(), follows() ? Follow::Yes : Follow::No);
  // A link to nothing stands for itself.
  if (follows() && stat_->error().is(ENOENT))
    stat_ = files().stat(name(), Follow::No);
  return *stat_;
}

std::string_view Walk::loopStart() const {
  for (const Level &level : levels_)
    if (stat_ && level.id == (*stat_)->id)
      return std::string_view(path_).substr(0, level.pathSize);
  return {};
}

void Walk::examine() {
  // The Stat of a regular file waits until the caller asks: a lazy one is then fetched, and a volume takes note.
  const Follow follow = follows() ? Follow::Yes : Follow::No;
  const Result<Stat> seen = isUnnoted_ ? statUnnoted(files(), name(), follow) : files().statWithoutSize(name(), follow);
  if (seen && seen->isRegular()) {
    type_ = FileType::Regular;
    event_ = Event::File;
    return;
  }
  if (seen || isUnnoted_)
    stat_ = seen;
  const Result<Stat> &file = stat();
  error_ = file.error();
  if (!file) {
    event_ = Event::Missing;
    return;
  }
  type_ = file->type;
  if (levels_.empty())
    rootMount_ = file->mount;
  event_ = file->isDirectory() ? Event::Enter : Event::File;
  if (event_ == Event::Enter && follow_ == FollowLinks::Always) {
    proc_.work(levels_.size());
    if (!loopStart().empty())
      event_ = Event::Loop;
  }
}

bool Walk::descend() {
  const Stat directory = *stat();
  Result<Vector<DirectoryEntry>> entries = isEmptied_ ? Vector<DirectoryEntry>() : files().list(name(), {}, batchSize_);
  if (!entries) {
    error_ = entries.error();
    event_ = Event::Unreadable;
    return false;
  }
  levels_.push_back({directory.id, path_.size(), path_.size() + !path_.ends_with('/'), std::move(*entries)});
  return true;
}

bool Walk::isForeseen(const DirectoryEntry &entry) const {
  return entry.type == FileType::Directory ? levels_.size() < lookAheadDepth_
                                           : entry.type == FileType::Regular && willRead_;
}

// Afterwards `next` is not at a file to be passed over. Those lose their names.
void Walk::foresee(Level &level) {
  constexpr size_t kMostForeseen = 8;
  FileSystem &fileSystem = proc_.kernel().fileSystem;
  for (; level.examined < level.entries.size() && level.foreseen < kMostForeseen; ++level.examined) {
    DirectoryEntry &entry = level.entries[level.examined];
    if (!isForeseen(entry))
      continue;
    if (entry.type == FileType::Regular) {
      proc_.work(8);
      path_.resize(level.nameStart, '/');
      if (!willRead_(path_ += entry.name)) {
        entry.name.clear();
        continue;
      }
    }
    ++level.foreseen;
    if (const Inode *directory = fileSystem.find(level.id); directory && directory->origin)
      fileSystem.mounts().foresee(level.id, entry.name);
  }
  while (level.next < level.examined && level.entries[level.next].name.empty())
    ++level.next;
  if (level.next < level.examined)
    level.foreseen -= isForeseen(level.entries[level.next]);
}

bool Walk::next() {
  proc_.work(8);
  if (!std::exchange(hasStarted_, true)) {
    examine();
    return true;
  }
  if (!std::exchange(isSkipped_, false) && event_ == Event::Enter && !descend())
    return true;
  if (levels_.empty())
    return false;
  isEmptied_ = false;
  stat_.reset();
  error_ = {};
  Level &level = levels_.back();
  if (level.next == batchSize_) {
    CHECK(lookAheadDepth_ == 0); // Looking ahead clears names, and the next batch starts after one.
    level.entries = std::move(*files().list(".", level.entries.back().name, batchSize_));
    level.next = 0;
  }
  if (lookAheadDepth_ > 0)
    foresee(level);
  path_.resize(level.pathSize);
  if (level.next == level.entries.size()) {
    levels_.pop_back();
    type_ = FileType::Directory;
    event_ = Event::Leave;
    return true;
  }
  const DirectoryEntry &entry = level.entries[level.next++];
  path_.resize(level.nameStart, '/');
  path_ += entry.name;
  type_ = entry.type;
  event_ = Event::File;
  if (type_ == FileType::Directory || (type_ == FileType::Symlink && follows()))
    examine();
  return true;
}

} // namespace vshvm
