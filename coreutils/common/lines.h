// Loops over lines that look at 64 bytes at a time, which beats a memchr call for each when lines are short.
#pragma once

#include "text/byte_vector.h"
#include "vm/kernel/streams.h"

namespace vshvm {

inline constexpr size_t kMaskWidth = 64;

// A bit for each of the kMaskWidth bytes at `bytes` that is between `first` and `last`.
inline uint64_t maskOfRange(const char *bytes, unsigned char first, unsigned char last) {
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kMaskWidth; i += kVectorSize)
    mask |= uint64_t{highBits(lanesInRange(loadBytes(bytes + i), first, last - first))} << i;
  return mask;
}

// The same for one value, at `offset` in a text that may end sooner.
inline uint64_t maskOfByte(std::string_view text, size_t offset, char byte) {
  uint64_t mask = 0;
  if (text.size() - offset >= kMaskWidth) [[likely]] {
#pragma GCC unroll 4
    for (size_t i = 0; i < kMaskWidth; i += kVectorSize)
      mask |= uint64_t{highBits(loadBytes(text.data() + offset + i) == repeatByte(byte))} << i;
    return mask;
  }
  for (size_t i = offset; i < text.size(); ++i)
    mask |= uint64_t{text[i] == byte} << (i - offset);
  return mask;
}

// Calls `use(line)` for each line, without its terminator.
template <class Use> void forEachLine(std::string_view text, char terminator, Use &&use) {
  size_t start = 0;
  for (size_t offset = 0; start < text.size(); offset += kMaskWidth) {
    // One more round ends a last line that has no terminator.
    const size_t base = std::min(offset, text.size());
    for (uint64_t mask = base < text.size() ? maskOfByte(text, base, terminator) : 1; mask; mask &= mask - 1) {
      const size_t end = base + std::countr_zero(mask);
      use(std::string_view(text.data() + start, end - start));
      start = end + 1;
    }
  }
}

template <class Use> void forEachLine(Reader &input, char terminator, Use &&use) {
  while (const Chunk lines = input.nextLines(terminator))
    forEachLine(lines.view(), terminator, use);
}

// Reads a line at a time, and keeps the one before valid too, for commands that compare neighbours.
class LineCursor {
public:
  LineCursor() = default;
  LineCursor(Reader input, char terminator) : input_(std::move(input)), terminator_(terminator) {}

  // False at the end, where both lines stay as they were.
  bool advance() {
    if (start_ >= lines_.size() && !refill())
      return false;
    while (mask_ == 0 && (base_ += kMaskWidth) < lines_.size())
      mask_ = maskOfByte(lines_.view(), base_, terminator_);
    const size_t end = mask_ ? base_ + std::countr_zero(mask_) : lines_.size();
    mask_ &= mask_ - 1;
    previousData_ = std::exchange(data_, lines_.data() + start_);
    previousSize_ = size_;
    size_ = end - std::exchange(start_, end + 1);
    return true;
  }
  std::string_view line() const { return {data_, size_}; }
  std::string_view previous() const { return {previousData_, previousSize_}; }
  Error error() const { return input_.error(); }

private:
  bool refill() {
    Chunk next = input_.nextLines(terminator_);
    if (!next)
      return false;
    earlier_ = std::exchange(lines_, std::move(next));
    start_ = base_ = 0;
    mask_ = maskOfByte(lines_.view(), 0, terminator_);
    return true;
  }

  Reader input_;
  Chunk lines_, earlier_;
  const char *data_ = nullptr, *previousData_ = nullptr;
  size_t size_ = 0, start_ = 0, previousSize_ = 0, base_ = 0;
  uint64_t mask_ = 0;
  char terminator_ = '\n';
};

// As memcpy, with no call for the short lengths that most lines and fields have. Returns the end of the copy.
inline char *copyBytes(char *out, std::string_view bytes) {
  const char *in = bytes.data();
  const size_t size = bytes.size();
  const auto copyBothEnds = [&](size_t part) {
    std::memcpy(out, in, part);
    std::memcpy(out + size - part, in + size - part, part);
  };
  if (size > 32) {
    std::memcpy(out, in, size);
  } else if (size >= 16) {
    copyBothEnds(16);
  } else if (size >= 8) {
    copyBothEnds(8);
  } else if (size >= 4) {
    copyBothEnds(4);
  } else if (size > 0) {
    copyBothEnds(1);
    out[size / 2] = in[size / 2];
  }
  return out + size;
}

inline void writeLine(Writer &out, std::string_view line, char terminator) {
  if (line.size() >= kChunkSize) [[unlikely]]
    return out.writeLine(line, terminator);
  char *end = copyBytes(out.reserve(line.size() + 1), line);
  *end = terminator;
  out.commit(end + 1);
}

// As Writer::write and Writer::fill, with no call when there is little to write.
inline void writeShort(Writer &out, std::string_view text) {
  if (text.size() >= kChunkSize) [[unlikely]]
    return out.write(text);
  out.commit(copyBytes(out.reserve(text.size()), text));
}

inline void writePadding(Writer &out, size_t count, char padding = ' ') {
  constexpr size_t kFew = 16;
  if (count > kFew) [[unlikely]]
    return out.fill(padding, count);
  out.commit(static_cast<char *>(std::memset(out.reserve(kFew), padding, kFew)) + count);
}

inline void writeRightAligned(Writer &out, const Piece &piece, size_t width, char padding = ' ') {
  writePadding(out, width - std::min(width, piece.view().size()), padding);
  writeShort(out, piece.view());
}

inline void writeLeftAligned(Writer &out, const Piece &piece, size_t width) {
  out.write(piece.view());
  out.fill(' ', width - std::min(width, piece.view().size()));
}

} // namespace vshvm
