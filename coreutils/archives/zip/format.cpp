#include "coreutils/archives/zip/format.h"

#include "coreutils/archives/compressed_file.h"
#include "coreutils/archives/zip/names.h"
#include "text/utf8.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace vshvm::zip {
namespace {

constexpr std::string_view kLocalMark = "PK\3\4", kCentralMark = "PK\1\2", kEndMark = "PK\5\6", kEnd64Mark = "PK\6\6",
                           kLocator64Mark = "PK\6\7", kDescriptorMark = "PK\7\10";
constexpr size_t kLocalSize = 30, kCentralSize = 46, kEndSize = 22, kLocator64Size = 20;
constexpr uint16_t kZip64Field = 1, kTimeField = 0x5455, kOwnerField = 0x7875, kUnicodePathField = 0x7075,
                   kUtf8Flag = 0x800, kDescriptorFlag = 8;
// The systems that an entry may come from.
constexpr unsigned kDos = 0, kUnix = 3, kOs2 = 6, kNtfs = 11;

// Whatever lies outside the bytes reads as nothing.
std::string_view part(std::string_view bytes, uint64_t offset, uint64_t size = kNotFound) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}
[[gnu::always_inline]] inline uint64_t number(std::string_view bytes, uint64_t offset, size_t size) {
  static_assert(std::endian::native == std::endian::little);
  if (offset > bytes.size() || size > bytes.size() - offset)
    return 0;
  uint64_t value = 0;
  std::memcpy(&value, bytes.data() + offset, size);
  return value;
}

// Each has a two-byte id, a two-byte size, and that many bytes.
std::string_view takeField(std::string_view &extra) {
  const std::string_view field = part(extra, 0, 4 + number(extra, 2, 2));
  extra.remove_prefix(field.size());
  return field;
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
  const std::optional<Original> &original = entry.original;
  if (original) {
    for (std::string_view rest = isLocal ? original->localExtra : original->extra; !rest.empty();) {
      chargeWork(4);
      const std::string_view field = takeField(rest);
      if (number(field, 0, 2) != kZip64Field && extra.size() + field.size() <= UINT16_MAX)
        extra += field;
    }
  } else if (withExtraFields) {
    appendFields(
        extra, {{kTimeField, 2}, {isLocal ? 9 : 5, 2}, {3, 1}, {entry.modified, 4}, {entry.modified, isLocal ? 4 : 0}});
    if (const std::optional<Owner> owner = entry.owner)
      appendFields(extra, {{kOwnerField, 2}, {11, 2}, {1, 1}, {4, 1}, {owner->user, 4}, {4, 1}, {owner->group, 4}});
  }
  const bool isUnicode = !original && !isAscii(entry.name) && isValidUtf8(entry.name);
  const unsigned usualVersion = entry.method == kStored ? 10 : 20;
  appendFields(header,
               {{std::max<unsigned>(isWide ? 45 : usualVersion, entry.neededVersion), 2},
                {(entry.flags & ~(hasDescriptor(entry) ? 0 : kDescriptorFlag)) | (isUnicode ? kUtf8Flag : 0), 2},
                {entry.method, 2},
                {original ? entry.dosTime : toDosTime(entry.modified, zone), 4},
                {entry.crc, 4},
                {isWide ? UINT32_MAX : entry.data.size(), 4},
                {isWide ? UINT32_MAX : entry.size, 4},
                {original ? original->name.size() : entry.name.size(), 2},
                {extra.size(), 2}});
  return extra;
}

String nameOf(const Original &original, uint16_t flags) {
  const std::string_view stored = original.name;
  for (std::string_view rest = original.extra; !rest.empty();) {
    const std::string_view field = takeField(rest);
    // With another CRC, the entry was renamed by a program that did not know of the field.
    if (number(field, 0, 2) == kUnicodePathField && number(field, 4, 1) == 1 && !(flags & kUtf8Flag) &&
        number(field, 5, 4) == updateCrc32(0, stored))
      return String(field.size() > 9 ? part(field, 9) : stored);
  }
  constexpr uint64_t kWinZipVersion = 50;
  const uint64_t system = number(original.header, 5, 1);
  const bool mayHaveCodePage =
      system == kDos || system == kOs2 || (system == kNtfs && number(original.header, 4, 1) == kWinZipVersion);
  return mayHaveCodePage && !isValidUtf8(stored) ? fromDosCodePage(stored) : String(stored);
}

