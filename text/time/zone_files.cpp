#include "text/time/zone_files.h"

#include <algorithm>

extern "C" const char vshvmTimeZones[]; // See cmake/time_zones.cmake.

namespace vshvm {
namespace {

constexpr ZoneFile kZoneFiles[] = {
#include "time_zone_index.inc"
};

} // namespace

std::string_view ZoneFile::bytes() const { return {vshvmTimeZones + offset, size}; }

std::span<const ZoneFile> zoneFiles() { return kZoneFiles; }

const ZoneFile *firstZoneFileFrom(std::string_view name) {
  return std::partition_point(std::begin(kZoneFiles), std::end(kZoneFiles),
                              [&](const ZoneFile &each) { return each.name < name; });
}

const ZoneFile *findZoneFile(std::string_view name) {
  const ZoneFile *file = firstZoneFileFrom(name);
  return file != std::end(kZoneFiles) && file->name == name ? file : nullptr;
}

} // namespace vshvm
