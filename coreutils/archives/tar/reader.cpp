#include "coreutils/archives/tar/reader.h"

#include "coreutils/archives/tar/header.h"
#include "coreutils/common/inputs.h"

#include <algorithm>

namespace vshvm::tar {
namespace {

// GNU's own sparse header has the first regions, and blocks after it have the rest. A byte after each list says whether
// there are more.
constexpr Field kFirstRegions{386, 96}, kMoreRegions{0, 504}, kRealSize{483, 12};
constexpr size_t kRegionNumberSize = 12;
// star keeps times in the end of the prefix.
constexpr Field kStarMark{508, 4}, kStarPrefix{345, 131};

std::optional<int64_t> getBinaryNumber(std::string_view digits) {
  int64_t number = digits[0] & 0x40 ? -1 : 0;
  for (const char digit : digits.substr(1)) {
    if (__builtin_mul_overflow(number, 256, &number))
      return std::nullopt;
    number += static_cast<uint8_t>(digit);
  }
  return number;
}

// In octal, or in base 256 after a mark. Empty if it is neither, or too large.
std::optional<int64_t> getNumber(std::string_view block, Field field) {
  const std::string_view digits = field.in(block);
  if (digits[0] & 0x80)
    return getBinaryNumber(digits);
  size_t next = digits[0] == '\0';
  while (next < digits.size() && digits[next] == ' ')
    ++next;
  int64_t number = 0;
  for (; next < digits.size() && isOctalDigit(digits[next]); ++next)
    number = 8 * number + (digits[next] - '0');
  if (next < digits.size() && digits[next] != '\0' && !isSpace(digits[next]))
    return std::nullopt;
  return number;
}

bool isAllZeros(std::string_view block) { return block.find_first_not_of('\0') == kNotFound; }

bool hasRightChecksum(std::string_view block) {
  const std::optional<int64_t> recorded = getNumber(block, kChecksum);
  return recorded == checksumOf(block) || recorded == checksumOf<int8_t>(block);
}

Type typeOf(const Member &member) {
  if (member.flag >= static_cast<char>(Type::HardLink) && member.flag <= static_cast<char>(Type::Fifo))
    return static_cast<Type>(member.flag);
  return member.flag == kDumpedDirectory || member.name.ends_with('/') ? Type::Directory : Type::Regular;
}

} // namespace

bool ArchiveReader::next(Member &member) {
  std::optional<String> longName, longLink;
  Vector<PaxRecord> records;
  headers_.clear();
  globalHeaders_.clear();
  while (readHeader(member)) {
    switch (member.flag) {
    case kLongName: longName = readExtension().c_str(); continue;
    case kLongLink: longLink = readExtension().c_str(); continue;
    case kPaxRecords:
    case kSolarisPaxRecords: records = parsePaxRecords(readExtension(), report_); continue;
    case kGlobalPaxRecords: keepGlobalRecords(); continue;
    default: break;
    }
    if (longName)
      member.name = *longName;
    if (longLink)
      member.linkTarget = *longLink;
    PaxSparseness sparseness;
    if (member.flag == kSparse)
      readGnuMap(sparseness);
    applyPaxRecords(globalRecords_, member, sparseness, report_);
    applyPaxRecords(records, member, sparseness, report_);
    member.type = typeOf(member);
    if (member.type == Type::HardLink)
      member.size = 0;
    expectData(member.flag == static_cast<char>(Type::Directory) ? 0 : member.size);
    if (member.flag == kContinuation)
      member.obstacle = "Cannot extract -- file is continued from another volume";
    position_ = 0;
    size_ = unread_;
    regions_ = {{0, unread_}};
    if (sparseness.isSparse && setRegions(sparseness))
      member.size = size_;
    else if (sparseness.isSparse)
      member.obstacle = "malformed sparse archive member";
    return problem_ != Problem::Truncated;
  }
  return false;
}

void ArchiveReader::expectData(uint64_t size) {
  unread_ = size;
  padding_ = -size % kBlockSize;
}

Chunk ArchiveReader::readBlock() {
  ++blocksRead_;
  return input_.read(kBlockSize);
}

bool ArchiveReader::readHeader(Member &member) {
  if (skipInput(input_, unread_) < unread_ || skipInput(input_, padding_) < padding_)
    problem_ = Problem::Truncated;
  blocksRead_ += (unread_ + padding_ + kBlockSize - 1) / kBlockSize;
  expectData(0);
  while (problem_ != Problem::Truncated) {
    const bool isAtStart = blocksRead_ == 0, isSearching = problem_ != Problem::None;
    const Chunk chunk = readBlock();
    const std::string_view block = chunk.view();
    if (block.size() < kBlockSize) {
      problem_ = isAtStart && chunk ? Problem::NotAnArchive : Problem::None;
      return false;
    }
    if (isAllZeros(block)) {
      if (ignoresZeros_)
        continue;
      reportLoneZeroBlock();
      // The padding of the last record is read too, or whoever writes it to a pipe would get SIGPIPE.
      skipInput(input_, (blocksInRecord_ - blocksRead_ % blocksInRecord_) % blocksInRecord_ * kBlockSize);
      problem_ = Problem::None;
      return false;
    }
    if (!hasRightChecksum(block) || !parseHeader(block, member)) {
      if (isSearching)
        continue;
      problem_ = isAtStart ? Problem::NotAnArchive : Problem::BadHeader;
      return false;
    }
    headers_ += block;
    expectData(member.size);
    problem_ = Problem::None;
    return true;
  }
  return false;
}

// Two end an archive. After only one, members may follow that are not read.
void ArchiveReader::reportLoneZeroBlock() {
  const uint64_t number = blocksRead_;
  const Chunk following = readBlock();
  if (following.size() < kBlockSize || !isAllZeros(following.view()))
    report_(Severity::LoneZeroBlock, concat("A lone zero block at ", number));
}

bool ArchiveReader::parseHeader(std::string_view block, Member &member) {
  const auto numberIn = [&](Field field, std::string_view what) {
    const std::optional<int64_t> number = getNumber(block, field);
    if (!number)
      report_(Severity::Error,
              concat("Archive contains ‘", field.textIn(block), "’ where numeric ", what, " value expected"));
    return number;
  };
  const int64_t size = numberIn(kSize, "off_t").value_or(-1);
  if (size < 0)
    return false;
  std::string_view prefix;
  if (kMagic.textIn(block) == "ustar")
    prefix = (kStarMark.textIn(block) == "tar" ? kStarPrefix : kPrefix).textIn(block);
  member = {.name = concat(prefix, prefix.empty() ? "" : "/", kName.textIn(block)),
            .linkTarget = String(kLinkTarget.textIn(block)),
            .user = String(kUser.textIn(block)),
            .group = String(kGroup.textIn(block)),
            .mode = static_cast<unsigned>(numberIn(kMode, "mode_t").value_or(0) & 07777),
            .userId = static_cast<uint64_t>(getNumber(block, kUserId).value_or(0)),
            .groupId = static_cast<uint64_t>(getNumber(block, kGroupId).value_or(0)),
            .size = static_cast<uint64_t>(size),
            .modified = {numberIn(kModified, "time_t").value_or(0)},
            .flag = block[kType.offset],
            .deviceMajor = getNumber(block, kDeviceMajor).value_or(0),
            .deviceMinor = getNumber(block, kDeviceMinor).value_or(0)};
  return true;
}

String ArchiveReader::readExtension() {
  String text;
  while (const Chunk bytes = readStored(unread_))
    text += bytes.view();
  headers_ += text;
  headers_.append(padding_, '\0');
  return text;
}

// Each holds until another global header gives its key a new value.
void ArchiveReader::keepGlobalRecords() {
  const size_t start = headers_.size() - kBlockSize;
  for (PaxRecord &record : parsePaxRecords(readExtension(), report_)) {
    chargeWork(globalRecords_.size());
    std::erase_if(globalRecords_, [&](const PaxRecord &earlier) { return earlier.key == record.key; });
    globalRecords_.push_back(std::move(record));
  }
  globalHeaders_.append(headers_, start);
}

void ArchiveReader::readGnuMap(PaxSparseness &sparseness) {
  Chunk block = Chunk::copyOf(std::string_view(headers_).substr(headers_.size() - kBlockSize));
  sparseness.isSparse = true;
  if (kMagic.in(block.view()) != kGnuMagic) // star has the same type with another layout.
    return;
  sparseness.size = getNumber(block.view(), kRealSize);
  for (Field regions = kFirstRegions;; regions = kMoreRegions) {
    const size_t end = regions.offset + regions.size;
    for (size_t offset = regions.offset; offset < end && block.view()[offset]; offset += kRegionNumberSize)
      sparseness.map.push_back(getNumber(block.view(), {offset, kRegionNumberSize}).value_or(-1));
    if (!block.view()[end])
      return;
    block = readBlock();
    headers_ += block.view();
    if (block.size() < kBlockSize) {
      problem_ = Problem::Truncated;
      return;
    }
  }
}

// Decimal numbers, each on a line: how many regions there are, and then the map. It fills whole blocks.
bool ArchiveReader::readMapInData(Vector<uint64_t> &map) {
  std::optional<uint64_t> count;
  String digits;
  while (unread_ >= kBlockSize) {
    const Chunk block = readBlock();
    unread_ -= block.size();
    headers_ += block.view();
    if (block.size() < kBlockSize)
      return false;
    for (const char c : block.view()) {
      if (isDigit(c)) {
        digits += c;
        continue;
      }
      const std::optional<int64_t> number = parseInteger(digits);
      if (c != '\n' || !number)
        return false;
      digits.clear();
      if (count)
        map.push_back(*number);
      else
        count = *number;
      if (map.size() == 2 * *count)
        return true;
    }
  }
  return false;
}

// False unless the regions are in order, lie within the file, and add up to what is stored.
bool ArchiveReader::setRegions(PaxSparseness &sparseness) {
  Vector<uint64_t> &map = sparseness.map;
  const uint64_t size = sparseness.size.value_or(UINT64_MAX);
  if (sparseness.isMalformed || size > INT64_MAX || sparseness.major + sparseness.minor > 1)
    return false;
  if ((sparseness.major == 1 && (!map.empty() || !readMapInData(map))) || map.size() % 2)
    return false;
  Vector<Region> regions;
  uint64_t end = 0, stored = 0;
  for (size_t index = 0; index < map.size(); index += 2) {
    const Region region{map[index], map[index + 1]};
    if (region.offset < end || region.offset > size || region.size > size - region.offset)
      return false;
    end = region.offset + region.size;
    stored += region.size;
    regions.push_back(region);
  }
  if (stored != unread_)
    return false;
  regions_.assign(regions.rbegin(), regions.rend());
  size_ = size;
  return true;
}

Chunk ArchiveReader::readStored(uint64_t most) {
  Chunk bytes = most ? input_.read(std::min<uint64_t>(most, input_.peek().size())) : Chunk();
  // Counted so that what is left, with the padding, rounds up to the blocks that are not yet counted.
  blocksRead_ += (unread_ + padding_ + kBlockSize - 1) / kBlockSize;
  unread_ -= bytes.size();
  blocksRead_ -= (unread_ + padding_ + kBlockSize - 1) / kBlockSize;
  return bytes;
}

uint64_t ArchiveReader::holeSize() {
  while (!regions_.empty() && (regions_.back().size == 0 || regions_.back().offset + regions_.back().size <= position_))
    regions_.pop_back();
  const uint64_t end = regions_.empty() ? size_ : regions_.back().offset;
  return end - std::min(end, position_);
}

uint64_t ArchiveReader::skipHole() {
  const uint64_t size = holeSize();
  position_ += size;
  return size;
}

Chunk ArchiveReader::readContents() {
  Chunk bytes;
  if (const uint64_t hole = holeSize()) {
    if (!zeros_)
      zeros_ = Chunk::copyOf(String(kChunkSize, '\0'));
    bytes = zeros_.slice(0, std::min<uint64_t>(hole, kChunkSize));
    chargeScan(bytes.size());
  } else if (!regions_.empty()) {
    bytes = readStored(regions_.back().offset + regions_.back().size - position_);
  }
  position_ += bytes.size();
  return bytes;
}

void ArchiveReader::copyTo(ArchiveWriter &archive) {
  archive.writeStored(headers_);
  unread_ -= archive.writeContents(input_, unread_);
}

} // namespace vshvm::tar
