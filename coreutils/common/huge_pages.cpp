#include "coreutils/common/huge_pages.h"

#include <sys/mman.h>

namespace vshvm {

void preferHugePages([[maybe_unused]] void *memory, [[maybe_unused]] size_t size) {
#if defined(MADV_HUGEPAGE)
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  if (size >= skipped + kHugePage)
    madvise(static_cast<char *>(memory) + skipped, (size - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

} // namespace vshvm
