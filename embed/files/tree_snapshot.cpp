// The tree is written from the top down, each directory followed by what it holds, so it cannot describe a cycle:
//
//   snapshot  = count, command name..., directory, the next free number, whether the system is root's
//   directory = attributes, mark, (name, file)..., ""
//   file      = Record, and what that kind of record needs
#include "embed/files/tree_snapshot.h"

#include "embed/files/conversions.h"
#include "text/strings.h"
#include "vm/fs/mounts.h"
#include "vm/kernel/clock.h"

namespace vshvm {
namespace {

enum class Record : uint8_t {
  Directory,
  Regular, // Attributes, (gap, shared bytes)... with no bytes in the last.
  Symlink, // Attributes, target.
  Fifo,    // Attributes.
  Device,  // Attributes, which.
  Command, // Attributes, its place among the names.
  Link,    // The number of a file that came earlier.
  Socket,  // Attributes.
};

constexpr Device kMarks[] = {Device::None, Device::Descriptors, Device::Processes, Device::TimeZones,
                             Device::GuestFiles};
constexpr size_t kMostUncountedNames = FileSystem::kMostPrograms + 1000;
constexpr InodeId kMostNumbers = InodeId{1} << 46; // Well within Link::reserved.

// The bits of the number that follows a file's mode. With the first, its user and its group come next. Before format 3
// the number said only whether the file was root's.
constexpr uint64_t kHasNewOwner = 1, kIsInstalled = 2, kIsUncounted = 4;

using Entry = SortedMap<Name, Link>::Entry;

} // namespace

class TreeSaver {
public:
  // Others may change the original while a lazy file is awaited.
  TreeSaver(const FileSystem &original, SnapshotWriter &writer, const SnapshotScope &scope)
      : original_(original), files_(original), out_(writer), room_(scope.room), partialMounts_(scope.partialMounts) {
    files_.gate = original.gate;
  }

  std::vector<MountChanges> save(Args commands) {
    out_.number(commands.size());
    for (const std::string_view name : commands)
      out_.text(name);
    commandCount_ = commands.size();
    for (enter(kRootInode, true); !levels_.empty();) {
      chargeWork(40);
      Level &level = levels_.back();
      path_.resize(level.pathSize);
      if (level.pending.empty()) {
        out_.text("");
        levels_.pop_back();
        continue;
      }
      const String name = std::move(level.pending.back());
      level.pending.pop_back();
      append(path_, '/', name);
      const Result<InodeId> id = files_.find(level.id)->origin && !level.isLeftOut
                                     ? files_.mounts().lookUp(level.id, name)
                                     : files_.find(level.id)->entries.find(NameProbe(name))->value.id;
      throwOnError(id.error(), "save", path_);
      if (*id) {
        if (files_.find(*id)->isMirror)
          takeRoom(sizeof(Inode) + name.size(), 1);
        out_.text(name);
        const bool isUncounted =
            !files_.find(*id)->mount && !files_.find(level.id)->entries.find(NameProbe(name))->value.isCounted;
        saveFile(*id, isUncounted);
      }
    }
    out_.number(files_.nextId_);
    out_.flag(files_.systemOwner == kRootOwner);
    return std::move(changes_);
  }

private:
  struct Level {
    InodeId id;
    size_t pathSize;
    bool isLeftOut;
    std::optional<size_t> partialMount; // Its place in `changes_`, if only this directory's changes are saved.
    Vector<String> pending;             // The next is last.
  };

  // For what the sandbox does not hold now, and will once it is loaded.
  void takeRoom(uint64_t bytes, uint64_t files) {
    if (bytes > room_.bytes || files > room_.files)
      throw SandboxError("cannot save '" + std::string(path_) + "': a snapshot holds all mounted and lazy files, " +
                         (files > room_.files ? "and they exceed the file_count limit"
                                              : "and they exceed the memory or file_bytes limit"));
    room_.bytes -= bytes;
    room_.files -= files;
  }

