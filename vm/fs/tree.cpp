// Changes to the shape of the tree. Each first takes its own copy of all that it will touch, which may throw and
// changes nothing that shows; then does the one step that allocates; and the rest cannot fail.
#include "vm/fs/file_system.h"
#include "vm/fs/inode.h"

namespace vshvm {

InodeId FileSystem::addFile(InodeId directory, std::string_view name, Ref<Inode> inode, Nanoseconds now) {
  if (inode->isDirectory()) {
    inode->parent = directory;
    inode->text = name;
  }
  Inode &parent = edit(directory);
  Ref<Inode> &slot = inodes_.slot(nextId_);
  parent.entries.insert(Name(name), {nextId_, inode->type});
  parent.links += inode->isDirectory();
  parent.markModified(now);
  slot = std::move(inode);
  return nextId_++;
}

void FileSystem::addLink(InodeId directory, std::string_view name, InodeId id, Nanoseconds now) {
  Inode &parent = edit(directory);
  Inode &inode = edit(id);
  parent.entries.insert(Name(name), {id, inode.type});
  parent.markModified(now);
  ++inode.links;
  inode.changed = now;
}

void FileSystem::dropLink(InodeId id, Inode &inode, Inode &directory, Nanoseconds now) noexcept {
  directory.links -= inode.isDirectory();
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

void FileSystem::removeLink(InodeId directory, std::string_view name, Nanoseconds now) {
  const NameProbe probe(name);
  Inode &parent = edit(directory);
  const InodeId id = parent.entries.edit(probe).id;
  Inode &inode = edit(id);
  parent.entries.erase(probe);
  parent.markModified(now);
  dropLink(id, inode, parent, now);
}

void FileSystem::moveLink(InodeId fromDirectory, std::string_view from, InodeId toDirectory, std::string_view to,
                          Nanoseconds now) {
  const NameProbe fromProbe(from), toProbe(to);
  Inode &oldParent = edit(fromDirectory);
  Inode &newParent = edit(toDirectory);
  const Link link = oldParent.entries.edit(fromProbe);
  Inode &inode = edit(link.id);
  String newName(inode.isDirectory() ? to : "");
  if (newParent.entries.find(toProbe)) {
    Link &place = newParent.entries.edit(toProbe);
    dropLink(place.id, edit(place.id), newParent, now);
    place = link;
  } else {
    newParent.entries.insert(Name(to), link);
  }
  oldParent.entries.erase(fromProbe);
  if (inode.isDirectory()) {
    --oldParent.links;
    ++newParent.links;
    inode.parent = toDirectory;
    inode.text = std::move(newName);
  }
  inode.changed = now;
  oldParent.markModified(now);
  newParent.markModified(now);
}

HostReader &FileSystem::hostReader() {
  if (!hostReader_)
    hostReader_ = makeRef<HostReader>();
  return *hostReader_;
}

Error FileSystem::listHostDirectory(InodeId directory) {
  Inode &inode = edit(directory);
  const Result<Vector<DirectoryEntry>> listing = hostReader().list(*inode.host);
  if (!listing)
    return listing.error();
  SortedMap<Name, Link> entries;
  uint32_t links = 2;
  for (const DirectoryEntry &entry : *listing) {
    chargeWork(30);
    // A directory that changes while it is read can give a name twice.
    if (entries.find(NameProbe(entry.name)))
      continue;
    entries.insert(Name(entry.name), {0, entry.type});
    links += entry.type == FileType::Directory;
  }
  inode.entries = std::move(entries);
  inode.links = links;
  inode.isUnlisted = false;
  return {};
}

Result<Ref<Inode>> FileSystem::inspectHost(Ref<HostPath> path) {
  Result<HostFile> file = hostReader().inspect(*path);
  if (!file)
    return file.error();
  const Stat &stat = file->stat;
  Ref<Inode> inode = Inode::make(stat.type, stat.mode, stat.changed);
  inode->accessed = stat.accessed;
  inode->modified = stat.modified;
  inode->text = std::move(file->target);
  inode->host = std::move(path);
  if (stat.isDirectory()) {
    inode->isUnlisted = true;
    inode->links = std::max(stat.links, inode->links);
  } else if (stat.isRegular()) {
    inode->hostSize = stat.size;
    inode->contents.resize(stat.size);
  }
  return inode;
}

Result<InodeId> FileSystem::loadHostFile(InodeId directory, std::string_view name) {
  const NameProbe probe(name);
  Inode &parent = edit(directory);
  Link &link = parent.entries.edit(probe);
  Result<Ref<Inode>> inode = inspectHost(parent.host->child(name));
  if (!inode && !inode.error().is(ENOENT))
    return inode.error();
  if (inode && (*inode)->isDirectory()) {
    (*inode)->parent = directory;
    (*inode)->text = name;
  }
  Ref<Inode> &slot = inodes_.slot(nextId_);
  // The host may have removed or replaced it since the directory was listed.
  parent.links -= link.type == FileType::Directory;
  if (!inode) {
    parent.entries.erase(probe);
    return InodeId{0};
  }
  parent.links += (*inode)->isDirectory();
  link = {nextId_, (*inode)->type};
  slot = std::move(*inode);
  return nextId_++;
}

} // namespace vshvm
