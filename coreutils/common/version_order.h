// The order of `sort -V` and `ls -v`.
#pragma once

#include "text/strings.h"

namespace vshvm {

// Appends bytes that sort as `name` does among versions. No key is the start of another.
void appendVersionKey(String &key, std::string_view name);
// The same for a count.
void appendCountKey(String &key, uint64_t count);

} // namespace vshvm
