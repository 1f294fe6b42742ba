// Where tables for cron are kept, and which of them Debian's cron takes.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

inline constexpr std::string_view kCrontabDirectory = "/var/spool/cron/crontabs";

// Reports the first fault, naming the file as `shownName`, and then returns false.
bool checkCrontab(Process &proc, std::string_view text, std::string_view shownName);

} // namespace vshvm
