#include "coreutils/archives/zip/format.h"

#include "coreutils/archives/compressed_file.h"
#include "text/pattern.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm::zip {
namespace {

constexpr std::string_view kLocalMark = "PK\3\4", kCentralMark = "PK\1\2", kEndMark = "PK\5\6", kEnd64Mark = "PK\6\6",
                           kLocator64Mark = "PK\6\7", kDescriptorMark = "PK\7\10";
constexpr size_t kLocalSize = 30, kCentralSize = 46, kEndSize = 22;
constexpr uint16_t kZip64Field = 1, kTimeField = 0x5455, kOwnerField = 0x7875, kUtf8Flag = 0x800, kDescriptorFlag = 8;
constexpr unsigned kUnix = 3;

// Whatever lies outside the bytes reads as nothing.
std::string_view part(std::string_view bytes, uint64_t offset, uint64_t size = kNotFound) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}
uint64_t number(std::string_view bytes, uint64_t offset, size_t size) {
  return readLittleEndian(part(bytes, offset, size));
}

int64_t fromDosTime(uint64_t packed, const TimeZone &zone) {
  const auto bits = [&](int shift, int count) { return static_cast<int64_t>(packed >> shift & ((1U << count) - 1)); };
  return zone.toSeconds({1980 + bits(25, 7), bits(21, 4), bits(16, 5), bits(11, 5), bits(5, 6), 2 * bits(0, 5)});
}

uint64_t toDosTime(int64_t seconds, const TimeZone &zone) {
  CivilTime time = zone.toCivil({seconds + (seconds & 1)});
  if (time.year < 1980)
    time = {.year = 1980};
  return (time.year - 1980) << 25 | time.month << 21 | time.day << 16 | time.hour << 11 | time.minute << 5 |
         time.second / 2;
}

void appendFields(String &out, std::initializer_list<std::pair<uint64_t, size_t>> fields) {
  for (const auto &[value, size] : fields)
    appendLittleEndian(out, value, size);
}

uint64_t narrow(uint64_t value) { return std::min<uint64_t>(value, UINT32_MAX); }

// It has to stay where there is a password, as it says how that is checked.
bool hasDescriptor(const Entry &entry) { return entry.isEncrypted() && entry.flags & kDescriptorFlag; }

class Cipher {
public:
  explicit Cipher(std::string_view password) {
    for (const char byte : password)
      absorb(byte);
  }

  void transform(String &bytes, bool encrypts) {
    for (char &byte : bytes) {
      const uint32_t low = (keys_[2] & 0xFFFF) | 2;
      const char before = std::exchange(byte, static_cast<char>(byte ^ low * (low ^ 1) >> 8));
      absorb(encrypts ? before : byte);
    }
  }

private:
  static uint32_t step(uint32_t key, char byte) { return ~updateCrc32(~key, {&byte, 1}); }
  void absorb(char byte) {
    chargeWork(4);
    keys_[0] = step(keys_[0], byte);
    keys_[1] = (keys_[1] + (keys_[0] & 0xFF)) * 134775813 + 1;
    keys_[2] = step(keys_[2], static_cast<char>(keys_[1] >> 24));
  }

  uint32_t keys_[3] = {0x12345678, 0x23456789, 0x34567890};
};

// What both headers have, up to the size of the extra fields, which it returns.
String appendSharedFields(String &header, const Entry &entry, const TimeZone &zone, bool withExtraFields, bool isLocal,
                          uint64_t position) {
  String extra;
  const bool isWide = std::max<uint64_t>({entry.size, entry.data.size(), position}) >= UINT32_MAX;
  if (isWide)
    appendFields(extra, {{kZip64Field, 2},
                         {position < UINT32_MAX ? 16 : 24, 2},
                         {entry.size, 8},
                         {entry.data.size(), 8},
                         {position, position < UINT32_MAX ? 0 : 8}});
  if (withExtraFields) {
    appendFields(
        extra, {{kTimeField, 2}, {isLocal ? 9 : 5, 2}, {3, 1}, {entry.modified, 4}, {entry.modified, isLocal ? 4 : 0}});
    appendFields(extra, {{kOwnerField, 2}, {11, 2}, {1, 1}, {4, 1}, {kUserId, 4}, {4, 1}, {kUserId, 4}});
  }
  const bool isUnicode = !isAscii(entry.name) && isValidUtf8(entry.name);
  appendFields(header, {{isWide                    ? 45
                         : entry.method == kStored ? 10
                                                   : 20,
                         2},
                        {(entry.flags & (hasDescriptor(entry) ? 15 : 7)) | (isUnicode ? kUtf8Flag : 0), 2},
                        {entry.method, 2},
                        {hasDescriptor(entry) ? entry.dosTime : toDosTime(entry.modified, zone), 4},
                        {entry.crc, 4},
                        {isWide ? UINT32_MAX : entry.data.size(), 4},
                        {isWide ? UINT32_MAX : entry.size, 4},
                        {entry.name.size(), 2},
                        {extra.size(), 2}});
  return extra;
}

} // namespace

