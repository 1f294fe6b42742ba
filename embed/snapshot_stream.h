// The numbers and byte strings that snapshots are made of.
#pragma once

#include <vshvm/error.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace vshvm {

class SnapshotWriter {
public:
  // Seven bits a byte, lowest first.
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7)
      bytes.push_back(static_cast<char>(value | 0x80));
    bytes.push_back(static_cast<char>(value));
  }
  void signedNumber(int64_t value) { number(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63)); }
  void flag(bool value) { number(value); }
  void text(std::string_view value) {
    number(value.size());
    bytes.append(value);
  }

  std::string bytes;
};

// Whatever does not fit throws SandboxError.
class SnapshotReader {
public:
  explicit SnapshotReader(std::string_view bytes) : rest_(bytes) {}

  static void require(bool isSound) {
    if (!isSound)
      throw SandboxError("the snapshot is damaged");
  }

  uint64_t number(uint64_t most = UINT64_MAX) {
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      require(!rest_.empty());
      byte = static_cast<unsigned char>(rest_[0]);
      rest_.remove_prefix(1);
      require(shift < 63 || byte <= 1);
      value |= uint64_t{byte & 0x7f} << shift;
    }
    require(value <= most);
    return value;
  }
  int64_t signedNumber() {
    const uint64_t value = number();
    return static_cast<int64_t>(value >> 1 ^ -(value & 1));
  }
  bool flag() { return number(1) != 0; }
  // The number of items that follow, each of at least a byte. So it is safe to reserve that many.
  size_t count() {
    const uint64_t value = number();
    require(value <= rest_.size());
    return static_cast<size_t>(value);
  }
  // It points into the snapshot.
  std::string_view text() {
    const size_t size = count();
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return value;
  }

  bool isAtEnd() const { return rest_.empty(); }

private:
  std::string_view rest_;
};

} // namespace vshvm
