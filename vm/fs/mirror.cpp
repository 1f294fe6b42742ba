// Keeps the tree in step with the sources of its mounts.
#include "text/strings.h"
#include "vm/fs/mounts.h"

namespace vshvm {
namespace {

// A larger file is not read in when an overlay changes it: what was not overwritten still comes from the source,
// for as long as it stays the same there.
constexpr uint64_t kLargestCopyUp = uint64_t{4} << 20;

using Entry = SortedMap<Name, Link>::Entry;

// In order, and each name once: a directory that changes while it is read can give one twice.
Vector<Entry> toEntries(Vector<DirectoryEntry> &listing) {
  struct Key {
    uint64_t prefix;
    DirectoryEntry *entry;
  };
  Vector<Key> keys;
  keys.reserve(listing.size());
  for (DirectoryEntry &entry : listing)
    keys.push_back({Name::prefixOf(entry.name), &entry});
  size_t comparisons = 0;
  std::sort(keys.begin(), keys.end(), [&](const Key &left, const Key &right) {
    if (++comparisons % 1024 == 0)
      chargeWork(2048);
    return left.prefix != right.prefix ? left.prefix < right.prefix : left.entry->name < right.entry->name;
  });
  Vector<Entry> entries;
  entries.reserve(keys.size());
  for (const auto &[prefix, entry] : keys) {
    if (!entries.empty() && entries.back().key.text == entry->name)
      continue;
    Entry &added = entries.emplace_back(Entry{Name(), Link{.type = entry->type, .isInSource = true}});
    added.key.prefix = prefix;
    added.key.text = std::move(entry->name);
  }
  return entries;
}

} // namespace

void Mounts::adopt(Inode &inode, SourceFile &file) const {
  if (inode.type == FileType::Regular) {
    inode.sourceSize = std::min(file.size, kLargestFile);
    inode.sourceStored = file.storedSize;
    inode.contents.resize(inode.sourceSize);
  } else if (inode.type == FileType::Symlink) {
    inode.text = std::move(file.target);
  }
  inode.checked = epoch_;
  inode.isAdrift = false;
  inode.sourceId = file.id;
  if (file.born)
    inode.born = file.born;
  if (inode.isAltered)
    return;
  inode.mode = file.mode;
  if (file.owner != kNoOwner)
    inode.owner = file.owner;
  inode.accessed = file.accessed;
  inode.modified = file.modified;
  inode.changed = file.changed;
  inode.sourceLinks = file.links;
  if (inode.isDirectory() && inode.links > 0)
    inode.links = std::max(file.links, 2U);
}

void Mounts::adopt(InodeId id, SourceFile &file) {
  Inode &inode = files_.edit(id);
  if (file.id != inode.sourceId || file.size != inode.sourceSize || file.changed != inode.changed)
    for (Window &window : windows_)
      if (window.id == id)
        window = {};
  adopt(inode, file);
}

// A mirror that nobody has open can stand for whichever file has its name, but a process may be in any directory.
bool Mounts::isSameFile(InodeId id, const SourceFile &file) const {
  const Inode &inode = *files_.find(id);
  if (inode.type != file.type)
    return false;
  if (inode.isDirectory() && tellsDirectoriesApart(inode))
    return identityOf(id).agreesWith(file.identity());
  return file.type != FileType::Regular || !files_.findOpen(id) || identityOf(id).agreesWith(file.identity());
}

// The directory has no such name, or has it without an inode, as `listed`.
InodeId Mounts::addMirror(InodeId directory, std::string_view name, SourceFile &file, const Link *listed) {
  const InodeId id = listed && listed->reserved ? listed->reserved : files_.nextId_++;
  Inode &parent = files_.edit(directory);
  Ref<Inode> inode = Inode::make(file.type, 0, kNoOwner, file.changed);
  inode->isMirror = true;
  inode->mount = parent.mount;
  inode->parent = directory;
  if (file.type != FileType::Symlink) {
    inode->text = name;
    inode->origin = file.type == FileType::Regular ? parent.origin : Origin::inside(*parent.origin, name);
  }
  adopt(*inode, file);
  Ref<Inode> &slot = files_.inodes_.slot(id);
  const Link link{.id = id, .type = file.type, .isInSource = true};
  if (listed)
    parent.entries.edit(NameProbe(name)) = link;
  else
    parent.entries.insert(Name(name), link);
  slot = std::move(inode);
  return id;
}

// With all that is under it, from the bottom up, so that the tree is sound wherever this throws.
void Mounts::dropMirror(InodeId directory, std::string_view name) {
  for (InodeId current = directory;;) {
    chargeWork(40);
    const Inode &holder = *files_.find(current);
    const Entry *entry = current == directory ? holder.entries.find(NameProbe(name)) : holder.entries.first();
    if (!entry) {
      current = holder.parent;
      continue;
    }
    const InodeId id = entry->value.id;
    if (id && !files_.find(id)->entries.empty()) {
      current = id;
      continue;
    }
    const Name key = entry->key;
    Inode &parent = files_.edit(current);
    parent.entries.edit(key);
    Inode *inode = id ? &files_.edit(id) : nullptr;
    if (inode && inode->type == FileType::Symlink)
      files_.retired_.push_back(Ref<Inode>::share(inode));
    if (inode && inode->isDirectory() && tellsDirectoriesApart(*inode))
      noteLost(id);
    parent.entries.erase(key);
    if (inode) {
      const uint32_t links = parent.links;
      inode->isMirror = false;
      files_.dropLink(id, *inode, parent, inode->changed);
      parent.links = links;
    }
    if (current == directory)
      return;
  }
}

Result<InodeId> Mounts::lookUp(InodeId directory, std::string_view name, const Inode **glimpse) {
  lastInspected_ = 0;
  const NameProbe probe(name);
  const Inode &parent = *files_.find(directory);
  const Entry *entry = parent.entries.find(probe);
  const InodeId id = entry ? entry->value.id : 0;
  const Inode *known = id ? files_.find(id) : nullptr;
  // What is written by a name must not go to an open file that has just lost it.
  const bool mayBeAdrift = known && known->type == FileType::Regular &&
                           (known->isAdrift || (sourceOf(parent)->holdsFiles && files_.findOpen(id)));
  if (known ? !known->isMirror || (known->checked == epoch_ && !mayBeAdrift)
            : !entry && (parent.listed == epoch_ || parent.covered.find(probe) || !isFileName(name)))
    return id;
  SourceFile file;
  const bool isInDoubt = known && (known->checked == 0 || mayBeAdrift);
  const Error error =
      connect(parent).inspect({.directory = parent.origin->path, .name = name, .mayBeForeseen = !isInDoubt}, file);
  if (error && !meansGone(error))
    return error;
  if (known && !error && isSameFile(id, file)) {
    adopt(id, file);
    lastInspected_ = id;
    return id;
  }
  if (glimpse && !error && entry && entry->value.reserved && file.type == FileType::Regular) {
    glimpsed_.mount = parent.mount;
    glimpsed_.owner = kNoOwner;
    glimpsed_.born = file.changed;
    adopt(glimpsed_, file);
    *glimpse = &glimpsed_;
    glimpsedId_ = entry->value.reserved;
    return InodeId{glimpsedId_};
  }
  if (known || (entry && error))
    dropMirror(directory, name);
  if (error)
    return 0;
  lastInspected_ = addMirror(directory, name, file, entry && !known ? &entry->value : nullptr);
  return InodeId{lastInspected_};
}

Error Mounts::list(InodeId directory) {
  const Inode &seen = *files_.find(directory);
  if (seen.listed == epoch_ || seen.links == 0)
    return {};
  Vector<DirectoryEntry> listing;
  const Error error = connect(seen).list(seen.origin->path, listing);
  if (error && !meansGone(error))
    return error;
  Vector<Entry> entries = toEntries(listing);
  Inode &inode = files_.edit(directory);
  if (inode.entries.empty() && inode.covered.empty()) {
    for (Entry &entry : entries)
      entry.value.reserved = entry.value.type == FileType::Regular ? files_.nextId_++ : 0;
    inode.entries.assign(entries);
  } else {
    Vector<String> lost;
    auto next = entries.begin();
    inode.entries.visitAll([&](const Entry &entry) {
      chargeWork(8);
      while (next != entries.end() && next->key < entry.key)
        ++next;
      const bool isThere = next != entries.end() && !(entry.key < next->key) && next->value.type == entry.value.type;
      if (!isThere && (!entry.value.id || files_.find(entry.value.id)->isMirror))
        lost.push_back(entry.key.text);
    });
    for (const String &name : lost)
      dropMirror(directory, name);
    for (Entry &entry : entries) {
      chargeWork(30);
      if (!inode.entries.find(entry.key) && !inode.covered.find(entry.key))
        inode.entries.insert(std::move(entry.key), entry.value);
    }
  }
  if (inode.isAltered) {
    inode.links = 2;
    inode.entries.visitAll([&](const Entry &entry) { inode.links += entry.value.type == FileType::Directory; });
  }
  inode.listed = epoch_;
  return {};
}

void Mounts::foresee(InodeId directory, std::string_view name) {
  const Inode &parent = *files_.find(directory);
  const Ref<SourceConnection> &connection = table_[parent.mount].connection;
  const Entry *entry = parent.entries.find(NameProbe(name));
  if (!connection || !entry || parent.mount != recent_[0])
    return;
  const Inode *known = entry->value.id ? files_.find(entry->value.id) : nullptr;
  if (!known || (known->isMirror && known->listed != epoch_))
    connection->foresee({parent.origin->path, name}, entry->value.type);
}

Error Mounts::update(InodeId id) {
  const Inode &inode = *files_.find(id);
  if (inode.checked == epoch_ || inode.isWritten || (inode.isAltered && inode.isDirectory()))
    return {};
  SourceFile file;
  const Error error = connect(inode).inspect(pathOf(inode), file);
  if (!error && isSameFile(id, file)) {
    adopt(id, file);
    return {};
  }
  if (inode.type != FileType::Regular || !files_.findOpen(id))
    return {};
  if (!findHeld(id))
    return error && !meansGone(error) ? error : Error(ESTALE);
  if (const Error heldError = connect(inode).inspect(fileOf(id), file))
    return heldError;
  adopt(id, file);
  files_.edit(id).isAdrift = true;
  return {};
}

// For an overlay's file that has bytes of its own among the source's.
Error Mounts::checkUnchanged(InodeId id) {
  const Inode &inode = *files_.find(id);
  const SourcePath path = fileOf(id);
  SourceFile file;
  if (const Error error = connect(inode).inspect(path, file))
    return meansGone(error) ? Error(ESTALE) : error;
  const Origin::Version &version = inode.origin->version;
  // A held file is none the worse for losing its name, which counts as a change.
  const bool isSame = path.identity.agreesWith(file.identity()) && file.size == version.size &&
                      file.modified == version.modified && (path.held || file.changed == version.changed);
  return Error(isSame ? 0 : ESTALE);
}

Result<Chunk> Mounts::read(InodeId id, uint64_t offset, uint64_t size) {
  const auto isOwn = [&](const Window &window) { return window.id == id; };
  Window *window = std::find_if(windows_, std::end(windows_), isOwn);
  if (window == std::end(windows_))
    window = &windows_[nextWindow_++ % std::size(windows_)];
  if (window->id != id || offset < window->offset || offset - window->offset >= window->bytes.size()) {
    *window = {};
    const Inode &inode = *files_.find(id);
    Ref<Block> block = Block::make(std::min<uint64_t>(size, kChunkSize));
    SourcePath path = fileOf(id);
    path.identity = identityOf(id); // Open or not, its bytes must go with its size.
    const Result<size_t> length = connect(inode).readBlock(path, offset, block);
    if (const Error error = inode.isWritten ? checkUnchanged(id) : Error())
      return error;
    if (!length)
      return length.error();
    const std::string_view bytes(block->data(), *length);
    *window = {id, offset, Chunk(std::move(block), bytes)};
  }
  return window->bytes.slice(offset - window->offset, size);
}

uint64_t Mounts::holeAt(InodeId id, uint64_t offset, uint64_t size) {
  const Inode &inode = *files_.find(id);
  const uint64_t hole = connect(inode).holeAt(fileOf(id), offset, size);
  return inode.isWritten && checkUnchanged(id) ? 0 : hole;
}

Result<Contents> Mounts::readIn(InodeId id, uint64_t size) {
  files_.checkGrowth(size);
  Contents contents;
  while (contents.size() < size) {
    const Result<Chunk> bytes = read(id, contents.size(), size - contents.size());
    if (!bytes)
      return bytes.error();
    if (bytes->empty())
      break;
    chargeScan(bytes->size());
    contents.write(contents.size(), *bytes);
  }
  return contents;
}

// For a file that holds no bytes of its own yet.
void Mounts::keepBytes(InodeId id, Inode &inode, Contents contents) noexcept {
  letGo(id);
  files_.storedBytes_ += contents.storedSize();
  inode.contents = std::move(contents);
  inode.origin = nullptr;
  inode.sourceSize = 0;
  inode.isMirror = false;
  inode.isAdrift = false;
}

Error Mounts::copyUp(InodeId id, uint64_t keptSize) {
  if (files_.find(id)->isWritten)
    return {};
  if (sourceOf(*files_.find(id))->holdsFiles)
    files_.edit(id).checked = 0; // What is kept now is never looked at again.
  if (const Error error = update(id))
    return error;
  const uint64_t size = std::min(keptSize, files_.find(id)->sourceSize);
  if (size <= kLargestCopyUp) {
    Result<Contents> contents = readIn(id, size);
    if (!contents)
      return contents.error();
    keepBytes(id, files_.alter(id), std::move(*contents));
  } else {
    SourceFile file;
    if (const Error error = connect(*files_.find(id)).inspect(fileOf(id), file))
      return error;
    if (!isSameFile(id, file))
      return Error(ESTALE);
    adopt(id, file); // An altered inode does not have the source's times.
    Ref<Origin> origin = makeRef<Origin>(*files_.find(id)->origin);
    origin->version = {file.size, file.modified, file.changed};
    files_.alter(id).origin = std::move(origin);
  }
  files_.alter(id).isWritten = true;
  return {};
}

} // namespace vshvm
