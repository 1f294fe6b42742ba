// BLAKE2b, as RFC 7693 defines it, without a key. Nettle lacks it.
#pragma once

#include <cstdint>
#include <string_view>

namespace vshvm {

class Blake2b {
public:
  static constexpr size_t kLongestDigest = 64;

  explicit Blake2b(size_t digestSize);
  void update(std::string_view bytes);
  // The digest is the start of this.
  std::string_view finish();

private:
  static constexpr size_t kBlockSize = 128;

  void compress(const char *block, size_t size, bool isLast);

  uint64_t state_[8];
  uint64_t count_ = 0;
  char held_[kBlockSize];
  size_t heldSize_ = 0;
};

} // namespace vshvm
