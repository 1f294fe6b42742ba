#pragma once

#include "base/meter.h"

#include <string>

namespace vshvm {

// For a catch block that has what no process should throw. Unless memory was refused, that is a bug of ours, and
// `report` gets what is known of it. With VSHVM_ABORT_ON_INTERNAL_ERROR in the host's environment, a bug aborts.
Limit limitBehindException(std::string &report) noexcept;

} // namespace vshvm