  void saveAttributes(Record record, InodeId id, bool isUncounted) {
    const Inode &inode = *files_.find(id);
    out_.number(static_cast<uint8_t>(record));
    out_.number(id);
    out_.number(inode.mode);
    const Owner owner = inode.owner == kSystemOwner ? kSystemOwner : files_.ownerOf(inode);
    out_.number((owner != lastOwner_ ? kHasNewOwner : 0) | (inode.isInstalled ? kIsInstalled : 0) |
                (isUncounted ? kIsUncounted : 0));
    if (owner != lastOwner_) {
      out_.number(owner.user);
      out_.number(owner.group);
      lastOwner_ = owner;
    }
    // They are mostly the same, and a difference of 0 takes one byte.
    for (const Nanoseconds time : {inode.accessed, inode.modified, inode.changed, inode.born})
      out_.signedNumber(static_cast<int64_t>(static_cast<uint64_t>(time) - std::exchange(lastTime_, time)));
  }

  // Whether it still shows the directory that its parent's source has under that name.
  static bool isInPlace(const Inode &directory, const Inode &parent) {
    return directory.isDirectory() && directory.origin && directory.mount == parent.mount &&
           directory.origin->path == SourcePath{parent.origin->path, directory.text}.joined();
  }

  std::optional<size_t> partialMountOf(const Inode &directory) {
    if (!directory.origin || levels_.empty() || original_.findMounts()->goesThrough(directory))
      return std::nullopt;
    if (const Level &parent = levels_.back(); parent.partialMount && isInPlace(directory, *files_.find(parent.id)))
      return parent.partialMount;
    const auto wanted = std::find(partialMounts_.begin(), partialMounts_.end(), std::string_view(path_));
    if (!directory.origin->path.empty() || wanted == partialMounts_.end())
      return std::nullopt;
    changes_.push_back({*wanted});
    return changes_.size() - 1;
  }

  void noteReplaced(const Inode &directory, const Vector<String> &ownNames, MountChanges &changes) {
    const auto add = [&](std::string_view name, std::string_view ending) {
      chargeWork(20);
      changes.replaced.emplace_back(concat(SourcePath{directory.origin->path, name}.joined(), ending));
    };
    directory.covered.visitAll([&](const auto &entry) { add(entry.key.text, ""); });
    for (const String &name : ownNames)
      add(name, isInPlace(*files_.find(directory.entries.find(NameProbe(name))->value.id), directory) ? "/" : "");
  }

  void enter(InodeId id, bool isUncounted) {
    const Inode &found = *files_.find(id);
    const std::optional<size_t> partialMount = partialMountOf(found);
    const bool isLeftOut = partialMount || (found.origin && original_.findMounts()->goesThrough(found));
    if (found.origin) {
      files_.mounts().update(id);
      throwOnError(isLeftOut ? Error() : files_.mounts().list(id), "save", path_);
    }
    saveAttributes(Record::Directory, id, isUncounted);
    const Inode &inode = *files_.find(id);
    out_.number(std::find(std::begin(kMarks), std::end(kMarks), inode.device) - kMarks);
    Level level{id, path_.size(), isLeftOut, partialMount};
    // Of a read-write mount, only the way to the mounts inside it stays, and of a partial one also what has changed.
    inode.entries.visitAll([&](const Entry &entry) {
      if (!isLeftOut || (entry.value.id && !files_.find(entry.value.id)->isMirror))
        level.pending.push_back(entry.key.text);
    });
    if (partialMount)
      noteReplaced(inode, level.pending, changes_[*partialMount]);
    std::reverse(level.pending.begin(), level.pending.end());
    levels_.push_back(std::move(level));
  }

