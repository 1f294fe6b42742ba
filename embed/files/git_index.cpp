#include "embed/files/git_index.h"

namespace vshvm {
namespace {

constexpr size_t kHeaderSize = 12, kStatSize = 40, kSha1Size = 20, kSha256Size = 32, kLongestName = 1 << 16;
constexpr uint64_t kHasMoreFlags = 0x4000, kNameLengthBits = 0xFFF;

// Whatever lies beyond the end reads as nothing.
std::string_view take(std::string_view &bytes, uint64_t size) {
  const std::string_view taken = bytes.substr(0, std::min<uint64_t>(size, bytes.size()));
  bytes.remove_prefix(taken.size());
  return taken;
}

uint64_t takeBigEndian(std::string_view &bytes, size_t size) {
  uint64_t number = 0;
  for (const char byte : take(bytes, size))
    number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

// As the offsets of a pack are written.
uint64_t takeVariableNumber(std::string_view &bytes) {
  uint64_t byte = takeBigEndian(bytes, 1), number = byte & 0x7F;
  while (byte & 0x80 && number < kLongestName) {
    byte = takeBigEndian(bytes, 1);
    number = (number + 1) << 7 | (byte & 0x7F);
  }
  return number;
}

std::optional<StringMap<bool>> readEntries(std::string_view rest, size_t hashSize) {
  const uint64_t version = takeBigEndian(rest, 4);
  if (version < 2 || version > 4)
    return std::nullopt;
  StringMap<bool> names;
  String name;
  for (uint64_t left = takeBigEndian(rest, 4); left > 0; --left) {
    const size_t sizeBefore = rest.size();
    take(rest, kStatSize + hashSize);
    const uint64_t flags = takeBigEndian(rest, 2);
    take(rest, flags & kHasMoreFlags ? 2 : 0);
    // Version 4 gives only how a name differs from the one before.
    const uint64_t dropped = version == 4 ? takeVariableNumber(rest) : name.size();
    const size_t end = rest.find('\0');
    if (dropped > name.size() || end > kLongestName)
      return std::nullopt;
    name.resize(name.size() - dropped);
    name += take(rest, end);
    if (std::min<uint64_t>(name.size(), kNameLengthBits) != (flags & kNameLengthBits))
      return std::nullopt;
    take(rest, version == 4 ? 1 : 8 - (sizeBefore - rest.size()) % 8);
    chargeWork(16 + name.size() / 8);
    names.insert(name, true);
  }
  while (rest.size() > hashSize) {
    chargeWork(8);
    if (take(rest, 4) == "link")
      return std::nullopt;
    take(rest, takeBigEndian(rest, 4));
  }
  return rest.size() == hashSize ? std::optional(std::move(names)) : std::nullopt;
}

} // namespace

std::optional<StringMap<bool>> readGitIndex(std::string_view bytes) {
  if (bytes.size() < kHeaderSize || take(bytes, 4) != "DIRC")
    return std::nullopt;
  std::optional<StringMap<bool>> names = readEntries(bytes, kSha1Size);
  return names ? std::move(names) : readEntries(bytes, kSha256Size);
}

} // namespace vshvm
