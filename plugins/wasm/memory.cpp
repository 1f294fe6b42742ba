#include "plugins/wasm/memory.h"

#include "plugins/common/allowance.h"

#include <stdexcept>
#include <sys/mman.h>

namespace vshvm::wasm {
namespace {

constinit thread_local Memory *nextMemory = nullptr;

} // namespace

Memory::Memory() { nextMemory = this; }

Memory::~Memory() {
  nextMemory = nullptr;
  if (base_)
    munmap(base_, mapped_);
}

// Compiled code checks no bounds: it counts on all that it can address, and a guard after that, being reserved.
wasmtime_error_t *Memory::create(void *, const wasmtime_memory_request_t *request, wasmtime_linear_memory_t *made) {
  Memory *memory = nextMemory;
  const size_t mapped = request->reserved_size_in_bytes + request->guard_size_in_bytes;
  void *base = memory && !memory->base_ && request->reserved_size_in_bytes > UINT32_MAX
                   ? mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                   : MAP_FAILED;
  if (base == MAP_FAILED)
    return WASMTIME(wasmtime_error_new)("cannot reserve a memory for the module");
  madvise(base, mapped, MADV_HUGEPAGE); // An interpreter fills megabytes as it starts.
  memory->base_ = static_cast<char *>(base);
  memory->mapped_ = mapped;
  memory->capacity_ = request->reserved_size_in_bytes;
  const auto get = [](void *data, size_t *size, size_t *capacity) {
    const Memory &self = *static_cast<Memory *>(data);
    *size = self.size_;
    *capacity = self.capacity_;
    return reinterpret_cast<uint8_t *>(self.base_);
  };
  *made = {memory, get, [](void *data, size_t size) { return static_cast<Memory *>(data)->grow(size); }, nullptr};
  return memory->grow(request->minimum);
}

wasmtime_error_t *Memory::grow(size_t size) {
  if (size > capacity_ || !plugin::Allowance::current()->take(size - size_) ||
      mprotect(base_ + size_, size - size_, PROT_READ | PROT_WRITE) != 0)
    return WASMTIME(wasmtime_error_new)("out of memory");
  size_ = size;
  return nullptr;
}

std::span<char> Memory::bytes(uint64_t address, uint64_t size) const {
  if (address > size_ || size > size_ - address)
    throw std::runtime_error("the module passed an address outside its memory");
  return {base_ + address, size};
}

std::string_view Memory::textUpToNul(Address address) const {
  const std::string_view rest = text(address, size_ - address);
  return rest.substr(0, rest.find('\0'));
}

} // namespace vshvm::wasm
