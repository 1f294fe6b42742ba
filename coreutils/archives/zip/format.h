// The zip format, held whole in memory, since its index is at the end.
#pragma once

#include "text/time/time.h"
#include "vm/kernel/process.h"

namespace vshvm::zip {

inline constexpr uint16_t kStored = 0, kDeflated = 8, kBzip2 = 12;

// What an entry had in the archive that it was read from, so that it can be written back as it was.
struct Original {
  std::string_view header, name, localExtra, extra, comment; // The header is the fixed part of the index's.
  std::string_view localName;
};

struct Entry {
  String name;
  uint16_t method = kStored, flags = 0;
  uint32_t crc = 0;
  uint32_t dosTime = 0; // As it was read. A password is checked against it.
  unsigned mode = 0;    // With the bits of its type; 0 if it was not made on Unix.
  uint64_t size = 0;
  int64_t modified = 0;
  std::optional<Owner> owner;
  Chunk data; // As it is in the archive.
  std::optional<Original> original;
  uint8_t neededVersion = 0, dosAttributes = 0;
  bool isFromDos = false;

  static constexpr unsigned kTypeBits = 0170000, kRegular = 0100000, kDirectory = 0040000, kSymlink = 0120000;
  bool isDirectory() const { return name.ends_with('/'); }
  bool isSymlink() const { return (mode & kTypeBits) == kSymlink; }
  bool isEncrypted() const { return flags & 1; }
  // Two of the flags stand for patches to other files and for PKWARE's strong encryption.
  bool hasKnownMethod() const {
    return (method == kStored || method == kDeflated || method == kBzip2) && !(flags & 0x60);
  }
};

// It points into the bytes that it was read from.
struct Archive {
  Vector<Entry> entries;
  std::string_view stub, comment; // What comes before the first entry, such as a program that extracts it.
  uint64_t strayBytes = 0;        // How much of the stub the archive's offsets do not count.
};

int64_t savedPercent(uint64_t size, uint64_t storedSize);

// Times without an extra field are in `zone`. Empty if it is not a zip file.
std::optional<Archive> parseArchive(const Chunk &file, const TimeZone &zone);
void writeArchive(Writer &out, const Archive &archive, const TimeZone &zone, bool withExtraFields);

// Sets the entry's data, sizes and CRC. Level 0 stores, as does any level that saves nothing.
void compress(Process &proc, Entry &entry, const Chunk &contents, int level);
// Passes the contents to `out`, if there is one, and gives their CRC.
uint32_t decompress(Process &proc, const Entry &entry, Writer *out);

// PKWARE's traditional cipher, which is weak, but is what zip -P and unzip -P have.
inline constexpr size_t kCipherHeaderSize = 12;
void encrypt(Process &proc, Entry &entry, std::string_view password);
// False for a wrong password.
bool decrypt(Entry &entry, std::string_view password);

} // namespace vshvm::zip
