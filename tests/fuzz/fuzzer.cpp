// libFuzzer's entry points. $FUZZ_TARGET names the target. Besides what the sanitizers report, these are findings:
// running long without charging for it, using far more memory than the limit, and showing bytes that were never
// written.
#include "tests/fuzz/targets.h"

#include <sanitizer/allocator_interface.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace vshvm::fuzz {
namespace {

// The limit on work should end a run in a millisecond, and instrumented code is some twenty times slower.
constexpr double kMostSeconds = 1;
constexpr int64_t kMostBytes = kMemoryLimit * 3 / 2 + (2 << 20);
constexpr size_t kSuspiciousRun = 3;
constexpr char kFilling = '\xf9';

const Target *target = nullptr;
thread_local int64_t bytesInUse = 0;
thread_local bool isWatched = false;
char filling = 0; // For each new block.

#define UNSEEN_BY_FUZZER __attribute__((no_sanitize("coverage", "address", "undefined")))

UNSEEN_BY_FUZZER void noteAllocation(const volatile void * /*memory*/, size_t bytes) {
  if (isWatched && (bytesInUse += static_cast<int64_t>(bytes)) > kMostBytes)
    reportFinding("real memory is far above the limit");
}

UNSEEN_BY_FUZZER void noteRelease(const volatile void *memory) {
  if (isWatched && __sanitizer_get_ownership(memory))
    bytesInUse -= static_cast<int64_t>(__sanitizer_get_allocated_size(memory));
}

UNSEEN_BY_FUZZER bool showsFilling(const std::string &text) {
  size_t run = 0;
  for (size_t i = 0; i < text.size() && run < kSuspiciousRun; ++i)
    run = text[i] == kFilling ? run + 1 : 0;
  return run == kSuspiciousRun;
}

std::string runFilledWith(char byte, std::string_view input) {
  filling = byte;
  bytesInUse = 0;
  const std::clock_t start = std::clock();
  isWatched = true;
  std::string output = target->run(input);
  isWatched = false;
  if (static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC > kMostSeconds)
    reportFinding("it ran far longer than its work allows");
  return output;
}

} // namespace

void reportFinding(const char *what) {
  isWatched = false;
  std::fprintf(stderr, "SUMMARY: finding: %s\n", what);
  std::abort();
}

// The linker's --wrap sends calls of allocate() and deallocate() here.
void *realAllocate(size_t bytes) asm("__real__ZN5vshvm8allocateEm");
void *filledAllocate(size_t bytes) asm("__wrap__ZN5vshvm8allocateEm");
void realDeallocate(void *memory, size_t bytes) noexcept asm("__real__ZN5vshvm10deallocateEPvm");
void checkedDeallocate(void *memory, size_t bytes) noexcept asm("__wrap__ZN5vshvm10deallocateEPvm");

UNSEEN_BY_FUZZER void *filledAllocate(size_t bytes) { return std::memset(realAllocate(bytes), filling, bytes); }

UNSEEN_BY_FUZZER void checkedDeallocate(void *memory, size_t bytes) noexcept {
  if (bytes > 0 && __sanitizer_get_allocated_size(memory) != bytes)
    reportFinding("a block was freed with the wrong size");
  realDeallocate(memory, bytes);
}

extern "C" int LLVMFuzzerInitialize(int * /*argc*/, char *** /*argv*/) {
  setenv("VSHVM_ABORT_ON_INTERNAL_ERROR", "1", 1);
  const char *name = std::getenv("FUZZ_TARGET");
  for (const Target &each : targets())
    if (name && each.name == name)
      target = &each;
  if (!target) {
    for (const Target &each : targets())
      std::printf("%s\n", each.name.data());
    std::exit(name ? 2 : 0);
  }
  target->run({}); // The constant base is built on first use.
  __sanitizer_install_malloc_and_free_hooks(noteAllocation, noteRelease);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  const std::string_view input(data, size);
  // A script may write those bytes itself, but then it still does when blocks are filled with something else.
  if (showsFilling(runFilledWith(kFilling, input)) && !showsFilling(runFilledWith(' ', input)) &&
      showsFilling(runFilledWith(kFilling, input)))
    reportFinding("the output has bytes that were never written");
  return 0;
}

} // namespace vshvm::fuzz
