#include "base/chunk.h"
#include "base/headroom.h"
#include "base/helper_threads.h"
#include "coreutils/archives/codec.h"
#include "text/strings.h"

#include <algorithm>
#include <bit>
#include <libdeflate.h>
#include <zlib.h>

namespace vshvm {
namespace {

constexpr int kBareWindow = -MAX_WBITS; // Negative for a stream without zlib's own header.

class ZlibCodec : public Codec {
protected:
  z_stream stream_{
      .zalloc = [](void *codec, uInt count, uInt size) { return allocateFor(codec, size_t{count} * size); },
      .zfree = release,
      .opaque = static_cast<Codec *>(this)};
};

class DeflateDecoder final : public ZlibCodec {
public:
  ~DeflateDecoder() override { inflateEnd(&stream_); }

  Status step(std::string_view &input, std::span<char> &room, bool /*isLast*/) override {
    if (!stream_.state && decodeWhole(input, room))
      return Status::End;
    const int result = decodeSome(input, room, Z_SYNC_FLUSH);
    return result == Z_STREAM_END                    ? Status::End
           : result == Z_OK || result == Z_BUF_ERROR ? Status::More
                                                     : Status::Corrupt;
  }

  // Changes a whole stream so that more blocks can follow: its last block loses that mark, and an empty stored block
  // leads up to a byte boundary. There must be room for that after it. Returns its new size.
  size_t reopen(char *compressed, size_t size) {
    constexpr int kAtBoundary = 128, kInLastBlock = 64, kUnusedBits = 63;
    Vector<char> scratch(size_t{64} << 10);
    size_t lastStart = 0, end = 0; // In bits.
    for (std::string_view rest(compressed, size); !end;) {
      std::span<char> room = scratch;
      decodeSome(rest, room, Z_BLOCK);
      if (stream_.data_type & kAtBoundary)
        (stream_.data_type & kInLastBlock ? end : lastStart) =
            8 * (size - rest.size()) - (stream_.data_type & kUnusedBits);
    }
    compressed[lastStart / 8] = static_cast<char>(compressed[lastStart / 8] & ~(1 << lastStart % 8));
    constexpr size_t kBlockHeaderBits = 3;
    const size_t headerEnd = (end + kBlockHeaderBits + 7) / 8;
    std::fill(compressed + size, compressed + headerEnd, '\0');
    return headerEnd + std::string_view("\0\0\xFF\xFF", 4).copy(compressed + headerEnd, 4);
  }

private:
  int decodeSome(std::string_view &input, std::span<char> &room, int flush) {
    if (!stream_.state)
      inflateInit2(&stream_, kBareWindow);
    return pump(stream_, input, room, [&] { return inflate(&stream_, flush); });
  }

  // libdeflate is faster, but needs all of the stream and room for all that it gives.
  static bool decodeWhole(std::string_view &input, std::span<char> &room) {
    libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    size_t taken = 0, made = 0;
    const bool isWhole = decoder && libdeflate_deflate_decompress_ex(decoder, input.data(), input.size(), room.data(),
                                                                     room.size(), &taken, &made) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decoder);
    if (isWhole) {
      input.remove_prefix(taken);
      room = room.subspan(made);
    }
    return isWhole;
  }
};

// Some input, and what it gives. All the memory that it needs is charged while it lives.
struct DeflatePiece : Metered {
  static constexpr size_t kLibraryBytes = size_t{1} << 20;

  DeflatePiece(String bytes, int level, bool isLast)
      : input(std::move(bytes)), output(Block::make(libdeflate_deflate_compress_bound(nullptr, input.size()) + 8)),
        level(level), isLast(isLast) {
    chargeMemory(kLibraryBytes);
  }
  DeflatePiece(const DeflatePiece &) = delete;
  ~DeflatePiece() { refundMemory(kLibraryBytes); }

  void run() {
    constexpr int kUsualLevel = 6; // libdeflate's 5 is as tight as gzip's 6.
    libdeflate_compressor *compressor = libdeflate_alloc_compressor(level - (level == kUsualLevel));
    if (!compressor)
      return;
    const size_t size =
        libdeflate_deflate_compress(compressor, input.data(), input.size(), output->data(), output->capacity());
    libdeflate_free_compressor(compressor);
    try {
      outputSize = isLast ? size : DeflateDecoder().reopen(output->data(), size);
    } catch (const LimitExceeded &) {
      outputSize = 0;
    }
  }

