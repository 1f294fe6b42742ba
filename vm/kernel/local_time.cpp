#include "vm/kernel/local_time.h"

#include "text/prefix.h"
#include "text/time/zone_files.h"
#include "vm/fs/inode.h"
#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

constexpr std::string_view kLocalTime = "/etc/localtime";
constexpr uint64_t kLargestZone = 64 << 10;

// TimeZone trusts what it reads, so bytes count only if they are those of a zone that is built in.
TimeZone zoneWithBytes(std::string_view bytes) {
  static const std::string_view kUtc = findZoneFile("UTC")->bytes();
  if (bytes == kUtc)
    return {};
  chargeWork(zoneFiles().size() / 8);
  for (const ZoneFile &zone : zoneFiles())
    if (zone.bytes() == bytes)
      return TimeZone(zone.name);
  return {};
}

// Empty unless the path is that of a zone.
std::optional<TimeZone> zoneAtPath(std::string_view path) {
  if (takePrefix(path, kZoneDirectory) && takePrefix(path, '/') && findZoneFile(path))
    return TimeZone(path);
  return std::nullopt;
}

TimeZone zoneInFile(Process &proc, std::string_view path) {
  Result<Stat> file = proc.files().stat(path, Follow::No);
  if (file->isSymlink()) {
    if (const std::optional<TimeZone> zone = zoneAtPath(*proc.files().readLink(path)))
      return *zone;
    file = proc.files().stat(path);
  }
  if (!file || !file->isRegular() || file->size > kLargestZone || !proc.permits(*file, kMayRead))
    return {};
  // Every command that shows a time comes here, so the usual file is not even opened.
  const Inode *inode = proc.kernel().fileSystem.find(file->id);
  if (inode && inode->contents.whole().size() == file->size)
    return zoneWithBytes(inode->contents.whole());
  return zoneWithBytes(proc.readFile(path)->view());
}

} // namespace

TimeZone localTimeZone(Process &proc) { return localTimeZone(proc, proc.getenv("TZ")); }

TimeZone localTimeZone(Process &proc, std::optional<std::string_view> variable) {
  const std::string_view path = variable ? variable->substr(variable->starts_with(':')) : kLocalTime;
  if (!path.starts_with('/'))
    return TimeZone(variable);
  const std::optional<TimeZone> zone = zoneAtPath(path);
  return zone ? *zone : zoneInFile(proc, path);
}

} // namespace vshvm