// `header` starts with an entry of the index. `local` is where its own header is in the file.
std::optional<Entry> parseEntry(const Chunk &file, std::string_view header, uint64_t strayBytes, const TimeZone &zone,
                                uint64_t &local) {
  const size_t nameSize = number(header, 28, 2), extraSize = number(header, 30, 2);
  Original original{.header = part(header, 0, kCentralSize),
                    .name = part(header, kCentralSize, nameSize),
                    .extra = part(header, kCentralSize + nameSize, extraSize),
                    .comment = part(header, kCentralSize + nameSize + extraSize, number(header, 32, 2))};
  const auto flags = static_cast<uint16_t>(number(header, 8, 2));
  const uint64_t system = number(header, 5, 1);
  Entry entry{.name = nameOf(original, flags).c_str(),
              .method = static_cast<uint16_t>(number(header, 10, 2)),
              .flags = flags,
              .crc = static_cast<uint32_t>(number(header, 16, 4)),
              .dosTime = static_cast<uint32_t>(number(header, 12, 4)),
              .mode = system == kUnix ? static_cast<unsigned>(number(header, 40, 2)) : 0,
              .size = number(header, 24, 4),
              .modified = fromDosTime(number(header, 12, 4), zone),
              .neededVersion = static_cast<uint8_t>(number(header, 6, 1)),
              .dosAttributes = static_cast<uint8_t>(system == kUnix ? 0 : number(header, 38, 1)),
              .isFromDos = system == kDos};
  uint64_t dataSize = number(header, 20, 4);
  local = number(header, 42, 4);
  for (std::string_view rest = original.extra; !rest.empty();) {
    const std::string_view field = takeField(rest);
    size_t next = 4;
    for (uint64_t *wide : {&entry.size, &dataSize, &local}) {
      if (number(field, 0, 2) == kZip64Field && *wide == UINT32_MAX) {
        *wide = number(field, next, 8);
        next += 8;
      }
    }
    if (number(field, 0, 2) == kTimeField && number(field, 4, 1) & 1 && field.size() >= 9)
      entry.modified = static_cast<int64_t>(number(field, 5, 4));
    if (number(field, 0, 2) == kOwnerField && number(field, 5, 1) == 4 && number(field, 10, 1) == 4 &&
        field.size() >= 15)
      entry.owner = Owner{static_cast<AccountId>(number(field, 6, 4)), static_cast<AccountId>(number(field, 11, 4))};
  }
  local += strayBytes;
  const std::string_view own = part(file.view(), local);
  if (!own.starts_with(kLocalMark) || original.header.size() < kCentralSize ||
      original.comment.size() < number(header, 32, 2))
    return {};
  original.localName = part(own, kLocalSize, number(own, 26, 2));
  original.localExtra = part(own, kLocalSize + original.localName.size(), number(own, 28, 2));
  entry.data = {file.block(), part(own, kLocalSize + original.localName.size() + original.localExtra.size(), dataSize)};
  entry.original = original;
  return entry;
}

// `end` is where the record that ends the archive may be.
std::optional<Archive> parseFromEnd(const Chunk &file, size_t end, const TimeZone &zone) {
  const std::string_view bytes = file.view();
  uint64_t disk = number(bytes, end + 4, 2), count = number(bytes, end + 10, 2), indexEnd = end;
  uint64_t indexSize = number(bytes, end + 12, 4), position = number(bytes, end + 16, 4);
  const bool hasLocator = end >= kLocator64Size && part(bytes, end - kLocator64Size).starts_with(kLocator64Mark);
  const size_t end64 = hasLocator ? bytes.rfind(kEnd64Mark, end - kLocator64Size) : kNotFound;
  if (end64 != kNotFound) {
    indexEnd = end64;
    disk = number(bytes, end64 + 16, 4);
    count = number(bytes, end64 + 32, 8);
    indexSize = number(bytes, end64 + 40, 8);
    position = number(bytes, end64 + 48, 8);
  }
  if (disk != 0 || position > indexEnd)
    return {};
  Archive archive{.comment = part(bytes, end + kEndSize, number(bytes, end + 20, 2))};
  // The index ends where that record starts. If it says otherwise, something has been put in front of the archive.
  if (indexSize <= indexEnd - position && (count == 0 || part(bytes, indexEnd - indexSize).starts_with(kCentralMark)))
    archive.strayBytes = indexEnd - indexSize - position;
  position += archive.strayBytes;
  archive.entries.reserve(std::min<uint64_t>(count, bytes.size() / kCentralSize));
  uint64_t firstEntry = position;
  for (std::string_view header; (header = part(bytes, position)).starts_with(kCentralMark);) {
    chargeWork(32 + number(header, 28, 2) + number(header, 30, 2));
    uint64_t local = 0;
    std::optional<Entry> entry = parseEntry(file, header, archive.strayBytes, zone, local);
    if (!entry)
      return {};
    firstEntry = std::min(firstEntry, local);
    archive.entries.push_back(std::move(*entry));
    position += kCentralSize + number(header, 28, 2) + number(header, 30, 2) + number(header, 32, 2);
  }
  if (archive.entries.size() < count)
    return {};
  archive.stub = bytes.substr(0, firstEntry);
  return archive;
}

} // namespace