  void saveBytes(InodeId id) {
    uint64_t gap = 0;
    for (uint64_t offset = 0;;) {
      const Inode &inode = *files_.find(id);
      if (const uint64_t hole = offset < inode.sourceSize ? 0 : inode.contents.at(offset).hole) {
        gap += hole;
        offset += hole;
        continue;
      }
      const bool isInSource = offset < inode.sourceSize && inode.contents.at(offset).hole;
      const Result<Chunk> bytes = files_.read(id, offset);
      throwOnError(bytes.error(), "save", path_);
      chargeWork(8 + bytes->size() / Meter::kBytesPerWork);
      out_.number(std::exchange(gap, 0));
      if (isInSource) {
        takeRoom(bytes->size(), 0);
        out_.unshared(bytes->view());
      } else {
        out_.sharedChunk(*bytes);
      }
      if (bytes->empty())
        return;
      offset += bytes->size();
    }
  }

  void saveFile(InodeId id, bool isUncounted) {
    if (files_.find(id)->isDirectory())
      return enter(id, isUncounted);
    if (files_.find(id)->links > 1) {
      if (saved_.find(id)) {
        out_.number(static_cast<uint8_t>(Record::Link));
        return out_.number(id);
      }
      saved_.insert(id, true);
    }
    const bool isLazy = static_cast<bool>(files_.find(id)->lazy);
    throwOnError(files_.fetch(id), "save", path_);
    const Stat file = files_.stat(id);
    if (isLazy)
      takeRoom(file.size, 0);
    if (file.program && file.program <= commandCount_) {
      saveAttributes(Record::Command, id, isUncounted);
      out_.number(file.program - 1);
    } else if (file.isRegular()) {
      saveAttributes(Record::Regular, id, isUncounted);
      saveBytes(id);
    } else if (file.isSymlink()) {
      saveAttributes(Record::Symlink, id, isUncounted);
      out_.text(files_.find(id)->text);
    } else if (file.type == FileType::Fifo || file.type == FileType::Socket) {
      saveAttributes(file.type == FileType::Fifo ? Record::Fifo : Record::Socket, id, isUncounted);
    } else {
      saveAttributes(Record::Device, id, isUncounted);
      out_.number(static_cast<uint8_t>(file.device));
    }
  }

  const FileSystem &original_;
  FileSystem files_;
  SnapshotWriter &out_;
  SnapshotRoom room_;
  const std::span<const std::string> partialMounts_;
  std::vector<MountChanges> changes_;
  size_t commandCount_ = 0;
  Vector<Level> levels_;
  SortedMap<InodeId, bool> saved_; // Those with several names.
  String path_;
  uint64_t lastTime_ = 0;
  Owner lastOwner_;
};

class TreeLoader {
public:
  TreeLoader(FileSystem &target, Args commands, SnapshotReader &reader, bool hasOwners)
      : target_(target), commands_(commands), in_(reader), hasOwners_(hasOwners) {}

  void load() {
    if (target_.mounts_)
      throw SandboxError("a snapshot must be loaded before anything is mounted");
    readCommandNames();
    require(readRecord() == Record::Directory);
    require(readInode(Record::Directory, kRootInode) == kRootInode);
    for (Vector<InodeId> directories{kRootInode}; !directories.empty();) {
      chargeWork(60);
      if (const std::string_view name = in_.text(); name.empty())
        directories.pop_back();
      else if (const InodeId id = readEntry(directories.back(), name); id && inodes_.find(id)->isDirectory())
        directories.push_back(id);
    }
    InodeId nextId = in_.number(kMostNumbers);
    require(nextId > highestId_);
    nextId = std::max(nextId, FileSystem::kFirstProgram);
    addNewCommands(nextId);
    target_.systemOwner = hasOwners_ && in_.flag() ? kRootOwner : Owner();
    target_.inodes_.swap(inodes_);
    target_.nextId_ = nextId;
    target_.storedBytes_ = storedBytes_;
    target_.nameCount_ = nameCount_;
    target_.removedDirectory_ = 0;
    if (!hasOwners_)
      target_.completeLayout(SandboxClock::kBirth);
  }

private:
  struct KnownCommand {
    std::string_view name;
    size_t program; // 0 if there is no such command now.
  };

