// The names in a repository's index, as gitformat-index(5) lays them out.
#pragma once

#include "base/string_map.h"

#include <optional>

namespace vshvm {

// Empty if it is damaged, is split over two files, or has a version that we do not know.
std::optional<StringMap<bool>> readGitIndex(std::string_view bytes);

} // namespace vshvm
