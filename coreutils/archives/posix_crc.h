#pragma once

#include <cstdint>
#include <string_view>

namespace vshvm {

// The CRC of cksum.
class PosixCrc {
public:
  void update(std::string_view bytes);
  uint32_t value() const;

private:
  uint32_t mirrored_ = UINT32_MAX; // As gzip's would be, were the bits of each byte in the other order.
};

} // namespace vshvm
