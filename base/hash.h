#pragma once

#include <cstdint>
#include <string_view>

namespace vshvm {

uint64_t hashBytes(std::string_view text);

} // namespace vshvm