  static void require(bool isSound) { SnapshotReader::require(isSound); }

  void readCommandNames() {
    for (size_t index = 0; index < commands_.size(); ++index) {
      const NameProbe name(commands_[index]);
      if (!name.text.empty() && !programs_.find(name))
        programs_.insert(name, 0);
      if (!name.text.empty())
        programs_.edit(name) = index + 1;
    }
    known_.resize(in_.count());
    require(known_.size() <= FileSystem::kMostPrograms);
    for (KnownCommand &command : known_) {
      command.name = in_.text();
      const auto *entry = programs_.find(NameProbe(command.name));
      command.program = entry ? entry->value : 0;
    }
  }

  // The file that a command has in the tree that is being replaced, or 0.
  InodeId presentFileOf(std::string_view command) const {
    const Inode *directory = target_.find(FileSystem::kProgramDirectory);
    const Entry *entry = directory ? directory->entries.find(NameProbe(command)) : nullptr;
    return entry && target_.stat(entry->value.id).program ? entry->value.id : 0;
  }

  Record readRecord() { return static_cast<Record>(in_.number(static_cast<uint8_t>(Record::Socket))); }

  template <class Bytes> void store(Inode &inode, uint64_t offset, const Bytes &bytes) {
    storedBytes_ += bytes.size();
    checkLimit(Limit::FileBytes, storedBytes_ - std::min(storedBytes_, target_.baseBytes_));
    chargeWork(8 + bytes.size() / Meter::kBytesPerWork);
    inode.contents.write(offset, bytes);
  }

  void readBytes(Inode &inode) {
    while (true) {
      const uint64_t offset = inode.contents.size() + in_.number(kLargestFile - inode.contents.size());
      const SnapshotReader::Shared part = in_.shared();
      require(part.bytes.size() <= kLargestFile - offset);
      if (offset > inode.contents.size())
        inode.contents.resize(offset);
      if (part.whole)
        store(inode, offset, Chunk(part.whole.block(), part.bytes));
      else
        store(inode, offset, part.bytes);
      if (part.bytes.empty())
        return;
    }
  }

  void readOwner(Record record, InodeId id, Inode &inode) {
    if (!hasOwners_) {
      inode.owner = in_.flag() ? kRootOwner : Owner();
      inode.isInstalled = record == Record::Command && inode.owner == kRootOwner;
      isUncounted_ = id < FileSystem::kFirstProgram || inode.isInstalled;
      return;
    }
    const uint64_t bits = in_.number(kHasNewOwner | kIsInstalled | kIsUncounted);
    if (bits & kHasNewOwner) {
      lastOwner_.user = static_cast<AccountId>(in_.number(kNoAccount));
      lastOwner_.group = static_cast<AccountId>(in_.number(kNoAccount - 1));
    }
    inode.owner = lastOwner_;
    inode.isInstalled = record == Record::Command && bits & kIsInstalled;
    isUncounted_ = bits & kIsUncounted;
  }

  // 0 for the file of a command that is not to be had here.
  InodeId readInode(Record record, InodeId parent) {
    constexpr FileType kTypes[] = {FileType::Directory, FileType::Regular, FileType::Symlink, FileType::Fifo,
                                   FileType::Device,    FileType::Regular, FileType::Regular, FileType::Socket};
    const InodeId id = in_.number(kMostNumbers);
    require(id > 0 && !inodes_.find(id));
    highestId_ = std::max(highestId_, id);
    Ref<Inode> inode = Inode::make(kTypes[static_cast<uint8_t>(record)], in_.number(07777), Owner(), 0);
    inode->parent = parent;
    readOwner(record, id, *inode);
    for (Nanoseconds *time : {&inode->accessed, &inode->modified, &inode->changed, &inode->born})
      *time = static_cast<Nanoseconds>(lastTime_ += static_cast<uint64_t>(in_.signedNumber()));
    if (record == Record::Directory) {
      inode->device = kMarks[in_.number(std::size(kMarks) - 1)];
    } else if (record == Record::Regular) {
      readBytes(*inode);
    } else if (record == Record::Symlink) {
      inode->text = in_.text();
      require(!inode->text.empty() && inode->text.size() <= kLongestPath);
    } else if (record == Record::Device) {
      inode->device = static_cast<Device>(in_.number(static_cast<uint8_t>(Device::Terminal)));
      require(inode->device != Device::None);
    } else if (record == Record::Command) {
      const uint64_t index = in_.number();
      require(index < known_.size());
      if (inode->isInstalled && !presentFileOf(known_[index].name)) {
        leftOut_.push_back(id);
        return 0;
      }
      store(*inode, 0, FileSystem::programBytes(known_[index].program).view());
    }
    inodes_.slot(id) = std::move(inode);
    return id;
  }

