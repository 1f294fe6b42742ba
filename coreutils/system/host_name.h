#pragma once

#include <string_view>

namespace vshvm {

inline constexpr std::string_view kHostName = "sandbox";

} // namespace vshvm
