#pragma once

#include "embed/sandbox.h"
#include "text/meter.h"

namespace vshvm {

std::string_view limitName(Limit limit);
// A line for standard error: which limit ended the call, and how to raise it.
std::string describeSpentLimit(Limit limit, const Limits &limits, std::string_view deadlockReport);
int statusForLimit(Limit limit);

} // namespace vshvm
