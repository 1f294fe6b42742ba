// A growing run of bytes that is built from many short pieces, each of which a String would make a call for.
#pragma once

#include "coreutils/common/lines.h"

#include <algorithm>

namespace vshvm {

class ByteBuffer {
public:
  ByteBuffer() = default;
  ByteBuffer(ByteBuffer &&other) noexcept { swap(other); }
  ByteBuffer &operator=(ByteBuffer &&other) noexcept {
    swap(other);
    return *this;
  }
  ~ByteBuffer() {
    if (start_)
      deallocate(start_, limit_ - start_);
  }
  void swap(ByteBuffer &other) noexcept {
    std::swap(start_, other.start_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  std::string_view view() const { return {start_, size()}; }
  std::span<char> bytes() { return {start_, size()}; }
  size_t size() const { return end_ - start_; }
  void clear() { end_ = start_; }
  void dropPrefix(size_t count) { end_ = std::copy(start_ + count, end_, start_); }

  // The bytes are not its own.
  [[gnu::always_inline]] ByteBuffer &operator+=(std::string_view more) {
    if (more.size() > static_cast<size_t>(limit_ - end_)) [[unlikely]]
      grow(more.size());
    end_ = copyBytes(end_, more);
    return *this;
  }
  ByteBuffer &operator+=(char byte) { return *this += std::string_view(&byte, 1); }

private:
  [[gnu::noinline]] void grow(size_t more) {
    const size_t capacity = std::max<size_t>({size() + more, 2 * size(), 240});
    ByteBuffer grown;
    grown.start_ = static_cast<char *>(allocate(capacity));
    grown.end_ = copyBytes(grown.start_, view());
    grown.limit_ = grown.start_ + capacity;
    swap(grown);
  }

  char *start_ = nullptr, *end_ = nullptr, *limit_ = nullptr;
};

} // namespace vshvm
