#pragma once

#include "vm/fs/contents.h"
#include "vm/fs/host.h"

#include <cstring>

namespace vshvm {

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
    return size >= 4 ? fourAt(0) | fourAt(size - 4) : size > 0 ? byteAt(0) | byteAt(size / 2) | byteAt(size - 1) : 0;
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
  InodeId id; // 0 for a host file that nobody has looked at yet.
  FileType type;
};

struct Inode : Counted {
  FileType type = FileType::Regular;
  Device device = Device::None; // Descriptor for the directory /dev/fd.
  uint16_t mode = 0;
  bool belongsToRoot = false;
  bool isProgram = false;  // All of /usr/bin is one inode, told apart by number.
  bool isUnlisted = false; // A host directory whose entries have not been read.
  uint32_t links = 1;
  Nanoseconds accessed = 0, modified = 0, changed = 0, born = 0;

  SortedMap<Name, Link> entries;
  InodeId parent = 0; // Of a directory.
  String text;        // A link's target, or a directory's name in its parent.

  Contents contents;
  Ref<HostPath> host;    // Where a mounted file or directory comes from.
  uint64_t hostSize = 0; // Holes below this offset show the host's bytes.

  static Ref<Inode> make(FileType type, unsigned mode, Nanoseconds now) {
    Ref<Inode> inode = makeRef<Inode>();
    inode->type = type;
    inode->mode = static_cast<uint16_t>(mode & 07777);
    inode->links = type == FileType::Directory ? 2 : 1;
    inode->accessed = inode->modified = inode->changed = inode->born = now;
    return inode;
  }

  bool isDirectory() const { return type == FileType::Directory; }
  bool permits(unsigned permissions) const { return (permissions & ~(belongsToRoot ? mode : mode >> 6)) == 0; }
  void markModified(Nanoseconds now) { modified = changed = now; }
};

} // namespace vshvm
