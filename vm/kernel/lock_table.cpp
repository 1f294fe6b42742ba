#include "vm/kernel/lock_table.h"

#include "vm/fs/mounts.h"
#include "vm/kernel/inode_files.h"

namespace vshvm {

LockTable::Entry *LockTable::find(const OpenFile &file, LockKind kind) {
  for (Entry &entry : entries_)
    if (entry.owner == &file && entry.kind == kind)
      return &entry;
  return nullptr;
}

Result<LockTable::Entry *> LockTable::add(FileSystem &files, OpenFile &file, InodeId id, LockKind kind) {
  auto *treeFile = dynamic_cast<TreeFile *>(&file);
  Entry entry{&file, treeFile ? nullptr : Ref<OpenFile>::share(&file), id, kind, LockMode::None, nullptr};
  const Inode *inode = treeFile && files.findMounts() ? files.find(treeFile->id) : nullptr;
  if (inode && files.mounts().goesThrough(*inode)) {
    for (const Entry &other : entries_)
      if (other.id == id && other.kind == kind && other.outside)
        entry.outside = other.outside;
    if (!entry.outside) {
      if (outsideCount_ == kMostOutside)
        return Error(ENOLCK);
      Result<Ref<SourceLock>> made = files.mounts().makeLock(treeFile->id, kind);
      if (!made)
        return made.error();
      entry.outside = std::move(*made);
    }
  }
  Entry &added = entries_.emplace_back(std::move(entry));
  if (added.outside && !added.outside->isShared())
    ++outsideCount_;
  if (treeFile)
    treeFile->lockTable = this;
  return &added;
}

// Leaves it no stronger than its users need.
void LockTable::relax(SourceLock &outside) noexcept {
  LockMode needed = LockMode::None;
  for (const Entry &entry : entries_)
    if (entry.outside.get() == &outside)
      needed = std::max(needed, entry.mode);
  if (needed < outside.mode) {
    outside.lower(needed);
    outside.mode = needed;
  }
}

void LockTable::remove(Entry &entry) noexcept {
  const auto place = entries_.begin() + (&entry - entries_.data());
  const Entry removed = std::move(entry);
  entries_.erase(place);
  if (!removed.outside)
    return;
  if (removed.outside->isShared())
    relax(*removed.outside);
  else
    --outsideCount_;
}

void LockTable::giveWay(const OpenFile &file, LockKind kind) noexcept {
  Entry *entry = find(file, kind);
  if (!entry)
    return;
  entry->mode = LockMode::None;
  if (entry->outside)
    relax(*entry->outside);
}

void LockTable::drop(const OpenFile &file) noexcept {
  for (const LockKind kind : {LockKind::Flock, LockKind::Fcntl})
    if (Entry *entry = find(file, kind))
      remove(*entry);
}

void LockTable::dropClosed() noexcept {
  std::erase_if(entries_, [](const Entry &entry) { return entry.kept && !entry.kept->isShared(); });
}

Error LockTable::set(FileSystem &files, OpenFile &file, Request request) {
  chargeWork(entries_.size());
  dropClosed();
  wasRefusedOutside_ = false;
  Entry *own = find(file, request.kind);
  if (request.mode == LockMode::None) {
    if (own)
      remove(*own);
    return {};
  }
  const InodeId id = own ? own->id : file.stat().id;
  for (const Entry &other : entries_) {
    const bool isRival = &other != own && other.id == id && other.kind == request.kind && other.mode != LockMode::None;
    if (isRival && std::max(other.mode, request.mode) == LockMode::Exclusive)
      return Error(EAGAIN);
  }
  if (!own) {
    const Result<Entry *> added = add(files, file, id, request.kind);
    if (!added)
      return added.error();
    own = *added;
  }
  SourceLock *outside = own->outside.get();
  if (outside && outside->mode < request.mode) {
    if (const Error error = outside->raise(request.mode, request.insists)) {
      wasRefusedOutside_ = true;
      return error;
    }
    outside->mode = request.mode;
    files.refresh(); // The holder must see what the last one left.
  }
  own->mode = request.mode;
  if (outside)
    relax(*outside);
  return {};
}

} // namespace vshvm
