// The bytes of a file, as shared chunks with holes between them.
#pragma once

#include "base/chunk.h"
#include "vm/fs/sorted_map.h"

namespace vshvm {

// A change that throws may have been made in part, as a short write is.
class Contents {
public:
  // What lies at an offset: some bytes, or else a hole of that length. Neither at the end of the file.
  struct Stretch {
    Chunk bytes;
    uint64_t hole = 0;
  };

  uint64_t size() const { return size_; }
  // The size without the holes.
  uint64_t storedSize() const { return storedSize_; }
  Stretch at(uint64_t offset) const;
  // Everything, for a file that is known to be in one chunk, and otherwise empty.
  std::string_view whole() const { return last_.size() == size_ ? last_.view() : std::string_view(); }

  void write(uint64_t offset, std::string_view bytes);
  void write(uint64_t offset, const Chunk &bytes);
  void resize(uint64_t size);

private:
  uint64_t lastOffset() const { return size_ - last_.size(); }
  void append(std::string_view bytes);
  void sealLast();
  size_t overwrite(uint64_t offset, std::string_view bytes);

  SortedMap<uint64_t, Chunk> earlier_; // By offset.
  Chunk last_;                         // Ends the file. A small file has no other, and appends grow it in place.
  uint64_t size_ = 0;
  uint64_t storedSize_ = 0;
};

} // namespace vshvm
