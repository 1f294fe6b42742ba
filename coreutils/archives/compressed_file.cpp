#include "coreutils/archives/compressed_file.h"

#include "vm/kernel/kernel.h"

#include <algorithm>

namespace vshvm {
namespace {

using namespace std::string_view_literals;

constexpr CompressionFormat kFormats[] = {
    {Compression::Gzip, "gzip", "\x1F\x8B", ".gz", ".tgz", 6, 1, 9},
    {Compression::Bzip2, "bzip2", "BZh", ".bz2", ".tbz2", 9, 1, 9},
    {Compression::Xz, "xz", "\3757zXZ\0"sv, ".xz", ".txz", 6, 0, 9},
    {Compression::Zstd, "zstd", "\x28\xB5\x2F\xFD", ".zst", ".tzst", 3, 1, 19},
    {Compression::Lzma, "lzma", "\x5D\0\0"sv, ".lzma", ".tlz", 6, 0, 9},
};
constexpr size_t kLongestMagic = 6;

// RFC 1952.
constexpr size_t kGzipHeaderSize = 10, kGzipTrailerSize = 8;
constexpr char kDeflateMethod = 8, kUnix = 3;
constexpr char kHasHeaderCrc = 2, kHasExtra = 4, kHasName = 8, kHasComment = 16;

bool usesXz(Compression compression) { return compression == Compression::Xz || compression == Compression::Lzma; }

} // namespace

std::span<const CompressionFormat> compressionFormats() { return kFormats; }

const CompressionFormat &formatOf(Compression compression) {
  return kFormats[std::max(0, static_cast<int>(compression) - static_cast<int>(Compression::Gzip))];
}

Compression detectCompression(Reader &input) {
  if (input.peek().size() < kLongestMagic)
    input.unread(input.read(kLongestMagic));
  for (const CompressionFormat &format : kFormats)
    if (input.peek().starts_with(format.magic))
      return format.compression;
  return Compression::None;
}

Encoder::Encoder(Writer &sink, Compression compression, int level, const OriginalFile &original)
    : OpenFile(kOpenWrite), sink_(sink), compression_(compression),
      codec_(compression == Compression::Bzip2  ? makeBzip2Encoder(level)
             : usesXz(compression)              ? makeXzEncoder(compression, level)
             : compression == Compression::Zstd ? makeZstdEncoder(level)
                                                : makeDeflateEncoder(level)) {
  if (compression != Compression::Gzip)
    return;
  String header = concat(formatOf(compression).magic, kDeflateMethod, original.name.empty() ? '\0' : kHasName);
  appendLittleEndian(header, original.modified, 4);
  append(header, level == 9 ? '\2' : level == 1 ? '\4' : '\0', kUnix);
  sink.print(header, std::string_view(original.name.c_str(), original.name.size() + !original.name.empty()));
}

Error Encoder::writeChunk(Process &proc, const Chunk &bytes) {
  encode(proc, held_.view(), false);
  held_ = bytes;
  return sink_.error();
}

void Encoder::finish(Process &proc) {
  encode(proc, held_.view(), true);
  if (compression_ != Compression::Gzip)
    return;
  String trailer;
  appendLittleEndian(trailer, crc_ | bytesIn_ << 32, kGzipTrailerSize);
  sink_.write(trailer);
}

void Encoder::encode(Process &proc, std::string_view bytes, bool isLast) {
  constexpr size_t kLeastRoom = 512, kStep = size_t{16} << 10;
  codec_->helpers = proc.kernel().helpers();
  // LZMA is so slow that a whole step would hold up other jobs, and an event loop, for many milliseconds.
  const size_t workPerByte = compression_ == Compression::Xz || compression_ == Compression::Lzma ? 16 : 1;
  for (auto status = Codec::Status::More; status == Codec::Status::More && (isLast || !bytes.empty());) {
    const size_t roomSize = bytesOut_ < kLeastRoom ? kLeastRoom : kStep;
    char *start = sink_.reserve(roomSize);
    std::span<char> room(start, roomSize);
    std::string_view part = bytes.substr(0, bytesIn_ ? kStep / workPerByte : kStep);
    status = codec_->step(part, room, isLast && part.size() == bytes.size());
    sink_.commit(room.data());
    const std::string_view taken = textBetween(bytes.data(), part.data());
    if (compression_ == Compression::Gzip)
      crc_ = updateCrc32(crc_, taken);
    bytes.remove_prefix(taken.size());
    bytesIn_ += taken.size();
    bytesOut_ += room.data() - start;
    proc.work(1 + workPerByte * taken.size());
  }
}

Decoder::Decoder(Reader &source, Compression compression)
    : OpenFile(kOpenRead), source_(source), compression_(compression) {
  startStream(true);
}

Result<Chunk> Decoder::read(Process &proc) {
  if (!codec_)
    return Chunk();
  const Ref<Block> block = Block::make(kChunkSize);
  std::span<char> room(block->data(), kChunkSize);
  while (codec_ && room.size() == kChunkSize) {
    const std::string_view available = source_.peek().substr(0, kChunkSize);
    std::string_view rest = available;
    const Codec::Status status = codec_->step(rest, room, available.empty());
    const std::string_view made = textBetween(block->data(), room.data());
    source_.consume(available.size() - rest.size());
    bytesIn_ += available.size() - rest.size();
    bytesOut_ += made.size();
    streamSize_ += made.size();
    if (compression_ == Compression::Gzip)
      crc_ = updateCrc32(crc_, made);
    proc.work(16 + made.size() / 2);
    if (status == Codec::Status::End) {
      endStream();
    } else if (status == Codec::Status::Corrupt || (available.empty() && made.empty())) {
      problem_ = status == Codec::Status::Corrupt ? Problem::Corrupt : Problem::Truncated;
      codec_.reset();
    }
  }
  return Chunk(block, textBetween(block->data(), room.data()));
}

void Decoder::startStream(bool isFirst) {
  crc_ = streamSize_ = 0;
  if (compression_ != Compression::Deflate && detectCompression(source_) != compression_) {
    while (!isFirst && !source_.atEnd() && source_.peek().find_first_not_of('\0') == kNotFound)
      source_.next();
    if (isFirst)
      problem_ = source_.peek().size() < 2 ? Problem::Truncated : Problem::WrongFormat;
    else if (!source_.atEnd())
      problem_ = Problem::TrailingGarbage;
    return;
  }
  if (compression_ == Compression::Gzip)
    readGzipHeader();
  if (problem_ == Problem::None)
    codec_ = compression_ == Compression::Bzip2  ? makeBzip2Decoder()
             : usesXz(compression_)              ? makeXzDecoder(compression_)
             : compression_ == Compression::Zstd ? makeZstdDecoder()
                                                 : makeDeflateDecoder();
}

void Decoder::endStream() {
  codec_.reset();
  if (compression_ == Compression::Gzip) {
    const uint64_t trailer = readLittleEndian(readField(kGzipTrailerSize).view());
    if (problem_ == Problem::None && trailer != (crc_ | uint64_t{streamSize_} << 32))
      problem_ = static_cast<uint32_t>(trailer) == crc_ ? Problem::BadLength : Problem::BadCrc;
  }
  if (problem_ == Problem::None && compression_ != Compression::Deflate)
    startStream(false);
}

Chunk Decoder::readField(size_t size) {
  Chunk field = source_.read(size);
  if (field.size() < size)
    problem_ = Problem::Truncated;
  return field;
}

void Decoder::readGzipHeader() {
  const Chunk header = readField(kGzipHeaderSize);
  if (problem_ != Problem::None)
    return;
  if (header.view()[2] != kDeflateMethod)
    problem_ = Problem::Corrupt;
  const char flags = header.view()[3];
  original_.modified = readLittleEndian(header.view().substr(4, 4));
  if (flags & kHasExtra)
    readField(readLittleEndian(readField(2).view()));
  std::string_view text;
  if (flags & kHasName && source_.readLine(text, '\0'))
    original_.name = text;
  if (flags & kHasComment)
    source_.readLine(text, '\0');
  if (flags & kHasHeaderCrc)
    readField(2);
}

String Decoder::describeProblem(std::string_view fileName) const {
  const CompressionFormat &format = formatOf(compression_);
  const bool isGzip = compression_ == Compression::Gzip, isXz = usesXz(compression_);
  String text;
  switch (problem_) {
  case Problem::None: return text;
  case Problem::TrailingGarbage: text = "decompression OK, trailing garbage ignored"; break;
  case Problem::WrongFormat:
    text = isXz ? "File format not recognized" : concat("not in ", format.program, " format");
    break;
  case Problem::Truncated: text = isXz ? "Unexpected end of input" : "unexpected end of file"; break;
  case Problem::Corrupt:
    text = isGzip ? "invalid compressed data--format violated" : "Compressed data is corrupt";
    break;
  case Problem::BadCrc: text = "invalid compressed data--crc error"; break;
  case Problem::BadLength: text = "invalid compressed data--length error"; break;
  }
  return concat(isGzip ? "\n" : "", format.program, ": ", fileName, ": ", text, '\n');
}

} // namespace vshvm
