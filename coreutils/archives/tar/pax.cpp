#include "coreutils/archives/tar/pax.h"

#include "text/prefix.h"

#include <algorithm>

namespace vshvm::tar {
namespace {

constexpr std::string_view kApplied[] = {"path", "linkpath", "uname", "gname",      "size",
                                         "uid",  "gid",      "mtime", "GNU.dumpdir"};
constexpr std::string_view kPassedOver[] = {"atime",
                                            "ctime",
                                            "comment",
                                            "charset",
                                            "GNU.volume.label",
                                            "GNU.volume.size",
                                            "GNU.volume.filename",
                                            "SCHILY.acl.access",
                                            "SCHILY.acl.default",
                                            "RHT.security.selinux"};
// With one of these, the stored bytes are not the file's.
constexpr std::string_view kUnsupported[] = {"SUN.holesdata", "SCHILY.realsize", "SCHILY.offset", "GNU.volume.offset"};

bool isAmong(std::span<const std::string_view> keys, std::string_view key) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

std::optional<uint64_t> parseCount(std::string_view text) {
  const std::optional<int64_t> count = isAllDigits(text) ? parseInteger(text) : std::nullopt;
  return count ? std::optional<uint64_t>(*count) : std::nullopt;
}

std::optional<Instant> parseTime(std::string_view text) {
  constexpr size_t kDigits = 9;
  const bool isNegative = takePrefix(text, "-");
  const size_t point = std::min(text.find('.'), text.size());
  String fraction(text.substr(std::min(point + 1, text.size())));
  fraction.resize(kDigits, '0');
  const std::optional<uint64_t> seconds = parseCount(text.substr(0, point)), nanoseconds = parseCount(fraction);
  if (!seconds || !nanoseconds)
    return std::nullopt;
  const Instant time{static_cast<int64_t>(*seconds), static_cast<int32_t>(*nanoseconds)};
  if (!isNegative)
    return time;
  const Instant part = Instant::fromNanoseconds(-time.nanoseconds);
  return Instant{part.seconds - time.seconds, part.nanoseconds};
}

// False if it is malformed or unknown.
bool applySparseRecord(std::string_view key, std::string_view value, PaxSparseness &sparseness) {
  const std::optional<uint64_t> number = parseCount(value);
  if (key == "map") {
    for (const std::string_view part : value.empty() ? Vector<std::string_view>() : split(value, ',')) {
      const std::optional<uint64_t> each = parseCount(part);
      if (!each)
        return false;
      sparseness.map.push_back(*each);
    }
    return true;
  }
  if (!number)
    return false;
  if (key == "size" || key == "realsize")
    sparseness.size = number;
  else if (key == "major")
    sparseness.major = *number;
  else if (key == "minor")
    sparseness.minor = *number;
  else if (key == (sparseness.map.size() % 2 ? "numbytes" : "offset"))
    sparseness.map.push_back(*number);
  else
    return key == "numblocks";
  return true;
}

// False if its value is malformed.
bool applyRecord(std::string_view key, std::string_view value, Member &member) {
  const auto setNumber = [&](uint64_t &field) {
    const std::optional<uint64_t> number = parseCount(value);
    field = number.value_or(field);
    return number.has_value();
  };
  if (key == "size")
    return setNumber(member.size);
  if (key == "uid" || key == "gid")
    return setNumber(key == "uid" ? member.userId : member.groupId);
  if (key == "mtime") {
    const std::optional<Instant> time = parseTime(value);
    member.modified = time.value_or(member.modified);
    return time.has_value();
  }
  const std::string_view text = value.substr(0, value.find('\0'));
  if (key == "path")
    member.name = text;
  else if (key == "GNU.dumpdir")
    member.listing = value;
  else if (key == "linkpath")
    member.linkTarget = text;
  else if (key == "uname")
    member.user = text;
  else if (key == "gname")
    member.group = text;
  else if (key != "GNU.volume.offset" || value != "0")
    member.obstacle = concat("Cannot extract -- the extended header keyword '", key, "' is not supported");
  return true;
}

} // namespace

// "LENGTH key=value\n", where the length counts itself.
void appendPaxRecord(String &records, std::string_view key, std::string_view value) {
  const size_t rest = key.size() + value.size() + 3;
  append(records, rest + Piece(rest + Piece(rest).view().size()).view().size(), ' ', key, '=', value, '\n');
}

Vector<PaxRecord> parsePaxRecords(std::string_view text, const Report &report) {
  Vector<PaxRecord> records;
  while (!text.empty() && text[0] != '\0') {
    chargeWork(16);
    const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const uint64_t length = parseCount(text.substr(0, digits)).value_or(UINT64_MAX);
    const std::string_view record = text.substr(0, std::min<uint64_t>(length, text.size()));
    const size_t equals = record.find('=');
    std::string_view problem;
    if (digits == 0)
      problem = "missing length";
    else if (length > text.size())
      problem = "length is out of range";
    else if (equals == kNotFound || record[digits] != ' ')
      problem = "missing equal sign";
    else if (!record.ends_with('\n'))
      problem = "missing newline";
    if (!problem.empty()) {
      report(Severity::Error, concat("Malformed extended header: ", problem));
      break;
    }
    const std::string_view key = record.substr(digits + 1, equals - digits - 1);
    if (isAmong(kApplied, key) || isAmong(kUnsupported, key) || key.starts_with("GNU.sparse."))
      records.push_back({String(key), String(record.substr(equals + 1, length - equals - 2))});
    else if (!isAmong(kPassedOver, key) && !key.starts_with("SCHILY.xattr."))
      report(Severity::UnknownKeyword, concat("Ignoring unknown extended header keyword '", key, '\''));
    text.remove_prefix(length);
  }
  return records;
}

void applyPaxRecords(std::span<const PaxRecord> records, Member &member, PaxSparseness &sparseness,
                     const Report &report) {
  std::optional<std::string_view> sparseName; // It wins over the path, whichever comes first.
  for (const PaxRecord &record : records) {
    chargeWork(8 + record.value.size() / 4);
    std::string_view key = record.key;
    if (key == "GNU.sparse.name") {
      sparseName = record.value.c_str();
    } else if (takePrefix(key, "GNU.sparse.")) {
      sparseness.isSparse = true;
      sparseness.isMalformed |= !applySparseRecord(key, record.value, sparseness);
    } else if (!applyRecord(key, record.value, member)) {
      report(Severity::Error, concat("Malformed extended header: invalid ", key, '=', record.value));
    }
  }
  if (sparseName)
    member.name = *sparseName;
}

} // namespace vshvm::tar
