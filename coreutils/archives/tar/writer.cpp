#include "coreutils/archives/tar/header.h"
#include "coreutils/archives/tar/pax.h"
#include "coreutils/common/inputs.h"

#include <algorithm>

namespace vshvm::tar {
namespace {

// In octal where it fits, and otherwise in base 256 after a mark.
void putNumber(char *block, Field field, int64_t number) {
  const bool fitsOctal = number >= 0 && number >> (3 * (field.size - 1)) == 0;
  char *const start = block + field.offset;
  for (char *digit = start + field.size - fitsOctal; digit > start; number >>= fitsOctal ? 3 : 8)
    *--digit = static_cast<char>(fitsOctal ? '0' + (number & 7) : number);
  if (!fitsOctal)
    *start = static_cast<char>(*start | 0x80);
}

} // namespace

std::optional<std::pair<std::string_view, std::string_view>> ArchiveWriter::writeHeader(const Member &member) {
  std::string_view name = member.name, prefix;
  const bool nameIsLong = name.size() > kName.size, linkIsLong = member.linkTarget.size() > kLinkTarget.size;
  if (format_ == Format::Gnu) {
    if (linkIsLong)
      writeExtension(kLongLink, "././@LongLink", concat(member.linkTarget, '\0'));
    if (nameIsLong)
      writeExtension(kLongName, "././@LongLink", concat(name, '\0'));
  } else if (format_ == Format::Pax) {
    String records;
    if (nameIsLong || linkIsLong)
      appendPaxRecord(records, "path", name);
    if (linkIsLong)
      appendPaxRecord(records, "linkpath", member.linkTarget);
    if (!member.listing.empty())
      appendPaxRecord(records, "GNU.dumpdir", member.listing);
    if (!records.empty())
      writeExtension(kPaxRecords, "./PaxHeaders/member", records);
  } else if (linkIsLong) {
    return {{member.linkTarget, "link name is too long; not dumped"}};
  } else if (format_ == Format::Version7 && name.size() >= kName.size) {
    return {{name, "file name is too long (max 99); not dumped"}};
  } else if (format_ == Format::Version7 && (member.type == Type::Fifo || member.type == Type::Character)) {
    return {{name, "Unknown file type; file ignored"}};
  } else if (nameIsLong) {
    const size_t slash = name.rfind('/', std::min(kPrefix.size, name.size() - 2));
    if (name.size() > kPrefix.size + kName.size + 1)
      return {{name, "file name is too long (max 256); not dumped"}};
    if (slash == kNotFound || name.size() - slash - 1 > kName.size)
      return {{name, "file name is too long (cannot be split); not dumped"}};
    prefix = name.substr(0, slash);
    name.remove_prefix(slash + 1);
  }
  if (format_ == Format::Gnu && !member.listing.empty()) {
    Member dumped = member;
    dumped.type = static_cast<Type>(kDumpedDirectory);
    dumped.size = member.listing.size();
    writeBlock(dumped, name, prefix);
    writePadded(member.listing);
  } else {
    writeBlock(member, name, prefix);
  }
  return std::nullopt;
}

void ArchiveWriter::writeBlock(const Member &member, std::string_view name, std::string_view prefix) {
  char block[kBlockSize] = {};
  const auto putText = [&](Field field, std::string_view text) { text.copy(block + field.offset, field.size); };
  putText(kName, name);
  putText(kPrefix, prefix);
  putText(kLinkTarget, member.linkTarget);
  if (format_ != Format::Version7) {
    putText(kMagic, format_ == Format::Gnu ? kGnuMagic : kUstarMagic);
    putText(kUser, member.user);
    putText(kGroup, member.group);
  }
  if (format_ != Format::Version7 || member.type != Type::Regular)
    block[kType.offset] = static_cast<char>(member.type);
  putNumber(block, kMode, member.mode);
  putNumber(block, kUserId, static_cast<int64_t>(member.userId));
  putNumber(block, kGroupId, static_cast<int64_t>(member.groupId));
  putNumber(block, kSize, static_cast<int64_t>(member.size));
  putNumber(block, kModified, member.modified.seconds);
  if (member.type == Type::Character || format_ != Format::Gnu) {
    putNumber(block, kDeviceMajor, member.deviceMajor);
    putNumber(block, kDeviceMinor, member.deviceMinor);
  }
  putNumber(block, {kChecksum.offset, kChecksum.size - 1}, checksumOf({block, kBlockSize}));
  block[kChecksum.offset + kChecksum.size - 1] = ' ';
  out_.write({block, kBlockSize});
  size_ += kBlockSize;
}

void ArchiveWriter::writeExtension(char type, std::string_view name, std::string_view text) {
  writeBlock({.user = "root", .group = "root", .type = static_cast<Type>(type), .mode = 0644, .size = text.size()},
             name, {});
  writePadded(text);
}

void ArchiveWriter::writePadded(std::string_view text) {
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

void ArchiveWriter::writeStored(std::string_view blocks) {
  out_.write(blocks);
  size_ += blocks.size();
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

} // namespace vshvm::tar
