#include "coreutils/archives/codec.h"

#include <libdeflate.h>

namespace vshvm {
namespace {

constexpr size_t kSizeHeader = 16; // The libraries do not say how large a block is when they free it.

} // namespace

void *Codec::allocateFor(void *codec, size_t bytes) noexcept {
  try {
    auto *block = static_cast<char *>(allocate(bytes + kSizeHeader));
    *reinterpret_cast<size_t *>(block) = bytes + kSizeHeader;
    return block + kSizeHeader;
  } catch (const LimitExceeded &) {
    static_cast<Codec *>(codec)->ranOutOfMemory_ = true;
    return nullptr;
  }
}

void Codec::release(void * /*codec*/, void *memory) noexcept {
  if (!memory)
    return;
  char *block = static_cast<char *>(memory) - kSizeHeader;
  deallocate(block, *reinterpret_cast<size_t *>(block));
}

void Codec::checkMemory() const {
  if (ranOutOfMemory_)
    Meter::exceed(Limit::Memory);
}

uint32_t updateCrc32(uint32_t crc, std::string_view bytes) {
  return bytes.empty() ? crc : libdeflate_crc32(crc, bytes.data(), bytes.size());
}

uint64_t readLittleEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t index = bytes.size(); index--;)
    value = value << 8 | static_cast<uint8_t>(bytes[index]);
  return value;
}

void appendLittleEndian(String &out, uint64_t value, size_t size) {
  for (; size; --size, value >>= 8)
    out += static_cast<char>(value);
}

} // namespace vshvm
