// One file of any type, and the names that a directory gives them. file_system.h has the rules.
#pragma once

#include "vm/fs/contents.h"
#include "vm/fs/lazy_file.h"
#include "vm/fs/source.h"

#include <cstring>

namespace vshvm {

inline constexpr size_t kLongestPath = 4095, kLongestName = 255;

// For / and most of the base, which belong to FileSystem::systemOwner.
inline constexpr Owner kSystemOwner{kNoAccount, kRootId};

// A file name, with its first bytes as a number so that most comparisons are one instruction.
template <class Text> struct BasicName {
  static constexpr size_t kPrefixSize = sizeof(uint64_t);

  BasicName() = default;
  explicit BasicName(std::string_view name) : prefix(prefixOf(name)), text(name) {}

  // Reads from both ends, overlapping in the middle, so that it needs no loop.
  static uint64_t prefixOf(std::string_view name) {
    const size_t size = std::min(name.size(), kPrefixSize);
    const auto byteAt = [&](size_t i) { return uint64_t{static_cast<unsigned char>(name[i])} << (56 - 8 * i); };
    const auto fourAt = [&](size_t i) {
      uint32_t bytes = 0;
      std::memcpy(&bytes, name.data() + i, sizeof bytes);
      return uint64_t{__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap32(bytes) : bytes} << (32 - 8 * i);
    };
    if (size >= 4)
      return fourAt(0) | fourAt(size - 4);
    return size > 0 ? byteAt(0) | byteAt(size / 2) | byteAt(size - 1) : 0;
  }

  template <class Other> [[gnu::always_inline]] bool operator<(const BasicName<Other> &other) const {
    if (prefix != other.prefix)
      return prefix < other.prefix;
    if (std::min(text.size(), other.text.size()) <= kPrefixSize)
      return text.size() < other.text.size();
    return std::string_view(text) < std::string_view(other.text);
  }

  uint64_t prefix = 0;
  Text text;
};
using Name = BasicName<String>;
using NameProbe = BasicName<std::string_view>;

// What a name in a directory stands for. Directories hold numbers, so no inode owns another.
struct Link {
  InodeId id = 0; // 0 for a mounted file that nobody has looked at yet.
  FileType type = FileType::Regular;
  bool isCounted : 1 = false;  // Against Limit::FileCount.
  bool isInSource : 1 = false; // The directory's source has this name too.
  InodeId reserved : 48 = 0;   // The number that it will have, or 0.
};

// A directory of a mount's source. Immutable, so its files and forks share it.
struct Origin : Counted {
  String path; // From the source's root, for which it is empty.
  // A file that an overlay has changed without reading it in has an origin of its own, with what it was like then.
  struct Version {
    uint64_t size = 0;
    Nanoseconds modified = 0, changed = 0;
  } version;

  static Ref<Origin> inside(const Origin &parent, std::string_view name) {
    Ref<Origin> origin = makeRef<Origin>();
    origin->path = SourcePath{parent.path, name}.joined();
    return origin;
  }
};

struct Inode : Counted {
  FileType type = FileType::Regular;
  Device device = Device::None; // For a directory, which computed files it holds.
  uint16_t mode = 0;
  uint8_t mount = 0;
  bool isProgram = false;           // All of /usr/bin is one inode, told apart by number.
  bool isInstalled : 1 = false;     // A command's file, with the bytes that the base or the host gave it.
  bool holdsOnlyMounts : 1 = false; // Made in memory, inside a mount whose writes must not stay there.
  bool wasLinked : 1 = false;       // So `parent` may be only one of the directories that hold it, or none.
  bool isMirror : 1 = false;        // It and all under it only show a source, and go when that loses them.
  bool isAltered : 1 = false;       // Its mode and times are no longer the source's.
  bool isWritten : 1 = false;       // Nor is its size.
  bool isAdrift : 1 = false; // It is open, and the name by which it was known in the source no longer leads to it.
  uint32_t links = 1;
  Owner owner; // It may be kNoOwner or kSystemOwner, so ask FileSystem::ownerOf.
  Nanoseconds accessed = 0, modified = 0, changed = 0, born = 0;

  SortedMap<Name, Link> entries;
  Ref<Origin> origin; // A mounted directory's own, or the one in which a mounted regular file is called `text`.
  InodeId parent = 0;
  String text; // A link's target, a directory's name in its parent, or the last name of an open file.

  Contents contents;
  Ref<LazyFile> lazy; // Until it is opened.

  SortedMap<Name, bool> covered;      // The source's names that an overlay has removed.
  uint64_t sourceSize = 0;            // Holes below this offset stand for bytes that are elsewhere.
  uint64_t sourceStored = UINT64_MAX; // How many of those the source stores.
  uint64_t sourceId = 0;
  uint32_t sourceLinks = 1;
  uint32_t sized = 0;               // When the sandbox last gave it a size in the source.
  uint32_t checked = 0, listed = 0; // When its attributes and its entries last agreed with the source.

  static Ref<Inode> make(FileType type, unsigned mode, Owner owner, Nanoseconds now) {
    Ref<Inode> inode = makeRef<Inode>();
    inode->type = type;
    inode->owner = owner;
    inode->mode = static_cast<uint16_t>(mode & 07777);
    inode->links = type == FileType::Directory ? 2 : 1;
    inode->accessed = inode->modified = inode->changed = inode->born = now;
    return inode;
  }

  bool isDirectory() const { return type == FileType::Directory; }
  bool holdsComputedFiles() const { return isDirectory() && device != Device::None; }
  void markModified(Nanoseconds now) { modified = changed = now; }
};

} // namespace vshvm
