// The tz database, which is built in.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace vshvm {

inline constexpr std::string_view kZoneDirectory = "/usr/share/zoneinfo";

struct ZoneFile {
  char name[40]; // As Europe/Paris.
  uint32_t offset, size;

  std::string_view bytes() const;
};

// Sorted by name.
std::span<const ZoneFile> zoneFiles();
// The first whose name is not before this one. It may be the end.
const ZoneFile *firstZoneFileFrom(std::string_view name);
// Null if there is none.
const ZoneFile *findZoneFile(std::string_view name);

} // namespace vshvm
