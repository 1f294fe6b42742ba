// Keeps an open file the one that was opened, whatever becomes of its name in the source. A few are held there. The
// rest are reached by name, and fail with ESTALE once that leads to another file. So does a working directory.
#include "base/switches.h"
#include "vm/fs/mounts.h"

namespace vshvm {

const Mounts::Held *Mounts::findHeld(InodeId id) const {
  for (const Held &held : held_)
    if (held.id == id)
      return &held;
  return nullptr;
}

Mounts::Held *Mounts::findHeld(InodeId id) { return const_cast<Held *>(std::as_const(*this).findHeld(id)); }

SourcePath Mounts::fileOf(InodeId id) const {
  const Inode &inode = *files_.find(id);
  SourcePath path = pathOf(inode);
  if (inode.type == FileType::Regular && (inode.isWritten || files_.findOpen(id))) {
    const Held *held = findHeld(id);
    path.held = held ? held->file.get() : nullptr;
    path.identity = identityOf(id);
  }
  return path;
}

SourceIdentity Mounts::identityOf(InodeId id) const {
  const Inode &inode = *files_.find(id);
  if (inode.isDirectory())
    return {inode.sourceId, sourceOf(inode)->keepsBirths ? inode.born : 0};
  // The number of a held file cannot go to another, and on the host's overlayfs a first write changes its birth.
  return {inode.sourceId, findHeld(id) ? 0 : inode.born};
}

Result<Ref<HeldFile>> Mounts::openInSource(InodeId id, bool writes, Opening opening) {
  const Inode &inode = *files_.find(id);
  // The name may have gone to another file since it was looked up. Then that one is opened, if nobody knows the old.
  const bool takesAny = opening == Opening::ByName && files_.findOpen(id)->count == 1 && !inode.isWritten;
  SourcePath path = pathOf(inode);
  if (!takesAny)
    path.identity = identityOf(id);
  else if (id == lastInspected_ && !writes && takesQuickPaths())
    path.inspectedId = inode.sourceId;
  path.mayBeForeseen = takesAny && !writes;
  SourceFile file;
  Result<Ref<HeldFile>> opened = connect(inode).hold(path, writes, file);
  if (opened && takesAny)
    adopt(id, file);
  return opened;
}

Error Mounts::hold(InodeId id, bool writes, Opening opening) {
  const Inode &inode = *files_.find(id);
  if (!sourceOf(inode)->holdsFiles)
    return {};
  writes = writes && goesThrough(inode);
  Held *held = findHeld(id);
  if (held && (held->writes || !writes))
    return {};
  // A reader may get what had the name earlier in this call, but a writer's bytes would be lost there.
  const bool isKnown = writes ? id == lastInspected_ : inode.checked == epoch_;
  Result<Ref<HeldFile>> opened =
      isKnown && takesQuickPaths() ? connect(inode).holdAgain(identityOf(id), writes) : nullptr;
  if (!*opened)
    opened = openInSource(id, writes, opening);
  if (!opened)
    return opened.error();
  if (held) {
    held->file = std::move(*opened);
    held->writes = true;
  } else if (held_.size() < kMostHeldFiles) {
    held_.push_back({id, std::move(*opened), writes});
  }
  return {};
}

void Mounts::letGo(InodeId id) noexcept {
  const Held *held = findHeld(id);
  if (!held)
    return;
  if (held->isRemoved)
    refund(files_.bytesInSources_, files_.find(id)->sourceSize);
  held_.erase(held_.begin() + (held - held_.data()));
}

bool Mounts::tellsDirectoriesApart(const Inode &inode) const {
  return inode.isMirror && (sourceOf(inode)->holdsFiles || sourceOf(inode)->mergesCalls);
}

Error Mounts::checkStillNamed(InodeId directory) {
  const Inode &inode = *files_.find(directory);
  if (inode.checked == epoch_)
    return {};
  SourceFile file;
  if (const Error error = connect(inode).inspect(pathOf(inode), file))
    return meansGone(error) ? Error(ESTALE) : error;
  if (!isSameFile(directory, file))
    return Error(ESTALE);
  adopt(directory, file);
  return {};
}

Error Mounts::anchor(InodeId directory) {
  const Inode *inode = files_.find(directory);
  if (inode && inode->isMirror && inode->origin.get() == anchor_.get())
    return {};
  dropAnchor();
  if (!inode) {
    const bool isLost =
        std::find(lostDirectories_.begin(), lostDirectories_.end(), directory) != lostDirectories_.end();
    return Error(isLost ? ESTALE : 0);
  }
  if (!tellsDirectoriesApart(*inode))
    return {};
  // A volume shows others' changes only at a refresh. The host's come at any moment, so each use must be checked.
  if (!sourceOf(*inode)->holdsFiles)
    return checkStillNamed(directory);
  connect(*inode).expectDirectory(inode->origin->path, identityOf(directory));
  anchor_ = inode->origin;
  anchorMount_ = inode->mount;
  return {};
}

void Mounts::dropAnchor() noexcept {
  if (anchor_)
    table_[anchorMount_].connection->expectDirectory({}, {});
  anchor_ = nullptr;
}

void Mounts::noteLost(InodeId directory) {
  if (lostDirectories_.size() == kMostLostDirectories)
    lostDirectories_.erase(lostDirectories_.begin(), lostDirectories_.begin() + kMostLostDirectories / 2);
  lostDirectories_.push_back(directory);
}

Result<Ref<SourceLock>> Mounts::makeLock(InodeId id, LockKind kind) {
  const Inode &inode = *files_.find(id);
  if (!goesThrough(inode))
    return Ref<SourceLock>();
  return connect(inode).makeLock(fileOf(id), kind);
}

} // namespace vshvm
