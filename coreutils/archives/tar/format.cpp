#include "coreutils/archives/tar/format.h"

#include "coreutils/common/inputs.h"

#include <algorithm>
#include <numeric>

namespace vshvm::tar {
namespace {

using namespace std::string_view_literals;

struct Field {
  size_t offset, size;

  std::string_view in(std::string_view block) const { return block.substr(offset, size); }
  std::string_view textIn(std::string_view block) const { return in(block).substr(0, in(block).find('\0')); }
};

constexpr Field kName{0, 100}, kMode{100, 8}, kUserId{108, 8}, kGroupId{116, 8}, kSize{124, 12}, kModified{136, 12},
    kChecksum{148, 8}, kType{156, 1}, kLinkTarget{157, 100}, kMagic{257, 8}, kUser{265, 32}, kGroup{297, 32},
    kDeviceMajor{329, 8}, kDeviceMinor{337, 8}, kPrefix{345, 155};
constexpr std::string_view kGnuMagic = "ustar  \0"sv, kUstarMagic = "ustar\00000"sv;
// The types of headers that describe the next one.
constexpr char kLongName = 'L', kLongLink = 'K', kPaxRecords = 'x', kGlobalPaxRecords = 'g';

// In octal where it fits, and otherwise in base 256 after a mark.
void putNumber(char *block, Field field, int64_t number) {
  const bool fitsOctal = number >= 0 && number >> (3 * (field.size - 1)) == 0;
  char *const start = block + field.offset;
  for (char *digit = start + field.size - fitsOctal; digit > start; number >>= fitsOctal ? 3 : 8)
    *--digit = static_cast<char>(fitsOctal ? '0' + (number & 7) : number);
  if (!fitsOctal)
    *start = static_cast<char>(*start | 0x80);
}

uint64_t getNumber(std::string_view block, Field field) {
  const std::string_view digits = field.in(block);
  const bool isBinary = digits[0] & 0x80;
  uint64_t number = isBinary && digits[0] & 0x40 ? UINT64_MAX : 0;
  for (const char digit : isBinary ? digits.substr(1) : trim(digits)) {
    if (!isBinary && !isOctalDigit(digit))
      break;
    number = isBinary ? number << 8 | static_cast<uint8_t>(digit) : number << 3 | (digit - '0');
  }
  return number;
}

// Its own field counts as spaces.
uint32_t checksumOf(std::string_view block) {
  const auto *bytes = reinterpret_cast<const uint8_t *>(block.data()), *own = bytes + kChecksum.offset;
  return std::accumulate(bytes, bytes + kBlockSize, uint32_t{' ' * kChecksum.size}) -
         std::accumulate(own, own + kChecksum.size, 0U);
}

// "LENGTH key=value\n", where the length counts itself.
void appendPaxRecord(String &records, std::string_view key, std::string_view value) {
  const size_t rest = key.size() + value.size() + 3;
  append(records, rest + Piece(rest + Piece(rest).view().size()).view().size(), ' ', key, '=', value, '\n');
}

void applyPaxRecords(std::string_view records, Member &member) {
  for (size_t length = 0; (length = parseInteger(records.substr(0, records.find(' '))).value_or(0));
       records.remove_prefix(length)) {
    chargeWork(8);
    const size_t space = records.find(' '), equals = records.find('=');
    if (length > records.size() || equals >= length - 1)
      return;
    const std::string_view key = records.substr(space + 1, equals - space - 1),
                           value = records.substr(equals + 1, length - equals - 2);
    const int64_t number = parseInteger(value.substr(0, value.find('.'))).value_or(0);
    if (key == "path" || key == "linkpath")
      (key == "path" ? member.name : member.linkTarget) = value;
    else if (key == "uname" || key == "gname")
      (key == "uname" ? member.user : member.group) = value;
    else if (key == "size" || key == "uid" || key == "gid")
      (key == "size" ? member.size : key == "uid" ? member.userId : member.groupId) = number;
    else if (key == "mtime")
      member.modified = {number};
  }
}

} // namespace

bool ArchiveWriter::writeHeader(const Member &member) {
  std::string_view name = member.name, prefix;
  const bool nameIsLong = name.size() > kName.size, linkIsLong = member.linkTarget.size() > kLinkTarget.size;
  if (format_ == Format::Gnu) {
    if (linkIsLong)
      writeExtension(kLongLink, "././@LongLink", concat(member.linkTarget, '\0'));
    if (nameIsLong)
      writeExtension(kLongName, "././@LongLink", concat(name, '\0'));
  } else if (format_ == Format::Pax && (nameIsLong || linkIsLong)) {
    String records;
    appendPaxRecord(records, "path", name);
    if (linkIsLong)
      appendPaxRecord(records, "linkpath", member.linkTarget);
    writeExtension(kPaxRecords, "./PaxHeaders/member", records);
  } else if (nameIsLong || linkIsLong) {
    const size_t slash = name.rfind('/', std::min(kPrefix.size, name.size() - 2));
    if (linkIsLong || slash == kNotFound || name.size() - slash - 1 > kName.size)
      return false;
    prefix = name.substr(0, slash);
    name.remove_prefix(slash + 1);
  }
  writeBlock(member, name, prefix);
  return true;
}

void ArchiveWriter::writeBlock(const Member &member, std::string_view name, std::string_view prefix) {
  char block[kBlockSize] = {};
  const auto putText = [&](Field field, std::string_view text) { text.copy(block + field.offset, field.size); };
  putText(kName, name);
  putText(kPrefix, prefix);
  putText(kLinkTarget, member.linkTarget);
  putText(kMagic, format_ == Format::Gnu ? kGnuMagic : kUstarMagic);
  putText(kUser, member.user);
  putText(kGroup, member.group);
  block[kType.offset] = static_cast<char>(member.type);
  putNumber(block, kMode, member.mode);
  putNumber(block, kUserId, static_cast<int64_t>(member.userId));
  putNumber(block, kGroupId, static_cast<int64_t>(member.groupId));
  putNumber(block, kSize, static_cast<int64_t>(member.size));
  putNumber(block, kModified, member.modified.seconds);
  if (member.type == Type::Character || format_ != Format::Gnu) {
    putNumber(block, kDeviceMajor, 0);
    putNumber(block, kDeviceMinor, 0);
  }
  putNumber(block, {kChecksum.offset, kChecksum.size - 1}, checksumOf({block, kBlockSize}));
  block[kChecksum.offset + kChecksum.size - 1] = ' ';
  out_.write({block, kBlockSize});
  size_ += kBlockSize;
}

void ArchiveWriter::writeExtension(char type, std::string_view name, std::string_view text) {
  writeBlock({.user = "root", .group = "root", .type = static_cast<Type>(type), .mode = 0644, .size = text.size()},
             name, {});
  out_.write(text);
  size_ += text.size();
  pad(kBlockSize);
}

uint64_t ArchiveWriter::writeContents(Reader &contents, uint64_t size) {
  const uint64_t copied = copyInput(contents, out_, size);
  out_.fill('\0', std::min<uint64_t>(size - copied, INT32_MAX));
  size_ += size;
  pad(kBlockSize);
  return copied;
}

void ArchiveWriter::finish(size_t recordSize) {
  out_.fill('\0', 2 * kBlockSize);
  size_ += 2 * kBlockSize;
  pad(recordSize);
}

void ArchiveWriter::pad(size_t unit) {
  const size_t missing = (unit - size_ % unit) % unit;
  out_.fill('\0', missing);
  size_ += missing;
}

bool ArchiveReader::next(Member &member) {
  String longName, longLink, records;
  while (readHeader(member)) {
    switch (static_cast<char>(member.type)) {
    case kLongName: longName = readExtension().c_str(); continue;
    case kLongLink: longLink = readExtension().c_str(); continue;
    case kPaxRecords: records = readExtension(); continue;
    case kGlobalPaxRecords: continue;
    default: break;
    }
    member.name = longName.empty() ? member.name : longName;
    member.linkTarget = longLink.empty() ? member.linkTarget : longLink;
    applyPaxRecords(records, member);
    if (member.type < Type::HardLink || member.type > Type::Fifo)
      member.type = member.name.ends_with('/') ? Type::Directory : Type::Regular;
    unread_ = member.type == Type::Regular ? member.size : 0;
    padding_ = -unread_ % kBlockSize;
    return true;
  }
  return false;
}

bool ArchiveReader::readHeader(Member &member) {
  if (skipInput(input_, unread_) < unread_ || skipInput(input_, padding_) < padding_)
    problem_ = Problem::Truncated;
  unread_ = padding_ = 0;
  while (problem_ != Problem::Truncated) {
    const Chunk chunk = input_.read(kBlockSize);
    const std::string_view block = chunk.view();
    const bool wasAtStart = std::exchange(isAtStart_, false), isSearching = problem_ != Problem::None;
    if (block.size() < kBlockSize) {
      problem_ = wasAtStart && chunk ? Problem::NotAnArchive : Problem::None;
      return false;
    }
    const uint32_t checksum = checksumOf(block);
    if (checksum == ' ' * kChecksum.size && !ignoresZeros_) {
      problem_ = Problem::None;
      return false;
    }
    if (checksum != getNumber(block, kChecksum)) {
      if (isSearching || checksum == ' ' * kChecksum.size)
        continue;
      problem_ = wasAtStart ? Problem::NotAnArchive : Problem::BadHeader;
      return false;
    }
    const std::string_view prefix = kMagic.in(block) == kUstarMagic ? kPrefix.textIn(block) : "";
    member = {.name = concat(prefix, prefix.empty() ? "" : "/", kName.textIn(block)),
              .linkTarget = String(kLinkTarget.textIn(block)),
              .user = String(kUser.textIn(block)),
              .group = String(kGroup.textIn(block)),
              .type = static_cast<Type>(block[kType.offset]),
              .mode = static_cast<unsigned>(getNumber(block, kMode) & 07777),
              .userId = getNumber(block, kUserId),
              .groupId = getNumber(block, kGroupId),
              .size = getNumber(block, kSize),
              .modified = {static_cast<int64_t>(getNumber(block, kModified))}};
    unread_ = member.size;
    padding_ = -unread_ % kBlockSize;
    problem_ = Problem::None;
    return true;
  }
  return false;
}

Chunk ArchiveReader::readContents() {
  Chunk bytes = unread_ ? input_.read(std::min<uint64_t>(unread_, input_.peek().size())) : Chunk();
  unread_ -= bytes.size();
  return bytes;
}

void ArchiveReader::copyTo(ArchiveWriter &archive, const Member &member) {
  archive.writeHeader(member);
  unread_ -= archive.writeContents(input_, unread_);
}

String ArchiveReader::readExtension() {
  String text;
  while (const Chunk bytes = readContents())
    text += bytes.view();
  return text;
}

} // namespace vshvm::tar