  InodeId readEntry(InodeId directory, std::string_view name) {
    require(isFileName(name) && !inodes_.find(directory)->entries.find(NameProbe(name)));
    const Record record = readRecord();
    const InodeId id = record == Record::Link ? in_.number() : readInode(record, directory);
    if (record == Record::Link && !inodes_.find(id)) {
      chargeWork(leftOut_.size());
      require(std::find(leftOut_.begin(), leftOut_.end(), id) != leftOut_.end());
      return 0;
    }
    if (!id)
      return 0;
    Inode &inode = *inodes_.slot(id), &parent = *inodes_.slot(directory);
    if (record == Record::Link) {
      require(!inode.isDirectory());
      ++inode.links;
      inode.wasLinked = true;
    } else if (record == Record::Directory) {
      inode.text = name;
      ++parent.links;
    }
    // A forged snapshot could mark any number.
    const bool isCounted = record == Record::Link || !isUncounted_ || ++uncountedNames_ > kMostUncountedNames;
    checkLimit(Limit::FileCount, nameCount_ += isCounted);
    parent.entries.insert(Name(name), {id, inode.type, isCounted});
    return id;
  }

  // Those that the snapshot has never heard of.
  void addNewCommands(InodeId &nextId) {
    for (const KnownCommand &command : known_)
      if (programs_.find(NameProbe(command.name)))
        programs_.erase(NameProbe(command.name));
    const Inode *found = inodes_.find(FileSystem::kProgramDirectory);
    if (!found || !found->isDirectory())
      return;
    Inode &directory = *inodes_.slot(FileSystem::kProgramDirectory);
    programs_.visitAll([&](const auto &command) {
      const InodeId present = presentFileOf(command.key.text);
      if (!present || directory.entries.find(command.key))
        return;
      Ref<Inode> inode = Inode::make(FileType::Regular, 0755, kRootOwner, target_.find(present)->modified);
      inode->parent = FileSystem::kProgramDirectory;
      inode->isInstalled = true;
      store(*inode, 0, FileSystem::programBytes(command.value).view());
      inodes_.slot(nextId) = std::move(inode);
      directory.entries.insert(Name(command.key.text), {nextId++, FileType::Regular});
    });
  }

  FileSystem &target_;
  const Args commands_;
  SnapshotReader &in_;
  const bool hasOwners_;
  Owner lastOwner_;
  bool isUncounted_ = false; // Of the file that was read last.
  size_t uncountedNames_ = 0;
  SortedMap<NameProbe, size_t> programs_;
  Vector<KnownCommand> known_;
  InodeTable inodes_;
  Vector<InodeId> leftOut_;
  InodeId highestId_ = 0;
  uint64_t storedBytes_ = 0, nameCount_ = 0, lastTime_ = 0;
};

std::vector<MountChanges> saveFiles(const FileSystem &files, Args commands, SnapshotWriter &writer,
                                    const SnapshotScope &scope) {
  return TreeSaver(files, writer, scope).save(commands);
}

void loadFiles(FileSystem &files, Args commands, SnapshotReader &reader, bool hasOwners) {
  TreeLoader(files, commands, reader, hasOwners).load();
}

} // namespace vshvm
