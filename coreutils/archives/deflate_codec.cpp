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
  // leads up to a byte boundary.
  void reopen(String &compressed) {
    constexpr int kAtBoundary = 128, kInLastBlock = 64, kUnusedBits = 63;
    Vector<char> scratch(size_t{64} << 10);
    size_t lastStart = 0, end = 0; // In bits.
    for (std::string_view rest = compressed; !end;) {
      std::span<char> room = scratch;
      decodeSome(rest, room, Z_BLOCK);
      if (stream_.data_type & kAtBoundary)
        (stream_.data_type & kInLastBlock ? end : lastStart) =
            8 * (compressed.size() - rest.size()) - (stream_.data_type & kUnusedBits);
    }
    compressed[lastStart / 8] = static_cast<char>(compressed[lastStart / 8] & ~(1 << lastStart % 8));
    constexpr size_t kBlockHeaderBits = 3;
    compressed.resize((end + kBlockHeaderBits + 7) / 8);
    compressed.append("\0\0\xFF\xFF", 4);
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

// libdeflate is several times faster than zlib but cannot stream, so it gets one piece at a time and the results are
// joined. A short input goes to zlib, which sets up faster and nearly always gives the very bytes that gzip does.
class DeflateEncoder final : public ZlibCodec {
public:
  explicit DeflateEncoder(int level) : level_(level) {}
  ~DeflateEncoder() override {
    deflateEnd(&stream_);
    if (compressor_) {
      libdeflate_free_compressor(compressor_);
      refundMemory(kCompressorBytes);
    }
  }

  Status step(std::string_view &input, std::span<char> &room, bool isLast) override {
    if (unsent_.empty() && !hasEnded_) {
      const std::string_view part = input.substr(0, pieceSize() - piece_.size());
      piece_ += part;
      input.remove_prefix(part.size());
      hasEnded_ = isLast && input.empty();
      if (hasEnded_ && !compressor_ && piece_.size() <= kLongestForZlib)
        compressWithZlib();
      else if (hasEnded_ || !input.empty())
        compressPiece();
    }
    const size_t size = unsent_.copy(room.data(), room.size());
    unsent_.remove_prefix(size);
    room = room.subspan(size);
    return hasEnded_ && unsent_.empty() ? Status::End : Status::More;
  }

private:
  static constexpr size_t kLongestForZlib = size_t{32} << 10;
  static constexpr size_t kCompressorBytes = size_t{1} << 20;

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
    compressed_.resize(deflateBound(&stream_, piece_.size()));
    std::string_view input = piece_;
    std::span<char> room = compressed_;
    pump(stream_, input, room, [&] { return deflate(&stream_, Z_FINISH); });
    unsent_ = textBetween(compressed_.data(), room.data());
  }

  // A piece cannot be interrupted, and the highest levels are slow.
  size_t pieceSize() const { return size_t{level_ < 8 ? 512U : 128U} << 10; }

  void compressPiece() {
    constexpr int kUsualLevel = 6; // libdeflate's 5 is as tight as gzip's 6.
    if (!compressor_) {
      requireMemory(kCompressorBytes);
      if (!(compressor_ = libdeflate_alloc_compressor(level_ - (level_ == kUsualLevel))))
        Meter::exceed(Limit::Memory);
      chargeMemory(kCompressorBytes);
    }
    compressed_.resize(libdeflate_deflate_compress_bound(compressor_, piece_.size()));
    compressed_.resize(
        libdeflate_deflate_compress(compressor_, piece_.data(), piece_.size(), compressed_.data(), compressed_.size()));
    if (!hasEnded_)
      DeflateDecoder().reopen(compressed_);
    unsent_ = compressed_;
    piece_.clear();
  }

  int level_;
  libdeflate_compressor *compressor_ = nullptr;
  String piece_, compressed_;
  std::string_view unsent_;
  bool hasEnded_ = false;
};

} // namespace

CodecPointer makeDeflateEncoder(int level) { return std::make_unique<DeflateEncoder>(level); }
CodecPointer makeDeflateDecoder() { return std::make_unique<DeflateDecoder>(); }

} // namespace vshvm
