// The numbers and byte strings that snapshots are made of.
#pragma once

#include "base/chunk.h"

#include <vshvm/error.h>

#include <unordered_map>

namespace vshvm {

// It must be destroyed under the meter that it was used under, as must a reader.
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

  // These three are read by SnapshotReader::shared(). What is shared in memory is stored once.
  void unshared(std::string_view value);
  // The text must last until appendTo().
  void sharedText(std::string_view value);
  void sharedChunk(const Chunk &value);
  // The pool of shared bytes, and then `bytes`.
  void appendTo(SnapshotWriter &out) const;

  std::string bytes;

private:
  std::vector<std::string_view> pieces_;
  std::vector<Chunk> kept_;
};

// Whatever does not fit throws SandboxError.
class SnapshotReader {
public:
  struct Shared {
    std::string_view bytes;
    Chunk whole; // What they are a part of. Empty if nothing shares them, and they point into the snapshot.
  };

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
  std::string_view text() { return take(number()); }

  // Format 1 has no pool.
  void readPool();
  Shared shared();
  // For shared bytes that are copied after all. A forged snapshot could otherwise ask for any number of copies.
  void countCopy(size_t size);

  bool isAtEnd() const { return rest_.empty() && piecesTaken_ == pieces_.size(); }

private:
  struct PooledText {
    std::string_view bytes;
    size_t usesLeft = 0;
    Chunk loaded; // From its first use to its last.
  };
  struct Place {
    size_t text, offset, size;
  };

  std::string_view take(uint64_t size) {
    require(size <= rest_.size());
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return value;
  }
  Shared takePiece();
  Shared shareIfEqual(std::string_view bytes);

  std::string_view rest_;
  bool hasPool_ = false;
  std::vector<PooledText> pool_;
  std::vector<Place> pieces_;
  size_t piecesTaken_ = 0;
  uint64_t copyBudget_ = 0;
  std::unordered_map<uint64_t, Chunk> byHash_;
};

} // namespace vshvm
