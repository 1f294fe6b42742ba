#include "cli/resources.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace vshvm::cli {

// The heap usually grows in steps that are too short for a huge page. What is reserved here costs nothing until used.
void preferHugePagesForHeap() {
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  constexpr int kReserved = 128 << 20, kLargestFromHeap = 4 << 20, kLeftToSmallScripts = 1 << 20, kPageSize = 64 << 10;
  char *const before = static_cast<char *>(sbrk(0));
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TOP_PAD, kReserved);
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
