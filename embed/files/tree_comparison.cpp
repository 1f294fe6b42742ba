#include "embed/files/tree_comparison.h"

#include "embed/files/conversions.h"
#include "embed/host_caller.h"
#include "text/strings.h"
#include "vm/fs/mounts.h"

namespace vshvm {
namespace {

using Side = TreeComparison::Side;
using Entry = SortedMap<Name, Link>::Entry;

void markTouched(Side &side, const Side &other) {
  for (InodeId id : side.files.inodes().idsNotSharedWith(other.files.inodes())) {
    const Inode *inode = side.files.find(id);
    if (inode->isMirror)
      continue;
    side.isAllTouched |= inode->wasLinked;
    for (id = inode->isDirectory() ? id : inode->parent; (inode = side.files.find(id)) && !side.touched.find(id);
         id = inode->parent) {
      chargeWork(20);
      side.touched.insert(id, true);
    }
  }
}

SortedMap<Name, Link> entriesOf(Side &side, InodeId directory, std::string_view path) {
  if (!directory)
    return {};
  if (side.files.find(directory)->origin)
    throwOnError(side.files.mounts().list(directory), "list", path);
  return side.files.find(directory)->entries;
}

InodeId lookUp(Side &side, InodeId directory, std::string_view name, std::string_view path) {
  const Inode *inode = side.files.find(directory);
  if (!inode || !inode->origin) {
    const Entry *entry = inode ? inode->entries.find(NameProbe(name)) : nullptr;
    return entry ? entry->value.id : 0;
  }
  const Result<InodeId> id = side.files.mounts().lookUp(directory, name);
  throwOnError(id.error(), "list", path);
  return *id;
}

InodeId findRoot(Side &side, std::string_view root) {
  HostCaller host(0, kRootInode);
  const Result<Stat> found = Files(side.files, host).statWithoutSize(root);
  if (found.error().is(ENOENT))
    return 0;
  throwOnError(found && !found->isDirectory() ? Error(ENOTDIR) : found.error(), "compare", root);
  return found->id;
}

// The length of the hole at `offset`, if it is known to be zeros.
uint64_t zerosAt(const Inode &inode, uint64_t offset) {
  return inode.isProgram || offset < inode.sourceSize ? 0 : inode.contents.at(offset).hole;
}

Chunk readAt(Side &side, InodeId id, uint64_t offset, std::string_view path) {
  Result<Chunk> bytes = side.files.read(id, offset);
  throwOnError(bytes.error(), "read", path);
  chargeScan(bytes->size());
  return std::move(*bytes);
}

} // namespace

String Side::read(InodeId id, std::string_view path) {
  throwOnError(files.fetch(id), "read", path);
  String bytes;
  bytes.reserve(files.stat(id).size);
  while (const Chunk chunk = readAt(*this, id, bytes.size(), path))
    bytes += chunk.view();
  return bytes;
}

TreeComparison::TreeComparison(const FileSystem &oldFiles, const FileSystem &newFiles)
    : before(oldFiles), after(newFiles) {
  markTouched(before, after);
  markTouched(after, before);
}

bool TreeComparison::isUntouched(InodeId oldId, InodeId newId) const {
  const Inode *inode = before.files.find(oldId);
  if (oldId != newId || !inode || inode != after.files.find(newId))
    return false;
  return !inode->isDirectory() ||
         !(before.isAllTouched || after.isAllTouched || before.touched.find(oldId) || after.touched.find(newId));
}

Vector<TreeComparison::Pair> TreeComparison::pairEntries(InodeId oldDirectory, InodeId newDirectory) {
  const SortedMap<Name, Link> oldEntries = entriesOf(before, oldDirectory, path_),
                              newEntries = entriesOf(after, newDirectory, path_);
  const Inode *oldInode = before.files.find(oldDirectory), *newInode = after.files.find(newDirectory);
  const bool hasSameOrigin = oldInode && newInode && oldInode->origin && newInode->origin &&
                             before.files.mounts().sourceOf(*oldInode) == after.files.mounts().sourceOf(*newInode) &&
                             oldInode->origin->path == newInode->origin->path;
  const auto isMirror = [](const Side &side, const Entry *entry) {
    return !entry->value.id || side.files.find(entry->value.id)->isMirror;
  };
  Vector<const Entry *> olds, news;
  oldEntries.visitAll([&](const Entry &entry) { olds.push_back(&entry); });
  newEntries.visitAll([&](const Entry &entry) { news.push_back(&entry); });
  Vector<Pair> pairs;
  for (auto nextOld = olds.begin(), nextNew = news.begin(); nextOld != olds.end() || nextNew != news.end();) {
    chargeWork(4);
    const bool hasOld = nextOld != olds.end() && (nextNew == news.end() || !((*nextNew)->key < (*nextOld)->key));
    const bool hasNew = nextNew != news.end() && (nextOld == olds.end() || !((*nextOld)->key < (*nextNew)->key));
    const Entry *old = hasOld ? *nextOld++ : nullptr, *recent = hasNew ? *nextNew++ : nullptr;
    if (old && recent &&
        (isUntouched(old->value.id, recent->value.id) ||
         (hasSameOrigin && isMirror(before, old) && isMirror(after, recent))))
      continue;
    const String &name = (old ? old : recent)->key.text;
    const InodeId oldId = lookUp(before, oldDirectory, name, path_), newId = lookUp(after, newDirectory, name, path_);
    if (oldId && newId && before.files.find(oldId)->type != after.files.find(newId)->type) {
      pairs.push_back({name, oldId, 0});
      pairs.push_back({name, 0, newId});
    } else if (oldId || newId) {
      pairs.push_back({name, oldId, newId});
    }
  }
  std::reverse(pairs.begin(), pairs.end());
  return pairs;
}

bool TreeComparison::hasSameBytes(InodeId oldId, InodeId newId) {
  if (const Ref<LazyFile> &lazy = before.files.find(oldId)->lazy; lazy && lazy == after.files.find(newId)->lazy)
    return true;
  throwOnError(before.files.fetch(oldId), "read", path_);
  throwOnError(after.files.fetch(newId), "read", path_);
  const uint64_t size = before.files.stat(oldId).size;
  if (size != after.files.stat(newId).size)
    return false;
  for (uint64_t offset = 0, step = 0; offset < size; offset += step) {
    chargeWork(8);
    if (step = std::min(zerosAt(*before.files.find(oldId), offset), zerosAt(*after.files.find(newId), offset));
        step > 0)
      continue;
    const Chunk old = readAt(before, oldId, offset, path_), recent = readAt(after, newId, offset, path_);
    step = std::min(old.size(), recent.size());
    if (step == 0 || (old.data() != recent.data() && old.view().substr(0, step) != recent.view().substr(0, step)))
      return false;
  }
  return true;
}

bool TreeComparison::differs(InodeId oldId, InodeId newId) {
  const Stat old = before.files.stat(oldId), recent = after.files.stat(newId);
  if (old.isSymlink())
    return before.files.find(oldId)->text != after.files.find(newId)->text;
  return old.mode != recent.mode || old.owner != recent.owner || old.device != recent.device ||
         (old.isRegular() && !hasSameBytes(oldId, newId));
}

void TreeComparison::run(std::string_view root, Visit visit) {
  struct Level {
    size_t pathSize;
    Vector<Pair> pending; // The next is last.
  };
  const InodeId oldRoot = findRoot(before, root), newRoot = findRoot(after, root);
  if (!oldRoot && !newRoot)
    throwOnError(Error(ENOENT), "compare", root);
  path_ = root.substr(0, root.find_last_not_of('/') + 1);
  Vector<Level> levels;
  if (!isUntouched(oldRoot, newRoot))
    levels.push_back({path_.size(), pairEntries(oldRoot, newRoot)});
  while (!levels.empty()) {
    Level &level = levels.back();
    if (level.pending.empty()) {
      levels.pop_back();
      continue;
    }
    const Pair pair = std::move(level.pending.back());
    level.pending.pop_back();
    path_.resize(level.pathSize);
    append(path_, '/', pair.name);
    chargeWork(20 + path_.size() / 8);
    if (!pair.before || !pair.after || differs(pair.before, pair.after))
      visit(path_, pair.before, pair.after);
    if ((pair.before ? before.files.find(pair.before) : after.files.find(pair.after))->isDirectory())
      levels.push_back({path_.size(), pairEntries(pair.before, pair.after)});
  }
}

} // namespace vshvm
