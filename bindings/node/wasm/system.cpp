// What an operating system would supply, or what needs one.
#include "bindings/node/wasm/imports.h"
#include "host/files/directory.h"
#include "vm/kernel/clock.h"

#include <llvm/ADT/SmallVector.h>
#include <vshvm/command.h>
#include <vshvm/plugins.h>

#include <ctime>
#include <unistd.h>

namespace vshvm {

// The C library's time_t ends in 2038.
Nanoseconds SandboxClock::hostNow() { return static_cast<Nanoseconds>(wasm::now(false)) * 1'000'000; }
Nanoseconds SandboxClock::hostElapsed() { return static_cast<Nanoseconds>(wasm::now(true) * 1e6); }

Result<Ref<FileSource>> openHostDirectory(std::string_view) {
  throw SandboxError("the WebAssembly build cannot mount host directories");
}

void addPlugin(SandboxOptions &, const std::string &name) {
  throw SandboxError(name == "curl" ? "the WebAssembly build has no network" : "the WebAssembly build has no plugins");
}

} // namespace vshvm

extern "C" {

extern const unsigned char vshvmTimeZones[] = {
#if defined(__wasm__)
#embed "time_zones.bin"
#else
    0
#endif
};

int clock_gettime(clockid_t clock, timespec *time) {
  const auto nanoseconds = static_cast<int64_t>(vshvm::wasm::now(clock == CLOCK_MONOTONIC) * 1e6);
  *time = {static_cast<time_t>(nanoseconds / 1'000'000'000), static_cast<long>(nanoseconds % 1'000'000'000)};
  return 0;
}

int getentropy(void *bytes, size_t size) {
  vshvm::wasm::fillRandom(bytes, size);
  return 0;
}

int emscripten_resize_heap(size_t size) { return vshvm::wasm::growMemory(size); }
// memcpy() leaves long copies to this. It compiles to one instruction.
void *emscripten_memcpy_big(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
double emscripten_get_now() { return vshvm::wasm::now(true); }
void abort() { __builtin_trap(); }
void bz_internal_error(int) { abort(); }

} // extern "C"

// All of LLVM's library that its headers need here.
template <> void *llvm::SmallVectorBase<uint32_t>::mallocForGrow(size_t least, size_t itemSize, size_t &capacity) {
  capacity = std::max<size_t>(least, 2 * size_t{Capacity} + 1);
  void *memory = std::calloc(capacity, itemSize);
  return memory ? memory : throw std::bad_alloc();
}

template <> void llvm::SmallVectorBase<uint32_t>::grow_pod(void *inlineItems, size_t least, size_t itemSize) {
  size_t capacity = 0;
  void *old = std::exchange(BeginX, mallocForGrow(least, itemSize, capacity));
  std::memcpy(BeginX, old, Size * itemSize);
  Capacity = capacity;
  if (old != inlineItems)
    std::free(old);
}
