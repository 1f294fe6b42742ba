#include "coreutils/archives/codec.h"

#include <algorithm>
#include <bit>
#include <lzma.h>

namespace vshvm {
namespace {

class XzCodec final : public Codec {
public:
  static constexpr int kDecodes = -1;

  XzCodec(Compression format, int level) : isOld_(format == Compression::Lzma), level_(level) {}
  ~XzCodec() override { lzma_end(&stream_); }

  Status step(std::string_view &input, std::span<char> &room, bool isLast) override {
    const lzma_ret result = pump(stream_, input, room, [&] {
      const lzma_ret started = stream_.internal ? LZMA_OK : start(isLast ? input.size() : SIZE_MAX);
      return started == LZMA_OK ? lzma_code(&stream_, isLast && level_ != kDecodes ? LZMA_FINISH : LZMA_RUN) : started;
    });
    if (result == LZMA_STREAM_END)
      return Status::End;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? Status::More : Status::Corrupt;
  }

private:
  // The old format has no magic number, so readers know it by a round dictionary size.
  static constexpr size_t kLeastOldDictionary = size_t{1} << 16;

  // The encoder clears tables of ten times its dictionary, so a short input gets a small one.
  lzma_ret start(size_t inputSize) {
    if (level_ == kDecodes)
      return isOld_ ? lzma_alone_decoder(&stream_, UINT64_MAX) : lzma_stream_decoder(&stream_, UINT64_MAX, 0);
    lzma_options_lzma options{};
    lzma_lzma_preset(&options, level_);
    options.dict_size =
        std::clamp<size_t>(inputSize, isOld_ ? kLeastOldDictionary : LZMA_DICT_SIZE_MIN, options.dict_size);
    options.dict_size = isOld_ ? std::bit_ceil(options.dict_size) : options.dict_size;
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, nullptr}};
    return isOld_ ? lzma_alone_encoder(&stream_, &options) : lzma_stream_encoder(&stream_, filters, LZMA_CHECK_CRC64);
  }

  bool isOld_;
  int level_;
  lzma_allocator allocator_{[](void *codec, size_t count, size_t size) { return allocateFor(codec, count * size); },
                            release, static_cast<Codec *>(this)};
  lzma_stream stream_{.allocator = &allocator_};
};

} // namespace

CodecPointer makeXzEncoder(Compression format, int level) { return std::make_unique<XzCodec>(format, level); }
CodecPointer makeXzDecoder(Compression format) { return std::make_unique<XzCodec>(format, XzCodec::kDecodes); }

} // namespace vshvm
