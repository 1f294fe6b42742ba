#include "coreutils/archives/codec.h"

#include <bzlib.h>

namespace vshvm {
namespace {

class Bzip2Codec final : public Codec {
public:
  // Level 0 decodes.
  explicit Bzip2Codec(int level) : encodes_(level != 0) {
    encodes_ ? BZ2_bzCompressInit(&stream_, level, 0, 0) : BZ2_bzDecompressInit(&stream_, 0, 0);
    checkMemory();
  }
  ~Bzip2Codec() override { encodes_ ? BZ2_bzCompressEnd(&stream_) : BZ2_bzDecompressEnd(&stream_); }

  Status step(std::string_view &input, std::span<char> &room, bool isLast) override {
    const bool endsBlock = sinceBlockEnd_ >= kLongestBlock;
    const size_t offered = input.size();
    std::string_view nothing;
    const int result = pump(stream_, endsBlock ? nothing : input, room, [&] {
      return encodes_ ? BZ2_bzCompress(&stream_, endsBlock ? BZ_FLUSH
                                                 : isLast  ? BZ_FINISH
                                                           : BZ_RUN)
                      : BZ2_bzDecompress(&stream_);
    });
    if (encodes_ && result == BZ_RUN_OK)
      sinceBlockEnd_ = endsBlock ? 0 : sinceBlockEnd_ + offered - input.size();
    return result == BZ_STREAM_END ? Status::End : result < 0 ? Status::Corrupt : Status::More;
  }

private:
  // Sorting a block cannot be interrupted, and a full one takes longer than the time limit may be late.
  static constexpr size_t kLongestBlock = 200000;

  bool encodes_;
  size_t sinceBlockEnd_ = 0;
  bz_stream stream_{
      .bzalloc = [](void *codec, int count, int size) { return allocateFor(codec, static_cast<size_t>(count) * size); },
      .bzfree = release,
      .opaque = static_cast<Codec *>(this)};
};

} // namespace

CodecPointer makeBzip2Encoder(int level) { return std::make_unique<Bzip2Codec>(level); }
CodecPointer makeBzip2Decoder() { return std::make_unique<Bzip2Codec>(0); }

} // namespace vshvm
