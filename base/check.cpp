#include "base/check.h"

#include <cstdio>
#include <cstdlib>

namespace vshvm {

void failCheck(const char *condition, const char *file, int line) noexcept {
  std::fprintf(stderr, "vshvm: %s:%d: CHECK(%s) failed\n", file, line, condition);
  std::abort();
}

} // namespace vshvm
