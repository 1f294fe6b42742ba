// A guest's linear memory. Each page is charged to the sandbox before the guest can touch it.
#pragma once

#include "plugins/wasm/wasmtime.h"

#include <cstring>
#include <span>

namespace vshvm::wasm {

using Address = uint32_t;

class Memory {
public:
  // It becomes the memory of the next module that this thread instantiates.
  Memory();
  Memory(const Memory &) = delete;
  ~Memory();

  static wasmtime_error_t *create(void *, const wasmtime_memory_request_t *request, wasmtime_linear_memory_t *made);

  // These throw std::runtime_error for what lies outside it.
  std::span<char> bytes(uint64_t address, uint64_t size) const;
  std::string_view text(uint64_t address, uint64_t size) const { return {bytes(address, size).data(), size}; }
  std::string_view textUpToNul(Address address) const;
  void put(uint64_t address, std::string_view text) const {
    text.copy(bytes(address, text.size()).data(), text.size());
  }
  template <class T> T load(uint64_t address) const {
    T value;
    std::memcpy(&value, bytes(address, sizeof value).data(), sizeof value);
    return value;
  }
  template <class T> void store(uint64_t address, std::type_identity_t<T> value) const {
    std::memcpy(bytes(address, sizeof value).data(), &value, sizeof value);
  }

private:
  wasmtime_error_t *grow(size_t size);

  char *base_ = nullptr;
  size_t size_ = 0, capacity_ = 0, mapped_ = 0;
};

} // namespace vshvm::wasm
