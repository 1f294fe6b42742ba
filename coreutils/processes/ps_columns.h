// The columns that `ps` can show.
#pragma once

#include "coreutils/processes/process_list.h"
#include "text/time/time.h"

namespace vshvm {

// A process, with all else that its cells depend on.
struct PsRow {
  const ProcessFacts &process;
  Accounts &accounts;
  const TimeZone &zone;
  Nanoseconds now;
  std::string_view branches = {}; // What leads to its command in a forest.
};

struct PsColumn {
  std::string_view name, heading;
  int width; // Negative to align left.
  String (*text)(const PsRow &row);
  // What it is sorted by, if not its text or the number that that is.
  int64_t (*rank)(const PsRow &row) = nullptr;
};

// Null if there is none.
const PsColumn *findPsColumn(std::string_view name);

} // namespace vshvm
