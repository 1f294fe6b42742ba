// Counted byte buffers. Files, pipes and long strings hold slices of them, so passing data on copies nothing.
#pragma once

#include "base/containers.h"
#include "base/ref.h"

namespace vshvm {

// Bytes in a block never change while the block is shared.
class Block : public Counted {
public:
  static Ref<Block> make(size_t capacity) {
    return Ref<Block>::adopt(new (allocate(sizeof(Block) + capacity)) Block(capacity));
  }
  static void destroy(Block *block) { deallocate(block, sizeof(Block) + block->capacity_); }

  char *data() { return reinterpret_cast<char *>(this + 1); }
  char *end() { return data() + capacity_; }
  size_t capacity() const { return capacity_; }

  // How many leading bytes are known to be ASCII, which makes indexing a long string by character constant time.
  std::atomic<uint32_t> asciiPrefix{0};

private:
  explicit Block(size_t capacity) : capacity_(capacity) {}
  size_t capacity_;
};

// The size in which data moves: a pipe's capacity, and the buffer of a reader or writer.
inline constexpr size_t kChunkSize = size_t{64} << 10;

class Chunk {
public:
  Chunk() = default;
  Chunk(Ref<Block> block, std::string_view bytes) : block_(std::move(block)), bytes_(bytes) {}
  Chunk(const Chunk &) = default;
  Chunk(Chunk &&other) noexcept : block_(std::move(other.block_)), bytes_(std::exchange(other.bytes_, {})) {}
  Chunk &operator=(Chunk other) noexcept {
    block_ = std::move(other.block_);
    bytes_ = other.bytes_;
    return *this;
  }
  // `capacity` leaves room for tryAppend.
  static Chunk copyOf(std::string_view bytes, size_t capacity = 0);

  std::string_view view() const { return bytes_; }
  const char *data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }
  bool empty() const { return bytes_.empty(); }
  explicit operator bool() const { return !bytes_.empty(); }
  const Ref<Block> &block() const { return block_; }

  Chunk slice(size_t offset, size_t length = std::string_view::npos) const {
    return {block_, bytes_.substr(offset, length)};
  }
  void removePrefix(size_t length) { bytes_.remove_prefix(length); }
  void removeSuffix(size_t length) { bytes_.remove_suffix(length); }

  // Grows in place if this is the block's only owner and there is room.
  bool tryAppend(std::string_view bytes);
  // Grows, moving to a block of twice the size when it must.
  void append(std::string_view bytes);
  // Whether keeping this slice is better than copying it: it is long, and pins little besides itself.
  bool isWorthSharing() const { return size() >= 4096 && size() >= block_->capacity() / 2; }

private:
  Ref<Block> block_;
  std::string_view bytes_;
};

} // namespace vshvm
