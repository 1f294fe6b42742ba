// The layout of a header block, for the reader and the writer.
#pragma once

#include "coreutils/archives/tar/format.h"

namespace vshvm::tar {

struct Field {
  size_t offset, size;

  std::string_view in(std::string_view block) const { return block.substr(offset, size); }
  std::string_view textIn(std::string_view block) const { return in(block).substr(0, in(block).find('\0')); }
};

inline constexpr Field kName{0, 100}, kMode{100, 8}, kUserId{108, 8}, kGroupId{116, 8}, kSize{124, 12},
    kModified{136, 12}, kChecksum{148, 8}, kType{156, 1}, kLinkTarget{157, 100}, kMagic{257, 8}, kUser{265, 32},
    kGroup{297, 32}, kDeviceMajor{329, 8}, kDeviceMinor{337, 8}, kPrefix{345, 155};
inline constexpr std::string_view kGnuMagic("ustar  \0", 8), kUstarMagic("ustar\00000", 8);
// The types of headers that describe the next one.
inline constexpr char kLongName = 'L', kLongLink = 'K', kPaxRecords = 'x', kSolarisPaxRecords = 'X',
                      kGlobalPaxRecords = 'g';

// Its own field counts as spaces. Some old programs summed signed bytes.
template <class Byte = uint8_t> int32_t checksumOf(std::string_view block) {
  int32_t sum = 0;
  for (size_t offset = 0; offset < kBlockSize; ++offset) // With a constant count, the compiler uses vectors.
    sum += static_cast<Byte>(block[offset]);
  for (const char byte : kChecksum.in(block))
    sum += ' ' - static_cast<Byte>(byte);
  return sum;
}

} // namespace vshvm::tar
