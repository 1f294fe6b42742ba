// Limits as the meter has them, and as users read of them.
#pragma once

#include "base/meter.h"

#include <vshvm/limits.h>

#include <string>

namespace vshvm {

LimitTable tableOf(const Limits &limits);
std::string_view limitName(Limit limit);
// With its unit.
std::string describeAmount(Limit limit, const LimitTable &limits);
// Says which limit it was and how to raise it.
std::string describeSpentLimit(Limit limit, const LimitTable &limits, std::string_view endingReport = {});
int statusForLimit(Limit limit);

} // namespace vshvm
