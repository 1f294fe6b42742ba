// The tar format: GNU's, ustar, pax and Version 7's.
#pragma once

#include "text/time/time.h"
#include "vm/kernel/process.h"

namespace vshvm::tar {

inline constexpr size_t kBlockSize = 512;

enum class Format : uint8_t { Gnu, Ustar, Pax, Version7 };

// As the header has it.
enum class Type : char {
  Regular = '0',
  HardLink = '1',
  Symlink = '2',
  Character = '3',
  Block = '4',
  Directory = '5',
  Fifo = '6'
};

// Other types that a header may have. All but the first are read as regular files.
inline constexpr char kDumpedDirectory = 'D', kContiguous = '7', kSparse = 'S', kContinuation = 'M', kVolumeLabel = 'V';

enum class Severity : uint8_t { LoneZeroBlock, UnknownKeyword, Error };
using Report = llvm::function_ref<void(Severity, std::string_view message)>;

struct Member {
  String name, linkTarget, user, group;
  Type type = Type::Regular;
  unsigned mode = 0;
  uint64_t userId = 0, groupId = 0, size = 0;
  Instant modified;
  // `flag` and `obstacle` are for a member that has been read.
  char flag = 0; // The type as its header has it.
  int64_t deviceMajor = 0, deviceMinor = 0;
  String obstacle; // Why its contents cannot be had, if they cannot.
  String listing;  // What a directory of an incremental archive holds.

  bool hasKnownType() const { return flag == 0 || contains("01234567DSMV", flag); }
};

class ArchiveWriter {
public:
  ArchiveWriter(Writer &out, Format format) : out_(out), format_(format) {}

  // If the format cannot hold the member, it gives the name at fault and why.
  std::optional<std::pair<std::string_view, std::string_view>> writeHeader(const Member &member);
  // Exactly `size` bytes, with zeros for any that are missing. Returns how many were there.
  uint64_t writeContents(Reader &contents, uint64_t size);
  // Whole blocks from another archive.
  void writeStored(std::string_view blocks);
  void flush() { out_.flush(); }
  void finish(size_t recordSize);
  uint64_t size() const { return size_; }

private:
  void writeBlock(const Member &member, std::string_view name, std::string_view prefix);
  void writeExtension(char type, std::string_view name, std::string_view text);
  void writePadded(std::string_view text);
  void pad(size_t unit);

  Writer &out_;
  Format format_;
  uint64_t size_ = 0;
};

} // namespace vshvm::tar
