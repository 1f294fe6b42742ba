// The compression libraries behind one interface, on metered memory. Each step takes a bounded time.
#pragma once

#include "base/containers.h"

#include <memory>

namespace vshvm {

class HelperThreads;

// Deflate is the bare stream that gzip and zip both wrap.
enum class Compression : uint8_t { None, Deflate, Gzip, Bzip2, Xz, Zstd, Lzma };

class Codec : public Metered {
public:
  enum class Status : uint8_t { More, End, Corrupt };

  Codec() = default;
  Codec(const Codec &) = delete;
  virtual ~Codec() = default;

  // Removes what it reads from `input`, and what it fills from `room`. `isLast` says that no other input will come.
  virtual Status step(std::string_view &input, std::span<char> &room, bool isLast) = 0;

  HelperThreads *helpers = nullptr;

protected:
  // For the libraries' allocation hooks, which must not throw. `codec` is this.
  static void *allocateFor(void *codec, size_t bytes) noexcept;
  static void release(void *codec, void *memory) noexcept;
  // Ends the call if an allocation was refused.
  void checkMemory() const;

  // Runs a library whose stream has the fields that zlib's has.
  template <class Stream, class Run>
  auto pump(Stream &stream, std::string_view &input, std::span<char> &room, Run run) {
    stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char *>(input.data()));
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(room.data());
    stream.avail_out = room.size();
    const auto result = run();
    input.remove_prefix(input.size() - stream.avail_in);
    room = room.last(stream.avail_out);
    checkMemory();
    return result;
  }

private:
  bool ranOutOfMemory_ = false;
};

using CodecPointer = std::unique_ptr<Codec>;

CodecPointer makeDeflateEncoder(int level);
CodecPointer makeDeflateDecoder();
CodecPointer makeBzip2Encoder(int level);
CodecPointer makeBzip2Decoder();
// For Xz or Lzma, its older format.
CodecPointer makeXzEncoder(Compression format, int level);
CodecPointer makeXzDecoder(Compression format);
CodecPointer makeZstdEncoder(int level);
CodecPointer makeZstdDecoder();

// The CRC of gzip and zip, which starts at 0.
uint32_t updateCrc32(uint32_t crc, std::string_view bytes);

// Little-endian fields, as both of them have.
uint64_t readLittleEndian(std::string_view bytes);
void appendLittleEndian(String &out, uint64_t value, size_t size);

} // namespace vshvm
