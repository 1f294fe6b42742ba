#include "cli/resources.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace vshvm::cli {

// The heap usually grows in steps that are too short for a huge page. What is reserved here costs nothing until used.
void preferHugePagesForHeap([[maybe_unused]] uint64_t memoryLimit) {
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  constexpr int kMostReserved = 128 << 20, kLargestFromHeap = 4 << 20, kLeftToSmallScripts = 1 << 20,
                kPageSize = 64 << 10;
  // Once it has been used, it is not given back.
  const int reserved = static_cast<int>(std::min<uint64_t>(memoryLimit / 8, kMostReserved));
  if (reserved < 4 * kLargestFromHeap)
    return;
  char *const before = static_cast<char *>(sbrk(0));
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TOP_PAD, reserved);
  void *volatile probe = std::malloc(kLeftToSmallScripts);
  std::free(probe);
  char *start = before + kLeftToSmallScripts;
  start += -reinterpret_cast<uintptr_t>(start) % kPageSize;
  if (char *const end = static_cast<char *>(sbrk(0)); end > start)
    madvise(start, end - start, MADV_HUGEPAGE);
#endif
}

size_t usualThreadCount() {
  constexpr int kMost = 4;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min(CPU_COUNT(&cores), kMost) : 1;
}

} // namespace vshvm::cli
