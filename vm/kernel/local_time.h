#pragma once

#include "text/time/time.h"

namespace vshvm {

class Process;

// What TZ names, or without that variable what /etc/localtime is.
TimeZone localTimeZone(Process &proc);
// The same for a shell, whose variable may be newer than its environment.
TimeZone localTimeZone(Process &proc, std::optional<std::string_view> variable);

} // namespace vshvm
