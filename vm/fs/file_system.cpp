#include "vm/fs/file_system.h"

#include "text/strings.h"
#include "vm/fs/inode.h"

namespace vshvm {
namespace {

constexpr uint64_t kLargestFile = (uint64_t{1} << 44) - 4096; // As on ext4.
constexpr uint64_t kPageSize = 4096, kSectorSize = 512;

// A program is known by its bytes, so any way of copying one gives a file that runs.
constexpr std::string_view kProgramMark("\177ELF\0vshvm command ", 19);
constexpr size_t kProgramDigits = 4;
constexpr size_t kProgramSize = kProgramMark.size() + kProgramDigits;

Chunk programBytes(size_t program) {
  const String digits = concat(program);
  return Chunk::copyOf(concat(kProgramMark, std::string_view("0000", kProgramDigits - digits.size()), digits));
}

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
    : inodes_(other.inodes_), nextId_(other.nextId_), storedBytes_(other.storedBytes_),
      programCount_(other.programCount_), removedDirectory_(other.removedDirectory_),
      removedDirectoryParent_(other.removedDirectoryParent_) {
  for (const OpenInode &open : other.open_)
    if (open.orphan)
      storedBytes_ -= open.orphan->contents.storedSize();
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
    closedCount_ -= place->count++ == 0;
    return;
  }
  if (open_.end() - place > 64)
    chargeWork(open_.end() - place);
  open_.insert(place, {id, 1, nullptr});
}

void FileSystem::releaseOpen(InodeId id) noexcept {
  OpenInode *open = findOpen(id);
  if (!open || --open->count > 0)
    return;
  if (open->orphan)
    storedBytes_ -= open->orphan->contents.storedSize();
  if (hostReader_)
    hostReader_->close(id);
  open->orphan = nullptr;
  // In batches, so that closing many files takes linear time.
  if (2 * ++closedCount_ >= open_.size()) {
    std::erase_if(open_, [](const OpenInode &other) { return other.count == 0; });
    closedCount_ = 0;
  }
}

const Inode *FileSystem::find(InodeId id) const {
  if (const Inode *inode = inodes_.find(id)) [[likely]]
    return inode;
  const OpenInode *open = findOpen(id);
  return open ? open->orphan.get() : nullptr;
}

Inode &FileSystem::edit(InodeId id) {
  OpenInode *open = findOpen(id);
  Inode &inode = (open && open->orphan ? open->orphan : inodes_.slot(id)).edit();
  if (inode.isProgram) [[unlikely]] {
    inode.contents.write(0, programBytes(id - kFirstProgram + 1));
    storedBytes_ += kProgramSize;
    inode.isProgram = false;
  }
  return inode;
}

void FileSystem::describe(InodeId id, const Inode &inode, Stat &stat) const {
  stat.id = id;
  stat.type = inode.type;
  stat.device = inode.isDirectory() ? Device::None : inode.device;
  stat.mode = inode.mode;
  stat.links = inode.links;
  stat.owner = inode.belongsToRoot ? 0 : kUserId;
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
    stored = std::min(stat.size, inode.contents.storedSize() + inode.hostSize);
    if (const size_t program = programIn(inode.contents.whole()); program <= programCount_)
      stat.program = static_cast<uint16_t>(program);
  }
  stat.blocks = (stored + kPageSize - 1) / kPageSize * (kPageSize / kSectorSize);
}

Stat FileSystem::stat(InodeId id) const {
  Stat stat{.id = id, .links = 0};
  if (const Inode *inode = find(id))
    describe(id, *inode, stat);
  return stat;
}

Result<Chunk> FileSystem::read(InodeId id, uint64_t offset) {
  const Inode *inode = find(id);
  if (!inode)
    return Error(ESTALE);
  if (inode->isProgram)
    return programBytes(id - kFirstProgram + 1).slice(std::min<uint64_t>(offset, kProgramSize));
  Contents::Stretch stretch = inode->contents.at(offset);
  if (stretch.hole == 0)
    return std::move(stretch.bytes);
  if (offset < inode->hostSize)
    return hostReader().read(id, *inode->host, offset, std::min(stretch.hole, inode->hostSize - offset));
  return zeros(stretch.hole);
}

template <class Change> void FileSystem::changeContents(InodeId id, Nanoseconds now, const Change &change) {
  Inode &inode = edit(id);
  inode.markModified(now);
  // A change that throws may still have stored some bytes.
  struct Recount {
    uint64_t &total;
    const Contents &contents;
    ~Recount() { total += contents.storedSize(); }
  } const recount{storedBytes_, inode.contents};
  storedBytes_ -= inode.contents.storedSize();
  change(inode);
}

template <class Bytes> Error FileSystem::writeBytes(InodeId id, uint64_t offset, const Bytes &bytes, Nanoseconds now) {
  if (bytes.empty())
    return {};
  if (offset > kLargestFile || bytes.size() > kLargestFile - offset)
    return Error(EFBIG);
  requireTotalMemory(storedBytes_ + bytes.size());
  changeContents(id, now, [&](Inode &inode) { inode.contents.write(offset, bytes); });
  return {};
}

Error FileSystem::write(InodeId id, uint64_t offset, std::string_view bytes, Nanoseconds now) {
  return writeBytes(id, offset, bytes, now);
}

Error FileSystem::write(InodeId id, uint64_t offset, const Chunk &bytes, Nanoseconds now) {
  return writeBytes(id, offset, bytes, now);
}

Error FileSystem::truncate(InodeId id, uint64_t size, Nanoseconds now) {
  if (size > kLargestFile)
    return Error(EFBIG);
  changeContents(id, now, [&](Inode &inode) {
    inode.contents.resize(size);
    inode.hostSize = std::min(inode.hostSize, size);
  });
  return {};
}

} // namespace vshvm
