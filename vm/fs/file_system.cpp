#include "vm/fs/file_system.h"

#include "text/strings.h"
#include "vm/fs/mounts.h"

#include <llvm/ADT/ScopeExit.h>

namespace vshvm {
namespace {

constexpr uint64_t kPageSize = 4096, kSectorSize = 512;

// A program is known by its bytes, so any way of copying one gives a file that runs.
constexpr std::string_view kProgramMark("\177ELF\0vshvm command ", 19);
constexpr size_t kProgramDigits = 4;
constexpr size_t kProgramSize = kProgramMark.size() + kProgramDigits;

size_t programIn(std::string_view bytes) {
  if (bytes.size() != kProgramSize || !bytes.starts_with(kProgramMark))
    return 0;
  return static_cast<size_t>(parseInteger(bytes.substr(kProgramMark.size())).value_or(0));
}

Chunk zeros(uint64_t size) {
  Ref<Block> block = Block::make(std::min<uint64_t>(size, kChunkSize));
  std::memset(block->data(), 0, block->capacity());
  const std::string_view bytes(block->data(), block->capacity());
  return {std::move(block), bytes};
}

constexpr auto kIsBefore = [](const auto &open, InodeId id) { return open.id < id; };

} // namespace

FileSystem::FileSystem() = default;
FileSystem::~FileSystem() = default;

FileSystem::FileSystem(const FileSystem &other)
    : account(other.account), systemOwner(other.systemOwner), inodes_(other.inodes_), nextId_(other.nextId_),
      storedBytes_(other.storedBytes_), baseBytes_(other.baseBytes_), nameCount_(other.nameCount_),
      programCount_(other.programCount_), removedDirectory_(other.removedDirectory_),
      removedDirectoryParent_(other.removedDirectoryParent_),
      mounts_(other.mounts_ ? makeRef<Mounts>(*this, *other.mounts_) : nullptr) {
  for (const OpenInode &open : other.open_)
    if (open.orphan)
      storedBytes_ -= open.orphan->contents.storedSize();
}

Mounts &FileSystem::mounts() {
  if (!mounts_)
    mounts_ = makeRef<Mounts>(*this);
  return *mounts_;
}

void FileSystem::refresh() noexcept {
  if (mounts_)
    mounts_->refresh();
}

void FileSystem::endCall() {
  retired_.clear();
  if (mounts_)
    mounts_->endCall();
}

Chunk FileSystem::programBytes(size_t program) {
  const String digits = concat(program);
  return Chunk::copyOf(concat(kProgramMark, std::string_view("0000", kProgramDigits - digits.size()), digits));
}

Error FileSystem::addProgram(std::string_view name, size_t program, Nanoseconds now) {
  if (!isFileName(name) || program == 0 || program > kMostPrograms)
    return Error(EINVAL);
  const Inode *directory = inodes_.find(kProgramDirectory);
  if (!directory || !directory->isDirectory() || directory->mount)
    return Error(ENOENT);
  const auto *entry = directory->entries.find(NameProbe(name));
  if (entry && entry->value.type == FileType::Directory)
    return Error(EISDIR);
  Ref<Inode> inode = Inode::make(FileType::Regular, 0755, kRootOwner, now);
  inode->isInstalled = true;
  inode->contents.write(0, programBytes(program));
  removeProgram(name, now);
  addFile(kProgramDirectory, name, std::move(inode), now, false);
  storedBytes_ += kProgramSize;
  programCount_ = std::max(programCount_, program);
  return {};
}

void FileSystem::removeProgram(std::string_view name, Nanoseconds now) {
  const Inode *directory = inodes_.find(kProgramDirectory);
  const auto *entry = directory && !directory->mount ? directory->entries.find(NameProbe(name)) : nullptr;
  if (entry && entry->value.type != FileType::Directory)
    removeLink(kProgramDirectory, name, now);
}

void FileSystem::protectLike(InodeId id, const Inode &other) {
  Inode &inode = edit(id);
  inode.owner = other.owner;
  inode.isInstalled = other.isInstalled;
}

const FileSystem::OpenInode *FileSystem::findOpen(InodeId id) const {
  const auto place = std::lower_bound(open_.begin(), open_.end(), id, kIsBefore);
  return place != open_.end() && place->id == id && place->count > 0 ? &*place : nullptr;
}

FileSystem::OpenInode *FileSystem::findOpen(InodeId id) {
  return const_cast<OpenInode *>(std::as_const(*this).findOpen(id));
}

void FileSystem::retainOpen(InodeId id) {
  const auto place = std::lower_bound(open_.begin(), open_.end(), id, kIsBefore);
  if (place != open_.end() && place->id == id) {
    if (place->count == 0)
      --closedCount_;
    ++place->count;
    return;
  }
  if (open_.end() - place > 64)
    chargeWork(open_.end() - place);
  open_.insert(place, {id, 1, nullptr});
}

void FileSystem::releaseOpen(InodeId id) noexcept {
  OpenInode *open = findOpen(id);
  if (!open)
    return;
  if (open->count == 1 && mounts_)
    mounts_->letGo(id);
  --open->count;
  if (open->count > 0)
    return;
  if (open->orphan) {
    CHECK(!inodes_.find(id) && storedBytes_ >= open->orphan->contents.storedSize());
    storedBytes_ -= open->orphan->contents.storedSize();
    open->orphan = nullptr;
  }
  // In batches, so that closing many files takes linear time.
  ++closedCount_;
  if (2 * closedCount_ >= open_.size()) {
    std::erase_if(open_, [](const OpenInode &other) { return other.count == 0; });
    closedCount_ = 0;
  }
}

Error FileSystem::hold(InodeId id, bool writes, Opening opening) {
  const Inode *inode = mounts_ ? find(id) : nullptr;
  return inode && inode->origin && !inode->isDirectory() ? mounts_->hold(id, writes, opening) : Error();
}

const Inode *FileSystem::find(InodeId id) const {
  if (const Inode *inode = inodes_.find(id)) [[likely]]
    return inode;
  const OpenInode *open = findOpen(id);
  return open ? open->orphan.get() : nullptr;
}

Inode &FileSystem::edit(InodeId id) {
  OpenInode *open = findOpen(id);
  Ref<Inode> &slot = open && open->orphan ? open->orphan : inodes_.slot(id);
  CHECK(slot.get());
  Inode &inode = slot.edit();
  if (inode.isProgram) [[unlikely]] {
    inode.contents.write(0, programBytes(id - kFirstProgram + 1));
    storedBytes_ += kProgramSize;
    inode.isProgram = false;
  } else if (inode.lazy) [[unlikely]] {
    // The host's callback must not be destroyed on a fiber.
    retired_.push_back(makeRef<Inode>());
    retired_.back()->lazy = inode.lazy;
  }
  return inode;
}

Inode &FileSystem::alter(InodeId id) {
  Inode &inode = edit(id);
  if (inode.mount && mounts_->writesTo(inode) == Writes::Stay) [[unlikely]] {
    // From the top down, so that wherever this throws, a mirror holds only mirrors.
    Vector<InodeId> mirrors;
    for (InodeId above = id; find(above) && find(above)->isMirror; above = find(above)->parent)
      mirrors.push_back(above);
    for (; !mirrors.empty(); mirrors.pop_back())
      edit(mirrors.back()).isMirror = false;
    inode.isAltered = true;
  }
  return inode;
}

Owner FileSystem::ownerOf(const Inode &inode) const {
  if (inode.owner.user != kNoAccount) [[likely]]
    return inode.owner;
  if (inode.owner == kNoOwner)
    return account;
  return systemOwner;
}

void FileSystem::describe(InodeId id, const Inode &inode, Stat &stat) const {
  stat.id = id;
  stat.type = inode.type;
  stat.device = inode.isDirectory() ? Device::None : inode.device;
  stat.mode = inode.mode;
  stat.mount = inode.mount;
  stat.links = inode.links;
  stat.owner = ownerOf(inode);
  stat.accessed = inode.accessed;
  stat.modified = inode.modified;
  stat.changed = inode.changed;
  stat.born = inode.born;
  uint64_t stored = 0;
  if (inode.isProgram) {
    stat.program = static_cast<uint16_t>(id - kFirstProgram + 1);
    stat.size = stored = kProgramSize;
  } else if (inode.isDirectory()) {
    stat.size = stored = kPageSize;
  } else if (inode.type == FileType::Symlink) {
    stat.size = inode.text.size();
  } else {
    stat.size = inode.contents.size();
    stored = std::min(stat.size, inode.contents.storedSize() + std::min(inode.sourceSize, inode.sourceStored));
    const size_t program = programIn(inode.contents.whole());
    if (program <= programCount_)
      stat.program = static_cast<uint16_t>(program);
  }
  stat.blocks = (stored + kPageSize - 1) / kPageSize * (kPageSize / kSectorSize);
  if (inode.mount) [[unlikely]]
    mounts_->describe(inode, stat);
}

Stat FileSystem::stat(InodeId id) {
  Stat stat{.id = id, .links = 0};
  const Inode *inode = find(id);
  if (inode && inode->origin) [[unlikely]] {
    mounts_->update(id);
    inode = find(id);
  }
  if (inode)
    describe(id, *inode, stat);
  return stat;
}

Result<Chunk> FileSystem::read(InodeId id, uint64_t offset) {
  const Inode *inode = find(id);
  if (!inode)
    return Error(ESTALE);
  if (inode->isProgram)
    return programBytes(id - kFirstProgram + 1).slice(std::min<uint64_t>(offset, kProgramSize));
  if (inode->origin) [[unlikely]] {
    if (const Error error = mounts_->update(id))
      return error;
    inode = find(id);
    if (offset == 0 && inode->sourceSize == 0 && mounts_->mergesCalls(*inode))
      mounts_->noteLook(*inode, inode->text, id, Look::Contents);
  }
  Contents::Stretch stretch = inode->contents.at(offset);
  if (stretch.hole == 0)
    return std::move(stretch.bytes);
  if (offset >= inode->sourceSize)
    return zeros(stretch.hole);
  return inode->origin ? mounts_->read(id, offset, std::min(stretch.hole, inode->sourceSize - offset)) : Error(ESTALE);
}

uint64_t FileSystem::holeAt(InodeId id, uint64_t offset) {
  const Inode *inode = find(id);
  if (!inode || (inode->origin && mounts_->update(id)))
    return 0;
  inode = find(id);
  const uint64_t hole = inode->contents.at(offset).hole;
  if (hole == 0 || offset >= inode->sourceSize)
    return hole;
  return inode->origin ? mounts_->holeAt(id, offset, std::min(hole, inode->sourceSize - offset)) : 0;
}

void FileSystem::checkGrowth(uint64_t bytes) const {
  if (bytes == 0)
    return;
  checkLimit(Limit::FileBytes, fileBytes() + bytes);
  requireTotalMemory(storedBytes_ + bytes);
}

template <class Change> void FileSystem::changeContents(Inode &inode, const Change &change) {
  // A change that throws may still have stored some bytes.
  const auto recount = llvm::make_scope_exit([&] { storedBytes_ += inode.contents.storedSize(); });
  CHECK(!inode.isShared());
  inode.isInstalled = false;
  storedBytes_ -= inode.contents.storedSize();
  change(inode.contents);
}

template <class Bytes>
Error FileSystem::writeBytes(InodeId id, uint64_t offset, const Bytes &bytes, Nanoseconds now, bool appends) {
  if (bytes.empty())
    return {};
  if (offset > kLargestFile || bytes.size() > kLargestFile - offset)
    return Error(EFBIG);
  Inode &inode = edit(id);
  if (inode.origin) [[unlikely]] {
    if (mounts_->goesThrough(inode))
      return mounts_->write(id, offset, {bytes.data(), bytes.size()}, appends);
    if (const Error error = mounts_->copyUp(id, kLargestFile))
      return error;
  } else if (inode.isAdrift) [[unlikely]] {
    return Error(ESTALE);
  }
  const Contents &old = inode.contents;
  const uint64_t holes = old.size() - old.storedSize(), end = offset + bytes.size();
  checkGrowth(std::min<uint64_t>(bytes.size(), holes + end - std::min(end, old.size())));
  inode.markModified(now);
  changeContents(inode, [&](Contents &contents) { contents.write(offset, bytes); });
  return {};
}

Error FileSystem::write(InodeId id, uint64_t offset, std::string_view bytes, Nanoseconds now, bool appends) {
  return writeBytes(id, offset, bytes, now, appends);
}

Error FileSystem::write(InodeId id, uint64_t offset, const Chunk &bytes, Nanoseconds now, bool appends) {
  return writeBytes(id, offset, bytes, now, appends);
}

Error FileSystem::truncate(InodeId id, uint64_t size, Nanoseconds now) {
  if (size > kLargestFile)
    return Error(EFBIG);
  Inode &inode = edit(id);
  if (inode.origin) [[unlikely]] {
    if (mounts_->goesThrough(inode))
      return mounts_->truncate(id, size);
    if (const Error error = mounts_->copyUp(id, size))
      return error;
  } else if (inode.isAdrift) [[unlikely]] {
    return Error(ESTALE);
  }
  inode.markModified(now);
  changeContents(inode, [&](Contents &contents) { contents.resize(size); });
  inode.sourceSize = std::min(inode.sourceSize, size);
  inode.lazy = nullptr;
  return {};
}

Error FileSystem::fetch(InodeId id) {
  const Ref<LazyFile> lazy = find(id)->lazy;
  if (!lazy || !gate)
    return Error(lazy ? EIO : 0);
  const std::shared_ptr<const LazyRequest> request = lazy->fetch(*gate);
  if (request->error())
    return request->error();
  const Inode *afterwards = find(id);
  if (!afterwards || afterwards->lazy != lazy)
    return {};
  checkGrowth(request->bytes().size());
  Contents fetched;
  for (size_t offset = 0; offset < request->bytes().size(); offset += kChunkSize) {
    chargeScan(kChunkSize / 4);
    fetched.write(offset, request->bytes().substr(offset, kChunkSize));
  }
  Inode &inode = edit(id);
  changeContents(inode, [&](Contents &contents) { contents = std::move(fetched); });
  inode.sourceSize = 0;
  inode.lazy = nullptr;
  return {};
}

} // namespace vshvm
