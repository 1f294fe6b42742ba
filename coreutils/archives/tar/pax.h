// The records of pax's extended headers.
#pragma once

#include "coreutils/archives/tar/format.h"

namespace vshvm::tar {

struct PaxRecord {
  String key, value;
};

// What records say of a sparse member. The GNU tar manual has the formats, under "Storing Sparse Files".
struct PaxSparseness {
  std::optional<uint64_t> size;
  uint64_t major = 0, minor = 0; // In 1.0 the map is at the start of the contents.
  Vector<uint64_t> map;          // Each region's offset, and then its size.
  bool isSparse = false, isMalformed = false;
};

void appendPaxRecord(String &records, std::string_view key, std::string_view value);
// Gives those before any that is malformed. It leaves out the ones that do not bear on what is extracted.
Vector<PaxRecord> parsePaxRecords(std::string_view text, const Report &report);
void applyPaxRecords(std::span<const PaxRecord> records, Member &member, PaxSparseness &sparseness,
                     const Report &report);

} // namespace vshvm::tar
