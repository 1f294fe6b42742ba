// /usr/share/zoneinfo, from the table of zones. A key is the place there of the first zone at or under the file, and
// how many bytes of that zone's name are the file's path.
#include "text/time/zone_files.h"
#include "vm/kernel/clock.h"
#include "vm/kernel/computed/files.h"

namespace vshvm {
namespace {

using Kind = ComputedId::Kind;
constexpr unsigned kLengthBits = 8;

const ZoneFile &zoneOf(ComputedId file) { return zoneFiles()[file.key() >> kLengthBits]; }
std::string_view nameOf(ComputedId file) { return {zoneOf(file).name, static_cast<uint8_t>(file.key())}; }
String prefixIn(ComputedId directory) { return concat(nameOf(directory), directory.key() ? "/" : ""); }

InodeId idOf(const ZoneFile *zone, Kind kind, size_t length) {
  return ComputedId(Device::TimeZones, kind, static_cast<uint64_t>(zone - zoneFiles().data()) << kLengthBits | length)
      .id();
}

bool isUnder(const ZoneFile *zone, std::string_view prefix) {
  return zone != zoneFiles().data() + zoneFiles().size() && std::string_view(zone->name).starts_with(prefix);
}

class TimeZoneFiles final : public ComputedFiles {
public:
  Result<InodeId> lookUp(Caller &, ComputedId directory, std::string_view name) const override {
    const String path = concat(prefixIn(directory), name);
    if (const ZoneFile *zone = findZoneFile(path))
      return idOf(zone, Kind::Regular, path.size());
    const String prefix = concat(path, '/');
    const ZoneFile *first = firstZoneFileFrom(prefix);
    return isUnder(first, prefix) ? idOf(first, Kind::Directory, path.size()) : 0;
  }

  Result<Vector<DirectoryEntry>> list(Caller &, ComputedId directory) const override {
    const String prefix = prefixIn(directory);
    Vector<DirectoryEntry> entries;
    for (const ZoneFile *zone = firstZoneFileFrom(prefix); isUnder(zone, prefix); ++zone) {
      const std::string_view rest = std::string_view(zone->name).substr(prefix.size());
      const std::string_view name = rest.substr(0, rest.find('/'));
      if (entries.empty() || entries.back().name != name)
        entries.push_back({String(name), name == rest ? FileType::Regular : FileType::Directory});
    }
    return entries;
  }

  Result<Stat> stat(Caller &, ComputedId file, Follow) const override {
    constexpr uint64_t kPageSize = 4096, kSectorsInPage = 8;
    const bool isDirectory = file.kind() == Kind::Directory;
    Stat stat = computedStat(file, isDirectory ? 0755 : 0644, SandboxClock::kBirth);
    stat.size = isDirectory ? kPageSize : zoneOf(file).size;
    stat.blocks = (stat.size + kPageSize - 1) / kPageSize * kSectorsInPage;
    return stat;
  }

  Result<Chunk> read(Caller &, ComputedId file) const override { return Chunk::copyOf(zoneOf(file).bytes()); }
  String pathOf(ComputedId directory) const override { return concat(kZoneDirectory, '/', nameOf(directory)); }
};

} // namespace

const ComputedFiles &timeZoneFiles() {
  static constinit const TimeZoneFiles kFiles;
  return kFiles;
}

} // namespace vshvm
