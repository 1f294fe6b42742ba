#include "coreutils/archives/codec.h"

#include <algorithm>
#include <lzma.h>

namespace vshvm {
namespace {

class XzCodec final : public Codec {
public:
  static constexpr int kDecodes = -1;

  explicit XzCodec(int level) : level_(level) {}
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
  // The encoder clears tables of ten times its dictionary, so a short input gets a small one.
  lzma_ret start(size_t inputSize) {
    if (level_ == kDecodes)
      return lzma_stream_decoder(&stream_, UINT64_MAX, 0);
    lzma_options_lzma options{};
    lzma_lzma_preset(&options, level_);
    options.dict_size = std::clamp<size_t>(inputSize, LZMA_DICT_SIZE_MIN, options.dict_size);
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, nullptr}};
    return lzma_stream_encoder(&stream_, filters, LZMA_CHECK_CRC64);
  }

  int level_;
  lzma_allocator allocator_{[](void *codec, size_t count, size_t size) { return allocateFor(codec, count * size); },
                            release, static_cast<Codec *>(this)};
  lzma_stream stream_{.allocator = &allocator_};
};

} // namespace

CodecPointer makeXzEncoder(int level) { return std::make_unique<XzCodec>(level); }
CodecPointer makeXzDecoder() { return std::make_unique<XzCodec>(XzCodec::kDecodes); }

} // namespace vshvm
