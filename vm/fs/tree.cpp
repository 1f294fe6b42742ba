// Changes to the shape of the tree. Each first takes its own copy of all that it will touch, which may throw and
// changes nothing that shows; then does the one step that allocates; and the rest cannot fail.
#include "vm/fs/mounts.h"

namespace vshvm {
namespace {

// A source may not have counted the directory that this one loses.
void loseDirectory(Inode &parent) {
  if (parent.links > 2)
    --parent.links;
}

} // namespace

InodeId FileSystem::addFile(InodeId directory, std::string_view name, Ref<Inode> inode, Nanoseconds now,
                            bool isCounted) {
  if (isCounted)
    checkLimit(Limit::FileCount, fileCount() + 1);
  if (inode->isDirectory())
    inode->text = name;
  Inode &parent = alter(directory);
  inode->parent = directory;
  inode->mount = parent.mount;
  Ref<Inode> &slot = inodes_.slot(nextId_);
  CHECK(parent.isDirectory() && !slot);
  parent.entries.insert(Name(name), {nextId_, inode->type, isCounted});
  nameCount_ += isCounted;
  parent.links += inode->isDirectory();
  parent.markModified(now);
  slot = std::move(inode);
  return nextId_++;
}

void FileSystem::addLink(InodeId directory, std::string_view name, InodeId id, Nanoseconds now) {
  checkLimit(Limit::FileCount, fileCount() + 1);
  Inode &parent = alter(directory);
  Inode &inode = alter(id);
  CHECK(parent.isDirectory() && !inode.isDirectory());
  parent.entries.insert(Name(name), {id, inode.type, true});
  ++nameCount_;
  parent.markModified(now);
  ++inode.links;
  inode.wasLinked = true;
  inode.changed = now;
}

void FileSystem::dropLink(InodeId id, Inode &inode, Inode &directory, Nanoseconds now) noexcept {
  CHECK(inode.links > 0 && !directory.isShared());
  CHECK(!inode.isShared() || inode.type == FileType::Symlink); // `retired_` may be keeping a link.
  if (inode.isDirectory())
    loseDirectory(directory);
  inode.links = inode.isDirectory() ? 0 : inode.links - 1;
  inode.changed = now;
  if (inode.links > 0)
    return;
  if (OpenInode *open = findOpen(id))
    open->orphan = Ref<Inode>::share(&inode);
  else
    storedBytes_ -= inode.contents.storedSize();
  inodes_.erase(id);
}

// So that an overlay does not show the source's file again once the name is gone.
void FileSystem::coverSource(Inode &directory, std::string_view name) {
  if (!mounts_->goesThrough(directory) && !directory.covered.find(NameProbe(name)))
    directory.covered.insert(Name(name), true);
}

void FileSystem::removeLink(InodeId directory, std::string_view name, Nanoseconds now) {
  const NameProbe probe(name);
  Inode &parent = alter(directory);
  const Link link = parent.entries.edit(probe);
  Inode &inode = alter(link.id);
  if (inode.type == FileType::Regular && !inode.origin && inode.links == 1 && findOpen(link.id)) {
    inode.text = name; // For /proc to show.
    inode.parent = directory;
  }
  if (link.isInSource)
    coverSource(parent, name);
  CHECK(nameCount_ >= link.isCounted);
  parent.entries.erase(probe);
  nameCount_ -= link.isCounted;
  parent.markModified(now);
  dropLink(link.id, inode, parent, now);
}

void FileSystem::moveLink(InodeId fromDirectory, std::string_view from, InodeId toDirectory, std::string_view to,
                          Nanoseconds now) {
  const NameProbe fromProbe(from), toProbe(to);
  Inode &oldParent = alter(fromDirectory);
  Inode &newParent = alter(toDirectory);
  Link link = oldParent.entries.edit(fromProbe);
  Inode &inode = alter(link.id);
  String newName(inode.isDirectory() ? to : "");
  if (link.isInSource)
    coverSource(oldParent, from);
  link.isInSource = false;
  if (newParent.entries.find(toProbe)) {
    Link &place = newParent.entries.edit(toProbe);
    dropLink(place.id, alter(place.id), newParent, now);
    nameCount_ -= place.isCounted;
    link.isInSource = place.isInSource;
    place = link;
  } else {
    newParent.entries.insert(Name(to), link);
  }
  oldParent.entries.erase(fromProbe);
  if (inode.isDirectory()) {
    loseDirectory(oldParent);
    ++newParent.links;
    inode.text = std::move(newName);
  }
  inode.parent = toDirectory;
  inode.changed = now;
  oldParent.markModified(now);
  newParent.markModified(now);
}

} // namespace vshvm
