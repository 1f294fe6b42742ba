#include "coreutils/archives/codec.h"

#define ZSTD_STATIC_LINKING_ONLY // For allocation hooks.
#include <zstd.h>

namespace vshvm {
namespace {

class ZstdCodec final : public Codec {
public:
  // Level 0 decodes.
  explicit ZstdCodec(int level) {
    const ZSTD_customMem memory{allocateFor, release, static_cast<Codec *>(this)};
    if (level)
      encoder_ = ZSTD_createCCtx_advanced(memory);
    else
      decoder_ = ZSTD_createDCtx_advanced(memory);
    checkMemory();
    if (encoder_) {
      ZSTD_CCtx_setParameter(encoder_, ZSTD_c_compressionLevel, level);
      ZSTD_CCtx_setParameter(encoder_, ZSTD_c_checksumFlag, 1);
    }
  }
  ~ZstdCodec() override {
    ZSTD_freeCCtx(encoder_);
    ZSTD_freeDCtx(decoder_);
  }

  Status step(std::string_view &input, std::span<char> &room, bool isLast) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const size_t left = encoder_ ? ZSTD_compressStream2(encoder_, &out, &in, isLast ? ZSTD_e_end : ZSTD_e_continue)
                                 : ZSTD_decompressStream(decoder_, &out, &in);
    input.remove_prefix(in.pos);
    room = room.subspan(out.pos);
    checkMemory();
    return ZSTD_isError(left) ? Status::Corrupt : left == 0 && (isLast || decoder_) ? Status::End : Status::More;
  }

private:
  ZSTD_CCtx *encoder_ = nullptr;
  ZSTD_DCtx *decoder_ = nullptr;
};

} // namespace

CodecPointer makeZstdEncoder(int level) { return std::make_unique<ZstdCodec>(level); }
CodecPointer makeZstdDecoder() { return std::make_unique<ZstdCodec>(0); }

} // namespace vshvm
