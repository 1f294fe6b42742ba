// The four formats of cpio archives, as cpio(5) describes them.
#pragma once

#include "coreutils/common/modes.h"
#include "vm/kernel/process.h"

namespace vshvm::cpio {

enum class Format : uint8_t { Binary, OldAscii, NewAscii, Crc };

// In these, only the last name of a file has its contents.
constexpr bool storesLinkedDataOnce(Format format) { return format >= Format::NewAscii; }

inline constexpr int kTrouble = 2;
inline constexpr std::string_view kTrailer = "TRAILER!!!";

struct Member {
  String name;
  uint64_t inode = 0, mode = 0, user = 0, group = 0, links = 1, modified = 0, size = 0;
  uint64_t diskMajor = 0, diskMinor = 0, deviceMajor = 0, deviceMinor = 0, checksum = 0;

  static Member describe(std::string_view name, const Stat &file);
  // Nothing for a block device or an unknown kind.
  std::optional<FileType> type() const;
  unsigned permissions() const { return mode & 07777; }
  using Identity = std::tuple<uint64_t, uint64_t, uint64_t>;
  Identity identity() const { return {diskMajor, diskMinor, inode}; }
};

// With the name and its padding. Nothing if the size does not fit; other fields are cut short.
std::optional<String> encodeHeader(Format format, const Member &member);
// After that many bytes of contents.
size_t paddingAfter(Format format, uint64_t size);
uint32_t addToChecksum(uint32_t sum, std::string_view bytes);

// A damaged archive ends the command.
class ArchiveReader {
public:
  ArchiveReader(Process &proc, Reader &input) : proc_(proc), input_(input) {}

  // Skips what is left of the last member. False at the trailer.
  bool next(Member &member);
  // Empty at the end of the member.
  Chunk nextContents();
  Format format() const { return format_; }
  uint64_t offset() const { return offset_; }
  uint64_t headerOffset() const { return headerOffset_; }

private:
  Chunk take(size_t size);
  void findMagic();

  Process &proc_;
  Reader &input_;
  Format format_ = Format::Binary;
  bool isBigEndian_ = false, knowsFormat_ = false;
  uint64_t offset_ = 0, headerOffset_ = 0, left_ = 0;
  size_t padding_ = 0;
};

} // namespace vshvm::cpio
