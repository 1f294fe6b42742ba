// Reads the members of an archive in any of the formats.
#pragma once

#include "coreutils/archives/tar/pax.h"

namespace vshvm::tar {

class ArchiveReader {
public:
  enum class Problem : uint8_t { None, NotAnArchive, BadHeader, Truncated };

  ArchiveReader(Reader &input, size_t recordSize, bool ignoresZeros, Report report)
      : input_(input), blocksInRecord_(recordSize / kBlockSize), ignoresZeros_(ignoresZeros), report_(report) {}

  // Skips what is left of the last member. False at the end, or at a problem. After a bad header, it may be called
  // again to look for a good one.
  bool next(Member &member);
  // Some of the member's bytes, with zeros for its holes. Empty at their end.
  Chunk readContents();
  // Moves past the hole that comes next, if one does, and gives its size.
  uint64_t skipHole();
  // In place of reading the member: passes it on as it is stored, with all its headers.
  void copyTo(ArchiveWriter &archive);
  // For a member that is left out: passes on only the headers before it that hold for later members too.
  void copyGlobalHeadersTo(ArchiveWriter &archive) const { archive.writeStored(globalHeaders_); }
  Problem problem() const { return problem_; }

private:
  struct Region {
    uint64_t offset, size;
  };

  Chunk readBlock();
  bool readHeader(Member &member);
  bool parseHeader(std::string_view block, Member &member);
  void reportLoneZeroBlock();
  String readExtension();
  void keepGlobalRecords();
  void expectData(uint64_t size);
  void readGnuMap(PaxSparseness &sparseness);
  bool readMapInData(Vector<uint64_t> &map);
  bool setRegions(PaxSparseness &sparseness);
  Chunk readStored(uint64_t most);
  uint64_t holeSize();

  Reader &input_;
  const size_t blocksInRecord_;
  const bool ignoresZeros_;
  const Report report_;
  Problem problem_ = Problem::None;
  uint64_t blocksRead_ = 0, unread_ = 0, padding_ = 0;
  Vector<PaxRecord> globalRecords_;
  String headers_, globalHeaders_; // All that has been read of this member, and the global headers among that.
  Vector<Region> regions_;         // Of the file, that are stored. The next is last.
  uint64_t position_ = 0, size_ = 0;
  Chunk zeros_;
};

} // namespace vshvm::tar
