#pragma once

#include "text/time/time.h"

namespace vshvm::jq {

// As strptime in the C locale. It removes what it reads from `text`. With no date in the format, the weekday and the
// day of the year are jq's marks for unknown: 8 and 367.
std::optional<CivilTime> parseTime(std::string_view &text, std::string_view format, const TimeZone &zone);

} // namespace vshvm::jq
