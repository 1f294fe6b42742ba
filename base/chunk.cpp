#include "base/chunk.h"

#include <algorithm>

namespace vshvm {

Chunk Chunk::copyOf(std::string_view bytes, size_t capacity) {
  capacity = std::max(capacity, bytes.size());
  if (capacity == 0)
    return {};
  Ref<Block> block = Block::make(capacity);
  char *start = block->data();
  bytes.copy(start, bytes.size());
  return {std::move(block), {start, bytes.size()}};
}

bool Chunk::tryAppend(std::string_view bytes) {
  if (!block_ || block_->isShared())
    return false;
  char *end = const_cast<char *>(data()) + size();
  if (static_cast<size_t>(block_->end() - end) < bytes.size())
    return false;
  block_->asciiPrefix.store(0, std::memory_order_relaxed);
  bytes.copy(end, bytes.size());
  bytes_ = {data(), size() + bytes.size()};
  return true;
}

void Chunk::append(std::string_view bytes) {
  if (bytes.empty() || tryAppend(bytes))
    return;
  Chunk grown = copyOf(bytes_, std::max(2 * size(), size() + bytes.size()));
  grown.tryAppend(bytes);
  *this = std::move(grown);
}

} // namespace vshvm
