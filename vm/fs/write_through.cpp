// Changes to a read-write mount. Each is made in the source first, and the mirrors then follow.
#include "text/strings.h"
#include "vm/fs/mounts.h"

namespace vshvm {
namespace {

// An open file that loses its name, and is not held, is read into memory, unless it is larger than this.
constexpr uint64_t kLargestOrphan = uint64_t{16} << 20;

size_t depthOf(std::string_view directory) {
  return directory.empty() ? 0 : 1 + std::count(directory.begin(), directory.end(), '/');
}

size_t stepsUp(std::string_view target) {
  const Vector<std::string_view> names = split(target, '/');
  return std::count(names.begin(), names.end(), "..");
}

// A `..` after a name is refused, since that name may be a link, now or later.
bool staysInside(std::string_view target, size_t depth) {
  bool hasGoneDown = false;
  for (const std::string_view name : split(target, '/')) {
    if (name == ".." && (hasGoneDown || depth-- == 0))
      return false;
    hasGoneDown |= name != ".." && name != "." && !name.empty();
  }
  return !target.starts_with('/');
}

Error checkLength(SourcePath path) {
  return Error(path.directory.size() + path.name.size() < kLongestPath ? 0 : ENAMETOOLONG);
}

} // namespace

void Mounts::noteChange(InodeId id) {
  Inode &inode = files_.edit(id);
  inode.checked = 0;
  const bool hasOtherNames = inode.sourceLinks > 1 || (inode.sourceLinks == 1 && (inode.isAdrift || inode.links == 0));
  if (!inode.isDirectory() && hasOtherNames)
    distrust(); // They have changed too.
}

void Mounts::noteLook(const Inode &beside, std::string_view name, InodeId id, Look look) {
  const NotedLook noted{id, look, epoch_};
  if ((id && look != Look::Claim && noted == lastLook_) || !isFileName(name))
    return;
  connect(beside).noteLook({beside.origin->path, name}, look);
  lastLook_ = noted;
}

void Mounts::noteClaim(InodeId directory) {
  if (sharesNames(*files_.find(directory)))
    distrust();
}

Result<InodeId> Mounts::noteName(InodeId directory, std::string_view name, FileType type) {
  ++files_.namesInSources_;
  noteChange(directory);
  files_.edit(directory).entries.insert(Name(name), {.type = type, .isInSource = true});
  const Result<InodeId> id = lookUp(directory, name);
  return id && !*id ? Error(ENOENT) : id;
}

Result<InodeId> Mounts::create(InodeId directory, std::string_view name, FileType type, unsigned mode, Owner owner,
                               std::string_view target) {
  const Inode &parent = *files_.find(directory);
  const SourcePath path{parent.origin->path, name};
  if (const Error error = checkLength(path))
    return error;
  if (contains(target, '\0'))
    return Error(EINVAL);
  if (type > FileType::Symlink ||
      (type == FileType::Symlink && sourceOf(parent)->confinesLinks && !staysInside(target, depthOf(path.directory))))
    return Error(EPERM);
  checkLimit(Limit::FileCount, files_.fileCount() + 1);
  if (const Error error = connect(parent).create(path, type, mode, owner, target))
    return error;
  const Result<InodeId> id = noteName(directory, name, type);
  if (id && files_.ownerOf(*files_.find(*id)) != owner)
    files_.edit(*id).owner = owner;
  return id;
}

// A link that comes nearer the root may then point out of it.
Error Mounts::checkMovedLinks(const Inode &inode, SourcePath from, SourcePath to) {
  const size_t oldDepth = depthOf(from.directory), newDepth = depthOf(to.directory);
  if (!sourceOf(inode)->confinesLinks || newDepth >= oldDepth || inode.type == FileType::Regular)
    return {};
  Vector<DirectoryEntry> pending{{from.joined(), inode.type}};
  while (!pending.empty()) {
    const DirectoryEntry next = std::move(pending.back());
    pending.pop_back();
    if (next.type == FileType::Symlink) {
      const SourcePath path = SourcePath::of(next.name);
      SourceFile link;
      if (const Error error = connect(inode).inspect(path, link))
        return error;
      if (!link.target.starts_with('/') && stepsUp(link.target) > depthOf(path.directory) - (oldDepth - newDepth))
        return Error(EPERM);
      continue;
    }
    Vector<DirectoryEntry> entries;
    if (const Error error = connect(inode).list(next.name, entries))
      return error;
    for (const DirectoryEntry &entry : entries)
      if (entry.type != FileType::Regular)
        pending.push_back({SourcePath{next.name, entry.name}.joined(), entry.type});
  }
  return {};
}

Error Mounts::link(InodeId fromDirectory, std::string_view from, InodeId toDirectory, std::string_view to) {
  const Inode &oldParent = *files_.find(fromDirectory);
  const Link link = oldParent.entries.find(NameProbe(from))->value;
  const SourcePath existing{oldParent.origin->path, from}, path{files_.find(toDirectory)->origin->path, to};
  if (const Error error = checkLength(path))
    return error;
  if (const Error error = checkMovedLinks(*files_.find(link.id), existing, path))
    return error;
  checkLimit(Limit::FileCount, files_.fileCount() + 1);
  if (const Error error = connect(oldParent).link(existing, path))
    return error;
  distrust();
  return noteName(toDirectory, to, link.type).error();
}

// `change` takes the name away in the source. The caller then does so in the tree.
template <class Change> Error Mounts::removeName(InodeId id, const Change &change) {
  Inode &inode = files_.edit(id);
  const uint64_t size = inode.sourceSize;
  Held *held = findHeld(id);
  const bool needsCopy = inode.type == FileType::Regular && files_.findOpen(id) && !held;
  Result<Contents> kept = needsCopy && size <= kLargestOrphan ? readIn(id, size) : Error(EFBIG);
  if (const Error error = change())
    return error;
  refund(files_.namesInSources_, 1);
  if (held) {
    held->isRemoved = inode.sourceLinks <= 1;
    return {};
  }
  refund(files_.bytesInSources_, inode.sourceLinks > 1 ? 0 : size);
  if (kept)
    keepBytes(id, inode, std::move(*kept));
  else if (needsCopy)
    inode.origin = nullptr;
  inode.isAdrift = needsCopy && inode.sourceLinks > 1; // What is written to the copy would not show by its other names.
  inode.sourceId = 0;                                  // The source may give it to the next file that is made.
  return {};
}

Error Mounts::remove(InodeId directory, std::string_view name, Nanoseconds now) {
  const Inode &parent = files_.edit(directory);
  const Link link = parent.entries.find(NameProbe(name))->value;
  if (const Error error = removeName(link.id, [&] {
        return connect(parent).remove({parent.origin->path, name}, link.type == FileType::Directory);
      }))
    return error;
  noteChange(link.id);
  noteChange(directory);
  files_.removeLink(directory, name, now);
  return {};
}

// Makes the origins under a file that has moved agree with its place in the tree.
void Mounts::moveOrigins(InodeId id) {
  for (Vector<InodeId> pending{id}; !pending.empty();) {
    chargeWork(20);
    Inode &inode = files_.edit(pending.back());
    pending.pop_back();
    const Ref<Origin> &above = files_.find(inode.parent)->origin;
    inode.origin = inode.isDirectory() ? Origin::inside(*above, inode.text) : above;
    inode.entries.visitAll([&](const auto &entry) {
      if (entry.value.id && entry.value.type != FileType::Symlink)
        pending.push_back(entry.value.id);
    });
  }
}

Error Mounts::rename(InodeId fromDirectory, std::string_view from, InodeId toDirectory, std::string_view to,
                     Nanoseconds now) {
  const Inode &oldParent = files_.edit(fromDirectory), &newParent = files_.edit(toDirectory);
  const InodeId id = oldParent.entries.find(NameProbe(from))->value.id;
  const auto *replaced = newParent.entries.find(NameProbe(to));
  const InodeId replacedId = replaced ? replaced->value.id : 0;
  const Inode &inode = *files_.find(id);
  if (!inode.isMirror)
    return Error(EBUSY); // It holds a mount.
  if (replacedId && inode.sourceId && inode.sourceId == files_.find(replacedId)->sourceId)
    return {};
  const SourcePath oldPath{oldParent.origin->path, from}, newPath{newParent.origin->path, to};
  if (const Error error = checkLength(newPath))
    return error;
  if (const Error error = checkMovedLinks(inode, oldPath, newPath))
    return error;
  const bool isLink = inode.type == FileType::Symlink;
  const String newName(to);
  const auto move = [&] { return connect(oldParent).rename(oldPath, newPath, replacedId != 0); };
  if (const Error error = replacedId ? removeName(replacedId, move) : move())
    return error;
  for (const InodeId changed : {fromDirectory, toDirectory, id, replacedId})
    if (changed)
      noteChange(changed);
  files_.moveLink(fromDirectory, from, toDirectory, newName, now);
  if (!isLink) {
    files_.edit(id).text = newName;
    moveOrigins(id);
  }
  if (!replacedId)
    noteClaim(toDirectory);
  return {};
}

// `change` gives the file that size in the source.
template <class Change> Error Mounts::resize(InodeId id, uint64_t size, const Change &change) {
  Inode &inode = files_.edit(id);
  const uint64_t growth = size - std::min(size, inode.sourceSize);
  if (growth > 0)
    checkLimit(Limit::FileBytes, files_.fileBytes() + growth);
  closeWindows();
  noteChange(id);
  // First, since a change that fails or is cut short may still have been made in part.
  files_.bytesInSources_ += growth;
  if (const Error error = change(connect(inode), fileOf(id))) {
    const uint64_t oldSize = inode.sourceSize;
    update(id);
    refund(files_.bytesInSources_, growth > 0 ? size - std::clamp(inode.sourceSize, oldSize, size) : 0);
    return error;
  }
  refund(files_.bytesInSources_, inode.sourceSize + growth - size);
  inode.contents.resize(size);
  inode.sourceSize = size;
  inode.sized = epoch_;
  return {};
}

Error Mounts::write(InodeId id, uint64_t offset, std::string_view bytes, bool appends) {
  // After a write of our own the size is known, though the times are not.
  if (const Error error = files_.find(id)->sized == epoch_ ? Error() : update(id))
    return error;
  const uint64_t size = std::max(files_.find(id)->sourceSize, offset + bytes.size());
  return resize(id, size, [&](SourceConnection &source, SourcePath path) {
    return source.write(path, appends ? std::nullopt : std::optional(offset), bytes);
  });
}

Error Mounts::truncate(InodeId id, uint64_t size) {
  if (const Error error = update(id))
    return error;
  return resize(id, size, [&](SourceConnection &source, SourcePath path) { return source.truncate(path, size); });
}

Error Mounts::changeMode(InodeId id, unsigned mode) {
  if (const Error error = update(id))
    return error;
  const Inode &inode = *files_.find(id);
  const Error error = connect(inode).changeMode(fileOf(id), inode.type, mode);
  noteChange(id);
  update(id);
  return error;
}

SourcePath Mounts::fileOrLinkOf(InodeId id, std::string_view name) const {
  const Inode &inode = *files_.find(id);
  return inode.origin ? fileOf(id) : SourcePath{files_.find(inode.parent)->origin->path, name};
}

Error Mounts::changeOwner(InodeId id, std::string_view name, Owner owner) {
  if (!sourceOf(*files_.find(id))->keepsOwners) {
    files_.edit(id).owner = owner;
    return {};
  }
  if (const Error error = files_.find(id)->origin ? update(id) : Error())
    return error;
  const Error error = connect(*files_.find(id)).changeOwner(fileOrLinkOf(id, name), owner);
  noteChange(id);
  if (!error)
    files_.edit(id).owner = owner;
  return error;
}

Error Mounts::setTimes(InodeId id, std::string_view name, std::optional<Nanoseconds> accessed,
                       std::optional<Nanoseconds> modified) {
  if (const Error error = files_.find(id)->origin ? update(id) : Error())
    return error;
  const Error error = connect(*files_.find(id)).setTimes(fileOrLinkOf(id, name), accessed, modified);
  noteChange(id);
  return error;
}

} // namespace vshvm
