// Files that compress what is written to them, or decompress what is read, so that Reader and Writer work on them.
#pragma once

#include "coreutils/archives/codec.h"
#include "vm/kernel/process.h"

namespace vshvm {

struct CompressionFormat {
  Compression compression;
  std::string_view program, magic, suffix;
  std::string_view tarSuffix; // Short for .tar and the suffix.
  int usualLevel, lowestLevel, highestLevel;
};

std::span<const CompressionFormat> compressionFormats();
const CompressionFormat &formatOf(Compression compression);
// By the first bytes, which stay unread.
Compression detectCompression(Reader &input);

// What a gzip header says of the original.
struct OriginalFile {
  String name;
  uint32_t modified = 0;
};

class Encoder final : public OpenFile {
public:
  Encoder(Writer &sink, Compression compression, int level, const OriginalFile &original = {});

  Error write(Process &proc, std::string_view bytes) override { return writeChunk(proc, Chunk::copyOf(bytes)); }
  Error writeChunk(Process &proc, const Chunk &bytes) override;
  void finish(Process &proc);
  Stat stat() const override { return {.type = FileType::Fifo}; }

  uint64_t bytesIn() const { return bytesIn_; }
  // Without gzip's header and trailer.
  uint64_t bytesOut() const { return bytesOut_; }

private:
  void encode(Process &proc, std::string_view bytes, bool isLast);

  Writer &sink_;
  Compression compression_;
  CodecPointer codec_;
  Chunk held_; // The last write, so that the codec can be told when an input is short.
  uint64_t bytesIn_ = 0, bytesOut_ = 0;
  uint32_t crc_ = 0;
};

// Reads one stream after another, as the tools do. A problem looks like the end.
class Decoder final : public OpenFile {
public:
  enum class Problem : uint8_t { None, TrailingGarbage, WrongFormat, Truncated, Corrupt, BadCrc, BadLength };

  // It reads the first header at once.
  Decoder(Reader &source, Compression compression);

  Result<Chunk> read(Process &proc) override;
  Stat stat() const override { return {.type = FileType::Fifo}; }

  Problem problem() const { return problem_; }
  // In the words of the format's own program.
  String describeProblem(std::string_view fileName) const;
  const OriginalFile &original() const { return original_; }
  uint64_t bytesIn() const { return bytesIn_; }
  uint64_t bytesOut() const { return bytesOut_; }

private:
  void startStream(bool isFirst);
  void endStream();
  void readGzipHeader();
  Chunk readField(size_t size);

  Reader &source_;
  Compression compression_;
  CodecPointer codec_; // Null at the end.
  Problem problem_ = Problem::None;
  OriginalFile original_;
  uint64_t bytesIn_ = 0, bytesOut_ = 0;
  uint32_t crc_ = 0, streamSize_ = 0;
};

} // namespace vshvm
