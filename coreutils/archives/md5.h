#pragma once

#include <nettle/nettle-meta.h>

namespace vshvm {

// As nettle_md5, but quicker on long input.
extern const nettle_hash kQuickMd5;

} // namespace vshvm
