#include "host/files/read_ahead.h"

#include "host/files/lookahead.h"

namespace vshvm {

ReadAhead::ReadAhead(HelperThreads &helpers, Ref<HostFile> file, uint64_t offset)
    : helpers_(helpers), file_(std::move(file)), start_(offset), changeCount_(hostChangeCount()) {
  requestMore();
}

void ReadAhead::requestMore() {
  for (; requested_ < taken_ + kBlocks; ++requested_) {
    SideJob<BlockRead> &read = reads_[requested_ % kBlocks];
    if (!read.block && !(read.block = makeBlockForHelpers()))
      return;
    read.file = file_.get();
    read.offset = start_ + requested_ * kChunkSize;
    read.start(&helpers_);
  }
}

bool ReadAhead::take(uint64_t offset, Ref<Block> &block) {
  SideJob<BlockRead> &read = reads_[taken_ % kBlocks];
  if (taken_ == requested_ || offset != read.offset || changeCount_ != hostChangeCount())
    return false;
  read.finish();
  if (!read.isFull)
    return false;
  std::swap(block, read.block);
  // Several at a time, since a helper may have to be woken for them.
  if (requested_ - ++taken_ <= kBlocks / 2)
    requestMore();
  return true;
}

} // namespace vshvm
