#pragma once

#include "text/time/time.h"

namespace vshvm {

class Process;

// What TZ names, or without that variable what /etc/localtime is.
TimeZone localTimeZone(Process &proc);

} // namespace vshvm