int64_t savedPercent(uint64_t size, uint64_t storedSize) {
  const auto original = static_cast<__int128>(size);
  return size ? static_cast<int64_t>((1 + 200 * (original - storedSize) / original) / 2) : 0;
}

std::optional<Archive> parseArchive(const Chunk &file, const TimeZone &zone) {
  // The comment may hold the mark, and so may whatever was added after it.
  constexpr int kMostTries = 16;
  const std::string_view bytes = file.view();
  size_t end = bytes.size() < kEndSize ? kNotFound : bytes.rfind(kEndMark, bytes.size() - kEndSize);
  for (int tries = 0; tries < kMostTries && end != kNotFound; ++tries) {
    if (std::optional<Archive> archive = parseFromEnd(file, end, zone))
      return archive;
    end = end > 0 ? bytes.rfind(kEndMark, end - 1) : kNotFound;
  }
  return {};
}

void writeArchive(Writer &out, const Archive &archive, const TimeZone &zone, bool withExtraFields) {
  constexpr unsigned kVersion = 30, kDosDirectory = 0x10;
  const Vector<Entry> &entries = archive.entries;
  String index;
  out.write(archive.stub);
  uint64_t position = archive.stub.size();
  for (const Entry &entry : entries) {
    const std::optional<Original> &original = entry.original;
    const std::string_view name = original ? original->name : entry.name;
    String local(kLocalMark);
    const String localExtra = appendSharedFields(local, entry, zone, withExtraFields, true, 0);
    append(local, name, localExtra);
    out.write(local);
    out.write(entry.data);
    index += kCentralMark;
    if (original)
      index += original->header.substr(4, 2);
    else
      appendFields(index, {{kVersion, 1}, {kUnix, 1}});
    const String extra = appendSharedFields(index, entry, zone, withExtraFields, false, position);
    if (original)
      append(index, original->header.substr(32, 10));
    else
      appendFields(index, {{0, 6}, {entry.isDirectory() ? kDosDirectory : 0, 2}, {entry.mode, 2}});
    appendFields(index, {{narrow(position), 4}});
    append(index, name, extra, original ? original->comment : "");
    position += local.size() + entry.data.size();
    if (hasDescriptor(entry)) {
      String descriptor(kDescriptorMark);
      appendFields(descriptor, {{entry.crc, 4}, {narrow(entry.data.size()), 4}, {narrow(entry.size), 4}});
      out.write(descriptor);
      position += descriptor.size();
    }
  }
  const size_t indexSize = index.size(), count = std::min<size_t>(entries.size(), UINT16_MAX);
  if (count == UINT16_MAX || std::max<uint64_t>(indexSize, position) >= UINT32_MAX) {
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
  appendFields(
      index += kEndMark,
      {{0, 4}, {count, 2}, {count, 2}, {narrow(indexSize), 4}, {narrow(position), 4}, {archive.comment.size(), 2}});
  out.print(index, archive.comment);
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
  const Compression compression = entry.method == kBzip2 ? Compression::Bzip2 : Compression::Deflate;
  Reader decoded(proc, entry.method == kStored ? nullptr : makeRef<Decoder>(stored, compression));
  uint32_t crc = 0;
  while (const Chunk bytes = (entry.method == kStored ? stored : decoded).next()) {
    crc = updateCrc32(crc, bytes.view());
    if (out)
      out->write(bytes);
  }
  return crc;
}

} // namespace vshvm::zip