int64_t savedPercent(uint64_t size, uint64_t storedSize) {
  const auto original = static_cast<__int128>(size);
  return size ? static_cast<int64_t>((1 + 200 * (original - storedSize) / original) / 2) : 0;
}

std::optional<Vector<Entry>> parseArchive(const Chunk &archive, const TimeZone &zone) {
  const std::string_view bytes = archive.view();
  const size_t end = bytes.rfind(kEndMark);
  if (end == kNotFound || bytes.size() - end < kEndSize)
    return {};
  uint64_t position = number(bytes, end + 16, 4);
  if (const size_t end64 = position == UINT32_MAX ? bytes.rfind(kEnd64Mark, end) : kNotFound; end64 != kNotFound)
    position = number(bytes, end64 + 48, 8);
  Vector<Entry> entries;
  for (std::string_view header; (header = part(bytes, position)).starts_with(kCentralMark);) {
    const size_t nameSize = number(header, 28, 2), extraSize = number(header, 30, 2);
    chargeWork(32 + extraSize);
    Entry entry{.name = String(part(header, kCentralSize, nameSize)),
                .method = static_cast<uint16_t>(number(header, 10, 2)),
                .flags = static_cast<uint16_t>(number(header, 8, 2)),
                .crc = static_cast<uint32_t>(number(header, 16, 4)),
                .dosTime = static_cast<uint32_t>(number(header, 12, 4)),
                .mode = number(header, 5, 1) == kUnix ? static_cast<unsigned>(number(header, 40, 2)) : 0,
                .size = number(header, 24, 4),
                .modified = fromDosTime(number(header, 12, 4), zone)};
    uint64_t dataSize = number(header, 20, 4), local = number(header, 42, 4);
    for (std::string_view extra = part(header, kCentralSize + nameSize, extraSize); !extra.empty();
         extra = part(extra, 4 + number(extra, 2, 2))) {
      size_t next = 4;
      for (uint64_t *field : {&entry.size, &dataSize, &local})
        if (number(extra, 0, 2) == kZip64Field && *field == UINT32_MAX)
          *field = number(extra, std::exchange(next, next + 8), 8);
      if (number(extra, 0, 2) == kTimeField && number(extra, 4, 1) & 1)
        entry.modified = static_cast<int64_t>(number(extra, 5, 4));
    }
    if (!part(bytes, local).starts_with(kLocalMark))
      return {};
    entry.data = {
        archive.block(),
        part(bytes, local + kLocalSize + number(bytes, local + 26, 2) + number(bytes, local + 28, 2), dataSize)};
    entries.push_back(std::move(entry));
    position += kCentralSize + nameSize + extraSize + number(header, 32, 2);
  }
  if (entries.size() < number(bytes, end + 10, 2))
    return {};
  return entries;
}