  const String input;
  const Ref<Block> output;
  const int level;
  const bool isLast;
  size_t outputSize = 0; // It stays 0 if the host has no memory.
};

// libdeflate is several times faster than zlib but cannot stream, so it gets one piece at a time and the results are
// joined. A short input goes to zlib, which sets up faster and nearly always gives the very bytes that gzip does.
class DeflateEncoder final : public ZlibCodec {
public:
  explicit DeflateEncoder(int level) : level_(level) {}
  ~DeflateEncoder() override {
    deflateEnd(&stream_);
    while (!pending_.empty()) // The latest first, so that no helper starts on one while this waits for another.
      pending_.pop_back();
  }

  Status step(std::string_view &input, std::span<char> &room, bool isLast) override {
    if (unsent_.empty() && !hasEnded_) {
      const std::string_view part = input.substr(0, pieceSize() - piece_.size());
      piece_ += part;
      input.remove_prefix(part.size());
      hasEnded_ = isLast && input.empty();
      if (hasEnded_ && !hasPieces_ && piece_.size() <= kLongestForZlib)
        compressWithZlib();
      else if (hasEnded_ || !input.empty())
        startPiece();
    }
    if (unsent_.empty() && !pending_.empty() && (hasEnded_ || pending_.size() >= mostPending()))
      finishPiece();
    const size_t size = unsent_.view().copy(room.data(), room.size());
    unsent_.removePrefix(size);
    room = room.subspan(size);
    return hasEnded_ && unsent_.empty() && pending_.empty() ? Status::End : Status::More;
  }

private:
  static constexpr size_t kLongestForZlib = size_t{32} << 10;

  void compressWithZlib() {
    constexpr size_t kLookAhead = 262;
    const int bits = std::clamp(static_cast<int>(std::bit_width(piece_.size() + kLookAhead)), 9, MAX_WBITS);
    // A small tar archive is mostly padding. Above this level, zlib indexes every byte of it.
    constexpr int kHighestQuickLevel = 3;
    static constexpr char kPadding[1024] = {};
    const bool isPadded = piece_.ends_with(std::string_view(kPadding, sizeof kPadding));
    deflateInit2(&stream_, isPadded ? std::min(level_, kHighestQuickLevel) : level_, Z_DEFLATED, -bits, bits - 6,
                 Z_DEFAULT_STRATEGY);
    checkMemory();
    const Ref<Block> compressed = Block::make(deflateBound(&stream_, piece_.size()));
    std::string_view input = piece_;
    std::span<char> room(compressed->data(), compressed->capacity());
    pump(stream_, input, room, [&] { return deflate(&stream_, Z_FINISH); });
    unsent_ = Chunk(compressed, textBetween(compressed->data(), room.data()));
  }

  // A piece cannot be interrupted, and the highest levels are slow.
  size_t pieceSize() const { return size_t{level_ < 8 ? 512U : 128U} << 10; }

  // The same with helpers or without, since it decides when output comes. Each piece takes 2 MiB.
  static size_t mostPending() {
    const uint64_t ample = std::clamp<uint64_t>(limitOn(Limit::Memory) / 4 * 3, 64 << 20, 1 << 30);
    return spareMemory() >= ample ? 6 : 1;
  }

  void startPiece() {
    pending_.push_back(std::make_unique<SideJob<DeflatePiece>>(std::exchange(piece_, {}), level_, hasEnded_));
    pending_.back()->start(hasEnded_ && !hasPieces_ ? nullptr : helpers);
    hasPieces_ = true;
    if (!hasEnded_)
      piece_.reserve(pieceSize());
  }

  void finishPiece() {
    SideJob<DeflatePiece> &piece = *pending_.front();
    piece.finish();
    if (piece.outputSize == 0)
      Meter::exceed(Limit::Memory);
    unsent_ = Chunk(piece.output, {piece.output->data(), piece.outputSize});
    pending_.erase(pending_.begin());
    checkDeadline();
  }

  const int level_;
  String piece_;
  Vector<std::unique_ptr<SideJob<DeflatePiece>>> pending_;
  Chunk unsent_;
  bool hasPieces_ = false, hasEnded_ = false;
};

} // namespace

CodecPointer makeDeflateEncoder(int level) { return std::make_unique<DeflateEncoder>(level); }
CodecPointer makeDeflateDecoder() { return std::make_unique<DeflateDecoder>(); }

} // namespace vshvm
