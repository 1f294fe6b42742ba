// Has helper threads read the next blocks of a large file, while a command works on the last.
#pragma once

#include "base/chunk.h"
#include "base/helper_threads.h"
#include "host/files/file.h"

namespace vshvm {

class ReadAhead : public Metered {
public:
  ReadAhead(HelperThreads &helpers, Ref<HostFile> file, uint64_t offset);

  const HostFile *file() const { return file_.get(); }
  // Swaps an empty block of kChunkSize for a full one with the bytes at `offset`. After false, it is of no more use.
  bool take(uint64_t offset, Ref<Block> &block);

private:
  static constexpr size_t kBlocks = 16;

  struct BlockRead {
    const HostFile *file = nullptr;
    uint64_t offset = 0;
    Ref<Block> block;
    bool isFull = false;

    void run() { isFull = *file->read(offset, {block->data(), kChunkSize}) == kChunkSize; }
  };

  void requestMore();

  HelperThreads &helpers_;
  const Ref<HostFile> file_;
  const uint64_t start_, changeCount_;
  size_t taken_ = 0, requested_ = 0; // In blocks from the start.
  SideJob<BlockRead> reads_[kBlocks];
};

} // namespace vshvm
