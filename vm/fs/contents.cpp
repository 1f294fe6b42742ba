#include "vm/fs/contents.h"

namespace vshvm {
namespace {

// No chunk is longer, which bounds both what an overwrite copies and what a reader is handed at once.
constexpr size_t kLongestChunk = 4 * kChunkSize;

void patch(Chunk &chunk, size_t offset, std::string_view bytes) {
  if (chunk.block()->isShared())
    chunk = Chunk::copyOf(chunk.view());
  chunk.block()->asciiPrefix.store(0, std::memory_order_relaxed);
  bytes.copy(const_cast<char *>(chunk.data()) + offset, bytes.size());
}

} // namespace

Contents::Stretch Contents::at(uint64_t offset) const {
  if (offset >= size_)
    return {};
  if (offset >= lastOffset())
    return {last_.slice(offset - lastOffset())};
  const auto *entry = earlier_.floor(offset);
  if (entry && offset - entry->key < entry->value.size())
    return {entry->value.slice(offset - entry->key)};
  uint64_t end = lastOffset();
  earlier_.visitAfter(offset, [&](const auto &next) {
    end = next.key;
    return false;
  });
  return {{}, end - offset};
}

void Contents::sealLast() {
  if (last_)
    earlier_.insert(lastOffset(), last_);
  last_ = {};
}

void Contents::append(std::string_view bytes) {
  while (!bytes.empty()) {
    if (last_.size() >= kChunkSize)
      sealLast();
    const std::string_view part = bytes.substr(0, kChunkSize - last_.size());
    if (!last_.tryAppend(part)) {
      Chunk grown = Chunk::copyOf(last_.view(), std::clamp(2 * last_.size(), last_.size() + part.size(), kChunkSize));
      grown.tryAppend(part);
      last_ = std::move(grown);
    }
    size_ += part.size();
    storedSize_ += part.size();
    bytes.remove_prefix(part.size());
  }
}

// Writes as much as falls in one chunk or hole, and returns how much that was.
size_t Contents::overwrite(uint64_t offset, std::string_view bytes) {
  if (offset >= lastOffset()) {
    bytes = bytes.substr(0, size_ - offset);
    patch(last_, offset - lastOffset(), bytes);
  } else if (const uint64_t hole = at(offset).hole) {
    bytes = bytes.substr(0, std::min<uint64_t>(hole, kChunkSize));
    earlier_.insert(offset, Chunk::copyOf(bytes));
    storedSize_ += bytes.size();
  } else {
    const uint64_t start = earlier_.floor(offset)->key;
    Chunk &chunk = earlier_.edit(start);
    bytes = bytes.substr(0, start + chunk.size() - offset);
    patch(chunk, offset - start, bytes);
  }
  return bytes.size();
}

void Contents::write(uint64_t offset, std::string_view bytes) {
  if (offset > size_)
    resize(offset);
  while (offset < size_ && !bytes.empty()) {
    const size_t written = overwrite(offset, bytes);
    offset += written;
    bytes.remove_prefix(written);
  }
  append(bytes);
  CHECK(last_.size() <= storedSize_ && storedSize_ <= size_);
}

void Contents::write(uint64_t offset, const Chunk &bytes) {
  if (offset != size_ || !bytes.isWorthSharing())
    return write(offset, bytes.view());
  for (size_t start = 0; start < bytes.size(); start += kLongestChunk) {
    sealLast();
    last_ = bytes.slice(start, kLongestChunk);
    size_ += last_.size();
    storedSize_ += last_.size();
  }
}

void Contents::resize(uint64_t size) {
  if (size == 0) {
    *this = {};
    return;
  }
  if (size > size_) {
    sealLast();
    size_ = size;
  }
  while (size_ > size) {
    if (last_) {
      const size_t excess = std::min<uint64_t>(last_.size(), size_ - size);
      last_ = excess == last_.size() ? Chunk() : last_.slice(0, last_.size() - excess);
      size_ -= excess;
      storedSize_ -= excess;
      continue;
    }
    const auto *entry = earlier_.floor(size_);
    if (entry && entry->key + entry->value.size() > size) {
      const uint64_t start = entry->key;
      Chunk chunk = entry->value;
      earlier_.erase(start);
      size_ = start + chunk.size();
      last_ = std::move(chunk);
    } else {
      size_ = size;
    }
  }
}

} // namespace vshvm
