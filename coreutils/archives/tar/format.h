// The tar format: GNU's, ustar and pax.
#pragma once

#include "text/time.h"
#include "vm/kernel/process.h"

namespace vshvm::tar {

inline constexpr size_t kBlockSize = 512;

enum class Format : uint8_t { Gnu, Ustar, Pax };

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

struct Member {
  String name, linkTarget, user, group;
  Type type = Type::Regular;
  unsigned mode = 0;
  uint64_t userId = 0, groupId = 0, size = 0;
  Instant modified;
};

class ArchiveWriter {
public:
  ArchiveWriter(Writer &out, Format format) : out_(out), format_(format) {}

  // False if a name is too long for the format.
  bool writeHeader(const Member &member);
  // Exactly `size` bytes, with zeros for any that are missing. Returns how many were there.
  uint64_t writeContents(Reader &contents, uint64_t size);
  void finish(size_t recordSize);
  uint64_t size() const { return size_; }

private:
  void writeBlock(const Member &member, std::string_view name, std::string_view prefix);
  void writeExtension(char type, std::string_view name, std::string_view text);
  void pad(size_t unit);

  Writer &out_;
  Format format_;
  uint64_t size_ = 0;
};

class ArchiveReader {
public:
  enum class Problem : uint8_t { None, NotAnArchive, BadHeader, Truncated };

  ArchiveReader(Reader &input, bool ignoresZeros) : input_(input), ignoresZeros_(ignoresZeros) {}

  // Skips what is left of the last member. False at the end, or at a problem. After a bad header, it may be called
  // again to look for a good one.
  bool next(Member &member);
  // Some of the member's bytes. Empty at their end.
  Chunk readContents();
  // Passes them all to `archive`, after the header.
  void copyTo(ArchiveWriter &archive, const Member &member);
  Problem problem() const { return problem_; }

private:
  bool readHeader(Member &member);
  String readExtension();

  Reader &input_;
  bool ignoresZeros_, isAtStart_ = true;
  uint64_t unread_ = 0, padding_ = 0;
  Problem problem_ = Problem::None;
};

} // namespace vshvm::tar
