// What a session's policy changes in what it sees.
#include "text/strings.h"
#include "vm/fs/path_walk.h"

namespace vshvm {

FilePolicy::Place PathWalk::placeOf(InodeId directory) const {
  if (ComputedId::isOne(directory)) [[unlikely]]
    return fileSystem_.policy->at(*pathOfComputed(directory));
  FilePolicy::Place place = fileSystem_.policy->root();
  Vector<const Inode *> chain;
  while (directory != kRootInode) {
    const Inode *inode = fileSystem_.find(directory);
    if (!inode) // A directory that has been removed has no path, and nothing may be done in it.
      return {.withheld = kMayWrite | kMayExecute};
    chargeWork(2);
    if (chain.empty())
      chain.reserve(16);
    chain.push_back(inode);
    directory = inode->parent;
  }
  for (; !chain.empty() && place.node; chain.pop_back())
    place = place.child(chain.back()->text);
  return place;
}

uint8_t PathWalk::withheldAt(const Location &location) const {
  const Inode &inode = *location.inode;
  if (inode.type == FileType::Device || inode.type == FileType::Fifo || inode.type == FileType::Socket)
    return 0;
  const bool mayBeRefusedToRun = inode.type == FileType::Regular && !inode.isInstalled;
  const bool isReadOnly = inode.mount && fileSystem_.mounts_->writesTo(inode) == Writes::Fail;
  return (location.place.withheld & (mayBeRefusedToRun ? kMayWrite | kMayExecute : kMayWrite)) |
         (isReadOnly ? kMayWrite : 0);
}

// Only the sandbox can have given a file in memory a second name, so what no one has looked at has none.
uint32_t PathWalk::countHiddenNames(InodeId id) const {
  struct Pending {
    InodeId directory;
    FilePolicy::Place place;
  };
  uint32_t count = 0;
  for (Vector<Pending> pending{{kRootInode, fileSystem_.policy->root()}}; !pending.empty();) {
    const Pending next = pending.back();
    pending.pop_back();
    const auto visit = [&](const SortedMap<Name, Link>::Entry &entry) {
      chargeWork(4);
      const FilePolicy::Place place = next.place.child(entry.key.text);
      count += place.isHidden && entry.value.id == id;
      if (entry.value.id && entry.value.type == FileType::Directory && (place.isHidden || place.node->holdsHidden))
        pending.push_back({entry.value.id, place});
    };
    const SortedMap<Name, Link> &entries = fileSystem_.find(next.directory)->entries;
    if (next.place.isHidden) {
      entries.visitAll(visit);
      continue;
    }
    for (const auto &[name, distance] : next.place.node->children)
      if (const auto *entry = entries.find(NameProbe(name)))
        visit(*entry);
  }
  return count;
}

void PathWalk::applyPolicy(Location &location, Stat &stat) {
  stat.withheld = withheldAt(location);
  if (!stat.isDirectory()) {
    if (stat.links > 1 && fileSystem_.policy->root().node->holdsHidden)
      stat.links = stat.id == location.id ? stat.links - countHiddenNames(location.id) : 1;
  } else if (location.place.node && location.place.node->holdsHidden && stat.links > 0) {
    if (location.inode->origin)
      fileSystem_.mounts_->list(location.id);
    location.inode = fileSystem_.find(location.id);
    stat.links = 2;
    location.inode->entries.visitAll([&](const auto &entry) {
      chargeWork(1);
      stat.links += entry.value.type == FileType::Directory && !location.place.child(entry.key.text).isHidden;
    });
  }
}

} // namespace vshvm