void writeArchive(Writer &out, std::span<const Entry> entries, const TimeZone &zone, bool withExtraFields) {
  constexpr unsigned kVersion = 30, kDosDirectory = 0x10;
  String index;
  uint64_t position = 0;
  for (const Entry &entry : entries) {
    String local(kLocalMark);
    const String localExtra = appendSharedFields(local, entry, zone, withExtraFields, true, 0);
    append(local, entry.name, localExtra);
    out.write(local);
    out.write(entry.data);
    appendFields(index += kCentralMark, {{kVersion, 1}, {kUnix, 1}});
    const String extra = appendSharedFields(index, entry, zone, withExtraFields, false, position);
    appendFields(index, {{0, 6}, {entry.isDirectory() ? kDosDirectory : 0, 2}, {entry.mode, 2}, {narrow(position), 4}});
    append(index, entry.name, extra);
    position += local.size() + entry.data.size();
    if (hasDescriptor(entry)) {
      String descriptor(kDescriptorMark);
      appendFields(descriptor, {{entry.crc, 4}, {narrow(entry.data.size()), 4}, {narrow(entry.size), 4}});
      out.write(descriptor);
      position += descriptor.size();
    }
  }
  const size_t indexSize = index.size(), count = std::min<size_t>(entries.size(), UINT16_MAX);
  if (count == UINT16_MAX || std::max(indexSize, position) >= UINT32_MAX) {
    appendFields(index += kEnd64Mark, {{44, 8},
                                       {kVersion, 1},
                                       {kUnix, 1},
                                       {45, 2},
                                       {0, 8},
                                       {entries.size(), 8},
                                       {entries.size(), 8},
                                       {indexSize, 8},
                                       {position, 8}});
    appendFields(index += kLocator64Mark, {{0, 4}, {position + indexSize, 8}, {1, 4}});
  }
  appendFields(index += kEndMark,
               {{0, 4}, {count, 2}, {count, 2}, {narrow(indexSize), 4}, {narrow(position), 4}, {0, 2}});
  out.write(index);
}

void encrypt(Process &proc, Entry &entry, std::string_view password) {
  String bytes;
  appendFields(bytes, {{proc.random(), 8}, {proc.random(), 2}, {entry.crc >> 16, 2}});
  Cipher(password).transform(bytes += entry.data.view(), true);
  entry.data = Chunk::copyOf(bytes);
  entry.flags |= 1;
}

bool decrypt(Entry &entry, std::string_view password) {
  Cipher cipher(password);
  String bytes(part(entry.data.view(), 0, kCipherHeaderSize));
  cipher.transform(bytes, false);
  if (number(bytes, kCipherHeaderSize - 1, 1) != (hasDescriptor(entry) ? entry.dosTime >> 8 & 0xFF : entry.crc >> 24))
    return false;
  cipher.transform(bytes = part(entry.data.view(), kCipherHeaderSize), false);
  entry.data = Chunk::copyOf(bytes);
  entry.flags &= ~1;
  return true;
}

void compress(Process &proc, Entry &entry, const Chunk &contents, int level) {
  entry.size = contents.size();
  entry.crc = updateCrc32(0, contents.view());
  entry.data = contents;
  if (!level || !contents)
    return;
  const PipeEnds buffer = proc.makePipe(SIZE_MAX / 2);
  Writer sink(proc, buffer.writing);
  Encoder encoder(sink, Compression::Deflate, level);
  encoder.writeChunk(proc, contents);
  encoder.finish(proc);
  sink.flush();
  if (encoder.bytesOut() < entry.size) {
    entry.method = kDeflated;
    entry.data = Reader(proc, buffer.reading).read(encoder.bytesOut());
  }
}

uint32_t decompress(Process &proc, const Entry &entry, Writer *out) {
  Reader stored(proc, proc.makeFilledPipe(entry.data));
  Reader decoded(proc, entry.method == kDeflated ? makeRef<Decoder>(stored, Compression::Deflate) : nullptr);
  uint32_t crc = 0;
  while (const Chunk bytes = (entry.method == kDeflated ? decoded : stored).next()) {
    crc = updateCrc32(crc, bytes.view());
    if (out)
      out->write(bytes);
  }
  return crc;
}

bool matchesAny(Process &proc, Args patterns, std::string_view name, bool ignoreCase) {
  return std::any_of(patterns.begin(), patterns.end(), [&](std::string_view pattern) {
    proc.work(8);
    return Pattern::cached(proc.cache(), pattern, kPatternUtf8 | (ignoreCase ? kPatternIgnoreCase : 0))->matches(name);
  });
}

} // namespace vshvm::zip
