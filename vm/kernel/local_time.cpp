#include "vm/kernel/local_time.h"

#include "text/time/zone_files.h"
#include "vm/kernel/process.h"

namespace vshvm {
namespace {

constexpr std::string_view kLocalTime = "/etc/localtime";
constexpr uint64_t kLargestZone = 64 << 10;

// TimeZone trusts what it reads, so a file counts only if it is a copy of one that is built in.
TimeZone zoneInFile(Process &proc, std::string_view path) {
  const Result<Stat> file = proc.files().stat(path);
  if (!file || !file->isRegular() || file->size > kLargestZone)
    return {};
  const Chunk bytes = *proc.readFile(path);
  proc.work(zoneFiles().size());
  for (const ZoneFile &zone : zoneFiles())
    if (zone.bytes() == bytes.view())
      return TimeZone(zone.name);
  return {};
}

} // namespace

TimeZone localTimeZone(Process &proc) { return localTimeZone(proc, proc.getenv("TZ")); }

TimeZone localTimeZone(Process &proc, std::optional<std::string_view> variable) {
  const std::string_view path = variable ? variable->substr(variable->starts_with(':')) : kLocalTime;
  if (!path.starts_with('/'))
    return TimeZone(variable);
  // The usual link says which zone it is, with no need to follow it.
  const Result<String> target = proc.files().readLink(path);
  const std::string_view link = *target;
  if (link.starts_with(kZoneDirectory))
    return link.ends_with("/UTC") ? TimeZone() : TimeZone(link);
  return zoneInFile(proc, path);
}

} // namespace vshvm
